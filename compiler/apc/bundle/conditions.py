"""Conditions to Rego rules. This is the only place where a manifest becomes code."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass

from apc.ir.expressions import VOUCHED, Expression, Literal, Lookup, LoopItem, Operation
from apc.ir.program import Condition
from apc.language import globs
from apc.language.canonical import sha256_hex
from apc.language.text import shortened

_LOOKUPS = {"args": "argument", "session": "context", "facts": "fact"}
_PLAIN_TEXT = re.compile(r"[ -~]{0,60}")


@dataclass(frozen=True)
class RegoRule:
    head: str
    comment: str
    statements: list[str]
    result: str


class ConditionRules:
    def __init__(self, conditions: Mapping[str, Condition]) -> None:
        # The literals that the rules read from data.
        self.texts: dict[str, str] = {}
        self.rules = [self._rule(name, conditions[name]) for name in sorted(conditions)]

    def _rule(self, name: str, condition: Condition) -> RegoRule:
        comment = shortened(condition.text.text.encode("unicode_escape").decode(), 100).rstrip()
        statements, result = self._body(condition.expression)
        if condition.text.by_vouched:
            # The answer depends on the call's class, which conditions decide, so Rego would call it recursion.
            return RegoRule(f"{name}[vouched]", comment, ["some vouched in {true, false}", *statements], result)
        return RegoRule(name, comment, statements, result)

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
