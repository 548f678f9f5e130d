"""A DNS name in Unicode and in punycode is one name. Punycode is its spelling."""

import re

# Browsers read a host whose last label is like this as an IPv4 address.
NUMERIC_LABEL = re.compile(r"[0-9]+|0[xX][0-9A-Fa-f]*")

_DOT = re.compile("[.\u3002\uff0e\uff61]")
# The limits of DNS. They also bound the time, since encoding is quadratic.
_LONGEST_NAME = 253
_LONGEST_LABEL = 63


def ascii_name(name: str) -> str:
    """In lower case. A label that is ASCII already is not checked. Raises ValueError."""
    if name.isascii():
        return name.lower()
    if len(name) > _LONGEST_NAME:
        raise ValueError(f"a Unicode name of over {_LONGEST_NAME} characters")
    spelled = ".".join(label.lower() if label.isascii() else _ascii_label(label) for label in _DOT.split(name))
    if NUMERIC_LABEL.fullmatch(spelled.removesuffix(".").rpartition(".")[2]):
        raise ValueError("a Unicode name that turns into an IP address")
    return spelled


def unicode_name(name: str) -> str:
    """The inverse of `ascii_name`. A label stays in punycode if `ascii_name` would not give it for any other text."""
    return ".".join(map(_unicode_label, name.split("."))) if "xn--" in name else name


def _ascii_label(label: str) -> str:
    import idna

    if len(label) > _LONGEST_LABEL:
        raise ValueError(f"a Unicode name with a label of over {_LONGEST_LABEL} characters")
    try:
        newer = idna.encode(label, uts46=True)
    except UnicodeError:
        raise ValueError("a Unicode name that IDNA 2008 does not allow") from None
    try:
        older = label.encode("idna")
    except UnicodeError:
        older = None
    # Programs follow one standard or the other, so they would reach different hosts.
    if older != newer:
        raise ValueError("a Unicode name on which IDNA 2003 and IDNA 2008 disagree")
    return newer.decode()


def _unicode_label(label: str) -> str:
    if not label.startswith("xn--") or len(label) > _LONGEST_LABEL:
        return label
    try:
        decoded = label.encode().decode("idna")
        return decoded if _ascii_label(decoded) == label else label
    except ValueError:
        return label
