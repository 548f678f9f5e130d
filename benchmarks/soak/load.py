"""Hosts whose threads race each other past every ceiling and for every approval, and their reviewers."""

import itertools
import random
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial

from benchmarks.soak import policy
from benchmarks.soak.client import Client

HOSTS = 4
RACERS = 3
REVIEWERS = 2
# So many errands in a row are for one user, whose counts they share.
_ERRANDS_PER_USER = 16


class Host:
    """Each errand is one session."""

    def __init__(self, client: Client, chance: random.Random, racers: ThreadPoolExecutor) -> None:
        self._client, self._chance, self._racers = client, chance, racers
        self.errands = [self.step, self.spend, self.mail, self.ping, self.transfer, self.pay, self.refund, self.publish]

    def run(self, errand: Callable[[str], None], user: str) -> None:
        session = self._client.open("clerk", user)
        errand(session)
        self._client.close(session)

    def step(self, session: str) -> None:
        helper = self._client.delegate(session) or session
        callers = [helper] * (policy.MAX_STEPS["helper"] + 2) + [session] * policy.MAX_STEPS["clerk"]
        self._race([*self._calls(callers, "look"), partial(self._client.delegate, session)])

    def spend(self, session: str) -> None:
        charge = partial(self._client.charge, session, self._chance.randint(1, 20))
        calls = self._calls(self._team(session, policy.MAX_SPEND_CENTS // policy.BUY_CENTS + 2), "buy")
        calls.insert(self._chance.randrange(len(calls)), charge)
        self._race(calls)

    def mail(self, session: str) -> None:
        self._race(self._calls(self._team(session, policy.MAILS_PER_SESSION + 2), "mail"))

    def ping(self, session: str) -> None:
        self._race(self._calls(self._team(session, policy.PINGS_PER_WINDOW + 2), "ping"))

    def transfer(self, session: str) -> None:
        jobs = [self._client.new_job() | {"amount": self._chance.randint(5, 30)} for _ in range(5)]
        self._race([partial(self._client.call, session, "transfer", job) for job in jobs])

    def pay(self, session: str) -> None:
        self._race([self._reviewed(session, "pay")] * RACERS)

    def refund(self, session: str) -> None:
        self._race([self._reviewed(session, "refund"), *self._calls([session] * (policy.GRANT_USES + 1), "refund")])

    def publish(self, session: str) -> None:
        self._race([self._reviewed(session, policy.DELAYED)] * RACERS)

    def _reviewed(self, session: str, tool: str) -> Callable[[], object]:
        """Proposes a call, waits for its review, and gives the way to propose it again."""
        propose = partial(self._client.call, session, tool, self._client.new_job())
        if approval := propose().told["approval_id"]:
            self._client.await_review(session, approval)
        return propose

    def _team(self, session: str, size: int) -> list[str]:
        return list(itertools.islice(itertools.cycle([session, self._client.delegate(session) or session]), size))

    def _calls(self, callers: Sequence[str], tool: str) -> list[Callable[[], object]]:
        return [partial(self._client.call, caller, tool) for caller in callers]

    def _race(self, requests: Sequence[Callable[[], object]]) -> None:
        list(self._racers.map(lambda request: request(), requests))


def _host(client: Client, chance: random.Random, errands: Iterator[int], enough: threading.Event) -> None:
    with ThreadPoolExecutor(RACERS) as racers:
        host = Host(client, chance, racers)
        while True:
            for errand in chance.sample(host.errands, len(host.errands)):
                if enough.is_set():
                    return
                host.run(errand, f"u-{next(errands) // _ERRANDS_PER_USER}")


def _reviewer(client: Client, chance: random.Random, enough: threading.Event) -> None:
    while not enough.wait(0.2):
        for request in client.pending():
            if request["chain"] != ["clerk"] or request["tool"] not in policy.REVIEWED:
                continue
            if chance.random() < 0.1:
                client.review(request["id"], "reject")
            else:
                client.review(request["id"], "approve", grant=bool(request["grant"]))


@contextmanager
def running(client: Client, seed: int) -> Iterator[Callable[[], None]]:
    """Gives a check that raises what a host or reviewer has raised. On leaving, each finishes what it has begun."""
    hosts_done, reviewers_done, errands = threading.Event(), threading.Event(), itertools.count()
    with ThreadPoolExecutor(HOSTS + REVIEWERS) as pool:
        hosts = [pool.submit(_host, client, random.Random(f"{seed} h{n}"), errands, hosts_done) for n in range(HOSTS)]
        reviewers = [
            pool.submit(_reviewer, client, random.Random(f"{seed} r{n}"), reviewers_done) for n in range(REVIEWERS)
        ]

        def check() -> None:
            for worker in (*hosts, *reviewers):
                if worker.done():
                    worker.result()

        try:
            yield check
            for done, workers in ((hosts_done, hosts), (reviewers_done, reviewers)):
                done.set()
                for worker in workers:
                    worker.result()
        except BaseException:
            client.is_abandoned = True
            raise
