"""The names in a condition, and the fields, items and records that are reached from them."""

import ast
import json
import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from decimal import Decimal
from typing import Any, NamedTuple

from apc.ir.expressions import Constant, Expression, Literal, Lookup, Operation, field_of
from apc.language.canonical import canonical_json
from apc.language.paths import EACH_VALUE, Path
from apc.language.text import has_surrogate
from apc.language.units import is_exact
from apc.manifest.conditions.source import Source, source_of
from apc.manifest.diagnostics import Name, suggestion
from apc.manifest.expressions import Mention, Names, Problem

ROOTS = ("args", "session", "facts")
# These are names only with a field after them, and where the tool has no such argument.
SOURCES = ("seen", "constants", "opa")
BOOLEANS = {"true": True, "false": False}
NULLS = ("null", "None")
RESERVED = (*ROOTS, *BOOLEANS, *NULLS)
INVALID = Literal(False)


class Reference(NamedTuple):
    expression: Expression
    # Where it reads. For a record, the path starts with its kind.
    origin: tuple[str, Path] | None = None
    # If it is a whole record: the record with its time.
    record: Expression | None = None
    # If it is all records of a kind with a key: that kind.
    kind: str | None = None
    # If it is a whole record: its key.
    keys: tuple[Expression, ...] = ()
    # What must be true before `has` can say that it is missing.
    premises: tuple[Expression, ...] = ()

    def below(self, expression: Expression, step: str | None) -> "Reference":
        is_there = [Operation("can_index", (self.record, Literal("value")))] if self.record else []
        origin = self.origin and (self.origin[0], (*self.origin[1], step))
        return Reference(expression, origin, premises=(*self.premises, *is_there))


