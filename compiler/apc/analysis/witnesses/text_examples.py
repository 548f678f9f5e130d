"""Free text that runs into `content` or `style`."""

import itertools
import math
from collections.abc import Collection, Iterator
from contextlib import suppress

from apc.analysis.calls import texts
from apc.analysis.calls.call import StyleBound
from apc.ir.atoms import LacksContent
from apc.language import automata
from apc.language.units import MILLION
from apc.sidecar.extract import style

_MOST_WORDS = 2000
_SAMPLES = {
    "payment_card": "4111 1111 1111 1111",
    "iban": "GB82 WEST 1234 5698 7654 32",
    "us_ssn": "123-45-6789",
    "email": "ann@corp.example",
    "phone": "+1 202 555 0143",
    "secret_key": "AKIA" + "X" * 16,
}


def holding(kind: LacksContent) -> list[str]:
    with suppress(automata.Unsupported):
        return list(texts.examples(kind.pattern.replace(r"\b", ""), ())) if kind.pattern else [_SAMPLES[kind.content]]
    return []


def passed_by(text: str, bounds: Collection[StyleBound]) -> tuple[StyleBound, ...]:
    measured = style.measure("", text) if bounds else None
    long_enough = (each for each in bounds if measured and measured.words >= each.fewest_words)
    return tuple(each for each in long_enough if measured and each.is_passed_by(measured.metrics[each.metric].value))


def off_style(bounds: Collection[StyleBound]) -> Iterator[str]:
    """One for each way that was found to pass some of them."""
    ends = (each.value / MILLION for each in bounds)
    sizes = sorted({1, 10, *(n for end in ends for n in (math.floor(end), math.ceil(end)) if 0 < n <= _MOST_WORDS)})
    words = max((each.fewest_words for each in bounds), default=0)
    shapes = itertools.product((4, 1, 8, 20), itertools.combinations_with_replacement(sizes, 2))
    even = (_text(letters, *size, words) for letters, size in shapes)
    # One long sentence, among enough others to keep the means in their bands.
    uneven = ("\n\n".join([_text(4, size, size, words), *[_text(4, 10, 30, words)] * 10]) for size in sizes)
    found: dict[tuple[StyleBound, ...], str] = {}
    for text in (*even, *uneven) if bounds else ():
        found.setdefault(passed_by(text, bounds), text)
    return (text for passed, text in found.items() if passed)


def _text(letters: int, sentence_words: int, paragraph_words: int, words: int) -> str:
    sentence = " ".join(["x" * letters] * sentence_words) + "."
    paragraph = " ".join([sentence] * math.ceil(paragraph_words / sentence_words))
    return "\n\n".join([paragraph] * math.ceil(words / paragraph_words))
