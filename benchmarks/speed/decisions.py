"""What one decision costs, and whether that grows with the session, the bundle, the chain or the store."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path

from apc import Gate
from benchmarks import audit_memory
from benchmarks.speed import floor, workload
from benchmarks.speed.rig import Caller, confirm_recorded, megabytes, rig
from benchmarks.speed.sampling import Figure, Sampler, in_turns, ratio
from benchmarks.speed.sizes import Sizes

_WARM_UP = 50
_DEPTH = 8


def against_the_floor(folder: Path, sizes: Sizes) -> Iterator[Figure]:
    """Two at a time. A third sampler that ran the same code as one of them would keep it warm."""
    manifests = workload.write_agents(folder / "manifests", 1)
    with rig(manifests, folder / "state.db") as one, ExitStack() as held:
        caller = Caller(workload.open_session(one.gate))
        question = floor.real_question(caller)
        client = held.enter_context(closing(floor.StandardClient(one.opa.socket)))
        standard = held.enter_context(closing(floor.Floor(client, question, folder / "floor.db")))
        taken, least = _pair(caller, standard, 2 * sizes.rounds)
        confirm_recorded(one.store, caller.session.id, caller.effects)
        yield ratio("`decide` against the floor, p50", taken, least, 2)
        yield ratio("the same, p99", taken, least, 3, rank=99)
        timed = list(zip(taken, caller.effects[-len(taken) :], strict=True))
        for effect, name in (("allow", "admissions"), ("deny", "denials")):
            yield ratio(f"{name} alone, p50", [seconds for seconds, got in timed if got == effect], least, None)

        by_url = held.enter_context(Gate.local(manifests, folder / "by-url.db", opa_url=f"unix://{one.opa.socket}"))
        lean = floor.Floor(partial(one.opa.query, "floor/decision"), question, folder / "lean.db")
        held.callback(lean.close)
        checked = Caller(workload.open_session(one.gate), workload.checked_calls())
        for measure, sampler, base in (
            ("admissions with an argument schema and a condition, p50", checked, standard),
            ("with `opa_url`, p50", Caller(workload.open_session(by_url)), standard),
            ("against a floor with apc's own HTTP client, p50", caller, lean),
        ):
            yield ratio(measure, *_pair(sampler, base, sizes.rounds // 2), at_most=None)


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


def _pair(sampler: Sampler, base: Sampler, rounds: int) -> tuple[list[float], list[float]]:
    taken = in_turns({"it": sampler, "base": base}, rounds, warm_up=_WARM_UP)
    return taken["it"], taken["base"]


def _around_step_ten(gate: Gate) -> Iterator[float]:
    """The sixth to the fifteenth call of one new session after another."""
    while True:
        caller = Caller(workload.open_session(gate))
        in_turns({"first": caller}, 5)
        yield from (caller() for _ in range(10))
