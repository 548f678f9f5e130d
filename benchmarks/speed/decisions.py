"""What one decision costs, and whether that grows with the session, the bundle, the chain or the store."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, closing
from pathlib import Path

from apc import Gate
from benchmarks import audit_memory
from benchmarks.speed import floor, workload
from benchmarks.speed.rig import Caller, confirm_recorded, megabytes, rig
from benchmarks.speed.sampling import Figure, in_turns, ratio
from benchmarks.speed.sizes import Sizes

_WARM_UP = 50
_DEPTH = 8


def against_the_floor(folder: Path, sizes: Sizes) -> Iterator[Figure]:
    """Two at a time. A third sampler that ran the same code as one of them would keep it warm."""
    manifests = workload.write_agents(folder / "manifests", 1)
    with rig(manifests, folder / "state.db") as one, ExitStack() as held:
        client = held.enter_context(closing(floor.StandardClient(one.opa.socket)))
        by_url = held.enter_context(Gate.local(manifests, folder / "state.db", opa_url=f"unix://{one.opa.socket}"))
        for measure, gate, calls, rank, target in (
            ("a read against the floor, p50", one.gate, workload.reads(), 50, 2.25),
            ("a denial", one.gate, workload.denials(), 50, 2.25),
            ("a send with an address and a link", one.gate, workload.sends(), 50, 3),
            ("all three mixed, p99", one.gate, workload.calls(), 99, 3),
            ("a read with `opa_url`, p50", by_url, workload.reads(), 50, None),
        ):
            caller = Caller(workload.open_session(gate), calls)
            with closing(floor.Floor(client, floor.real_question(caller), folder / "floor.db")) as least:
                taken = in_turns({"it": caller, "floor": least}, sizes.rounds, warm_up=_WARM_UP)
            confirm_recorded(one.store, caller.session.id, caller.effects)
            yield ratio(measure, taken["it"], taken["floor"], target, rank)


def late_in_a_session(folder: Path, sizes: Sizes) -> Iterator[Figure]:
    with rig(workload.write_agents(folder / "manifests", 1), folder / "state.db") as one:
        old, held = Caller(workload.open_session(one.gate)), []
        for steps in (sizes.steps // 5, sizes.steps):
            while (missing := steps - old.effects.count("allow")) > 0:
                in_turns({"old": old}, missing)
            held.append(megabytes(os.getpid(), "VmRSS") + megabytes(one.opa.pid, "VmRSS"))
        young = _around_step_ten(one.gate)
        taken = in_turns({"old": old, "young": lambda: next(young)}, sizes.rounds // 2)
        confirm_recorded(one.store, old.session.id, old.effects)
    yield ratio(f"step {sizes.steps:,} against step 10", taken["old"], taken["young"], 1.1)
    basis = f"{held[1]:.0f} MB against {held[0]:.0f} MB, gate and OPA together"
    yield Figure(f"memory there, against step {sizes.steps // 5:,}", held[1] / held[0], basis, 1.1)


def in_a_large_bundle(folder: Path, sizes: Sizes) -> Iterator[Figure]:
    with (
        rig(workload.write_agents(folder / "few", 10), folder / "few.db") as few,
        rig(workload.write_agents(folder / "many", sizes.agents), folder / "many.db") as many,
    ):
        callers = {name: Caller(workload.open_session(each.gate)) for name, each in (("few", few), ("many", many))}
        taken = in_turns(callers, sizes.rounds, warm_up=_WARM_UP)
        peak = megabytes(many.opa.pid, "VmHWM")
    yield ratio(f"{sizes.agents:,} agents in the bundle against 10", taken["many"], taken["few"], 1.3)
    yield Figure("OPA's memory with them, in MB", peak, "its peak, loading included", 300)


def deep_in_a_chain(folder: Path, sizes: Sizes) -> Iterator[Figure]:
    with Gate.local(workload.write_agents(folder / "manifests", _DEPTH + 1, chained=True), folder / "state.db") as gate:
        deep = workload.open_session(gate)
        for hop in range(1, _DEPTH + 1):
            deep = deep.delegate(workload.agent_name(hop))
        callers = {"deep": Caller(deep), "root": Caller(workload.open_session(gate))}
        taken = in_turns(callers, sizes.rounds // 2, warm_up=_WARM_UP)
    yield ratio(f"a chain {_DEPTH} deep against the root", taken["deep"], taken["root"], 2.5)


def in_a_full_store(folder: Path, sizes: Sizes) -> Iterator[Figure]:
    manifests, full, small = workload.write_agents(folder / "manifests", 1), folder / "full.db", folder / "small.db"
    peaks = []
    for store, records in ((small, sizes.records // 50), (full, sizes.records)):
        audit_memory.fill(store, records // 100, 100)
        peaks.append(audit_memory.measure(str(store), "verify", records)[0])
    os.sync()
    with Gate.local(manifests, full) as on_full, Gate.local(manifests, folder / "empty.db") as on_empty:
        callers = {"full": Caller(workload.open_session(on_full)), "empty": Caller(workload.open_session(on_empty))}
        taken = in_turns(callers, sizes.rounds // 2, warm_up=_WARM_UP)
    yield ratio(f"a store with {sizes.records:,} records against an empty one", taken["full"], taken["empty"], 1.3)
    measure = f"memory of `apc audit verify` there, against {sizes.records // 50:,} records"
    yield Figure(measure, peaks[1] / peaks[0], f"{peaks[1]:.0f} MB against {peaks[0]:.0f} MB", audit_memory.MOST_GROWTH)


def _around_step_ten(gate: Gate) -> Iterator[float]:
    """The sixth to the fifteenth call of one new session after another."""
    while True:
        caller = Caller(workload.open_session(gate))
        in_turns({"first": caller}, 5)
        yield from (caller() for _ in range(10))
