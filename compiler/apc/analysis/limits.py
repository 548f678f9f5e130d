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

    @property
    def seconds_left(self) -> float:
        return self.seconds - (time.monotonic() - self._started)

    def afresh(self) -> "Limits":
        return Limits(self.states, self.seconds)

    def count_state(self) -> None:
        """Each query to the solver gives at most one state."""
        self.explored += 1
        if self.explored > self.states:
            raise OutOfReach(f"the limit of {self.states:,} states ran out; raise it with --max-states")
        self.check_time()

    def check_time(self) -> None:
        # The solver counts whole milliseconds.
        if self.seconds_left < 0.002:
            raise OutOfReach(f"the limit of {self.seconds:g} s ran out; raise it with --timeout")
