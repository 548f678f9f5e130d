"""Playing a reported session on the real gate, as `apc test` would."""

import json
from contextlib import closing
from typing import NamedTuple

from apc.bundle.build import compile_folder
from apc.manifest.diagnostics import Report
from apc.scenarios.grammar import read_scenarios
from apc.scenarios.runner import play
from tests.properties.dead_entries import write_without_dead_entries
from tests.properties.model.findings import ALLOW
from tests.support.opa import Recording, start_opa


class Played(NamedTuple):
    """`stopped_at` is the index of the step that failed, where the opening is -1."""

    stopped_at: int | None
    message: str
    # The class and the resources of each admitted call.
    admitted: list


def written(folder, teams, layer):
    files = {f"{team.name}.json": team.documents() for team in teams}
    return write_without_dead_entries(folder, files | {"layer.json": [layer]})


def loaded(folder, teams, layer):
    """A real OPA that has these teams, which are written to the folder."""
    return closing(start_opa(compile_folder(written(folder, teams, layer))))


def played(engine, folder, opening, steps):
    path = folder / "witness.test.yaml"
    # A scenario needs a step, and a witness that is only an opening has none.
    path.write_text(json.dumps({"tests": [{"name": "witness", **opening, "steps": steps or [{"wait": 0}]}]}))
    report = Report()
    scenarios = list(read_scenarios(path, report))
    assert not report.diagnostics
    recording = Recording(engine)
    failure = play(scenarios[0], recording)
    admitted = [
        (answer["call"]["class"], question["call"]["resources"])
        for question, answer in recording.exchanges
        if question["action"] == "call" and answer["effect"] == ALLOW
    ]
    if failure is None:
        return Played(None, "", admitted)
    return Played([step is failure.step for step in scenarios[0].steps].index(True) - 1, failure.message, admitted)
