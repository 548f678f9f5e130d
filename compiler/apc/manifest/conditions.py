"""Parsing conditions. They look like Python and are read with `ast`, but are never run as Python."""

import ast
import io
import itertools
import keyword
import math
import re
import tokenize
import unicodedata
import warnings
from dataclasses import dataclass, field
from decimal import Decimal
from functools import lru_cache

from apc.ir.expressions import VOUCHED, Expression, Literal, Lookup, LoopItem, Operation, Operator
from apc.language.glob_syntax import foreign_syntax_in_text
from apc.language.paths import Path
from apc.language.text import has_surrogate
from apc.language.units import is_exact
from apc.manifest import typos
from apc.manifest.diagnostics import Name, Report, Span, suggestion
from apc.manifest.expressions import Condition, Mention, Problem, is_larger_than

LONGEST_CONDITION = 16_384
DEEPEST_CONDITION = 24
LARGEST_CONDITION = 20_000

_ROOTS = ("args", "session", "facts")
_BOOLEANS = {"true": True, "false": False}
_NULLS = ("null", "None")
_UNARY_FUNCTIONS: dict[str, Operator] = {"has": "has", "len": "length", "lower": "lowercase"}
_FUNCTIONS = (*_UNARY_FUNCTIONS, "matches", "all", "any", "vouched")
_FORMS = {"matches": 'x, "glob"', "vouched": ""} | dict.fromkeys(_UNARY_FUNCTIONS, "x")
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
_UNSUPPORTED: dict[type[ast.AST], tuple[str, str]] = {
    ast.BinOp: (
        "conditions have no arithmetic",
        'compare values as they are; for a name with a dash, write args["a-b"]',
    ),
    ast.Tuple: ("conditions have no tuples", "write a list in square brackets"),
    ast.Set: ("conditions have no sets", "write a list in square brackets"),
}
_INVALID = Literal(False)
_STRING = re.compile(r""""(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'""")
_NUMBER_WITH_COMMA = re.compile(r"(?<![\w.])[0-9][0-9.]*+(?:,[0-9][0-9.]*+)+")


def read_condition(text: Name, _span: Span, report: Report) -> Condition:
    """A condition with errors is returned too, so that the rest of it and of its entry is still checked."""
    parsed = _parse(str(text))
    for problem in parsed.problems:
        report.error(text.part(problem.start, problem.length), problem.message, problem.advice)
    for doubt in parsed.doubts:
        report.warn(text.part(doubt.start, doubt.length), doubt.message, doubt.advice)
    return Condition(parsed.expression, text, tuple(parsed.mentions), tuple(parsed.typos))


@lru_cache(maxsize=4096)
def _parse(text: str) -> "_Parser":
    parser = _Parser(text)
    parser.run()
    return parser


