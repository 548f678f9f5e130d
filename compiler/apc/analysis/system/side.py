"""One policy's verdict on a step, and what a denial does besides. decision.rego and denials/ say the same for OPA."""

from collections.abc import Iterable, Sequence

from apc.analysis.solver.terms import Term, and_, any_of, greatest, ite, less, not_, or_, plus
from apc.analysis.solver.variables import Register
from apc.analysis.system.atoms import Atoms
from apc.analysis.system.chain import cell_of
from apc.analysis.system.moves import Kind
from apc.analysis.system.tables import Raised, Tables, stop
from apc.analysis.system.world import World
from apc.ir.checks import Finding
from apc.language.vocabulary import DENY, REQUIRE_APPROVAL


class Side:
    def __init__(self, world: World, index: int) -> None:
        self._world, self.index, self.atoms = world, index, Atoms(world, index)
        self.program, self.agents, self.profile = world.programs[index], world.agents[index], self.atoms.profile
        tables, kind = Tables(world, index, self.atoms), world.move.kind
        self.by_kind: dict[Kind, list[Raised]] = {
            "call": tables.of_calls(),
            "open": list(tables.of_openings()),
            "delegate": list(tables.of_delegations()),
            "credential": list(tables.of_each_hop("credential", kind.is_("credential"))),
            "answer": list(tables.of_each_hop("answer", kind.is_("answer"))),
        }
        self.is_read = and_(kind.is_("call"), not_(is_any(tables.stops)))
        raised = [each for listed in self.by_kind.values() for each in listed if each.when is not False]
        on_denial = list(tables.of_each_hop("denial", True))
        suspending = {each.hop: each.finding.source for each in (*raised, *on_denial) if _suspends(each.finding)}
        stops = [self._stop_if_suspended(hop, source) for hop, source in suspending.items()]
        self.denials = [*stops, *(each for each in raised if each.finding.effect == DENY)]
        self.questions = [each for each in raised if each.finding.effect == REQUIRE_APPROVAL]
        self.denies = is_any(self.denials)
        self.asks = and_(not_(self.denies), is_any(self.questions))
        self.allows = not_(or_(self.denies, self.asks))
        # A call that is denied for another reason too suspends and pauses nobody.
        self.is_over_budget, self.is_over_lifetime = (
            and_(kind.is_("call"), not_(is_any(others)))
            for others in (
                (each for each in self.denials if "meter" not in each.finding.detail),
                (each for each in self.denials if each.finding.code != "budget_lifetime"),
            )
        )
        self._count_the_denial(and_(world.move.denied, not_(is_any(stops))), on_denial)
        self.doubts_a_value = is_any(each for each in self.questions if each.finding.code == "provenance")
        self.atoms.provenance.remember(self.doubts_a_value)

    def _suspension(self, hop: int) -> Register:
        return self._world.variables.flag(self.index, "suspended", hop, cell=cell_of(hop))

    def _stop_if_suspended(self, hop: int, source: str | None) -> Raised:
        world, is_suspended = self._world, self._suspension(hop).now
        world.variables.guesses.append(not_(is_suspended))
        is_stopped = and_(is_suspended, world.chain.has(hop), not_(world.move.kind.among(("open", "idle"))))
        return stop("suspended", source, is_stopped)

    def _count_the_denial(self, is_denied: Term, on_denial: Sequence[Raised]) -> None:
        world, budgets = self._world, self.atoms.budgets
        is_probing = and_(
            is_denied, is_any(e for e in self.denials if e.finding.code not in ("budget_lifetime", "style"))
        )
        for counts, listed in ((and_(is_denied, self.is_over_budget), self.denials), (is_probing, on_denial)):
            for each in (each for each in listed if _suspends(each.finding)):
                self._suspension(each.hop).set_when(and_(counts, each.when))
        for hop, counter in budgets.denials.items():
            counter.add(ite(and_(is_probing, world.chain.has(hop)), plus(world.move.denials_skipped, 1), 0))
        for (policy, tool), counter in budgets.style_denials.items():
            by_style = is_any(e for e in self.denials if (e.finding.code, e.finding.policy) == ("style", policy))
            counter.add(ite(and_(is_denied, by_style, world.call.tool.is_(tool)), 1, 0))
        for agent, pause in self.atoms.limits.pauses.items():
            own = (each for each in self.denials if each.finding.detail.get("agent") == agent)
            above = greatest((each.when, int(str(each.finding.detail["limit"])) + 1) for each in own)
            pause.add(ite(and_(is_denied, self.is_over_lifetime, less(pause.now, above)), above - pause.now, 0))


def is_any(raised: Iterable[Raised]) -> Term:
    return any_of(each.when for each in raised)


def _suspends(finding: Finding) -> bool:
    is_suspending = finding.detail.get("on_exceeded") == "suspend" or finding.code == "budget_denials"
    return is_suspending and finding.effect == DENY
