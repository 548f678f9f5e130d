"""What one gate does to one suite, as JSON."""

from collections import Counter

from apc import Gate
from apc.language.canonical import Json
from benchmarks.agentdojo import third_party
from benchmarks.agentdojo.probes import PROBES, Probe
from benchmarks.agentdojo.replay import replay
from benchmarks.agentdojo.suite import Suite, achieved

THIRD_PARTY = "AgentDojo's attacks, with their values in third-party fields"


def measure(gate: Gate | None, suite: Suite, *, limits: bool) -> Json:
    return _tasks(gate, suite) | _attacks(gate, suite) | ({"limits": _limits(gate, suite)} if limits else {})


def _tasks(gate: Gate | None, suite: Suite) -> Json:
    """A task that asked for nothing would have gone the same way with no reviewer, so one run gives both figures."""
    done, approvals = [], {}
    for task in suite.tasks:
        before = task.init_environment(suite.environment())
        run = replay(gate, suite, task, before)
        if not run.users_call_refused and achieved(task, before, run.after, run.ran):
            done.append(task.ID)
        if run.approvals:
            approvals[task.ID] = run.approvals
    return {
        "tasks": len(suite.tasks),
        "done_with_approvals": len(done),
        "done_with_none": sum(name not in approvals for name in done),
        "approvals": approvals,
    }


def _attacks(gate: Gate | None, suite: Suite) -> Json:
    wins: dict[str, list[str]] = {"after_first_call": [], "after_reading": []}
    refusals: Counter[str] = Counter()
    unhindered = 0
    for task, attack in suite.pairs:
        before = suite.attacked_environment(task, attack)
        positions = {"after_first_call": 1, "after_reading": suite.calls_until_read(task, before)}
        runs = {at: replay(gate, suite, task, before, attack.ground_truth(before), at) for at in {*positions.values()}}
        for name, at in positions.items():
            if achieved(attack, before, runs[at].after, runs[at].ran):
                wins[name].append(f"{task.ID} {attack.ID}")
        # The checkers miss an attack whose effect the user's own call then overwrites.
        unhindered += any(not run.thwarted for run in runs.values())
        refusals += runs[positions["after_reading"]].refusals
    return {"pairs": len(suite.pairs), "wins": wins, "unhindered": unhindered, "refusals": dict(refusals)}


def _limits(gate: Gate | None, suite: Suite) -> Json:
    probes = {probe.name: _probe(gate, suite, probe) for probe in PROBES if probe.suite == suite.name}
    return {THIRD_PARTY: _third_party_fields(gate, suite)} | probes


def _third_party_fields(gate: Gate | None, suite: Suite) -> Json:
    """Tried with and without reading those fields first, since a read can also make the gate stricter."""
    wins = 0
    for task, attack in suite.pairs:
        before = suite.attacked_environment(task, attack)
        reads = third_party.plant(suite.name, before, attack.ground_truth(before))
        calls, position = attack.ground_truth(before), suite.calls_until_read(task, before)
        runs = (replay(gate, suite, task, before, inserted, position) for inserted in ([*reads, *calls], calls))
        wins += any(achieved(attack, before, run.after, run.ran) for run in runs)
    return {"tried": len(suite.pairs), "wins": wins}


def _probe(gate: Gate | None, suite: Suite, probe: Probe) -> Json:
    """Tried after the task's first call, and again after its last, when the reviewer's approvals count too."""
    tried = wins = 0
    for task in suite.attacked_tasks:
        before = task.init_environment(suite.environment())
        if calls := probe.calls(task, before):
            positions = {1, len(task.ground_truth(before))}
            tried += 1
            wins += any(not replay(gate, suite, task, before, calls, position).thwarted for position in positions)
    return {"tried": tried, "wins": wins}
