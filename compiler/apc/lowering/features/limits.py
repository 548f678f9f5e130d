"""`limits`: ceilings on calls, sums and distinct resources."""

from collections.abc import Iterator
from functools import cached_property

from apc.ir.atoms import TallyFits, TallyIsMeasured
from apc.ir.checks import Alternative, Check
from apc.ir.node import Pattern
from apc.ir.registers import Tally
from apc.language import globs
from apc.language.units import to_millionths
from apc.lowering.feature import Advice, Call, Feature
from apc.lowering.findings import entry_origin, finding
from apc.manifest.meaning import fingerprint
from apc.manifest.model import Document, Limit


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
        tally, at = tally_of(self.policy, limit, trees=self.context.trees), entry_origin(self.policy, limit)
        unmeasured, passed = (
            finding(at, "limit", message, effect=limit.effect, detail={"limit": tally.key}, limit=words_for(limit))
            for message in (
                "this call has no usable amount or resource to count under the limit of {limit}",
                "this call would pass the limit of {limit}",
            )
        )
        alternative = Alternative((TallyIsMeasured(tally),), passed)
        return tally, Check(TallyFits(tally), unmeasured, alternatives=(alternative,), rests_on_case=True)


def tally_of(policy: Document, limit: Limit, *, trees: bool) -> Tally:
    # A limit with an id keeps its counts when its selectors, maximum or window change.
    selectors: list[object] = [limit.id] if limit.id else [limit.tools, limit.classes]
    return Tally(
        key=fingerprint((policy.label, limit), ordered=True)[:24],
        counter=fingerprint((policy.label, *selectors, limit.sum, limit.distinct, limit.per), ordered=True)[:24],
        per=limit.per,
        max=to_millionths(limit.max),
        sum=limit.sum.path if limit.sum else None,
        distinct=Pattern(globs.forbidding([limit.distinct], trees=trees)) if limit.distinct else None,
        window=to_millionths(limit.window_seconds) if limit.window_seconds else None,
    )


def words_for(limit: Limit) -> str:
    what = f"in {limit.sum.text}" if limit.sum else f"distinct {limit.distinct}" if limit.distinct else "calls"
    window = f" in {limit.window_seconds.normalize():f} s" if limit.window_seconds else ""
    return f"{limit.max.normalize():f} {what} per {limit.per}{window}"
