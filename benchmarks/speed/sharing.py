"""What it costs concurrent callers to share a count or a session."""

import statistics
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path

from apc import Gate, Session
from benchmarks.soak.postgres import Postgres
from benchmarks.speed import workload
from benchmarks.speed.rig import Caller
from benchmarks.speed.sampling import Figure, in_turns
from benchmarks.speed.sizes import Sizes

_CALLERS = 32
_TIMES_APART = 2
_PER_AGENT = "limits: [{id: all-mail, classes: [mail], max: 1000000, per: agent}]"
_LIFETIME = "session: {max_lifetime_spend_usd: 100000}"


def sharing(folder: Path, sizes: Sizes) -> Iterator[Figure]:
    """Every call is a send that must be admitted, so a false denial ends the run."""
    with closing(Postgres(fsync=True)) as postgres:
        for name, new_store in (("SQLite", lambda: None), ("PostgreSQL", postgres.new_database)):
            with ExitStack() as gates:
                setups = {}
                for setup, layer in (("apart", ""), ("limit", _PER_AGENT), ("ceiling", _LIFETIME), ("session", "")):
                    manifests = workload.write_agents(folder / name / setup, 2, chained=True)
                    (manifests / "shared.yaml").write_text(f"global: shared\n{layer}")
                    gate = gates.enter_context(Gate.local(manifests, new_store() or folder / f"{setup}.db"))
                    setups[setup] = partial(_seconds, _sub_agents(gate, in_one_session=setup == "session"), sizes)
                taken = {setup: statistics.median(each) for setup, each in in_turns(setups, sizes.turns).items()}
            for setup, shared in (
                ("limit", "on one limit"),
                ("ceiling", "under one lifetime ceiling"),
                ("session", "in one session"),
            ):
                rates = [_CALLERS * sizes.calls_each / taken[each] for each in (setup, "apart")]
                measure = f"{_CALLERS} callers {shared} against {_CALLERS} apart, on {name}"
                yield Figure(
                    measure,
                    rates[1] / rates[0],
                    f"{rates[0]:.0f} against {rates[1]:.0f} decisions a second",
                    _TIMES_APART,
                )


def _sub_agents(gate: Gate, *, in_one_session: bool) -> list[Session]:
    """Sessions that are apart have users of their own, since the workload's limit is per user."""
    roots = [workload.open_session(gate, f"u-{number}") for number in range(1 if in_one_session else _CALLERS)]
    return [roots[number % len(roots)].delegate(workload.agent_name(1)) for number in range(_CALLERS)]


def _seconds(sessions: Sequence[Session], sizes: Sizes) -> float:
    def send(session: Session) -> None:
        in_turns({"it": Caller(session, workload.sends())}, sizes.calls_each)

    with ThreadPoolExecutor(len(sessions)) as threads:
        start = time.perf_counter()
        list(threads.map(send, sessions))
        return time.perf_counter() - start
