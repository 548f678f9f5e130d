"""Where a link in prose ends.

A reader ends it at CJK punctuation or a bracket. GitHub's Markdown goes on to the next white space, and a browser
then takes all before the first `/` for a user and a host. So the longer link counts too, if it could lead anywhere.
"""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from urllib.parse import unquote

from apc.sidecar.extract.addresses import cjk, domains

_CLOSERS = {")": "(", "]": "[", "}": "{", ">": "<", "\uff09": "\uff08"}
_PUNCTUATION = ".,;:!?*_~`'\"\u00bb" + cjk.PUNCTUATION.replace("\uff09", "")

_BEFORE_CJK_TEXT = rf"""(?<=[)\]}}>*`"',;!])(?=[{cjk.UNSPACED}])"""
_END = re.compile(rf"(?=[{cjk.PUNCTUATION}])|{_BEFORE_CJK_TEXT}")
_NEXT_LINK = re.compile("https?://", re.I)
_UP_TO_A_BRACKET = re.compile(r"[A-Za-z0-9+:]*+//[\w.-]++(?::[0-9]++)?(?=[()\[\]{}|])")
_HAS_PATH = re.compile(r"(?:[A-Za-z0-9+:]*+//)?+[^/\\?#]*+[/\\?#]")
_AUTHORITY = re.compile(r"[^/?#]*")
_URL_SYNTAX = re.compile(r"[/\\?#=&%]")
_CJK_LETTER = re.compile(f"[{cjk.UNSPACED}]")
_LATER_LABEL = re.compile(rf"[.{cjk.DOTS}]((?:[^\x00-\x7f{cjk.PUNCTUATION}]|[A-Za-z0-9])++)")
_MORE_LABELS = re.compile(rf"(?:[.{cjk.DOTS}][A-Za-z0-9_-]++)++")
_FINAL_DOT = re.compile(rf"[{cjk.DOTS}]++[:/\\?#]")
_LONGEST_LABEL = 63


def split(run: str) -> Iterator[tuple[str, str]]:
    """Each link, with the text that follows it. The run starts with a link, and has no white space."""
    start = 0
    while start < len(run):
        found = _UP_TO_A_BRACKET.match(run, start) or _END.search(run, start + 1)
        end = found.end() if found else len(run)
        following = _NEXT_LINK.search(run, end)
        link, start = run[start:end], following.start() if following else len(run)
        yield link, run[end:start]


def is_prose(link: str, rest: str) -> bool:
    """Whether what touches the end of a link is the sentence around it, and no use as a part of it."""
    if not has_path(link):
        return not changes_the_host(rest)
    rest = trimmed(rest)
    return not _URL_SYNTAX.search(rest) and (not any(map(str.isalnum, rest)) or bool(_CJK_LETTER.search(rest)))


def has_path(link: str) -> bool:
    return _HAS_PATH.match(link) is not None


def changes_the_host(rest: str) -> bool:
    """Whether a host with this after it is a name that could resolve."""
    authority = _AUTHORITY.match(rest)[0]  # type: ignore[index]  # it may be empty, so it always matches
    if "@" in authority or _MORE_LABELS.fullmatch(trimmed(authority)):
        return True
    # A final dot leaves the host as it is, and lets a path follow.
    if _FINAL_DOT.match(rest):
        return any(map(str.isalnum, rest))
    return any(map(_could_be_top_level, set(_LATER_LABEL.findall(unquote(authority)))))


def trimmed(run: str) -> str:
    """Less the punctuation of the sentence around it."""
    unopened = {closer: run.count(closer) - run.count(opener) for closer, opener in _CLOSERS.items()}
    end = len(run)
    while end and (run[end - 1] in _PUNCTUATION or unopened.get(run[end - 1], 0) > 0):
        unopened[run[end - 1]] = unopened.get(run[end - 1], 0) - 1
        end -= 1
    return run[:end]


def _could_be_top_level(label: str) -> bool:
    # Browsers drop invisible characters, and read `ß` as `ss`, or once did.
    name = label.lower() if label.isascii() else "".join(map(_as_browsers_map, label)).casefold()
    return len(name) <= _LONGEST_LABEL and domains.is_top_level(unicodedata.normalize("NFC", name))


@lru_cache(maxsize=2**14)
def _as_browsers_map(char: str) -> str:
    import idna

    try:
        return "" if unicodedata.category(char) == "Cf" else idna.uts46_remap(char, std3_rules=False)
    except UnicodeError:
        return char
