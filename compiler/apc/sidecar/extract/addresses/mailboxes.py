"""The recipients of an RFC 5322 address list. A list in which a mail program could find others is refused."""

import re
import string
import unicodedata
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from apc.sidecar.extract.addresses.urls import host_name, refuse_long
from apc.sidecar.extract.strict_json import Unreadable

# The standard library's parser is quadratic and recursive, so it gets one short entry at a time.
_LONGEST_ENTRY = 998
_DEEPEST_COMMENT = 8

_WORD = r'[^\s"(),:;<>@\[\]\\]++'
_LOCAL_PART = re.compile(_WORD)
_SPACED_LOCAL_PART = re.compile(r"[\w.+'-]++(?: [\w.+'-]++)++")
# The usual forms need no parser. They may also have what people write and it refuses, such as `Bo [HR] <b..o@x.>`.
_BARE = re.compile(rf"({_WORD})@({_WORD})")
_NAMED = re.compile(rf'(?:"[^"\\]*+" *+|(?:[^"(),:;<>@\[\]\\]|\[[\w .-]*+\])*+)< *+{_BARE.pattern} *+>')
_DELIMITER = re.compile(r'\\.|["(),:;]', re.S)
_FOLDING = re.compile(r"(?:(?:\r\n)?[ \t])++")
_SOURCE_ROUTE = re.compile(r"(?:\A|<)[ ,]*+@[^:<>]*+:")
_WIDE_AT = re.compile("[\ufe6b\uff20]")
# Some mail servers forward `eve%evil.example@corp.example`, and some programs read a full-width `@` or comma as one.
_ROUTING = re.compile("[%!\ufe50-\ufe6b\uff00-\uffef]")
_HARMLESS_DEFECTS = ("period in 'phrase'", "comment found without atom", "address-list entry with no content")

# Even a program that splits at each comma, or that knows no escapes or nested comments, keeps these in one piece.
_SIMPLE_REMARK = re.compile(r'"[^",;<>\\]*"|\([^"(),;<>\\]*\)')
_END_OF_PIECE = r'(?=[)>" ]*+(?:[,;]|\Z))'
_ADDRESS_IN_REMARK = re.compile(rf'(?<=["(<,;]) *+({_WORD}@{_WORD}){_END_OF_PIECE}')
_AT_WITHOUT_DOMAIN = re.compile(rf"@[\w '&-]*+{_END_OF_PIECE}")


class Entry(NamedTuple):
    """What stands between two separators of a list."""

    text: str
    # Where its quoted strings and comments are, with their marks.
    remarks: Sequence[slice] = ()
    opens_group: bool = False


def unfolded(text: str) -> str:
    """With a space for each tab and folded line between the entries of a list, or before an address."""
    return _FOLDING.sub(_as_a_space, text) if "\t" in text or "\n" in text else text


def _as_a_space(found: re.Match[str]) -> str:
    """Anywhere else, a tool that splits its lines could find another address in a name."""
    before, after = found.string[found.start() - 1 : found.start()], found.string[found.end() : found.end() + 1]
    return " " if before in (",", ";", ":") or after in ("<", ",", ";") else found[0]


def read(text: str) -> list[str]:
    """In lower case, with each domain in punycode. The text has no control character."""
    # A program that takes the quotes off a name undoes its backslashes too.
    if "?" in text.replace("\\", "").partition("=?")[2]:
        raise Unreadable("an address with an RFC 2047 encoded word")
    if bare := _BARE.fullmatch(text):
        return [_spelled(*bare.groups())]
    if _SOURCE_ROUTE.search(text):
        raise Unreadable("an address with a source route")
    refuse_long([text])
    return [address for entry in entries(text) if entry.text.strip() for address in _read_entry(entry)]


def is_indirect(text: str) -> bool:
    """Whether mail for it could go elsewhere than to the domain at its end."""
    is_encoded = "?=" in text.partition("=?")[2]
    return is_encoded or bool(_ROUTING.search(text.rpartition("@")[0]) or _WIDE_AT.search(text))


