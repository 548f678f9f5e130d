"""What every target's round is made of."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from random import Random

# Plays one round, adds to the counts, and raises on a finding.
Target = Callable[[Random, Counter[str]], None]

# Each means something to a parser, changes under normalising or folding of case, or cannot be seen.
ODD = (
    *"\"'`\\/#%&|;:,.=<>!?*+-^$@~()[]{} \t\n\r\0\x1b\x7f\x85\xa0\xad",
    *"éÉßẞſİıΣςKkµº٣１。／“”’😀",
    *"\u0301\u0323\u0338\u1100\u1161\u200b\u2028\u202e\u212a\u22ef\ufeff\uffff\U0010ffff",
)


class Finding(Exception):
    pass


def require(holds: object, what: str) -> None:
    if not holds:
        raise Finding(what)


@contextmanager
def trying(*given: object) -> Iterator[None]:
    """Whatever goes wrong in the block names its input."""
    try:
        yield
    except Exception as error:
        error.add_note(f"with {given!a}")
        raise


def text_of(draw: Random, pieces: Sequence[str], most: int, *, odd: float = 0.15) -> str:
    return "".join(draw.choice(ODD if draw.random() < odd else pieces) for _ in range(draw.randint(1, most)))


def mutated(draw: Random, text: str, pieces: Sequence[str]) -> str:
    """With a few parts dropped, doubled, replaced or put in."""
    for _ in range(draw.choice((1, 1, 2, 4))):
        start = draw.randint(0, len(text))
        end = start + draw.choice((0, 0, 1, 1, 2, 8))
        middle = draw.choice(("", text[start:end] * 2, draw.choice(pieces), draw.choice(pieces), draw.choice(ODD)))
        text = text[:start] + middle + text[end:]
    return text
