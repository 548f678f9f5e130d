"""Measuring a text. Words are split at spaces, so this suits languages that have them."""

import re
from collections.abc import Callable, Sequence

from apc.language.units import MILLION
from apc.protocol.questions import Metric, Text

LONG_WORD_LETTERS = 7

_BLOCK_END = re.compile(r"</(?:p|div|h[1-6])>", re.IGNORECASE)
_TAG = re.compile(r"</?[A-Za-z][^<>]*+>")
_BLANK_LINE = re.compile(r"\n[ \t\r]*+\n")
# An item of a list ends a sentence too. A capital and a full stop are an initial.
_SENTENCE_END = re.compile(
    r"""(?<!\b[A-Z])(?<!\b(?:Mr|Ms|Dr|St|vs))(?<!\b(?:Mrs|e\.g|i\.e))[.!?]["')\]*_\u201d\u2019]{0,4}\s"""
    r"|\n(?=[ \t]{0,16}+(?:[-*\u2022]|[0-9]{1,3}[.)])\s)"
)

# The number of letters in each word, by sentence.
Paragraph = list[list[int]]


def _words(paragraphs: Sequence[Paragraph]) -> list[int]:
    return [letters for paragraph in paragraphs for sentence in paragraph for letters in sentence]


def _mean(values: Sequence[int]) -> int:
    return sum(values) * MILLION // len(values)


_METRICS: dict[str, Callable[[Sequence[Paragraph]], int]] = {
    "mean_sentence_words": lambda text: _mean([len(sentence) for paragraph in text for sentence in paragraph]),
    "mean_paragraph_words": lambda text: _mean([sum(map(len, paragraph)) for paragraph in text]),
    "mean_word_letters": lambda text: _mean(_words(text)),
    "long_word_share": lambda text: _mean([letters >= LONG_WORD_LETTERS for letters in _words(text)]),
    "sentence_words": lambda text: max(len(sentence) for paragraph in text for sentence in paragraph) * MILLION,
    "paragraph_words": lambda text: max(sum(map(len, paragraph)) for paragraph in text) * MILLION,
}


def measure(argument: str, text: str) -> Text | None:
    """Each metric of the whole text, and the paragraphs in which it is lowest and highest. None without a word."""
    plain = _TAG.sub(" ", _BLOCK_END.sub("\n\n", text))
    paragraphs = list(filter(None, map(_paragraph, _BLANK_LINE.split(plain))))
    if not paragraphs:
        return None
    metrics = {}
    for name, metric in _METRICS.items():
        each = [metric([paragraph]) for paragraph in paragraphs]
        lowest, highest = (each.index(end(each)) + 1 for end in (min, max))
        metrics[name] = Metric(metric(paragraphs), lowest, highest)
    return Text(argument, len(_words(paragraphs)), metrics)


def _paragraph(text: str) -> Paragraph:
    sentences = ([sum(map(str.isalnum, word)) for word in sentence.split()] for sentence in _SENTENCE_END.split(text))
    return [words for sentence in sentences if (words := list(filter(None, sentence)))]
