"""`limits`: ceilings on calls, sums and distinct resources."""

from collections.abc import Iterator
from decimal import Decimal
from functools import cached_property

from apc.ir.atoms import TallyFits, TallyIsMeasured
from apc.ir.checks import Alternative, Check
from apc.ir.node import Pattern
from apc.ir.registers import Tally
from apc.language import globs
from apc.language.units import LARGEST_AMOUNT, to_millionths
from apc.lowering.feature import CAUSES, Advice, Call, Feature, text_of
from apc.lowering.findings import entry_origin, finding, told
from apc.manifest.expressions import Condition
from apc.manifest.meaning import fingerprint
from apc.manifest.model import Limit


class Limits(Feature):
    advice = {
        "limit": Advice(
            "It would pass a limit, or its amount is not a plain number. Do not split it up; tell the user.",
            "Wait for its window to pass, if it has one, or change the limit at {at}.",
        )
    }

    @property
    def is_guard_rail(self) -> bool:
        return bool(self.policy.limits)

    def checks(self, call: Call) -> Iterator[Check]:
        return (check for _, check in self._binding(call))

    def counts(self, call: Call) -> Iterator[Tally]:
        return (tally for tally, _ in self._binding(call))

    def _binding(self, call: Call) -> Iterator[tuple[Tally, Check]]:
        return (lowered for limit, tools, lowered in self._limits if call.is_selected(tools, limit.classes))

    @cached_property
    def _limits(self) -> list[tuple[Limit, str | None, tuple[Tally, Check]]]:
        return [
            (limit, globs.forbidding(limit.tools) if limit.tools else None, self._lowered(limit))
            for limit in self.policy.limits
        ]

    def _lowered(self, limit: Limit) -> tuple[Tally, Check]:
        tally, at = self._tally(limit), entry_origin(self.policy, limit)
        detail = {"limit": tally.key, **told(limit)}
        detail |= {} if isinstance(limit.max, Decimal) else {"condition": text_of(limit.max)}
        shows, words = CAUSES if tally.max_by else (), words_for(limit)
        unmeasured, passed = (
            finding(at, "limit", message, effect=limit.effect, detail=detail, shows=shows, limit=words)
            for message in (
                "this call has no usable amount or resource to count under the limit of {limit}",
                "this call would pass the limit of {limit}",
            )
        )
        alternative = Alternative((TallyIsMeasured(tally),), passed)
        return tally, Check(TallyFits(tally), unmeasured, alternatives=(alternative,), rests_on_case=True)

    def _tally(self, limit: Limit) -> Tally:
        # A limit with an id keeps its counts when its selectors, maximum or window change.
        counted: list[object] = (
            [limit.id] if limit.id else [limit.tools, limit.classes, *["failed"] * limit.except_failed]
        )
        label, most, trees = self.policy.label, limit.max, self.context.trees
        return Tally(
            key=fingerprint((label, limit), ordered=True)[:24],
            counter=fingerprint((label, *counted, limit.sum, limit.distinct, limit.per), ordered=True)[:24],
            title=f"{label} {limit.id or words_for(limit)}",
            per=limit.per,
            max=to_millionths(most if isinstance(most, Decimal) else Decimal(LARGEST_AMOUNT)),
            sum=limit.sum.path if limit.sum else None,
            distinct=Pattern(globs.forbidding([limit.distinct], trees=trees)) if limit.distinct else None,
            window=to_millionths(limit.window_seconds) if limit.window_seconds else None,
            max_by=None if isinstance(most, Decimal) else self.context.name_of(most, is_number=True),
            except_failed=limit.except_failed,
        )


def words_for(limit: Limit) -> str:
    what = f"in {limit.sum.text}" if limit.sum else f"distinct {limit.distinct}" if limit.distinct else "calls"
    window = f" in {limit.window_seconds.normalize():f} s" if limit.window_seconds else ""
    return f"{show_maximum(limit.max)} {what} per {limit.per}{window}"


def show_maximum(most: Decimal | Condition) -> str:
    return f"{most.normalize():f}" if isinstance(most, Decimal) else text_of(most).text
