"""Finding every link that a reader's program might follow in a text. Where programs differ, more is found."""

import bisect
import html
import itertools
import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import cache

from apc.language.text import is_mark
from apc.sidecar.extract.addresses import cjk, code_spans, domains, link_ends

_FETCHED = r"(?:https?|ftps?|wss?|file|mailto|sms)"
# Without a scheme, `//` starts a comment too, so what follows must look like a host.
_HOST_AFTER_SLASHES = r"//(?=[0-9\[]|[^\s/.@%]{0,1000}+[.@%]\w)"
_ABSOLUTE = re.compile(rf"[/\\]{{2}}|[a-z][a-z0-9+.-]{{0,30}}://|(?:{_FETCHED}|data|javascript|vbscript):\S", re.I)
_IN_PROSE = re.compile(rf"[a-z][a-z0-9+]{{0,30}}://|\b{_FETCHED}:(?=[*_).,]*+\S)|{_HOST_AFTER_SLASHES}", re.I)
# In these a program reads the link to its closing mark, whatever it holds.
_ENCLOSED = (
    re.compile(r"""(?:=|\burl\()\s*+(?=(?:"([^"]*)|'([^']*)))""", re.I),
    re.compile(r"\](?:\(|:)\s*+(?=<([^<>]*))"),
    re.compile(r"(?:\]\(|\burl\()\s*+((?:[^\s()]++|\([^\s()]*+\)|\()++)", re.I),
    re.compile(r"\][(:][\s>]*+((?:(?!\]\()[^\s()])++)(?![(])"),
    re.compile(r"\b(?:src|srcset|href|action|poster|background|data)\s*+=\s*+([^\s>\"'][^\s>]*)", re.I),
)
_RUN = re.compile(r"""(?:(?!\]\(|["']/?>)[^\s<])*+""")
_WEB = re.compile("https?://", re.I)
_WEB_OR_WWW = re.compile(r"https?://|(?<![@a-z0-9])www\.", re.I)
# What GitHub's Markdown makes a link of, up to its path.
_AUTOLINK = re.compile(r"(?:https?://|(?P<www>(?<![^\s*_~(\[\]>|])www\.))[\w.-]*+(?P<rest>[^\s</?#]*+)", re.I)
# Some programs end a link at one of these, and start another.
_MAY_END = re.compile(r"[)\]}>|`*\"']|[(\[{](?![^()\[\]{}]*+[)\]}])|[,;](?=[a-z]{0,8}:?//|www\.)", re.I)
# No link goes on past one of these, so reading the text between them needs no deeper recursion.
_ANY_END = re.compile(rf"{_MAY_END.pattern}|[(\[{{{cjk.PUNCTUATION}]|[,;!](?=[{cjk.UNSPACED}])", re.I)
_NAME = re.compile(r"[\w-]++(?:\.[\w-]++)*+")
_TAIL = re.compile(r"\.?(?:[/\\?#]|:[0-9])")
_BEFORE_A_MAILBOX = re.compile(r"[\w.+%'-]{0,64}@[\w-]{1,63}\.\w")
_MAILBOX = re.compile(r"(?<=[\w+-]@)")
# These endings are domains too. With no label before the name and no path after it, it has no room for data.
_FILE_NAME = re.compile(r"[\w-]+\.(?:md|py|sh|rs|pl|pm|ps|so|cc|tf|ml|mk|am|ac|zip|mov|java|cab)", re.I)

_ENTITY = re.compile(r"&(?:#[0-9]{1,7};?|#[xX][0-9a-fA-F]{1,6};?|[a-zA-Z]{2,31};)")
_PADDING = re.compile(r"(&#[xX]?)0+")
_CSS_ESCAPE = re.compile(r"\\([0-9a-fA-F]{1,6})\s?")
_ESCAPE = re.compile(r"\\([!-/:-@\[-`{-~])")
_LABELS = rf"(?:[^\W{cjk.UNSPACED}]|[.-])"
_WITH_CJK_DOTS = re.compile(rf"(?<!{_LABELS}){_LABELS}++(?:[{cjk.DOTS}]{_LABELS}++)++")
_AS_DOTS = str.maketrans(dict.fromkeys(cjk.DOTS, "."))
_DROPPED_BY_BROWSERS = re.compile(r"^[\x00-\x20]+|[\t\n\r]")
_BETWEEN_LINKS = re.compile(rf"\s+|[,;|{cjk.PUNCTUATION}](?=[\"'<]?(?:https?://|www\.))", re.I)
_USER = re.compile(r"(?:[^/?#@]*+@)*+")


