"""How much work an analysis may do. Running out is never a result: it is `unknown`."""

import time
from dataclasses import dataclass, field

from apc.errors import OutOfReach

DEFAULT_STATES = 200_000
DEFAULT_SECONDS = 60.0


@dataclass
class Limits:
    """For one question, such as one outcome."""

    states: int = DEFAULT_STATES
    seconds: float = DEFAULT_SECONDS
    explored: int = field(default=0, init=False)
    _started: float = field(default_factory=time.monotonic, init=False)

    def afresh(self) -> "Limits":
        return Limits(self.states, self.seconds)

    def count_state(self) -> None:
        self.explored += 1
        if self.explored > self.states:
            raise OutOfReach(f"the limit of {self.states:,} states ran out; raise it with --max-states")
        self.check_time()

    def check_time(self) -> None:
        if time.monotonic() - self._started > self.seconds:
            raise OutOfReach(f"the limit of {self.seconds:g} s ran out; raise it with --timeout")
