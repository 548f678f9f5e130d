"""The ceilings of `session`: steps, spend, tokens, time, damage, depth, sensitivity and domains."""

from collections.abc import Callable, Iterator
from decimal import Decimal
from functools import cache, cached_property
from typing import assert_never

from msgspec.structs import asdict

from apc.ir.atoms import (
    Atom,
    BlastFits,
    DepthFits,
    InForceAbove,
    IrreversibleFits,
    OnlyDomain,
    SensitivityAmong,
    TimeFits,
    UsageFits,
)
from apc.ir.checks import Check
from apc.ir.program import Ceiling, Meter, Occasion
from apc.language.units import to_millionths
from apc.language.vocabulary import DENY, REQUIRE_APPROVAL, SENSITIVITIES
from apc.lowering.feature import NOT_IN_ONE_SESSION, Advice, Call, Feature
from apc.lowering.findings import finding, session_origin
from apc.manifest.model import Document

_KEYS: dict[Meter, str] = {
    "blast": "max_blast_radius",
    "depth": "max_delegation_depth",
    "irreversible": "max_irreversible",
    "spend": "max_spend_usd",
    "steps": "max_steps",
    "time": "max_wall_clock_seconds",
    "tokens": "max_tokens",
}
_METERS_ON: dict[Occasion, tuple[Meter, ...]] = {"delegate": ("steps", "time", "depth"), "credential": ("time",)}
_PASSED = Advice("It would pass a budget. Report what is done so far.")


class Budgets(Feature):
    advice = {f"budget_{meter}": _PASSED for meter in _KEYS} | {
        "budget_sensitivity": Advice(),
        "budget_cross_domain": Advice(
            NOT_IN_ONE_SESSION, "Work on each domain in a session of its own, or allow cross_domain at {at}."
        ),
    }

    def checks(self, call: Call) -> Iterator[Check]:
        if (session := self.policy.session) is None:
            return
        is_idle = {"depth": True, "blast": not call.at_most.blast, "irreversible": not call.at_most.irreversible}
        for ceiling in self._ceilings:
            if not is_idle.get(ceiling.meter):
                yield self._within(ceiling, session.on_exceeded, call.profile.cost * (ceiling.meter == "spend"))
        if level := session.max_sensitivity:
            test = SensitivityAmong(SENSITIVITIES[: SENSITIVITIES.index(level) + 1])
            if call.at_most.sensitivity not in test.levels:
                message = f"the call touches {{level}} data, which is above max_sensitivity: {level}"
                yield Check(
                    test, finding(session_origin(self.policy, "max_sensitivity"), "budget_sensitivity", message)
                )
        for domain in () if session.cross_domain else call.profile.domains:
            at = session_origin(self.policy, "cross_domain")
            message = "the session has already touched another domain than {name}"
            found = finding(at, "budget_cross_domain", message, detail={"domain": domain}, name=domain)
            yield Check(OnlyDomain(domain), found)

    def checks_on(self, occasion: Occasion, agent: Document) -> Iterator[Check]:
        """No reviewer can be asked about these, and they suspend nobody."""
        return (self._within(each, DENY, 0) for each in self._ceilings if each.meter in _METERS_ON.get(occasion, ()))

    @cached_property
    def _ceilings(self) -> tuple[Ceiling, ...]:
        return ceilings_of(self.policy)

    @cached_property
    def _within(self) -> Callable[[Ceiling, str, int], Check]:
        """Most tools have the same ones."""
        return cache(self._check)

    def _check(self, ceiling: Ceiling, on_exceeded: str, cost: int) -> Check:
        found = finding(
            ceiling,
            f"budget_{ceiling.meter}",
            "this would pass {ceiling}",
            effect=REQUIRE_APPROVAL if on_exceeded == REQUIRE_APPROVAL else DENY,
            detail={"meter": ceiling.meter, "on_exceeded": on_exceeded},
            shows=("hop",),
            ceiling=words_for(self.policy, ceiling.meter),
        )
        # A higher hop has done at least as much work, and suspending it stops this one too.
        return Check(_fits(ceiling, cost), found, unless=((InForceAbove(self.policy.label),),))


def ceilings_of(policy: Document) -> tuple[Ceiling, ...]:
    stated = {meter: getattr(policy.session, key, None) for meter, key in _KEYS.items()}
    return tuple(
        Ceiling(
            **asdict(session_origin(policy, _KEYS[meter])),
            meter=meter,
            limit=to_millionths(limit) if isinstance(limit, Decimal) else limit,
        )
        for meter, limit in stated.items()
        if limit is not None
    )


def words_for(policy: Document, meter: Meter) -> str:
    return f"{_KEYS[meter]}: {Decimal(getattr(policy.session, _KEYS[meter])):f}"


def _fits(ceiling: Ceiling, cost: int) -> Atom:
    match meter := ceiling.meter:
        case "steps" | "spend" | "tokens":
            return UsageFits(meter, {"steps": 1, "spend": cost, "tokens": 0}[meter], ceiling.limit)
        case "blast":
            return BlastFits(ceiling.limit)
        case "irreversible":
            return IrreversibleFits(ceiling.limit)
        case "time":
            return TimeFits(ceiling.limit)
        case "depth":
            return DepthFits(ceiling.limit)
        case _:
            assert_never(meter)
