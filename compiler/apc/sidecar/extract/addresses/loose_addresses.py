"""Telling a list of addresses, however it is written, from prose that mentions one."""

import re
import unicodedata

from apc.sidecar.extract.addresses import cjk, domains, mailboxes
from apc.sidecar.extract.strict_json import Unreadable

_ENCODED_WORD = re.compile(r"=\?[^?\s]++\?[bBqQ]\?[^?]*+\?=")
_AS_ASCII = str.maketrans("\u3002\u3001", ".,")
_SPACES = re.compile(r"[^\S\n]+")
_SOURCE_ROUTE = re.compile(r"(?<![^<\s])@[^\s:<>]++:")
_GROUP_NAME = re.compile(r"(?<![^,;])[^,;:@<>\n]*+:(?!//)")
_DISPLAY_NAME = re.compile(r"(?<![^,;>\n])[^,;@<>\n]*+<(?=[^<>@]*+@)")
_MARKS = re.compile(r"""[<>"()]|(?<!@)\[|(?<![^\s,;\[])'|(?<![^\s,;<])(?i:mailto):""")
_ADDRESS = re.compile(r"(?!@|.*://)(?P<local>.+)@(?:\[[^@]+|(?P<domain>[^@?\]']++)(?:[\]']*+|\?[^@]*+))")
_BANG_PATH = re.compile(r"(?P<domain>[\w.-]++)(?P<local>(?:![\w.+-]++)++)")
_CJK_WORDS = re.compile(f"[{cjk.UNSPACED}]{{2}}")
_CJK_WORDS_AND_ADDRESS = re.compile(f"[{cjk.UNSPACED}]{{2}}:?[A-Za-z]")


def is_list(text: str) -> bool:
    """Programs differ on encoded words, quotes and comments, so each way of reading them is tried."""
    forms = {_plain(form) for form in {text, _ENCODED_WORD.sub(_decoded, text)}}
    marked = [form for form in forms if "@" in form or "!" in form]
    return any(map(_is_mostly_addresses, {*marked, *map(_without_remarks, marked)}))


def _decoded(word: re.Match[str]) -> str:
    from email.errors import HeaderParseError
    from email.header import decode_header

    try:
        # Only the ASCII of it matters here.
        return "".join(part.decode("latin-1") for part, _ in decode_header(word[0]) if isinstance(part, bytes))
    except HeaderParseError:
        return word[0]


def _plain(text: str) -> str:
    if not text.isascii():
        plain = (unicodedata.normalize("NFKC", char) for char in text if unicodedata.category(char) != "Cf")
        text = "".join(plain).translate(_AS_ASCII)
    return _SPACES.sub(" ", text).strip()


def _without_remarks(text: str) -> str:
    """A quoted local part stays, as one word."""
    pieces = []
    try:
        for entry in mailboxes.entries(text) if '"' in text or "(" in text else ():
            position = 0
            for remark in entry.remarks:
                pieces += [entry.text[position : remark.start], "x" * (entry.text[remark.start] == '"')]
                position = remark.stop
            pieces += [entry.text[position:], ";" if ";" in text else ","]
    except Unreadable:
        return text
    return "".join(pieces) or text


def _is_mostly_addresses(text: str) -> bool:
    """Beside them may stand one word, or on a single line any names, but only with a separator between."""
    is_bracketed = text.endswith(">")
    text = _SOURCE_ROUTE.sub("", re.sub(" ?@ ", "@", text))
    text = _GROUP_NAME.sub("", text) if ";" in text else text
    entries = [entry.split() for entry in re.split("[,;]", _MARKS.sub(" ", _DISPLAY_NAME.sub(" ", text)))]
    addresses = set(filter(_is_address, {word for words in entries for word in words}))
    entries = [[word for word in words if any(map(str.isalnum, word))] for words in entries]
    strays = [words for words in entries if not addresses.issuperset(words)]
    if not addresses or any(addresses.intersection(words) for words in strays):
        return False
    if not is_bracketed and any(_CJK_WORDS.search(word) for words in strays for word in words):
        return False
    return sum(map(len, strays)) <= 1 or ("\n" not in text and all(map(_is_a_name, strays)))


def _is_a_name(words: list[str]) -> bool:
    return len(words) == 1 or (len(words) <= 3 and all(word[0].isupper() for word in words))


def _is_address(word: str) -> bool:
    found = (_ADDRESS if "@" in word else _BANG_PATH).fullmatch(word)
    if not found or _CJK_WORDS_AND_ADDRESS.search(found["local"]):
        return False
    if found["domain"] is None:
        return True
    domain = found["domain"].lower().rstrip(".")
    _, dot, ending = domain.rpartition(".")
    return domain == "localhost" or bool(
        domains.IPV4.fullmatch(domain) or (dot and domains.is_top_level_for_mail(ending))
    )
