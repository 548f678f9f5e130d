"""Rules that take a proof, so each finding is certain."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial

from apc.analysis.limits import Limits
from apc.analysis.lint.findings import Finding, finding
from apc.analysis.solver.terms import Term, and_, any_of
from apc.analysis.solver.transitions import Goal
from apc.analysis.subject import Subject
from apc.analysis.system.atoms import Where
from apc.analysis.system.system import System
from apc.analysis.verify.claims import admitting
from apc.analysis.verify.outcomes import Verifier
from apc.analysis.verify.reach import Reach, reach_of
from apc.errors import OutOfReach
from apc.ir.atoms import Evaluates
from apc.ir.registers import Step
from apc.lowering.features.sequences import steps_of
from apc.lowering.findings import entry_origin
from apc.manifest.model import Document, Entry, Rule


class DeadEntries:
    def __init__(self, subject: Subject, limits: Limits) -> None:
        self._subject, self._limits, self._manifests = subject, limits, subject.manifests
        self._verifier = Verifier(subject, limits, self._prepare)
        self._roots = [str(name) for name, agent in self._manifests.agents.items() if agent.entry]
        # By root, and by the place of a pair or a sequence: the ways to get to its end.
        self._completions: dict[tuple[str, object], list[Goal]] = defaultdict(list)
        self.unexamined: list[str] = []

    def findings(self) -> Iterator[Finding]:
        for policy in self._manifests.policies:
            # A role that binds no agent yet is a library, and not a mistake.
            if roots := self._subject.roots_over(*self._bound_by(policy)):
                yield from self._rules(policy, roots)
                yield from self._prohibitions(policy, roots)
        yield from self._outcomes()
        reach = {root: self._reach(root) for root in self._roots}
        for agent in self._manifests.agents.values():
            if None not in (found := [reach[root] for root in self._subject.roots_over(agent.name)]):
                yield from self._tools(agent, [chain for chains in found for chain in chains or ()])
            if chains := reach.get(agent.name):
                yield from self._asking(agent, chains)

    def _bound_by(self, policy: Document) -> list[str]:
        return [name for name, agent in self._subject.program.agents.items() if policy.label in agent.policies]

    def _may(self, what: str, question: Callable[[], bool]) -> bool:
        try:
            return question()
        except OutOfReach as error:
            self.unexamined.append(f"{what}: {error}")
            return True

    def _rules(self, policy: Document, roots: Sequence[str]) -> Iterator[Finding]:
        for rule in policy.rules:
            may_match = partial(self._may_match, policy, rule, roots)
            if self._may(f"the rule at {rule.span}", partial(may_match, when_true=True)):
                continue
            if self._may(f"the rule at {rule.span}", partial(may_match, when_true=False)):
                message = "this rule's condition is never true; it fires only on a missing or mistyped value"
            else:
                message = "no call of any agent that this binds can match this rule"
            advice = "check its selectors against the tools, their templates and their `args`"
            yield finding("rule-never-fires", rule.span, message, advice)

    def _may_match(self, policy: Document, rule: Rule, roots: Sequence[str], *, when_true: bool) -> bool:
        at, limits = entry_origin(policy, rule), self._limits.afresh()
        for sessions in map(self._verifier.sessions, roots):
            side, fires = sessions.system.sides[0], list[Term]()
            for each in side.by_kind["call"]:
                if (each.finding.policy, each.finding.entry) == (at.policy, at.entry) and each.check:
                    test, anywhere = each.check.test, Where(0, (), (), None)
                    is_true = not isinstance(test, Evaluates) or side.atoms.holds(
                        Evaluates(test.condition, True), anywhere
                    )
                    fires.append(and_(each.when, not when_true or is_true))
            if sessions.may_propose(and_(side.is_read, any_of(fires)), limits):
                return True
        return False

    def _orders(self, policy: Document) -> Iterator[tuple[Entry, str, list[tuple[Step, ...]]]]:
        for pair in policy.prohibited_pairs:
            yield pair, "pair", [tuple(map(Step, pair.pair)), tuple(map(Step, pair.pair[::-1]))]
        for entry in policy.prohibited_sequences:
            yield entry, "sequence", [steps_of(entry.sequence, trees=self._manifests.has_trees)]

    def _prepare(self, system: System) -> None:
        side = system.sides[0]
        for policy in self._manifests.policies:
            is_bound = system.world.chain.includes(self._bound_by(policy))
            for entry, _, orders in self._orders(policy) if is_bound is not False else ():
                self._completions[system.world.root, entry.span] += (
                    Goal([*admitting(system, steps[:-1]), and_(is_bound, side.is_read, side.profile.fills(steps[-1]))])
                    for steps in orders
                )

    def _prohibitions(self, policy: Document, roots: Sequence[str]) -> Iterator[Finding]:
        def may_complete(entry: Entry) -> bool:
            limits, sessions = self._limits.afresh(), {root: self._verifier.sessions(root) for root in roots}
            goals = [(sessions[root], goal) for root in roots for goal in self._completions[root, entry.span]]
            return not goals or not all(each.is_excluded(goal, limits) for each, goal in goals)

        for entry, kind, _ in self._orders(policy):
            if not self._may(f"the {kind} at {entry.span}", partial(may_complete, entry)):
                advice = (
                    "no tool fills one of its steps, or something else always stops an earlier one; mend or remove it"
                )
                yield finding(
                    "sequence-never-fires", entry.span, f"no session can get to the end of this {kind}", advice
                )

    def _outcomes(self) -> Iterator[Finding]:
        for claim in self._verifier.claims:
            # Running out is noted where the same agent's tools are examined.
            with suppress(OutOfReach):
                if (step := self._verifier.unmatchable_step(claim)) and step.resource:
                    message = f"no call of the class `{step.action}` can have such a resource"
                    advice = "check the glob against the tools' templates"
                    yield finding("outcome-never-matches", step.resource.span, message, advice)

    def _reach(self, root: str) -> list[Reach] | None:
        try:
            return reach_of(self._verifier.sessions(root), self._limits.afresh())
        except OutOfReach as error:
            self.unexamined.append(f"the tools of {root}: {error}")
            return None

    def _tools(self, agent: Document, reached: Sequence[Reach]) -> Iterator[Finding]:
        own = [reach for reach in reached if agent.name in reach.names]
        if agent.tools and not own:
            advice = "make it an entry, or list it in the `may_call` of an agent that may delegate so deep"
            yield finding("tool-never-admitted", agent.name.span, f"no session can start `{agent.name}`", advice)
        for tool in agent.tools if own else ():
            if not any(tool in reach.tools for reach in own):
                advice = "`apc explain --manifests` shows what denies a call of it; mend that, or remove the tool"
                yield finding("tool-never-admitted", tool.span, f"no call of `{tool}` is ever admitted", advice)

    def _asking(self, agent: Document, reached: Sequence[Reach]) -> Iterator[Finding]:
        asks = [always for reach in reached for always in reach.tools.values()]
        jobs = [claim for claim in self._verifier.claims if (claim.agent, claim.kind) == (agent.name, "possible")]

        def may_do_a_job(*, with_reviewers: bool) -> bool:
            sessions, limits = self._verifier.sessions(agent.name), self._limits.afresh()
            goals = (self._verifier.question(job, agent.name, with_reviewers=with_reviewers).goal for job in jobs)
            return self._may(
                f"the outcomes of {agent.name}", lambda: not all(sessions.is_excluded(g, limits) for g in goals)
            )

        if asks and all(asks):
            message = f"every call of `{agent.name}` needs a reviewer"
        elif not may_do_a_job(with_reviewers=False) and may_do_a_job(with_reviewers=True):
            message = f"every `possible` outcome of `{agent.name}` needs a reviewer"
        else:
            return
        advice = (
            "reviewers who are always asked stop reading; narrow a tool so that it need not ask, or split the agent"
        )
        yield finding("asks-on-every-path", agent.name.span, message, advice)
