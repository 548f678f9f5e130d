"""A host that is too late for everything, and tries again once the clock has gone back."""

import time
from collections.abc import Callable
from functools import partial

from benchmarks.soak import policy
from benchmarks.soak.client import Client
from benchmarks.soak.ledger import Answer
from benchmarks.soak.waiting import attempts

# By how much two replicas may disagree on the time, since one learns it from what the other has committed.
SLACK_SECONDS = 1.0


class Latecomer:
    def __init__(self, client: Client) -> None:
        self._client = client
        self._late: list[Callable[[], Answer]] = []
        self._due: dict[str, Callable[[], Answer]] = {}

    def let_things_lapse(self) -> float:
        """Gives how many seconds ago all of them were still valid, or nearly so on a slow machine."""
        client = self._client
        self._late.append(self._asked(client.open("hasty"), policy.DELAYED))
        self._late += [self._asked(client.open("hasty"), tool, approves=True) for tool in policy.REVIEWED]
        self._late.append(partial(client.call, client.open("brief"), "look"))
        valid_at = time.monotonic() + policy.DELAY_SECONDS / 2
        pinger = client.open("hasty", f"latecomer-{client.new_job()['job']}")
        for _ in range(policy.PINGS_PER_WINDOW):
            client.call(pinger, "ping")
        self._due["a full window to open again"] = partial(client.call, pinger, "ping")
        lapsed_at = valid_at + policy.DELAY_SECONDS + policy.TTL_SECONDS["hasty"] + SLACK_SECONDS
        time.sleep(max(0, lapsed_at - time.monotonic()))
        # On record, so that the store knows of this time whatever else is going on.
        client.call(pinger, "look")
        self._due["a countdown to end"] = self._asked(client.open("clerk"), policy.DELAYED)
        return time.monotonic() - valid_at

    def try_again(self) -> None:
        for propose in self._late:
            propose()

    def go_on(self) -> None:
        """What was under way before the step must still come to pass."""
        for awaited, propose in self._due.items():
            for _ in attempts(awaited, pause=0.2):
                if propose().is_admission:
                    break

    def _asked(self, session: str, tool: str, *, approves: bool = False) -> Callable[[], Answer]:
        propose = partial(self._client.call, session, tool, self._client.new_job())
        approval = propose().told["approval_id"]
        if approves:
            self._client.review(approval, "approve", grant=tool == "refund")
        return propose
