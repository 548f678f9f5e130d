"""Conditions to Rego rules. This is the only place where a manifest becomes code."""

import json
import re
from dataclasses import dataclass, field

from apc.language import globs
from apc.language.canonical import Json, sha256_hex
from apc.language.text import shortened
from apc.manifest.expressions import VOUCHED, Condition, Expression, Literal, Lookup, LoopItem, Operation
from apc.manifest.meaning import fingerprint

_LOOKUPS = {"args": "argument", "session": "context", "facts": "fact"}
_PLAIN_TEXT = re.compile(r"[ -~]{0,60}")


@dataclass(frozen=True)
class RegoRule:
    head: str
    comment: str
    statements: list[str]
    result: str


@dataclass
class ConditionTable:
    """Collects the conditions of a bundle. Equal ones share a rule."""

    rules: dict[str, RegoRule] = field(default_factory=dict)
    descriptions: dict[str, Json] = field(default_factory=dict)
    texts: dict[str, str] = field(default_factory=dict)
    expressions: dict[str, Expression] = field(default_factory=dict)

    def add(self, condition: Condition) -> str:
        name = f"when_{fingerprint(condition)[:24]}"
        if name not in self.rules:
            text = " ".join(line.strip() for line in condition.text.strip().splitlines())
            comment = shortened(text.encode("unicode_escape").decode(), 100).rstrip()
            head, (statements, result) = name, self._body(condition.expression)
            self.descriptions[name] = _describe(condition, text)
            if condition.asks_if_vouched:
                # The answer depends on the call's class, which conditions decide, so Rego would call it recursion.
                head, statements = f"{name}[vouched]", ["some vouched in {true, false}", *statements]
                self.descriptions[name]["by_vouched"] = True
            self.rules[name] = RegoRule(head, comment, statements, result)
            self.expressions[name] = condition.expression
        return name

    def _body(self, expression: Expression) -> tuple[list[str], str]:
        """One statement for each operand of a top-level `and` or `or`, so that a reviewer can follow."""
        match expression:
            case Operation("all_of" | "any_of" as operator, operands):
                names = [f"part{number}" for number in range(1, len(operands) + 1)]
                parts = [f"{name} := {self._term(operand, 0)}" for name, operand in zip(names, operands, strict=True)]
                return [*parts, f"parts := [{', '.join(names)}]"], f"logic.{operator}(parts)"
        if expression == VOUCHED:
            return [], "vouched"
        return [f"value := {self._term(expression, 0)}"], "logic.truth(value)"

    def _term(self, expression: Expression, depth: int) -> str:
        match expression:
            case Literal(str(text)):
                return self._text(text)
            case Literal(value):
                return json.dumps(value)
            case Lookup(root, path):
                return f"logic.{_LOOKUPS[root]}({self._path(path)})"
            case LoopItem(loop, path):
                return f"logic.field(item{loop + 1}, {self._path(path)})" if path else f"item{loop + 1}"
            case _ if expression == VOUCHED:
                return "vouched"
            case Operation("matches", (subject, Literal(str(glob)))):
                return f"logic.matches({self._term(subject, depth)}, {self._text(globs.for_text(glob))})"
            case Operation("all" | "any" as quantifier, (source, test)):
                items = self._term(source, depth)
                # Strict mode refuses a variable that is never read.
                item = f"item{depth + 1}" if _reads_loop(test, depth) else "_"
                results = f"[{self._term(test, depth + 1)} | some {item} in logic.items({items})]"
                return f"logic.over({items}, logic.{quantifier}_of({results}))"
        terms = ", ".join(self._term(operand, depth) for operand in expression.operands)
        if expression.operator == "list":
            return f"[{terms}]"
        if expression.operator in ("all_of", "any_of"):
            return f"logic.{expression.operator}([{terms}])"
        return f"logic.{expression.operator}({terms})"

    def _path(self, path: tuple[str, ...]) -> str:
        return f"[{', '.join(map(self._text, path))}]"

    def _text(self, text: str) -> str:
        """Only short printable ASCII is written in place. The rest could mislead a reader, so it stays in data."""
        if _PLAIN_TEXT.fullmatch(text):
            return json.dumps(text)
        key = sha256_hex(text)[:24]
        self.texts[key] = text
        return f'logic.text("{key}")'


def _reads_loop(expression: Expression, depth: int) -> bool:
    if isinstance(expression, Operation):
        return any(_reads_loop(operand, depth) for operand in expression.operands)
    return isinstance(expression, LoopItem) and expression.depth == depth


def _describe(condition: Condition, text: str) -> Json:
    reads = dict.fromkeys((root, *path) for root, path, _, _ in condition.mentions)
    # `files[].size` says more than the whole of `files`.
    looped = {read[:index] for read in reads for index, step in enumerate(read) if step is None}
    return {"text": text, "reads": [list(read) for read in reads if read not in looped]}
