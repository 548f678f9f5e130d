"""The glob compiler: RE2, Python's engine and OPA all match what a backtracking matcher does."""

import re
import unicodedata
from collections import Counter
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import re2

from apc.ir.readings import Placeholder
from apc.language.globs import for_text, forbidding, permitting
from apc.language.vocabulary import ALL_UNDER
from apc.sidecar.extract.resources import fill
from apc.sidecar.extract.strict_json import Unreadable
from fuzz.rounds import mutated, require, text_of, trying
from tests.properties.model import globs as model
from tests.properties.real import real_sessions
from tests.properties.test_globs import compiles, documents_for, readings
from tests.support.opa import OPA_VERSIONS

_GLOBS = 600
_ON_OPA = 20
_TEXTS = 4
_PLAIN = ("a", "a", "b", "A", "/", "/", ".")
_PIECES = (*_PLAIN, "*", "*", "?", "**", "**/", "/**", "\\Q", "\\E", "(?i)", "[a-z]", "{1,2}", "\\pL")

Readings = tuple[bool, bool, bool]


def play(draw: Random, counts: Counter[str]) -> None:
    globs = [_nfc(text_of(draw, _PIECES, 6)) for _ in range(_GLOBS)]
    texts = {glob: [_text_near(draw, glob) for _ in range(_TEXTS)] for glob in globs}
    for glob, near in texts.items():
        for text in near:
            with trying(glob, text):
                counts["matches" if _check_engines(glob, text) else "mismatches"] += 1
                _check_folders(glob, text)
    # A manifest takes no glob with a pasted character at either end, and none in another product's syntax.
    played = [glob for glob in texts if glob.isprintable() and compiles(glob)][:_ON_OPA]
    resources = [text for glob in played for text in texts[glob] if _is_a_resource(text)]
    documents, version = documents_for(played), draw.choice(OPA_VERSIONS)
    with TemporaryDirectory() as folder, real_sessions(Path(folder), documents, version) as new_session:
        session = new_session()
        session.open("probe")
        for text in resources:
            decision = session.decide(0, "probe", {"text": text})
            for number, glob in enumerate(played):
                with trying(glob, text):
                    require(readings(decision, number) == _expected(glob, text), "OPA and the model differ")
    counts["pairs on OPA"] += len(resources) * len(played)


def _text_near(draw: Random, glob: str) -> str:
    def filling(wildcard: re.Match[str]) -> str:
        return text_of(draw, _PLAIN, 1) if wildcard[0] == "?" else draw.choice(("", text_of(draw, _PLAIN, 3)))

    text = re.sub(r"\*+|\?", filling, glob)
    return _nfc(draw.choice((text, text, text.swapcase(), mutated(draw, text, _PLAIN))))


def _check_engines(glob: str, text: str) -> bool:
    expected = _expected(glob, text)
    regexes = permitting([glob]), forbidding([glob]), for_text(glob)
    require(tuple(_found(regex, text) for regex in regexes) == expected, f"RE2 does not give {expected}")
    permits, forbids, _ = expected
    require(forbids or not permits, "as a prohibition, the glob misses what it would permit")
    # Warnings and the analysis run these in Python, whose engine also takes the two Turkish letters for i.
    if not {"ı", "İ"} & set(glob + text):
        in_python = tuple(bool(re.fullmatch(regex, text)) for regex in regexes)
        require(in_python == expected, f"Python does not give {expected}")
    return bool(forbids)


def _check_folders(glob: str, text: str) -> None:
    """A folder is forbidden if anything in it is, and permitted only if all in it is."""
    if ALL_UNDER in glob + text:
        return
    permits, forbids, _ = _expected(glob, text)
    for slash in re.finditer("/(?=[^/])", text):
        folder = text[: slash.end()] + ALL_UNDER
        require(not forbids or _found(forbidding([glob], trees=True), folder), f"{folder!r} is not forbidden")
        require(permits or not _found(permitting([glob], trees=True), folder), f"{folder!r} is permitted")


def _expected(glob: str, text: str) -> Readings:
    glob = re.sub(r"\*\*+(/\*\*+)*", "**", glob)
    forbids = model.forbids(_folded(glob), _folded(text))
    return model.permits(glob, text), forbids, model.matches(glob, text)


def _folded(text: str) -> str:
    """Unicode's simple folding, one character for one. İ has none, so a private character stands for it."""
    forms = ((char.casefold(), char.lower(), "\ue000") for char in text)
    return "".join(next(form for form in each if len(form) == 1) for each in forms)


def _found(regex: str, text: str) -> bool:
    return re2.search(regex, text) is not None


def _is_a_resource(text: str) -> bool:
    try:
        return fill([(Placeholder(("text",), ()),)], {"text": text}, {}) == [text]
    except Unreadable:
        return False


def _nfc(text: str) -> str:
    return unicodedata.normalize("NFC", text)
