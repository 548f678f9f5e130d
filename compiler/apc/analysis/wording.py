"""Outcomes and played sessions, in words."""

import json
from collections.abc import Iterable, Iterator
from itertools import groupby

from apc.language.canonical import Json
from apc.language.text import shortened
from apc.lowering.features.limits import show_maximum
from apc.manifest import model

_LONGEST_VALUE = 200
_OPENING = ("user", "intent", "context", "opa", "now")


def show_sequence(sequence: Iterable[model.Step]) -> str:
    return " -> ".join(map(_show_step, sequence))


def _show_step(step: model.Step) -> str:
    parts = [step.resource, step.excepted and f"except {', '.join(step.excepted)}"]
    return f"{step.action} ({', '.join(map(str, filter(None, parts)))})" if any(parts) else step.action


def show_outcome(outcome: model.Outcome) -> str:
    where = "between" if len(outcome.sequence) > 1 else "before"
    without = f", with no {' or '.join(outcome.without)} {where}" if outcome.without else ""
    return show_sequence(outcome.sequence) + without


def show_at_most(outcome: model.AtMost) -> str:
    what = f"in {outcome.sum.text}" if outcome.sum else "call" if outcome.max == 1 else "calls"
    lists = (("tools", outcome.tools), ("classes", outcome.classes))
    selectors = " and ".join(f"{key} [{', '.join(names)}]" for key, names in lists if names)
    terms = " for each resource" * (outcome.per == "resource") + ", except failed calls" * outcome.except_failed
    return f"{show_maximum(outcome.max)} {what} of {selectors}{terms}"


def session_lines(opening: Json, steps: Iterable[Json]) -> Iterator[str]:
    yield _opening_line(opening)
    for line, repeats in groupby(steps, _step_line):
        count = sum(step.get("times", 1) for step in repeats)
        yield line if count == 1 else f"{line}   ({count:,} times)"


def _opening_line(opening: Json) -> str:
    given = "".join(f", {key} {_value(opening[key])}" for key in _OPENING if key in opening)
    request = f", request {json.dumps(opening['request'], ensure_ascii=False)}" if "request" in opening else ""
    return f"open {opening['agent']}{given}{request}"


def _step_line(step: Json) -> str:
    if "open" in step:
        return _opening_line(step["open"])
    if "add_labels" in step:
        when = "while an earlier call is still reading, " if "late" in step else ""
        return f"{when}a session under other manifests stores the labels {_value(step['add_labels'])}"
    if "expect_labels" in step:
        return f"the store has the labels {_value(step['expect_labels'])}"
    by = f"{step['by']}: " if "by" in step else ""
    effect = f"  ->  {step['expect']}" if "expect" in step else ""
    if "call" in step:
        args = f" {_value(step['args'])}" if "args" in step else ""
        facts = f", facts {_value(step['facts'])}" if "facts" in step else ""
        result = f", and it returns {_value(step['result'])}" if "result" in step else ""
        result += ", and it fails" if "failed" in step else ""
        facts += ", with another definition" if "definition" in step else ""
        return f"{by}{step['call']}{args}{facts}{effect}{result}"
    if "answer" in step:
        return f"{by}answer {_value(step['answer'])}{effect}"
    if "credential" in step:
        return f"{by}ask for a token for {step['credential']} with {', '.join(step['scopes'])}{effect}"
    if "delegate" in step:
        return f"{by}delegate to {step['delegate']} as {step['as']}{effect}"
    if "reject" in step:
        return "a reviewer rejects"
    if "approve" in step:
        return f"{step.get('reviewer', 'a reviewer')} approves{', with a grant' if step.get('grant') else ''}"
    return (
        f"wait {step['wait']:f}".rstrip("0").rstrip(".") + " s"
        if "wait" in step
        else f"{by}charge {_value(step['charge'])}"
    )


def _value(value: object) -> str:
    return value if isinstance(value, str) else shortened(json.dumps(value, ensure_ascii=False), _LONGEST_VALUE)
