"""The condition compiler: any text is refused with a message, or becomes Rego that means what the model says."""

import json
import re
import subprocess
import warnings
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from typing import Any

from apc.manifest.conditions.parser import read_condition
from apc.manifest.diagnostics import Name, Report, SourceFile
from apc.opa.binary import cached_program
from fuzz.rounds import Finding, mutated, require, text_of, trying
from tests.properties.expressions import random_condition, random_fields
from tests.properties.model.conditions import evaluate
from tests.properties.real import real_sessions
from tests.properties.seeds import Dice
from tests.properties.test_conditions import VALUE_BY_RULES_FIRED, agent_with_rules_for
from tests.support.manifests import compile_text
from tests.support.opa import OPA_VERSIONS

_TRIED = 600
_COMPILED = 60
_INPUTS = 8
_TOKENS = (
    *(" and ", " or ", "not ", " in ", " for v in ", " if ", " is ", "lambda: ", "==", "<", ":=", "\\\n", "'''", 'f"'),
    *("has(", "len(", "lower(", "any(", "matches(", "args", "session.", "facts.", "None", "true", "...", "b'a'"),
    *("0", "-", "1e3", "0x1F", "1_0", "1j", ".5", "0,50", "9" * 19, "9" * 5000, "1e-7", "(" * 300, "\\ud800", "\\N{"),
)
_REGO = ('"', "`", "}", "]", ")", "\n", "#", "\\", "{{ 7 }}", '$"{input}"', "data.apc", "trace(1)", " := true", "a")
_STRING = re.compile(r"""'(?:[^'\\]|\\.)*'""")
# All that generated rules may name.
_OWN_NAME = re.compile(r"logic|assign|internal|value|parts|part\d+|item\d+|\$\d+|when_[0-9a-f]{24}")


def play(draw: Random, counts: Counter[str]) -> None:
    dice = Dice(draw.random())
    texts = [text_of(draw, _REGO, 6, odd=0.3) for _ in range(6)]
    candidates = [_candidate(draw, random_condition(dice, draw.randrange(4)), texts) for _ in range(_TRIED)]
    accepted = [text for text in candidates if _is_accepted(text)]
    counts.update(accepted=len(accepted), refused=_TRIED - len(accepted))
    compiled, version = accepted[:_COMPILED], draw.choice(OPA_VERSIONS)
    agent = agent_with_rules_for(compiled)
    with TemporaryDirectory() as folder:
        _check_rego(Path(folder), agent, version)
        with real_sessions(Path(folder) / "played", [agent], version) as new_session:
            for _ in range(_INPUTS):
                inputs = [random_fields(dice) | {"text": draw.choice(texts)} for _ in range(3)]
                _compare(new_session(), compiled, *inputs)
    counts["evaluations on OPA"] += len(compiled) * _INPUTS


def _candidate(draw: Random, condition: str, texts: list[str]) -> str:
    condition = _STRING.sub(lambda found: draw.choice((found[0], repr(draw.choice(texts)))), condition)
    if draw.random() < 0.1:
        condition = condition.replace('"text"', repr(draw.choice(texts)), 1)
    return mutated(draw, condition, _TOKENS) if draw.random() < 0.85 else condition


def _is_accepted(text: str) -> bool:
    report = Report()
    span = SourceFile("fuzz", "fuzz", text).span(length=len(text))
    with trying(text):
        condition = read_condition(Name.at(text, span), report)
        require(all(found.render() and found.advice for found in report.diagnostics), "a message has no advice")
    return not (report.diagnostics or condition.typos) and text.strip() == text


def _check_rego(folder: Path, agent: object, version: str) -> None:
    bundle = compile_text(folder / "manifests", {"probe.json": json.dumps(agent)})
    rules = folder / "conditions.rego"
    rules.write_bytes(bundle.files["apc/conditions/conditions.rego"])
    parsed = subprocess.run(
        [cached_program("opa", version), "parse", "--format=json", rules], capture_output=True, text=True, check=False
    )
    require(parsed.returncode == 0, f"OPA cannot parse the rules: {parsed.stderr}")
    require(rules.read_bytes().isascii(), "the rules are not ASCII")
    for name in _variables(json.loads(parsed.stdout).get("rules", [])):
        require(_OWN_NAME.fullmatch(name), f"a condition's text became the Rego name `{name}`")


def _variables(node: Any) -> Iterator[str]:
    if isinstance(node, dict) and node.get("type") == "var":
        yield node["value"]
    elif isinstance(node, dict | list):
        for child in node.values() if isinstance(node, dict) else node:
            yield from _variables(child)


def _compare(session: Any, conditions: list[str], args: Any, context: Any, facts: Any) -> None:
    session.open("probe", context)
    fired = {reason.id for reason in session.decide(0, "probe", args, facts).reasons}
    for number, condition in enumerate(conditions):
        with trying(condition, args, context, facts), warnings.catch_warnings(action="ignore"):
            value = VALUE_BY_RULES_FIRED[f"plain{number}" in fired, f"negated{number}" in fired]
            expected = evaluate(f"({condition})", args, context, facts)
            # The model does not know that an argument's twin in another letter case leaves it undetermined.
            if value is not expected and not (value is None and _may_name_a_twin(condition, args)):
                raise Finding(f"OPA gives {value}, and the model {expected}")


def _may_name_a_twin(condition: str, args: dict[str, Any]) -> bool:
    return any(word not in args and word.upper().casefold() in args for word in re.findall(r"\w+", condition))
