"""Taking samples in turns, so that whatever else the machine does falls on all alike."""

import random
import statistics
from collections.abc import Callable, Mapping
from typing import NamedTuple

# Does something once, and gives what it measured.
Sampler = Callable[[], float]


class Figure(NamedTuple):
    measure: str
    value: float
    basis: str
    at_most: float | None = None
    at_least: float | None = None

    @property
    def target(self) -> str:
        return f"at most {self.at_most:g}" if self.at_most else f"at least {self.at_least:g}" if self.at_least else ""

    @property
    def is_missed(self) -> bool:
        return not (self.at_least or 0) <= self.value <= (self.at_most or self.value)


def in_turns(samplers: Mapping[str, Sampler], rounds: int, *, warm_up: int = 0) -> dict[str, list[float]]:
    samples: dict[str, list[float]] = {name: [] for name in samplers}
    order = random.Random(0)
    for _ in range(warm_up + rounds):
        for name in order.sample(list(samplers), len(samplers)):
            samples[name].append(samplers[name]())
    return {name: taken[warm_up:] for name, taken in samples.items()}


def percentile(samples: list[float], rank: int) -> float:
    return statistics.quantiles(samples, n=100, method="inclusive")[rank - 1]


def ratio(measure: str, seconds: list[float], base: list[float], at_most: float | None, rank: int = 50) -> Figure:
    above, below = percentile(seconds, rank), percentile(base, rank)
    return Figure(measure, above / below, f"{above * 1000:.2f} ms against {below * 1000:.2f} ms", at_most)
