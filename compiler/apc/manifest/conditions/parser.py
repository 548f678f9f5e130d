"""A condition's syntax tree as an expression of the IR."""

import ast
from collections.abc import Sequence
from functools import lru_cache

from apc.ir.expressions import VOUCHED, Expression, Literal, LoopItem, Operation, Operator
from apc.language.glob_syntax import foreign_syntax_in_text
from apc.manifest.conditions.references import INVALID, RESERVED, SOURCES, Reference, References
from apc.manifest.conditions.source import Source, source_of
from apc.manifest.diagnostics import Name, Report, listing, suggestion
from apc.manifest.expressions import Condition, Names, Problem, is_larger_than

DEEPEST_CONDITION = 24
LARGEST_CONDITION = 20_000

# Each with its operator, and how its operands are written.
_FUNCTIONS: dict[str, tuple[Operator, str]] = {
    "has": ("has", "x"),
    "len": ("length", "x"),
    "lower": ("lowercase", "x"),
    "matches": ("matches", 'x, "glob"'),
    "all": ("all", "condition for v in xs"),
    "any": ("any", "condition for v in xs"),
    "sum": ("sum", "number for v in xs"),
    "abs": ("absolute", "x"),
    "min": ("least", "a, b"),
    "max": ("greatest", "a, b"),
    "now": ("now", ""),
    "time": ("instant", "text"),
    "age": ("age", "seen.KIND[KEY]"),
    "vouched": ("vouched", ""),
}
# Each comparison as an operator, whether its sides swap, and whether it is negated.
_COMPARISONS: dict[type[ast.cmpop], tuple[Operator, bool, bool]] = {
    ast.Eq: ("same", False, False),
    ast.NotEq: ("same", False, True),
    ast.Lt: ("less", False, False),
    ast.LtE: ("at_most", False, False),
    ast.Gt: ("less", True, False),
    ast.GtE: ("at_most", True, False),
    ast.In: ("member", False, False),
    ast.NotIn: ("member", False, True),
}
_ARITHMETIC: dict[type[ast.operator], Operator] = {ast.Add: "add", ast.Sub: "subtract", ast.Mult: "multiply"}
_UNSUPPORTED: dict[type[ast.AST], tuple[str, str]] = {
    ast.BinOp: ("the only arithmetic is +, - and *", "to divide, multiply the other side"),
    ast.Tuple: ("conditions have no tuples", "write a list in square brackets"),
    ast.Set: ("conditions have no sets", "write a list in square brackets"),
    ast.Slice: ("conditions have no slices", "write xs[0] or xs[-1], or loop over the list"),
}
_NO_NAMES = Names()


def read_condition(text: Name, report: Report, names: Names = _NO_NAMES) -> Condition:
    """A condition with errors is returned too, so that the rest of it and of its entry is still checked."""
    source = source_of(str(text))
    is_plain = not names.let and not any(word in text for word in SOURCES)
    parsed = _plain(source) if is_plain else _Parser(source, names)
    for problem in (*source.problems, *dict.fromkeys(parsed.problems)):
        report.error(text.part(problem.start, problem.length), problem.message, problem.advice)
    for doubt in source.doubts:
        report.warn(text.part(doubt.start, doubt.length), doubt.message, doubt.advice)
    return Condition(parsed.expression, text, tuple(parsed.mentions), tuple(parsed.typos), frozenset(parsed.used))


@lru_cache(maxsize=4096)
def _plain(source: Source) -> "_Parser":
    return _Parser(source, _NO_NAMES)


class _TooLarge(Exception):
    pass


