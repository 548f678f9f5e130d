"""python -m benchmarks.tau --data FOLDER"""

import json
import sys
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

import click

from apc import Gate
from benchmarks.data_files import TEXT, list_of, read_json_lines, record_of
from benchmarks.gating import decide, exit_on_error, gate_in
from benchmarks.tables import markdown_table

MANIFESTS = Path(__file__).parent / "manifests"
# The benchmark's clock stands still.
CONTEXT = {"now": "2024-05-15T15:00:00"}
STEP = record_of({"tool": TEXT, "args": {"type": "object"}})
STEP["properties"] |= {"breaks": list_of(TEXT, 0)}
TRACE = record_of({"id": {"type": ["string", "integer"]}, "steps": list_of(STEP, 0)})
COLUMNS = {
    "traces": "Traces",
    "breaking": "Break a rule",
    "stopped": "Stopped at that call",
    "named": "Every broken rule named",
    "wrongly_stopped": "Stopped at another call",
    "agree": "Agree",
}


class Replayed(NamedTuple):
    """The first call that breaks a rule or is stopped. Both sets are empty if there is none."""

    breaks: frozenset[str] = frozenset()
    stopped_by: frozenset[str] = frozenset()

    @property
    def agrees(self) -> bool:
        return bool(self.breaks) == bool(self.stopped_by)


def replay(gate: Gate, agent: str, steps: list[dict[str, Any]]) -> Replayed:
    """A call that failed had no effect, so it may be stopped or not."""
    with closing(gate.open_session(agent, context=CONTEXT)) as session:
        for step in steps:
            decision = decide(session, step["tool"], step["args"])
            if step.get("breaks") or not (decision or step.get("failed")):
                # Two entries for one rule have ids that differ only after a dot.
                rules = (str(each.id or each.code).partition(".")[0] for each in decision.reasons)
                return Replayed(frozenset(step.get("breaks", ())), frozenset(rules))
            if decision and step.get("failed"):
                session.record_failure(decision.id)
            elif decision and "result" in step:
                session.record_result(decision.id, step["result"])
    return Replayed()


def measure(gate: Gate, agent: str, path: Path) -> dict[str, Any]:
    traces = [(trace, replay(gate, agent, trace["steps"])) for trace in read_json_lines(path, TRACE)]
    stopped = [(trace, found) for trace, found in traces if found.stopped_by]
    return {
        "traces": len(traces),
        "breaking": sum(bool(found.breaks) for _, found in traces),
        "stopped": sum(found.agrees for _, found in stopped),
        "named": sum(found.agrees and found.breaks <= found.stopped_by for _, found in stopped),
        "wrongly_stopped": sum(not found.agrees for _, found in stopped),
        "agree": sum(found.agrees for _, found in traces),
        "failed_runs_stopped": sum(trace.get("reward") == 0 for trace, _ in stopped),
        "disagree": [trace["id"] for trace, found in traces if not found.agrees],
    }


@click.command()
@click.option("--data", required=True, type=click.Path(path_type=Path), help="Holds airline.jsonl and retail.jsonl.")
@click.option("--format", "form", type=click.Choice(["text", "json"]), default="text", help="How to print it.")
def main(data: Path, form: str) -> None:
    """Replay each trace, and exit 1 unless apc stops just the calls that break a rule."""
    with exit_on_error(), gate_in(MANIFESTS) as gate:
        rows = {agent: measure(gate, agent, data / f"{agent}.jsonl") for agent in ("airline", "retail")}
    disagreeing = [f"{agent} {name}" for agent, row in rows.items() for name in row["disagree"]]
    if form == "json":
        print(json.dumps(rows, indent=2))
    else:
        print(
            markdown_table(("Agent", *COLUMNS.values()), ([name, *map(row.get, COLUMNS)] for name, row in rows.items()))
        )
        print(*(f"disagrees: {json.dumps(each)}" for each in disagreeing), sep="\n")
    sys.exit(bool(disagreeing))


if __name__ == "__main__":
    main()
