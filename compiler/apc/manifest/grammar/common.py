"""Shapes that tools and policies share."""

from decimal import Decimal
from typing import Any

from apc.ir.expressions import Literal
from apc.language.vocabulary import DENY, PROPERTIES, REQUIRE_APPROVAL, SENSITIVITIES
from apc.manifest.diagnostics import Name, Report, Span
from apc.manifest.expressions import Condition
from apc.manifest.model import Factors
from apc.manifest.scalars import Amount, Choice, Text
from apc.manifest.shapes import Key, ListOf, Record, Refined, Shape


def _note_use(name: Name, _span: Span, report: Report) -> Name:
    report.classes_used.append(name)
    return name


NAME = Text("a name")
NEW_CLASS = Text("a class")
CLASS = Refined(NEW_CLASS, _note_use)
GLOB = Text("a glob")
PROSE = Text(prose=True)
FRACTION = Amount(most=1)
PROPERTY = Choice("property", PROPERTIES)
SENSITIVITY = Choice("sensitivity", SENSITIVITIES)
EFFECT = Choice("effect", (DENY, REQUIRE_APPROVAL))
EXPRESSION = Text("a condition", may_wrap=True)
CONDITION = Refined(EXPRESSION, lambda text, _span, _report: Condition(Literal(False), text))

LABEL_KEYS = {
    "id": Key(NAME, "A name for this entry, unique within its policy."),
    "reason": Key(PROSE, "Why this entry is here. It is shown with each finding."),
}
EFFECT_KEY = {"effect": Key(EFFECT, "Default: deny.")}
TELL_KEY = {"tell_model": Key(PROSE, "What the model is told, in place of the general advice.")}


def selector_list(item: Shape) -> Shape:
    return ListOf(item, 1, None, "an empty selector matches nothing", "add an entry, or remove the key")


def above_zero(number: Shape, advice: str) -> Shape:
    def check(value: int | Decimal, span: Span, report: Report) -> int | Decimal | None:
        if not value:
            report.error(span, "this must be above zero", advice)
        return value or None

    return Refined(number, check)


def factors(*, required: bool) -> Shape:
    return Record(
        Factors,
        {
            "irreversibility": Key(FRACTION, "How hard it is to undo, from 0 to 1.", required),
            "blast": Key(FRACTION, "How far it reaches, from 0 to 1.", required),
            "sensitivity": Key(FRACTION, "How sensitive its data is, from 0 to 1.", required),
        },
    )


def pair_of(item: Shape, what: str) -> Shape:
    message = f"a pair has two different {what}"

    def distinct(pair: tuple[Any, ...], span: Span, report: Report) -> tuple[Any, ...] | None:
        if pair[0] != pair[1]:
            return pair
        report.error(span, message, "change one; to forbid a repeat of one class, use a sequence")
        return None

    return Refined(ListOf(item, 2, 2, message, "write [a, b], and a list of pairs as [[a, b], [c, d]]"), distinct)
