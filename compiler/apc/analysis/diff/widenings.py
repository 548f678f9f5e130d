"""Looking for sessions that the loose side lets through and the tight side stops, or showing that there are none."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from operator import attrgetter
from typing import Any

from apc.analysis.diff.goals import Goals, Widening
from apc.analysis.diff.products import Products
from apc.analysis.limits import Limits
from apc.analysis.questions import Found, Question, Sessions
from apc.analysis.solver.terms import Term, and_, any_of, not_, or_, value_in
from apc.analysis.solver.transitions import Goal
from apc.analysis.solver.variables import Choice
from apc.analysis.subject import Subject
from apc.analysis.system.moves import Kind
from apc.analysis.system.system import System
from apc.analysis.witnesses.player import Doubt, Witness
from apc.errors import OutOfReach

MOST_SHOWN = 10


@dataclass
class Widenings:
    """With neither a difference nor a doubt, there is none."""

    differences: dict[tuple[object, ...], Witness] = field(default_factory=dict)
    doubts: list[str] = field(default_factory=list)
    # See `Goals.is_plain`.
    has_a_plain_one: bool = False


def subject_of(witness: Witness) -> str:
    if not witness.steps or "open" in (last := witness.steps[-1]):
        return "opening a session"
    if witness.lost_labels:
        return f"the labels of {', '.join(witness.lost_labels)}"
    if "answer" in last:
        return f"the answer of {last['by']}"
    if "credential" in last:
        return f"a token for {last['credential']} with {', '.join(last['scopes'])}"
    return str(last["call"]) if "call" in last else f"delegating to {last['delegate']}"


def widenings(
    products: Products, tight: int, agent: str, limits: Limits, besides: Widenings | None = None
) -> Widenings:
    """`tight` is the index of the side that might stop more. `besides` has those of the other direction."""
    subjects, found = (products.subjects[tight], products.subjects[1 - tight]), Widenings()
    # No proof is made of the converse of a widening, so a session that would only be noise is not looked for.
    only_plain = bool(besides and besides.has_a_plain_one)
    for root in subjects[1].roots_of(agent):
        try:
            for each in _Root(products, tight, root, agent, limits).differences(found, only_plain=only_plain):
                if isinstance(each, str):
                    found.doubts.append(each)
                    continue
                reasons = frozenset((reason.code, reason.source) for reason in each.reasons)
                found.differences.setdefault((subject_of(each), each.effects, reasons), each)
                if len(found.differences) >= (1 if besides else MOST_SHOWN):
                    return found
        except OutOfReach as error:
            found.doubts.append(str(error))
    if not found.differences and _stops_enforcing(*subjects, agent):
        monitors = Doubt("it now only monitors", subjects[1].program.agents[agent].origin.source)
        found.doubts.append(f"{monitors}, so its own policy stops nothing; no session shows that yet")
    return replace(found, doubts=list(dict.fromkeys(found.doubts)))


class _Root:
    """The sessions of one root, as far as they concern one agent."""

    def __init__(self, products: Products, tight: int, root: str, agent: str, limits: Limits) -> None:
        self._products, self._tight, self._root, self._agent, self._limits = products, tight, root, agent, limits
        self._subjects = products.subjects[tight], products.subjects[1 - tight]

    def differences(self, so_far: Widenings, *, only_plain: bool) -> Iterator[Witness | str]:
        """Short sessions come first. Once there is one, no doubt could change the verdict."""
        if self._root not in self._subjects[0].program.agents:
            yield from self._opening()
        elif self._products.may_differ(self._root):
            product = self._products.of(self._root)
            sessions, goals = product.sessions, product.goals[self._tight]
            yield from self._plain_ones(sessions, goals, so_far, only_plain=only_plain)
            if not so_far.differences and not only_plain:
                yield from self._odd_ones(sessions, goals, so_far)
            if not so_far.differences:
                yield from self._long_one_or_doubts(sessions, goals, so_far, only_plain=only_plain)
            if not so_far.differences:
                yield from self._cautions(sessions, goals.cautions)

    def _plain_ones(
        self, sessions: Sessions, goals: Goals, so_far: Widenings, *, only_plain: bool
    ) -> Iterator[Witness]:
        for widening in goals.widenings:
            for witness in self._short(sessions, widening, goals.is_plain):
                so_far.has_a_plain_one = True
                yield witness
        # Other manifests lose these labels, and no widening of this one tells of that.
        if not only_plain:
            yield from self._short(sessions, goals.fewer_labels, goals.is_plain)

    def _odd_ones(self, sessions: Sessions, goals: Goals, so_far: Widenings) -> Iterator[Witness]:
        for widening, result in ((goals.untold_doubt, goals.is_plain), *((each, True) for each in goals.every_way)):
            if not so_far.differences:
                yield from self._short(sessions, widening, result)

    def _long_one_or_doubts(
        self, sessions: Sessions, goals: Goals, so_far: Widenings, *, only_plain: bool
    ) -> Iterator[Witness | str]:
        for widening in goals.every_way:
            question = self._question(sessions.system, widening, not only_plain or goals.is_plain)
            if isinstance(settled := sessions.settle_thoroughly(question, self._limits), Found):
                so_far.has_a_plain_one |= settled.run.steps[-1][0](goals.is_plain)
                yield settled.witness
                return
            if settled:
                yield f"{widening.what or self._may_pass(sessions, question.goal)}; this depends on {settled}"

    def _short(self, sessions: Sessions, widening: Widening, result: Term) -> Iterator[Witness]:
        question = self._question(sessions.system, widening, result)
        while not sessions.is_excluded(question.goal, self._limits):
            if (found := sessions.find_short(question, self._limits)) is None:
                return
            yield found.witness
            question = self._besides(sessions.system, question, found)

    def _opening(self) -> Iterator[Witness | str]:
        system = System([self._subjects[1].program], self._root)
        goal = Goal([and_(system.world.move.kind.is_("open"), system.sides[0].allows)])
        found = Sessions(system, lambda _: None).settle(Question(goal, self._subjects, _differs), self._limits)
        yield from [found.witness if isinstance(found, Found) else "a session may open that did not"] if found else []

    def _question(self, system: System, widening: Widening, result: Term) -> Question:
        *earlier, last = widening.goal.marks
        # No session comes after a change back to the old policy.
        last = and_(last, self._concerns_the_agent(system), self._tight == 0 or not_(system.spans_the_change))
        goal = replace(widening.goal, marks=[*earlier, last], result=result)
        is_shown = _differs if widening.what else attrgetter("changes_the_effect")
        return Question(goal, self._subjects, is_shown, widening.review)

    def _concerns_the_agent(self, system: System) -> Term:
        move, reach = system.world.move, self._subjects[1].manifests.reach
        leading = (name for name in reach if any(each.name == self._agent for each in reach[name]))
        return or_(
            system.world.chain.includes([self._agent]), and_(move.kind.is_("delegate"), move.callee.among(leading))
        )

    def _besides(self, system: System, question: Question, found: Found) -> Question:
        """The same question, but for that proposal where it is stopped for those reasons."""
        value_of, side, move = found.run.steps[-1][0], system.sides[self._tight], system.world.move
        objects: dict[Kind, Choice[Any]] = {"delegate": move.callee, "credential": move.token}
        choices: list[Choice[Any]] = [move.kind, objects.get(move.kind.chosen(value_of), system.world.call.tool)]
        stopping = [each.when for each in (*side.denials, *side.questions) if value_of(each.when)]
        # A rejected call is stopped with no finding of a table.
        is_known = and_(*(each.is_(each.chosen(value_of)) for each in choices), any_of(stopping or [True]))
        goal = replace(question.goal, result=and_(question.goal.result, not_(is_known)))
        return replace(question, goal=goal, shortest=len(found.run.steps))

    def _may_pass(self, sessions: Sessions, goal: Goal) -> str:
        model, side = sessions.prover.sketch(goal, self._limits), sessions.system.sides[self._tight]
        last = sessions.prover.mark(len(goal.marks) - 1)
        raised = (each.finding for each in (*side.denials, *side.questions) if value_in(model, last(each.when)))
        stopped = next((Doubt(f"what `{each.code}` stopped", each.source) for each in raised), "a rejected call")
        return f"{stopped} may now pass"

    def _cautions(self, sessions: Sessions, cautions: Mapping[str, Term]) -> Iterator[str]:
        """No session is played for these, and they are not to be called safe."""
        for caution, step in cautions.items():
            goal = Goal([and_(step, self._concerns_the_agent(sessions.system))])
            if not sessions.is_excluded(goal, self._limits):
                yield f"{self._may_pass(sessions, goal)}; {caution}"


def _differs(witness: Witness) -> bool:
    return bool(witness.effects)


def _stops_enforcing(tight: Subject, loose: Subject, agent: str) -> bool:
    """This must not pass unseen, since whatever is added to the agent later would then be inert."""
    own, theirs = (subject.manifests.agents.get(agent) for subject in (tight, loose))
    return bool(own and theirs and theirs.monitors and not own.monitors)
