"""Settling whether a goal can be reached: by a proof that it cannot, or by a session that a real OPA has played."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial

from apc.analysis.calls import templates
from apc.analysis.limits import Limits
from apc.analysis.solver.proofs import Prover
from apc.analysis.solver.queries import GaveUp
from apc.analysis.solver.terms import Term, and_, equal, not_, or_, value_in
from apc.analysis.solver.transitions import Goal
from apc.analysis.subject import Subject
from apc.analysis.system.system import System
from apc.analysis.witnesses.decoding import Decoder
from apc.analysis.witnesses.examples import Examples
from apc.analysis.witnesses.json_values import ValueOf
from apc.analysis.witnesses.player import Doubt, Witness, play
from apc.analysis.witnesses.search import Run, Search
from apc.analysis.witnesses.stored_labels import with_labels, with_names_apart
from apc.analysis.witnesses.traces import Proposal, Review, Trace

# How many runs are played in vain before one length is given up, and before the question is.
_TRIES = 3
_MOST_FAILURES = 9
# How many steps more than its marks a short session has.
_SHORT = 3


@dataclass(frozen=True)
class Question:
    goal: Goal
    # Those that play it: for a comparison, the tight side and then the loose one.
    subjects: Sequence[Subject]
    # Whether OPA has done in this session what the goal says.
    is_shown: Callable[[Witness], bool]
    # With a tie: what reviewers do at the first mark, from that step and the last.
    review: Callable[[ValueOf, ValueOf], Review] | None = None
    # A proof of its own, for when no short session is found.
    proof: Callable[[Limits], bool] = lambda _: False
    # A stricter policy, which must stop a call of the session.
    judge: Callable[[], Subject] | None = None
    # No shorter session is left to find.
    shortest: int = 1


@dataclass(frozen=True)
class Found:
    witness: Witness
    run: Run


class Sessions:
    """Those of one root. Each method raises OutOfReach."""

    def __init__(self, system: System, of_root: Callable[[str], "Sessions | None"]) -> None:
        """`of_root` gives the sessions of another root under the same policies."""
        self.system, self._of_root = system, of_root
        self._examples = cache(lambda tool: Examples(system.world, tool, self._written))
        self._search = cache(lambda repeating: Search(system, self._examples, repeating=repeating))
        # Why the runs that were found for the latest question came to nothing, and steps that are known to.
        self._doubts: list[Doubt] = []
        self._unplayable: list[Term] = []

    @cached_property
    def prover(self) -> Prover:
        return Prover(self.system.transitions)

    def is_excluded(self, goal: Goal, limits: Limits) -> bool:
        """By the proofs that are always quick."""
        ways = (True,) if self.prover.has_invariant(goal.throughout) else (False, True)
        return any(self.prover.sketch(goal, limits, with_invariants=each) is None for each in ways)

    def may_propose(self, step: Term, limits: Limits) -> bool:
        """In some state, whether it can be reached or not."""
        return self.prover.sketch(Goal([step]), limits, with_invariants=False) is not None

    def settle(self, question: Question, limits: Limits) -> Found | Doubt | None:
        """None is a proof."""
        has_them = self.prover.has_invariant(question.goal.throughout)
        if self.prover.sketch(question.goal, limits, with_invariants=has_them) is None:
            return None
        return self.find_short(question, limits) or self.settle_thoroughly(question, limits)

    def find_short(self, question: Question, limits: Limits) -> Found | None:
        fewest, self._doubts = len(question.goal.marks), []
        lengths = range(max(fewest, question.shortest), fewest + _SHORT + (fewest == 1))
        return self._find(question, [(length, False) for length in lengths], limits)

    def settle_thoroughly(self, question: Question, limits: Limits) -> Found | Doubt | None:
        """Where no short session was found."""
        goal, fewest = question.goal, len(question.goal.marks)
        if self.prover.sketch(goal, limits) is None or question.proof(limits):
            return None
        if found := self._find(question, [(fewest + 2, True)], limits):
            return found
        if self.prover.is_unreachable(goal, limits):
            return None
        steps = (len(each) for program in self.system.world.programs for each in program.sequences.values())
        longest = fewest + max(steps, default=0) + self._hops_needed(goal, limits) + _SHORT
        plain = [(length, False) for length in range(fewest + _SHORT + (fewest == 1), fewest + 6)]
        lengths = [*plain, (fewest + 4, True), (max(longest, fewest + 8), False), (fewest + 8, True)]
        return self._find(question, lengths, limits) or self._doubt(goal, limits)

    def _hops_needed(self, goal: Goal, limits: Limits) -> int:
        """Agents that call one another make chains far longer than most goals need, and long searches are slow."""
        chain = self.system.world.chain
        for hops in chain.hops[len(chain.names) + 1 :]:
            if self.prover.sketch(replace(goal, result=and_(goal.result, not_(chain.has(hops)))), limits) is not None:
                return hops
        return len(chain.hops)

    def _find(self, question: Question, lengths: Iterable[tuple[int, bool]], limits: Limits) -> Found | None:
        for run in self._runs(question.goal, lengths, limits, question.subjects):
            if isinstance(outcome := self._played(question, run, limits), Witness):
                return Found(outcome, run)
            self._doubts.append(outcome)
            if len(self._doubts) >= _MOST_FAILURES:
                break
        return None

    def _played(self, question: Question, run: Run, limits: Limits) -> Witness | Doubt:
        world, last = self.system.world, run.steps[-1][0]
        review = (run.first, question.review(run.first, last)) if run.first and question.review else None
        trace = Decoder(self.system, run.steps).trace(review)
        outcome = self._outcome(question, trace, limits)
        if isinstance(outcome, Doubt) and (other := with_names_apart(trace, world.programs)) != trace:
            # A changed name may be refused, and that is not what the question depends on.
            outcome = again if isinstance(again := self._outcome(question, other, limits), Witness) else outcome
        source = world.source_of(world.call.tool.chosen(last))
        return outcome._replace(source=outcome.source or source) if isinstance(outcome, Doubt) else outcome

    def _outcome(self, question: Question, trace: Trace, limits: Limits) -> Witness | Doubt:
        world, with_reviewers = self.system.world, question.goal.throughout is True
        whole = with_labels(trace, world.programs, partial(self._storing, limits, with_reviewers))
        if isinstance(whole, Proposal):
            found = zip(world.labels.found, whole.labels, strict=True)
            is_alike = (equal(term, label in labels) for terms, labels in found for label, term in terms.items())
            self._unplayable.append(and_(world.call.tool.is_(tool := whole.step["call"]), *is_alike))
            return Doubt(f"labels that `{tool}` may find, which no agent here was seen to store", world.source_of(tool))
        outcome = play(question.subjects, whole, limits, with_reviewers=with_reviewers)
        if isinstance(outcome, Witness) and not (question.is_shown(outcome) and _is_stopped(question, whole, limits)):
            return Doubt("details of this tool's calls that apc does not model")
        return outcome

    def _runs(
        self, goal: Goal, lengths: Iterable[tuple[int, bool]], limits: Limits, players: Sequence[Subject] = ()
    ) -> Iterator[Run]:
        def launch_opas() -> None:
            for subject in players:
                subject.launch_opa()

        for length, repeating in lengths:
            tried: list[Term] = []
            with suppress(GaveUp):
                while len(tried) < _TRIES:
                    playable = replace(goal, throughout=and_(goal.throughout, *map(not_, self._unplayable)))
                    if (run := self._search(repeating).run(playable, length, limits, tried, launch_opas)) is None:
                        break
                    yield run
                    tried.append(run.choices)

    def _storing(
        self, limits: Limits, with_reviewers: bool, root: str, stores: Callable[[System], Term]
    ) -> Trace | None:
        if (writer := self._of_root(root)) is None:
            return None
        system, world = writer.system, writer.system.world
        is_alone = not_(or_(world.labels.is_any_late, world.labels.is_any_found, system.spans_the_change))
        throughout = and_(is_alone, with_reviewers or system.unreviewed)
        goal = Goal([stores(system)], and_(world.move.admitted, system.goes_on), throughout)
        if writer.prover.sketch(goal, limits, with_invariants=False) is None:
            return None
        run = next(writer._runs(goal, [(length, False) for length in range(1, 2 + _SHORT)], limits), None)
        return Decoder(system, run.steps).trace() if run else None

    def _doubt(self, goal: Goal, limits: Limits) -> Doubt:
        for length in () if self._doubts else (len(goal.marks) + 2, len(goal.marks) + 5):
            with suppress(GaveUp):
                if doubt := self._search(False).obstacle(goal, length, limits):
                    return doubt
        world, last = self.system.world, self.prover.mark(len(goal.marks) - 1)
        readers = world.labels.readers if self._unplayable else ()
        guesses = (Doubt(f"the labels that `{tool}` may find", world.source_of(tool)) for tool in readers)
        model = self.prover.sketch(goal, limits)
        source = world.source_of(world.call.tool.chosen(lambda bit: value_in(model, last(bit))))
        return next(iter([*self._doubts, *guesses]), Doubt("sessions that are longer than any that was tried", source))

    @cached_property
    def _written(self) -> list[str]:
        agents = (agent for program in self.system.world.programs for agent in program.agents.values())
        written = {own for agent in agents for tool in agent.tools.values() for own in tool.reading.writes}
        return sorted(set(map(templates.outline, written)))


def _is_stopped(question: Question, trace: Trace, limits: Limits) -> bool:
    if question.judge is None:
        return True
    with question.judge() as judge:
        outcome = play([judge, *question.subjects], trace, limits, with_reviewers=question.goal.throughout is True)
    return isinstance(outcome, Witness) and any(str(each.id).startswith("outcome ") for each in outcome.reasons)
