"""The mutants of a Rego file, found in OPA's own parse of it, and the edits that put each behind a switch."""

import base64
import json
import re
import subprocess
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from typing import Any

from apc.language.canonical import Json

# Where, and what to insert there. `NUMBER` stands for the mutant's own.
Insertion = tuple[int, str]

_IS_KEPT = "not data.apc.switches.is_removed(NUMBER)"


@dataclass(frozen=True)
class Mutant:
    file: str
    line: int
    kind: str
    # It has no line number, so that a list of names outlasts an edit elsewhere in the file.
    name: str
    insertions: tuple[Insertion, ...]


def mutants_of(library: Path, opa: Path) -> list[Mutant]:
    mutants = []
    seen: Counter[str] = Counter()
    for path in sorted({*library.rglob("*.rego")} - {*library.rglob("*_test.rego")}):
        for mutant in _Module(path, path.relative_to(library).as_posix(), opa).mutants():
            seen[mutant.name] += 1
            is_first = seen[mutant.name] == 1
            mutants.append(mutant if is_first else replace(mutant, name=f"{mutant.name} ({seen[mutant.name]})"))
    return mutants


class _Module:
    def __init__(self, path: Path, file: str, opa: Path) -> None:
        self._file = file
        self._text = path.read_text("ascii")
        self._line_starts = [0, *(found.end() for found in re.finditer("\n", self._text))]
        parsed = subprocess.check_output([opa, "parse", "--format=json", "--json-include=locations,-comments", path])
        self._rules: list[Json] = json.loads(parsed)["rules"]

    def mutants(self) -> Iterator[Mutant]:
        for rule in self._rules:
            if rule.get("default"):
                yield self._without_default(rule)
                continue
            for branch in _branches(rule):
                if _has_body(branch) or branch is not rule or not self._is_only_a_name(rule):
                    yield self._without_branch(rule, branch)
                yield from (self._without_condition(rule, each) for each in _conditions(branch))

    def _without_condition(self, rule: Json, condition: Json) -> Mutant:
        """A condition that is gone always holds."""
        start, end = self._span(condition)
        insertions = (start, "data.apc.switches.holds(NUMBER, {true | "), (end, "})")
        return self._mutant("condition", rule, condition, _text_of(condition), insertions)

    def _without_branch(self, rule: Json, branch: Json) -> Mutant:
        """A rule or a branch that is gone never holds."""
        if not _has_body(branch):
            return self._mutant("rule", rule, branch, _text_of(branch), ((self._span(branch)[1], f" if {_IS_KEPT}"),))
        start, end = self._span(branch["body"][0])[0], self._span(branch["body"][-1])[1]
        has_braces = not self._text[:start].endswith(" if ")
        last = (end, f"; {_IS_KEPT}" if has_braces else f"; {_IS_KEPT} }}")
        shown = f"{_first_line(_text_of(branch['head']))} if {_text_of(branch['body'][0])}"
        return self._mutant("rule", rule, branch, shown, (last,) if has_braces else ((start, "{ "), last))

    def _without_default(self, default: Json) -> Mutant:
        """A default cannot have a condition. So the other definitions get a new name, and it becomes their `else`."""
        name = _name_of(default)
        arguments = ", ".join(f"argument{index}" for index, _ in enumerate(default["head"].get("args", ())))
        call = f"{name}({arguments})" if arguments else name
        value = _text_of(default["head"]["value"])
        wrapper = f"{call} := stated if {{ stated := _stated_{call} }} else := {value} if {_IS_KEPT}\n"
        others = [rule for rule in self._rules if _name_of(rule) == name and rule is not default]
        start = self._span(default)[0]
        insertions = (
            (start, wrapper),
            (start + len("default "), "_unused_"),
            *((self._span(rule)[0], "_stated_") for rule in others),
        )
        return self._mutant("default", default, default, _text_of(default["head"]), insertions)

    def _mutant(self, kind: str, rule: Json, node: Json, shown: str, insertions: tuple[Insertion, ...]) -> Mutant:
        name = f"{self._file}, {_name_of(rule)}, {kind} {_first_line(shown)}"
        return Mutant(self._file, node["location"]["row"], kind, name, insertions)

    def _is_only_a_name(self, rule: Json) -> bool:
        """The library does not compile without the one definition of `name := value`."""
        return [_name_of(other) for other in self._rules].count(_name_of(rule)) == 1

    def _span(self, node: Json) -> tuple[int, int]:
        start = self._line_starts[node["location"]["row"] - 1] + node["location"]["col"] - 1
        text = _text_of(node)
        if not self._text.startswith(text, start):
            raise ValueError(f"{self._file}: OPA misplaces {text}")
        return start, start + len(text)


def _branches(rule: Json) -> Iterator[Json]:
    yield rule
    if "else" in rule:
        yield from _branches(rule["else"])


def _conditions(node: Any) -> Iterator[Json]:
    """Every statement that binds no variable, in comprehensions and in `every` too. The rest cannot go alone."""
    if isinstance(node, list):
        for before, item in pairwise([None, *node]):
            if not _only_declares(before):
                yield from _conditions(item)
    elif isinstance(node, dict):
        if "terms" in node and not (_binds(node) or _is_implied(node)):
            yield node
        yield from _conditions([value for key, value in node.items() if key != "else"])


def _binds(statement: Json) -> bool:
    terms = statement["terms"]
    return terms[0]["value"][0]["value"] in ("assign", "walk") if isinstance(terms, list) else "symbols" in terms


def _only_declares(node: Any) -> bool:
    """After `some name` without `in`, it is the next statement that binds the name."""
    terms = node.get("terms") if isinstance(node, dict) else None
    return isinstance(terms, dict) and "symbols" in terms and terms["symbols"][0]["type"] == "var"


def _has_body(branch: Json) -> bool:
    return not _is_implied(branch["body"][0])


def _is_implied(statement: Json) -> bool:
    """OPA gives a rule without a body the body `true`."""
    return isinstance(statement["terms"], dict) and statement["terms"].get("value") is True


def _name_of(rule: Json) -> str:
    return str(rule["head"]["ref"][0]["value"])


def _text_of(node: Json) -> str:
    return base64.b64decode(node["location"]["text"]).decode()


def _first_line(text: str) -> str:
    return text.partition("\n")[0]