class References(ABC):
    def __init__(self, source: Source, names: Names) -> None:
        self._source, self._names = source, names
        self.mentions: list[Mention] = []
        self.typos: list[Problem] = []
        self.problems: list[Problem] = []
        self.used: set[str] = set()
        self._origins: dict[Expression, tuple[str, Path]] = {}
        # The loop variables in scope.
        self._bound: dict[str, Reference] = {}
        # The names under `let` that are being written out, from the one in the condition's own text on.
        self._expanding: list[ast.Name] = []

    @abstractmethod
    def _visit(self, node: ast.expr) -> Expression: ...

    def _value(self, node: ast.expr) -> Reference:
        """Anything but a whole kind."""
        return self._noted(node, self._reference(node))

    def _noted(self, node: ast.expr, found: Reference) -> Reference:
        if found.kind:
            advice = f"write seen.{found.kind}[KEY], len(seen.{found.kind}), or loop over it"
            return Reference(self._refuse(node, f"`{found.kind}` has a record for each key", advice))
        if found.origin:
            self.mentions.append(Mention(*found.origin, *self._extent(node)))
            self._origins[found.expression] = found.origin
        return found

    def _whole(self, node: ast.expr) -> Reference:
        """For `has` and `age`, which read nothing in a whole record."""
        return found if (found := self._reference(node)).record else self._noted(node, found)

    def _one_of(self, expression: Expression, choices: Sequence[Expression]) -> Reference:
        """Where all the choices are the same part of one kind, so is the one that is chosen."""
        origin, *others = {self._origins.get(each) for each in choices} or {None}
        return Reference(expression, origin if origin and origin[0] == "seen" and not others else None)

    def _reference(self, node: ast.expr) -> Reference:
        steps: list[ast.Attribute | ast.Subscript] = []
        while isinstance(node, ast.Attribute | ast.Subscript):
            steps.insert(0, node)
            node = node.value
        if not isinstance(node, ast.Name):
            visited = self._visit(node)
            is_a_choice = isinstance(visited, Operation) and visited.operator == "choose"
            found = self._one_of(
                visited, visited.operands[1:] if isinstance(visited, Operation) and is_a_choice else ()
            )
        elif node.id in self._bound or node.id in self._names.let:
            found = self._bound.get(node.id) or self._defined(node)
        elif node.id in ROOTS or (node.id in SOURCES and steps and node.id not in self._names.arguments):
            found = self._rooted(node, steps.pop(0) if steps else None)
        else:
            found = self._bare(node, has_fields=bool(steps) and _field_name(steps[0]) is not None)
        for step in steps:
            found = found if found.expression is INVALID and not found.kind else self._stepped(found, step)
        return self._kept(steps[-1] if steps else node, found)

    def _bare(self, node: ast.Name, *, has_fields: bool) -> Reference:
        name = node.id
        if name in NULLS:
            return Reference(self._literal(node, None))
        if name in BOOLEANS and has_fields:
            return Reference(self._refuse(node, f"`{name}` has no fields", "remove the field"))
        if name in BOOLEANS:
            return Reference(Literal(BOOLEANS[name]))
        if has_fields:
            near = suggestion(name, [*ROOTS, *SOURCES, *self._names.let], "")
            advice = f'{near} write args["{name}"] if you do mean an argument'.strip()
            self.typos.append(self._problem(node, f"`{name}` would be an argument, which the model sets", advice))
        return Reference(Lookup("args", (name,)), ("args", (name,)))

    def _rooted(self, node: ast.Name, step: ast.Attribute | ast.Subscript | None) -> Reference:
        root, name = node.id, _field_name(step) if step else None
        if step is None or name is None:
            advice = f'write {root}.x, or args["{root}"] for such an argument'
            return Reference(self._refuse(step or node, f"`{root}` needs a field", advice))
        self.used.update({root} - {*ROOTS})
        if (root, name) == ("opa", "apc"):
            return Reference(self._refuse(step, "`opa.apc` is apc's own", "read the company's data or rules"))
        if root not in ("seen", "constants"):
            return Reference(Lookup(root, (name,)), (root, (name,)))
        known = self._names.kinds if root == "seen" else self._names.constants
        if name not in known:
            advice = "give a tool `remembers`" if root == "seen" else "add it under this document's `constants`"
            message = f"no tool remembers `{name}`" if root == "seen" else f"unknown constant `{name}`"
            return Reference(self._refuse(step, message, suggestion(name, known, advice)))
        if root == "constants":
            return Reference(self._constant(step, self._names.constants[Name(name)]))
        return Reference(INVALID, kind=name) if self._names.kinds[name].keys else _record(name, ())

    def _stepped(self, found: Reference, step: ast.Attribute | ast.Subscript) -> Reference:
        if found.kind:
            return self._keyed(found.kind, step)
        if (name := _field_name(step)) is not None:
            if isinstance(found.expression, Constant):
                return Reference(self._member(step, json.loads(found.expression.json_text), name))
            return found.below(field_of(found.expression, name), name)
        assert isinstance(step, ast.Subscript)
        item = Operation("index", (found.expression, key := self._visit(step.slice)))
        below = found.below(item, None if isinstance(key, Literal) else EACH_VALUE)
        if isinstance(key, Literal):
            return below
        below = below._replace(premises=(*below.premises, Operation("can_index", (found.expression, key))))
        if found.origin and found.origin[0] == "seen":
            return below
        # Only a part of it is read, but not one that has a name.
        self._noted(step.value, found)
        return below._replace(origin=None)

    def _keyed(self, kind: str, step: ast.Attribute | ast.Subscript) -> Reference:
        given = step.slice if isinstance(step, ast.Subscript) else None
        keys = given.elts if isinstance(given, ast.Tuple) else [given] if given else []
        if len(keys) != (count := self._names.kinds[kind].keys):
            message = f"a record of `{kind}` has {count} {'key' if count == 1 else 'keys'}"
            return Reference(self._refuse(step, message, f"write seen.{kind}[{', '.join(['KEY'] * count)}]"))
        return _record(kind, tuple(map(self._visit, keys)))

    def _kept(self, node: ast.expr, found: Reference) -> Reference:
        root, (kind, *path) = found.origin or ("", ("",))
        if root != "seen" or not path or any(_overlap(path, each) for each in self._names.kinds[str(kind)].kept):
            return found
        kept = sorted(map(_shown, self._names.kinds[str(kind)].kept))
        advice = suggestion(_shown(path), kept, f"add it to `keep` where a tool remembers `{kind}`")
        return Reference(self._refuse(node, f"no tool keeps `{_shown(path)}` of `{kind}`", advice))

    def _defined(self, node: ast.Name) -> Reference:
        self.used.add(node.id)
        if node.id in (names := [each.id for each in self._expanding]):
            cycle = " -> ".join([*names[names.index(node.id) :], node.id])
            return Reference(self._refuse(node, f"`let` goes round in a circle: {cycle}", "write one of them out"))
        if (tree := source_of(str(self._names.let[Name(node.id)])).tree) is None:
            return Reference(INVALID)
        with self._expansion(node):
            return self._reference(tree)

    @contextmanager
    def _expansion(self, node: ast.Name) -> Iterator[None]:
        """A definition does not see the loop variables around its use."""
        bound, self._bound = self._bound, {}
        self._expanding.append(node)
        yield
        self._bound = bound
        self._expanding.pop()

    def _member(self, node: ast.expr, value: Any, name: str) -> Expression:
        if isinstance(value, dict) and name in value:
            return self._constant(node, value[name])
        known = value if isinstance(value, dict) else ()
        return self._refuse(node, f"this constant has no `{name}`", suggestion(name, known, "add it, or remove this"))

    def _constant(self, node: ast.expr, value: Any) -> Expression:
        return Constant(canonical_json(value)) if isinstance(value, list | dict) else self._literal(node, value)

    def _literal(self, node: ast.expr, value: object) -> Expression:
        if value is None:
            return self._refuse(node, "conditions have no null", 'write `not has(x)`, or args["null"] for such a name')
        if isinstance(value, bool) or (isinstance(value, str) and not has_surrogate(value)):
            return Literal(value)
        if not isinstance(value, int | float):
            return self._refuse(node, "conditions do not support this literal", "use a string, a number, true or false")
        if abs(value) >= 2**63 or not math.isfinite(value):
            return self._refuse(node, "this number is too large", "stay below 2^63")
        exact = Decimal(repr(value))
        if not is_exact(exact):
            return self._refuse(node, "this number has more than six decimal places", "round it to six places")
        return Literal(int(exact) if exact == int(exact) else value)

    def _extent(self, node: ast.expr) -> tuple[int, int]:
        return self._source.extent(self._expanding[0] if self._expanding else node)

    def _problem(self, node: ast.expr, message: str, advice: str) -> Problem:
        return Problem(*self._extent(node), message, advice)

    def _refuse(self, node: ast.expr, message: str, advice: str) -> Expression:
        within = f", in the definition of `{self._expanding[-1].id}`" if self._expanding else ""
        self.problems.append(self._problem(node, message + within, advice))
        return INVALID


def _record(kind: str, keys: tuple[Expression, ...]) -> Reference:
    record = Operation("record", (Literal(kind), *keys))
    return Reference(field_of(record, "value"), ("seen", (kind,)), record, keys=keys)


def _field_name(step: ast.Attribute | ast.Subscript) -> str | None:
    match step:
        case ast.Attribute(_, name) | ast.Subscript(_, ast.Constant(str(name))) if not has_surrogate(name):
            return name
    return None


def _overlap(read: list[str | None], kept: Path) -> bool:
    """One leads into the other."""
    pairs = zip(read, kept, strict=False)
    return all(step in (own, EACH_VALUE) or (own == EACH_VALUE and step is not None) for step, own in pairs)


def _shown(path: Path | list[str | None]) -> str:
    return "".join("[]" if step is None else f".{step}" for step in path).removeprefix(".")
