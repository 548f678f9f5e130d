"""Telling a domain from other words with dots. Only its ending tells `evil.shop` from `notes.txt`."""

import re
from collections.abc import Callable
from functools import cache

IPV4 = re.compile(r"[0-9]{1,3}(?:\.[0-9]{1,3}){3}")

_RESERVED = ("example", "test", "invalid", "localhost", "internal", "local")
# In prose these are too often code. After an `@` they are a company's own mail domain.
_PRIVATE = ("corp", "home", "intranet", "lan", "localdomain", "private")
_ENDING = re.compile(r"\.([a-z]+)(?![a-z0-9.]|[-_][\w-]*+\.)")


def is_top_level(label: str) -> bool:
    """The label is in lower case, as are the names below."""
    # The list has `co.za`, and no rule for `za` alone.
    return label in _RESERVED or (bool(label) and _public_suffix()(f"co.{label}") is not None)


def is_top_level_for_mail(label: str) -> bool:
    return label in _PRIVATE or is_top_level(label)


def holds_a_host(name: str) -> bool:
    """More text may follow the ending without a space."""
    endings = (name.rpartition(".")[2], *_ENDING.findall(name))
    return bool(IPV4.fullmatch(name)) or any(map(is_top_level, endings))


@cache
def _public_suffix() -> Callable[[str], str | None]:
    from publicsuffixlist import PublicSuffixList

    return PublicSuffixList(accept_unknown=False, only_icann=True).publicsuffix