class _Parser(References):
    def __init__(self, source: Source, names: Names) -> None:
        super().__init__(source, names)
        self._depth = self._loops = self._size = 0
        try:
            self.expression = self._visit(source.tree) if source.tree else INVALID
            if is_larger_than(self.expression, LARGEST_CONDITION):
                raise _TooLarge
        except (_TooLarge, RecursionError):
            advice = "nest fewer chained comparisons, loops and definitions"
            self.expression = INVALID
            self.problems.append(Problem(0, len(source.text), "this condition is too complex", advice))

    def _visit(self, node: ast.expr) -> Expression:
        if self._depth >= DEEPEST_CONDITION:
            return self._refuse(node, f"this is nested over {DEEPEST_CONDITION} levels deep", "simplify it")
        if self._size > LARGEST_CONDITION:
            raise _TooLarge
        # A definition is as deep as what it stands for.
        deeper = not (isinstance(node, ast.Name) and node.id in self._names.let)
        self._depth, self._size = self._depth + deeper, self._size + 1
        expression = self._translate(node)
        self._depth -= deeper
        return expression

    def _translate(self, node: ast.expr) -> Expression:
        match node:
            case ast.BoolOp(op, values):
                return self._operation("all_of" if isinstance(op, ast.And) else "any_of", values)
            case ast.UnaryOp(ast.Not(), operand):
                return self._operation("negate", [operand])
            case ast.UnaryOp(ast.USub(), ast.Constant(int() | float() as number)) if not isinstance(number, bool):
                return self._literal(node, -number)
            case ast.UnaryOp(ast.USub(), operand):
                return Operation("subtract", (Literal(0), self._visit(operand)))
            case ast.BinOp(left, op, right) if type(op) in _ARITHMETIC:
                return self._arithmetic(node, _ARITHMETIC[type(op)], [left, right])
            case ast.IfExp(test, then, otherwise):
                return self._operation("choose", [test, then, otherwise])
            case ast.Constant(value):
                return self._literal(node, value)
            case ast.List(items):
                return self._operation("list", items)
            case ast.Compare():
                return self._comparison(node)
            case ast.Call():
                return self._call(node)
            case ast.Name() | ast.Attribute() | ast.Subscript():
                return self._value(node).expression
        unsupported = "conditions do not support this", f"use comparisons, and, or, not, {', '.join(_FUNCTIONS)}"
        return self._refuse(node, *_UNSUPPORTED.get(type(node), unsupported))

    def _operation(self, operator: Operator, operands: Sequence[ast.expr]) -> Expression:
        return Operation(operator, tuple(self._visit(operand) for operand in operands))

    def _arithmetic(self, node: ast.BinOp, operator: Operator, operands: Sequence[ast.expr]) -> Expression:
        left, right = operands
        touch = (left.end_lineno, left.end_col_offset) == (right.lineno, right.col_offset - 1)
        if operator == "subtract" and touch and isinstance(left, ast.Name | ast.Attribute) and self._is_bare(right):
            advice = 'put spaces around it to subtract; for a name with a dash, write args["a-b"]'
            self._refuse(node, "this dash could be part of a name", advice)
        expression = self._operation(operator, operands)
        if any(isinstance(each, ast.List) or _is_text(each) for each in operands):
            self._refuse(node, "arithmetic takes numbers only", "compare the parts one by one")
        return expression

    def _comparison(self, node: ast.Compare) -> Expression:
        sides = [node.left, *node.comparators]
        values = [self._visit(side) for side in sides]
        links: list[Expression] = []
        for index, op in enumerate(node.ops):
            if type(op) not in _COMPARISONS:
                return self._refuse(node, "conditions have no `is`", "write ==, or `has(x)` to ask if x is given")
            self._note_two_arguments(sides[index], sides[index + 1])
            operator, swapped, negated = _COMPARISONS[type(op)]
            left, right = values[index : index + 2]
            link = Operation(operator, (right, left) if swapped else (left, right))
            links.append(Operation("negate", (link,)) if negated else link)
        return links[0] if len(links) == 1 else Operation("all_of", tuple(links))

    def _note_two_arguments(self, left: ast.expr, right: ast.expr) -> None:
        for one, other in ((left, right), (right, left)):
            candidates = map(_without_lower, other.elts if isinstance(other, ast.List) else [other])
            suspect = next(filter(self._is_bare, candidates), None)
            if suspect and self._is_bare(_without_lower(one)):
                name = _name(suspect)
                advice = f'write "{name}" for the text, or args["{name}"] if you do mean an argument'
                self.typos.append(
                    self._problem(suspect, "this compares two arguments, and the model sets both", advice)
                )
                return

    def _is_bare(self, node: ast.expr) -> bool:
        """It is the name of an argument."""
        name = _name(node)
        return name is not None and name not in (*RESERVED, *self._bound, *self._names.let)

    def _call(self, node: ast.Call) -> Expression:
        if (name := _name(node.func) or "") not in _FUNCTIONS:
            advice = suggestion(name, _FUNCTIONS, f"the functions are {listing(_FUNCTIONS)}")
            return self._refuse(node.func, "unknown function", advice)
        operator, form = _FUNCTIONS[name]
        match name, None if node.keywords else node.args:
            case "has", [operand]:
                found = self._whole(operand)
                has = Operation("has", (found.expression,))
                if found.premises:
                    return Operation("choose", (Operation("all_of", found.premises), has, Literal(False)))
                return Operation("if_keys", (Operation("list", found.keys), has)) if found.keys else has
            case "len", [operand]:
                if (found := self._reference(operand)).kind:
                    return Operation("count_records", (Literal(found.kind),))
                return Operation("length", (self._noted(operand, found).expression,))
            case "age", [operand] if record := self._whole(operand).record:
                return Operation("age", (record,))
            case "matches", [_, ast.Constant(str(glob))]:
                if mistake := foreign_syntax_in_text(glob):
                    self._refuse(node.args[1], f"this glob {mistake.message}", mistake.advice)
                return self._operation("matches", node.args)
            case "all" | "any" | "sum", [ast.GeneratorExp(body, clauses)]:
                return self._loop(operator, clauses, body)
            case ("lower" | "abs" | "time", [_]) | ("min" | "max", [_, _]) | ("now", []):
                return self._operation(operator, node.args)
            case "vouched", []:
                return VOUCHED
        return self._refuse(node, f"`{name}` is not used this way", f"write {name}({form})")

    def _loop(self, operator: Operator, clauses: Sequence[ast.comprehension], body: ast.expr) -> Expression:
        """Each further clause is a loop within, and an item that an `if` leaves out counts for nothing."""
        clause, *rest = clauses
        source, variables = self._source_and_variables(clause)
        outer, self._bound = self._bound, self._bound | variables
        self._loops, self._depth = self._loops + 1, self._depth + bool(rest)
        tests = [self._visit(test) for test in clause.ifs]
        each = self._loop(operator, rest, body) if rest else self._visit(body)
        self._bound, self._loops, self._depth = outer, self._loops - 1, self._depth - bool(rest)
        for test in reversed(tests):
            if operator == "sum":
                each = Operation("choose", (test, each, Literal(0)))
            elif operator == "all":
                each = Operation("any_of", (Operation("negate", (test,)), each))
            else:
                each = Operation("all_of", (test, each))
        return Operation(operator, (source, each))

    def _source_and_variables(self, clause: ast.comprehension) -> tuple[Expression, dict[str, Reference]]:
        item = LoopItem(self._loops, ())
        match clause.target, clause.iter, clause.is_async:
            case ast.Tuple([ast.Name(one), ast.Name(other)]), ast.Call(ast.Name("zip"), [_, _] as lists, []), 0:
                zipped = list(map(self._value, lists))
                source: Expression = Operation("zip", tuple(each.expression for each in zipped))
                # Each pair is an object, so that its halves have fields as any item does.
                halves = [LoopItem(self._loops, (name,)) for name in ("left", "right")]
                named = {n: of.below(half, None) for n, of, half in zip((one, other), zipped, halves, strict=True)}
            case ast.Name(name), listed, 0:
                if kind := (found := self._reference(listed)).kind:
                    source = Operation("records", (Literal(kind),))
                    named = {name: Reference(LoopItem(self._loops, ("value",)), ("seen", (kind,)), item)}
                else:
                    source, named = self._noted(listed, found).expression, {name: found.below(item, None)}
                    if isinstance(source, Operation) and source.operator == "list":
                        named = {name: self._one_of(item, source.operands)}
            case _:
                advice = "write `for v in xs`, or `for a, b in zip(xs, ys)`"
                return self._refuse(clause.target, "this is not a loop that conditions have", advice), {}
        for name in named.keys() & RESERVED:
            self._refuse(clause.target, f"`{name}` cannot name a loop variable", "choose another name")
        return source, {name: each._replace(premises=()) for name, each in named.items()}


def _name(node: ast.expr) -> str | None:
    return node.id if isinstance(node, ast.Name) else None


def _is_text(node: ast.expr) -> bool:
    return isinstance(node, ast.Constant) and isinstance(node.value, str)


def _without_lower(node: ast.expr) -> ast.expr:
    return node.args[0] if isinstance(node, ast.Call) and _name(node.func) == "lower" and node.args else node