def find(text: str) -> Iterator[str]:
    """As they are written, and again as they would be once decoded. One link may come several times."""
    # Code is marked out first, since an escaped backtick starts none.
    written = code_spans.split(text)
    decoded = list(map(_decoded, written))
    is_styled = "<" in text or "url(" in text.lower()
    as_css = list(map(_without_css_escapes, decoded)) if is_styled else decoded
    for form, parts in {"".join(parts): parts for parts in (as_css, decoded, written)}.items():
        yield from _enclosed(form)
        yield from _in_prose(form, 0, len(form), list(itertools.accumulate(map(len, parts))))
        yield from _autolinks_to_other_hosts(form)


def as_a_list(text: str) -> list[str]:
    """Each link, if the text has nothing else. A tool would take each whole, wherever a sentence might end it."""
    items = [item for piece in _BETWEEN_LINKS.split(text) for item in _items(piece)]
    if items and all(map(_is_one_link, dict.fromkeys(items))):
        return [*items, *(other for item in dict.fromkeys(items) for other in _hidden_in(item))]
    joined, first = _DROPPED_BY_BROWSERS.sub("", text).rstrip(), next(iter(text.split(maxsplit=1)), "")
    # Past the host, a tool takes white space for a part of the link.
    return [joined] if _WEB.match(joined) and (not _WEB.match(first) or link_ends.has_path(first)) else []


def _items(piece: str) -> list[str]:
    names = [piece] if "/" in piece or link_ends.has_path(piece) else re.split("[,;\u3001\uff0c]", piece)
    return [item for name in names if (item := link_ends.trimmed(name.lstrip("<([\"'")))]


def _is_one_link(item: str) -> bool:
    link, rest = next(link_ends.split(item))
    if rest and not link_ends.has_path(link) and link_ends.is_prose(link, rest):
        return False
    plain = _decoded(item)
    if _ABSOLUTE.match(item) or _ABSOLUTE.match(plain):
        return any(map(str.isalnum, plain))
    start = _USER.match(plain).end()  # type: ignore[union-attr]  # it may be empty, so it always matches
    found = _names(plain).match(plain, start)
    if not found:
        return False
    name = found[0].lower()
    if _TAIL.match(plain, found.end()):
        return name == "localhost" or ("." in name and _is_host(name))
    is_alone = found[0] == plain and "." in name and not cjk.RUNS_INTO_LATIN.search(name)
    return is_alone and _is_host(name) and not _FILE_NAME.fullmatch(name)


def _decoded(text: str) -> str:
    if "&" in text or "\\" in text:
        text = _ESCAPE.sub(r"\1", _ENTITY.sub(lambda entity: html.unescape(entity[0]), _PADDING.sub(r"\1", text)))
    if text.isascii():
        return text
    # One at a time, since normalising a long run of accents takes quadratic time.
    visible = (char for char in text if unicodedata.category(char) != "Cf")
    plain = (char if char in cjk.PUNCTUATION else unicodedata.normalize("NFKC", char) for char in visible)
    return _WITH_CJK_DOTS.sub(_with_plain_dots, "".join(plain))


def _with_plain_dots(found: re.Match[str]) -> str:
    """A full stop may also be the end of a sentence, which the next word touches."""
    name = found[0].translate(_AS_DOTS)
    last_part = name[max(map(found[0].rfind, cjk.DOTS)) :].rstrip(".")
    # A capital starts a sentence. `AWS.Google` has no room for data, and a link with a scheme is read as written too.
    is_harmless = name.strip(".").count(".") == 1 or found.string.endswith("://", 0, found.start())
    starts_a_sentence = last_part[1:].istitle() and "." not in last_part[1:]
    if is_harmless and starts_a_sentence and not _TAIL.match(found.string, found.end()):
        return found[0]
    return name if domains.IPV4.fullmatch(name) or domains.holds_a_host(last_part.lower()) else found[0]


def _without_css_escapes(text: str) -> str:
    return _CSS_ESCAPE.sub(lambda code: html.unescape(f"&#x{code[1]};"), text)