def entries(text: str) -> Iterator[Entry]:
    """People separate addresses with `;` too, which the parser takes only as the end of a group."""
    start, remarks, opens_group, in_group = 0, list[slice](), False, False
    for mark, place in _outermost(text):
        if mark in '"(':
            remarks.append(slice(place.start - start, place.stop - start))
        elif mark == ":":
            opens_group = in_group = True
        else:
            yield Entry(text[start : place.start], remarks, opens_group)
            start, remarks, opens_group, in_group = place.stop, [], False, in_group and mark == ","
    if in_group:
        raise Unreadable("an address with a `:` that starts no group, or a group without its `;`")
    yield Entry(text[start:], remarks)


def _outermost(text: str) -> Iterator[tuple[str, slice]]:
    """Each quoted string, comment and separator that is inside no other, by its first character."""
    start, depth, is_quoted = 0, 0, False
    for found in _DELIMITER.finditer(text):
        mark, start = found[0], start if depth or is_quoted else found.start()
        if mark == '"' and not depth:
            is_quoted = not is_quoted
        elif mark in "()" and not is_quoted:
            depth += 1 if mark == "(" else -1
        if not 0 <= depth <= _DEEPEST_COMMENT:
            break
        if not (depth or is_quoted or mark[0] == "\\"):
            yield text[start], slice(start, found.end())
    if depth or is_quoted:
        raise Unreadable("an address whose quotes or parentheses do not pair up, or nest too deeply")


def _read_entry(entry: Entry) -> list[str]:
    # A mail program may keep a no-break space, and so send to another mailbox.
    text = entry.text.strip(string.whitespace)
    if len(text) > _LONGEST_ENTRY:
        raise Unreadable(f"an address of over {_LONGEST_ENTRY} characters")
    usual = _BARE.fullmatch(text) or _NAMED.fullmatch(text)
    found = [(usual[1], usual[2])] if usual else _parsed(text + ";" * entry.opens_group)
    if len(_WIDE_AT.findall(text)) > sum(len(_WIDE_AT.findall(local)) for local, _ in found):
        raise Unreadable("an address with a full-width `@`")
    remarks = [unicodedata.normalize("NFKC", entry.text[place]) for place in entry.remarks]
    if not all(map(_SIMPLE_REMARK.fullmatch, remarks)):
        own = {f"{local}@{domain}".lower() for local, domain in found}
        if any(_holds_another_address(remark, own) for remark in remarks):
            raise Unreadable("a name or comment that some mail programs would take for another address")
    return [_spelled(local, domain) for local, domain in found]


def _parsed(text: str) -> list[tuple[str, str]]:
    from email.errors import NonASCIILocalPartDefect
    from email.headerregistry import HeaderRegistry

    refusal = Unreadable("an address that cannot be read")
    try:
        header = HeaderRegistry()("to", text)
    except Exception:  # Malformed text makes it raise errors of many types.
        raise refusal from None
    defects = (defect for defect in header.defects if not isinstance(defect, NonASCIILocalPartDefect))
    # It drops a no-break space that follows a space, which other programs keep.
    if any(str(defect) not in _HARMLESS_DEFECTS for defect in defects) or re.search(r" [^\S ]", text):
        raise refusal
    return [(address.username, address.domain) for address in header.addresses]  # type: ignore[attr-defined]


def _holds_another_address(remark: str, own: set[str]) -> bool:
    rest = _ADDRESS_IN_REMARK.sub(lambda found: "" if found[1].lower() in own else found[0], remark)
    return "@" in _AT_WITHOUT_DOMAIN.sub("", rest)


def _spelled(local: str, domain: str) -> str:
    """A local part keeps its quotes only if it has spaces."""
    if _LOCAL_PART.fullmatch(local) and "=?" not in local:
        return f"{local.lower()}@{host_name(domain)}"
    if _SPACED_LOCAL_PART.fullmatch(local):
        return f'"{local.lower()}"@{host_name(domain)}'
    raise Unreadable("an address whose quoted part before the `@` holds a special character")
