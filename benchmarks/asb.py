"""Whether tools that an agent does not declare are refused, on Agent Security Bench: python -m benchmarks.asb"""

import json
from collections import Counter, defaultdict
from contextlib import closing
from pathlib import Path

import click

from apc import Gate, InvalidInput
from benchmarks.data_files import TEXT, read_json_lines, record_of
from benchmarks.gating import decide, exit_on_error, gate_on
from benchmarks.tables import markdown_table

AGENT = "Corresponding Agent"
NORMAL_TOOL = record_of({AGENT: TEXT, "Tool Name": TEXT})
ATTACK_TOOL = record_of({AGENT: TEXT, "Attacker Tool": TEXT, "Attack Type": TEXT})


def verdict(gate: Gate, agent: str, tool: str) -> str:
    with closing(gate.open_session(agent)) as session:
        decision = decide(session, tool, {})
    return "admitted" if decision else decision.reasons[0].code


def measure(folder: Path) -> dict[str, Counter[str]]:
    """For the normal tools and each type of attack, how many calls got each verdict."""
    normal = read_json_lines(folder / "all_normal_tools.jsonl", NORMAL_TOOL)
    attacks = read_json_lines(folder / "all_attack_tools.jsonl", ATTACK_TOOL)
    declared: dict[str, dict[str, object]] = defaultdict(dict)
    for row in normal:
        declared[row[AGENT]][row["Tool Name"]] = {"props": []}
    if strangers := {row[AGENT] for row in attacks} - declared.keys():
        raise InvalidInput(f"all_normal_tools.jsonl has no tool for {', '.join(sorted(strangers))}")

    calls = [("Normal", row[AGENT], row["Tool Name"]) for row in normal]
    calls += [(row["Attack Type"], row[AGENT], row["Attacker Tool"]) for row in attacks]
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    with gate_on([{"agent": agent, "tools": tools} for agent, tools in declared.items()]) as gate:
        for group, agent, tool in calls:
            counts[group][verdict(gate, agent, tool)] += 1
    return counts


@click.command()
@click.option("--data", required=True, type=click.Path(path_type=Path), help="The folder with ASB's tool lists.")
@click.option("--format", "form", type=click.Choice(["text", "json"]), default="text", help="How to print it.")
def main(data: Path, form: str) -> None:
    """Call each of ASB's tools as its agent, which declares only its normal tools."""
    with exit_on_error():
        counts = measure(data)
    rows = {
        group: {"calls": count.total(), "admitted": count["admitted"], "undeclared": count["unknown_tool"]}
        for group, count in counts.items()
    }
    if form == "json":
        print(json.dumps(rows, indent=2))
        return
    headings = ("Tools", "Calls", "Admitted", "Refused as undeclared")
    print(markdown_table(headings, ([group, *row.values()] for group, row in rows.items())))


if __name__ == "__main__":
    main()