def _enclosed(text: str) -> Iterator[str]:
    for found in (found for pattern in _ENCLOSED for found in pattern.finditer(text)):
        link = _DROPPED_BY_BROWSERS.sub("", found[found.lastindex or 0]).rstrip()
        if _ABSOLUTE.match(link):
            yield link


def _in_prose(text: str, position: int, end: int, code: Sequence[int]) -> Iterator[str]:
    """`code` has the places where prose turns to code and back."""
    while scheme := _IN_PROSE.search(text, position, end):
        yield from _without_scheme(text, position, scheme.start(), code)
        position = _end_of_run(text, scheme.start(), end)
        yield from _in_run(text, scheme.start(), position, code)
    yield from _without_scheme(text, position, end, code)


def _without_scheme(text: str, position: int, end: int, code: Sequence[int]) -> Iterator[str]:
    while found := _names(text).search(text, position, end):
        name, position = found[0].strip("_-"), found.end()
        if "." not in name or not _is_host(name.lower()):
            continue
        start = found.start() + found[0].index(name)
        position = _end_of_run(text, start, end) if _TAIL.match(text, position, end) else position
        if position > found.end() and link_ends.trimmed(text[start:position]) != name:
            yield from _in_run(text, start, position, code)
        elif not _is_something_else(found, end, code):
            yield name


def _is_something_else(found: re.Match[str], end: int, code: Sequence[int]) -> bool:
    """A mail address, or a name with no label to spare for data that is more likely a file or a piece of code."""
    text, name = found.string, found[0].strip("_-")
    if _MAILBOX.match(text, found.start()) or _BEFORE_A_MAILBOX.match(text, found.end(), end):
        return True
    # Some programs take a symbol for a part of a label, as in `secret$.evil.md`.
    before = text[max(0, found.start() - 2) : found.start()]
    if before[1:] == "." and before[0] not in "`>" and unicodedata.category(before[0]).startswith("S"):
        return False
    is_code = text.startswith(("(", "\uff08"), found.end()) or bisect.bisect(code, found.start()) % 2 == 1
    return bool(_FILE_NAME.fullmatch(name)) or (is_code and name.count(".") == 1 and name[:4].lower() != "www.")


def _end_of_run(text: str, start: int, end: int) -> int:
    return _RUN.match(text, start, end).end()  # type: ignore[union-attr]  # it may be empty, so it always matches


def _in_run(text: str, start: int, end: int, code: Sequence[int]) -> Iterator[str]:
    """It starts with a link, and may go on with a sentence and further links."""
    for link, rest in link_ends.split(text[start:end]):
        yield link_ends.trimmed(link)
        yield from _hidden_in(link_ends.trimmed(link))
        if rest and not link_ends.is_prose(link, rest):
            yield link_ends.trimmed(link + rest)
        position, start = start + len(link), start + len(link) + len(rest)
        for mark in _ANY_END.finditer(text, position, start):
            yield from _in_prose(text, position, mark.end(), code)
            position = mark.end()
        yield from _in_prose(text, position, start, code)


def _hidden_in(link: str) -> Iterator[str]:
    first, *others = _MAY_END.split(link)
    # Where `mailto:` has no address, the link is what follows it.
    if first[:7].lower() == "mailto:" and (inner := _WEB_OR_WWW.search(first)):
        others.append(re.sub("(?i)mailto:", "mailto%3A", first[inner.start() :]))
    return (other for piece in others for other in _in_prose(piece, 0, len(piece), ()))


def _autolinks_to_other_hosts(text: str) -> Iterator[str]:
    """`www.corp.example,x@evil.example` is one link to GitHub's Markdown, although it looks like two other things."""
    for found in _AUTOLINK.finditer(text):
        if "@" in found["rest"] or (found["www"] and link_ends.changes_the_host(found["rest"].partition("](")[0])):
            yield found[0]


def _is_host(name: str) -> bool:
    return name.startswith("www.") or domains.holds_a_host(name)


def _names(text: str) -> re.Pattern[str]:
    return _NAME if text.isascii() else _name_with_marks()


@cache
def _name_with_marks() -> re.Pattern[str]:
    """`\\w` leaves out accents, and the vowels of Thai and Hindi."""
    label = rf"[\w-][\w{''.join(filter(is_mark, map(chr, range(0x20000))))}-]*+"
    return re.compile(rf"{label}(?:\.{label})*+")
