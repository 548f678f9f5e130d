"""Conditions to Rego rules. This is the only place where a manifest becomes code."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from apc.ir.expressions import (
    LOOK_UPS,
    LOOPS,
    VOUCHED,
    Constant,
    Expression,
    Literal,
    Lookup,
    LoopItem,
    Operation,
    contains,
    parts_of,
)
from apc.ir.program import Condition
from apc.language import globs
from apc.language.canonical import sha256_hex
from apc.language.text import shortened

_LOOKUPS = {"args": "argument", "session": "context", "facts": "fact"}
_EACH_ANSWER = "some vouched in {true, false}"
_KEYWORDS = "as contains default else every false if import in not null package some true with"
_IDENTIFIER = re.compile(rf"(?!(?:{_KEYWORDS.replace(' ', '|')})\Z)[A-Za-z_][A-Za-z0-9_]*")
_PLAIN_TEXT = re.compile(r"[ -~]{0,60}")


@dataclass(frozen=True)
class RegoRule:
    head: str
    comment: str
    statements: Sequence[str]


class ConditionRules:
    def __init__(self, conditions: Mapping[str, Condition]) -> None:
        # The literals and constants that the rules read from data.
        self.texts: dict[str, Any] = {}
        self.rules = [rule for name in sorted(conditions) for rule in self._rules(name, conditions[name])]

    def _rules(self, name: str, condition: Condition) -> Iterator[RegoRule]:
        comment = shortened(condition.text.text.encode("unicode_escape").decode(), 100).rstrip()
        statements, result = self._body(condition.expression, is_number=condition.text.is_number)
        if condition.text.by_vouched:
            # The answer depends on the call's class, which conditions decide, so Rego would call it recursion.
            name, statements = f"{name}[vouched]", [_EACH_ANSWER, *statements]
        yield RegoRule(f"{name} := {result}", f"Condition: {comment}", statements)
        for own in dict.fromkeys(self._look_ups(condition.expression, ())):
            *loops, look_up = own
            head = f"{name.partition('[')[0]}_look_ups contains"
            statements = [*loops, f"look_up := {look_up}"] if loops else []
            yield RegoRule(f"{head} {'look_up' if loops else look_up}", "A record that it reads.", statements)

    def _body(self, expression: Expression, *, is_number: bool) -> tuple[list[str], str]:
        """One statement for each operand of a top-level `and` or `or`, so that a reviewer can follow."""
        match expression:
            case Operation("all_of" | "any_of" as operator, operands):
                names = [f"part{number}" for number in range(1, len(operands) + 1)]
                parts = [f"{name} := {self._term(operand, 0)}" for name, operand in zip(names, operands, strict=True)]
                return [*parts, f"parts := [{', '.join(names)}]"], f"logic.{operator}(parts)"
        if expression == VOUCHED:
            return [], "vouched"
        return [f"value := {self._term(expression, 0)}"], f"logic.{'number' if is_number else 'truth'}(value)"

    def _look_ups(self, expression: Expression, loops: tuple[Expression, ...]) -> Iterator[tuple[str, ...]]:
        """Each after the loops that its key depends on."""
        if not isinstance(expression, Operation):
            return
        if expression.operator in LOOK_UPS:
            needed: list[Expression] = [expression]
            statements = [self._look_up(expression, len(loops))]
            for depth, source in reversed(list(enumerate(loops))):
                if any(_reads_loop(each, depth) for each in needed):
                    needed.append(source)
                    statements.insert(0, f"some item{depth + 1} in logic.items({self._term(source, len(loops))})")
            yield *[_EACH_ANSWER] * any(contains(each, VOUCHED) for each in needed), *statements
        for number, operand in enumerate(expression.operands):
            is_inside = number and expression.operator in LOOPS
            yield from self._look_ups(operand, (*loops, expression.operands[0]) if is_inside else loops)

    def _look_up(self, expression: Operation, depth: int) -> str:
        kind, *key = (self._term(operand, depth) for operand in expression.operands)
        return f'["{expression.operator}", {kind}, [{", ".join(key)}]]'

    def _term(self, expression: Expression, depth: int) -> str:
        match expression:
            case Literal(str(text)):
                return self._text(text)
            case Literal(value):
                return json.dumps(value)
            case Constant(json_text):
                return self._stored(json.loads(json_text), json_text)
            case Lookup("opa", path):
                return f"logic.document([found | found := {self._document(path)} with input as logic.request])"
            case Lookup(root, path):
                return f"logic.{_LOOKUPS[root]}({self._path(path)})"
            case LoopItem(loop, path):
                return f"logic.field(item{loop + 1}, {self._path(path)})" if path else f"item{loop + 1}"
        return self._operation(expression, depth)

    def _operation(self, expression: Operation, depth: int) -> str:
        match expression:
            case Operation("vouched"):
                return "vouched"
            case Operation("now"):
                return "logic.now"
            case Operation("matches", (subject, Literal(str(glob)))):
                return f"logic.matches({self._term(subject, depth)}, {self._text(globs.for_text(glob))})"
            case Operation("all" | "any" | "sum" as operator, (source, each)):
                items = self._term(source, depth)
                # Strict mode refuses a variable that is never read.
                item = f"item{depth + 1}" if _reads_loop(each, depth) else "_"
                results = f"[{self._term(each, depth + 1)} | some {item} in logic.items({items})]"
                return f"logic.over({items}, logic.{operator}_of({results}))"
            case Operation("record" | "records" | "count_records" as operator):
                return f"logic.{operator}({self._look_up(expression, depth)})"
            case Operation("index", (Lookup("opa", path), key)) if not isinstance(key, Literal):
                return self._entry(self._document(path), key, depth)
        first, *rest = terms = [self._term(operand, depth) for operand in expression.operands] or [""]
        if expression.operator == "list":
            return f"[{', '.join(terms)}]"
        if expression.operator == "field":
            return f"logic.field({first}, [{', '.join(rest)}])"
        if expression.operator in ("all_of", "any_of"):
            return f"logic.{expression.operator}([{', '.join(terms)}])"
        return f"logic.{expression.operator}({', '.join(terms)})"

    def _entry(self, document: str, key: Expression, depth: int) -> str:
        """For a text, OPA fetches one member of a large document, and not all of it."""
        name = f"key{sum(isinstance(part, Lookup) for part in parts_of(key))}"
        member, whole = (
            f"[found | is_{kind}({name}); found := {document}{step} with input as logic.request]"
            for kind, step in (("string", f"[{name}]"), ("number", ""))
        )
        return f"[logic.entry({name}, {member}, {whole}) | {name} := {self._term(key, depth)}][0]"

    def _document(self, path: tuple[str, ...]) -> str:
        """With its root written out, since Rego takes a computed one for recursion."""
        steps = (
            f".{step}" if _IDENTIFIER.fullmatch(step) else f"[{self._text(step) if place else json.dumps(step)}]"
            for place, step in enumerate(path)
        )
        return "data" + "".join(steps)

    def _path(self, path: tuple[str, ...]) -> str:
        return f"[{', '.join(map(self._text, path))}]"

    def _text(self, text: str) -> str:
        """Only short printable ASCII is written in place. The rest could mislead a reader, so it stays in data."""
        if _PLAIN_TEXT.fullmatch(text):
            return json.dumps(text)
        return self._stored(text, text)

    def _stored(self, value: object, name: str) -> str:
        # The lengths differ, so that a text is never taken for the constant that is written alike.
        key = sha256_hex(name)[: 24 if isinstance(value, str) else 23]
        self.texts[key] = value
        return f'logic.text("{key}")'


def _reads_loop(expression: Expression, depth: int) -> bool:
    if isinstance(expression, Operation):
        return any(_reads_loop(operand, depth) for operand in expression.operands)
    return isinstance(expression, LoopItem) and expression.depth == depth