@dataclass
class _Parser:
    text: str
    expression: Expression = _INVALID
    mentions: list[Mention] = field(default_factory=list)
    typos: list[Problem] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    doubts: list[Problem] = field(default_factory=list)
    # The loop variables in scope, outermost first, each with the list that it ranges over.
    _loops: list[tuple[str, tuple[str, Path] | None]] = field(default_factory=list)
    _depth: int = 0

    def run(self) -> None:
        if len(self.text) > LONGEST_CONDITION:
            self._whole(f"this condition is over {LONGEST_CONDITION} characters long", "split it into several rules")
            return
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                tree = ast.parse(self._source, mode="eval")
        except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
            self._whole(
                f"this is not a condition: {getattr(error, 'msg', 'it cannot be parsed')}", self._syntax_advice()
            )
            return
        self._refuse_silent_tokens()
        self._check_outside_strings()
        expression = self._visit(tree.body)
        if is_larger_than(expression, LARGEST_CONDITION):
            self._whole("this condition is too complex", "nest fewer chained comparisons and loops")
        else:
            self.expression = expression

    @property
    def _source(self) -> str:
        # The brackets let a condition run over several lines.
        return "(" + self.text.replace("\r", "\n") + "\n)"

    @property
    def _outside_strings(self) -> str:
        return _STRING.sub(lambda found: " " * len(found[0]), self.text)

    def _syntax_advice(self) -> str:
        if _NUMBER_WITH_COMMA.search(self._outside_strings):
            return typos.DECIMAL_POINT
        words = self.text.replace(".", " ").replace("(", " ").split()
        for word in words:
            if keyword.iskeyword(word) and word not in ("and", "or", "not", "in", "for", "True", "False"):
                return f'`{word}` is a reserved word; as a name, write args["{word}"] or session["{word}"]'
        return 'write it as in Python, with ==, and, or, not and straight quotes: amount <= 200 and unit == "EUR"'

    def _refuse_silent_tokens(self) -> None:
        """Python would drop the text after `#`, and join two strings whose comma is missing."""
        tokens = [
            token for token in tokenize.generate_tokens(io.StringIO(self._source).readline) if token.type != tokenize.NL
        ]
        if any(token.type == tokenize.COMMENT for token in tokens):
            self._whole("conditions have no comments", "move the comment out of the condition")
        if any(first.type == second.type == tokenize.STRING for first, second in itertools.pairwise(tokens)):
            self._whole("two strings stand side by side", "put a comma between them")
        brackets = [1 if token.string == "(" else -1 for token in tokens if token.string in ("(", ")")]
        if 0 in itertools.accumulate(brackets[:-1]):
            self._whole("a `)` closes nothing", "balance the brackets")

    def _check_outside_strings(self) -> None:
        """Python would read `nº` as `no`, and `[0,50]` as two numbers."""
        code = self._outside_strings
        for word in () if code.isascii() else re.finditer(r"[^\s.,()\[\]<>=!]+", code):
            if (folded := unicodedata.normalize("NFKC", word[0])) != word[0]:
                advice = f'write args["{word[0]}"] or session["{word[0]}"], or else {folded}'
                self.problems.append(Problem(word.start(), len(word[0]), f"this would be read as `{folded}`", advice))
        for number in _NUMBER_WITH_COMMA.finditer(code):
            if number[0].count(",") == 1 or re.search(",0[0-9]", number[0]):
                advice = f"{typos.DECIMAL_POINT}; or put a space after the comma"
                self.doubts.append(Problem(number.start(), len(number[0]), "a comma splits this number", advice))

    def _visit(self, node: ast.expr) -> Expression:
        if self._depth >= DEEPEST_CONDITION:
            return self._refuse(node, f"this is nested over {DEEPEST_CONDITION} levels deep", "simplify it")
        self._depth += 1
        expression = self._translate(node)
        self._depth -= 1
        return expression

    def _translate(self, node: ast.expr) -> Expression:
        match node:
            case ast.BoolOp(op, values):
                return self._operation("all_of" if isinstance(op, ast.And) else "any_of", values)
            case ast.UnaryOp(ast.Not(), operand):
                return self._operation("negate", [operand])
            case ast.UnaryOp(ast.USub(), ast.Constant(int() | float() as number)) if not isinstance(number, bool):
                return self._literal(node, -number)
            case ast.Constant(value):
                return self._literal(node, value)
            case ast.List(items):
                return self._operation("list", items)
            case ast.Compare():
                return self._comparison(node)
            case ast.Call():
                return self._call(node)
            case ast.Name() | ast.Attribute() | ast.Subscript():
                return self._reference(node)
        unsupported = (
            "conditions do not support this",
            "use comparisons, and, or, not, has, len, lower, matches, all, any",
        )
        return self._refuse(node, *_UNSUPPORTED.get(type(node), unsupported))

    def _operation(self, operator: Operator, operands: list[ast.expr]) -> Expression:
        return Operation(operator, tuple(self._visit(operand) for operand in operands))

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
            suspect = next(filter(self._is_bare_argument, candidates), None)
            if suspect and self._is_bare_argument(_without_lower(one)):
                name = _name(suspect)
                advice = f'write "{name}" for the text, or args["{name}"] if you do mean an argument'
                self.typos.append(
                    self._problem(suspect, "this compares two arguments, and the model sets both", advice)
                )
                return

    def _is_bare_argument(self, node: ast.expr) -> bool:
        name = _name(node)
        return name is not None and name not in (*_ROOTS, *_BOOLEANS, *_NULLS) and self._loop_depth(name) is None

    def _call(self, node: ast.Call) -> Expression:
        name = _name(node.func)
        match name, node.args, node.keywords:
            case "has" | "len" | "lower", [operand], []:
                return self._operation(_UNARY_FUNCTIONS[name], [operand])
            case "matches", [_, ast.Constant(str(glob))], []:
                if mistake := foreign_syntax_in_text(glob):
                    self._refuse(node.args[1], f"this glob {mistake.message}", mistake.advice)
                return self._operation("matches", node.args)
            case "all" | "any", [ast.GeneratorExp(body, [ast.comprehension(ast.Name(item), items, [], 0)])], []:
                return self._loop(node, "all" if name == "all" else "any", item, items, body)
            case "vouched", [], []:
                return VOUCHED
        if name not in _FUNCTIONS:
            advice = suggestion(
                name or "", _FUNCTIONS, "the functions are has, len, lower, matches, all, any and vouched"
            )
            return self._refuse(node.func, "unknown function", advice)
        form = _FORMS.get(name, "condition for v in xs")
        return self._refuse(node, f"`{name}` is not used this way", f"write {name}({form})")

    def _loop(self, node: ast.expr, quantifier: Operator, item: str, items: ast.expr, body: ast.expr) -> Expression:
        if item in (*_ROOTS, *_BOOLEANS, *_NULLS):
            return self._refuse(node, f"`{item}` cannot name a loop variable", "choose another name")
        source = self._visit(items)
        self._loops.append((item, self._origin(source)))
        test = self._visit(body)
        self._loops.pop()
        return Operation(quantifier, (source, test))

    def _loop_depth(self, name: str) -> int | None:
        return max((depth for depth, (item, _) in enumerate(self._loops) if item == name), default=None)

    def _origin(self, expression: Expression) -> tuple[str, Path] | None:
        if isinstance(expression, Lookup):
            return expression.root, expression.path
        if isinstance(expression, LoopItem) and (source := self._loops[expression.depth][1]):
            return source[0], (*source[1], None, *expression.path)
        return None

    def _reference(self, node: ast.expr) -> Expression:
        base, path = _split_fields(node)
        name = _name(base)
        reference: Expression
        if name is None:
            return self._refuse(
                node, "this is not a field", 'name a field as x.y or x["y"]; reach into lists with any or all'
            )
        if name in _NULLS:
            return self._literal(base, None)
        if name in _BOOLEANS:
            return (
                self._refuse(node, f"`{name}` has no fields", "remove the field") if path else Literal(_BOOLEANS[name])
            )
        if (depth := self._loop_depth(name)) is not None:
            reference = LoopItem(depth, path)
        elif name not in _ROOTS:
            reference = Lookup("args", (name, *path))
            if path:
                advice = f'write args["{name}"] if you do mean an argument'
                advice = f"{suggestion(name, _ROOTS, '')} {advice}".strip()
                self.typos.append(self._problem(base, f"`{name}` would be an argument, which the model sets", advice))
        elif path:
            reference = Lookup(name, path)
        else:
            return self._refuse(
                node, f"`{name}` needs a field", f'write {name}.x, or args["{name}"] for such an argument'
            )
        if origin := self._origin(reference):
            self.mentions.append(Mention(*origin, *self._extent(node)))
        return reference

    def _extent(self, node: ast.expr) -> tuple[int, int]:
        lines = self._source.split("\n")

        def offset(line: int, byte: int) -> int:
            earlier = sum(len(text) + 1 for text in lines[: line - 1])
            return earlier + len(lines[line - 1].encode()[:byte].decode()) - 1

        start = max(0, offset(node.lineno, node.col_offset))
        end = min(len(self.text), offset(node.end_lineno or node.lineno, node.end_col_offset or 0))
        return start, end - start

    def _problem(self, node: ast.expr, message: str, advice: str) -> Problem:
        return Problem(*self._extent(node), message, advice)

    def _refuse(self, node: ast.expr, message: str, advice: str) -> Expression:
        self.problems.append(self._problem(node, message, advice))
        return _INVALID

    def _whole(self, message: str, advice: str) -> None:
        self.problems.append(Problem(0, len(self.text), message, advice))


def _name(node: ast.expr) -> str | None:
    return node.id if isinstance(node, ast.Name) else None


def _without_lower(node: ast.expr) -> ast.expr:
    return node.args[0] if isinstance(node, ast.Call) and _name(node.func) == "lower" and node.args else node


def _split_fields(node: ast.expr) -> tuple[ast.expr, tuple[str, ...]]:
    path: list[str] = []
    while True:
        match node:
            case ast.Attribute(inner, name) | ast.Subscript(inner, ast.Constant(str(name))) if not has_surrogate(name):
                path.insert(0, name)
                node = inner
            case _:
                return node, tuple(path)
