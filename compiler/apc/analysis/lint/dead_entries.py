"""Rules that take a search. The search errs toward "can happen", so each finding is certain."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial

from apc.analysis.calls import probes
from apc.analysis.calls.possible import possible_marks
from apc.analysis.limits import Limits
from apc.analysis.lint.findings import Finding, finding
from apc.analysis.sessions import questions
from apc.analysis.sessions.moves import kind_of
from apc.analysis.sessions.search import Goal
from apc.analysis.sessions.setting import Step, steps_of
from apc.analysis.sessions.spaces import Option, Space
from apc.analysis.subject import Subject
from apc.analysis.verify.outcomes import Verifier
from apc.analysis.verify.reach import Reach, reach_of
from apc.errors import OutOfReach
from apc.language.canonical import Json
from apc.manifest.model import Document, Entry


class Sessions:
    def __init__(self, subject: Subject, limits: Limits) -> None:
        self._subject, self._limits = subject, limits
        self._manifests = subject.manifests
        self._verifier = Verifier(subject, limits, inline_intents=True)
        self._roots = [str(name) for name, agent in self._manifests.agents.items() if agent.entry]
        self.unexamined: list[str] = []

    def findings(self) -> Iterator[Finding]:
        for policy in self._manifests.policies:
            # A role that binds no agent yet is a library, and not a mistake.
            if bound := [
                str(name) for name, agent in self._subject.data["agents"].items() if policy.label in agent["policies"]
            ]:
                yield from self._rules(policy, bound)
                yield from self._prohibitions(policy, bound)
        yield from self._outcomes()
        reach = {root: self._reach(root) for root in self._roots}
        for agent in self._manifests.agents.values():
            if None not in (found := [reach[root] for root in self._subject.roots_over(agent.name)]):
                yield from self._tools(agent, [chain for chains in found for chain in chains or ()])
            if chains := reach.get(agent.name):
                yield from self._asking(agent, chains)

    def _may(self, what: str, question: Callable[[], bool]) -> bool:
        try:
            return question()
        except OutOfReach as error:
            self.unexamined.append(f"{what}: {error}")
            return True

    def _rules(self, policy: Document, bound: Sequence[str]) -> Iterator[Finding]:
        tools = [listed for agent in bound for listed in self._subject.data["agents"][agent]["tools"].items()]
        for entry, rule in zip(
            policy.rules, self._subject.data["policies"][policy.label].get("rules", ()), strict=True
        ):
            may_match = partial(self._may_match, rule, tools)
            if self._may(f"the rule at {entry.span}", partial(may_match, frozenset([True]))):
                continue
            if self._may(f"the rule at {entry.span}", partial(may_match, probes.NOT_FALSE)):
                message = "this rule's condition is never true; it fires only on a missing or mistyped value"
            else:
                message = "no call of any agent that this binds can match this rule"
            yield finding(
                "rule-never-fires",
                entry.span,
                message,
                "check its selectors against the tools, their templates and their `args`",
            )

    def _may_match(self, rule: Json, tools: Sequence[tuple[str, Json]], outcomes: frozenset[bool | None]) -> bool:
        for name, tool in tools:
            if classes := probes.selected_classes(rule, name, tool):
                asked = probes.of_tool(0, tool, self._subject.expressions)
                if "when" in rule:
                    asked.ask(self._subject.expressions[rule["when"]], outcomes, "when")
                if "resources" in rule:
                    asked.forbid(rule["resources"], "resources")
                needed = {(0, selector) for selector in ("when", "resources") if selector in rule}
                answers = {False, "trusted" in tool["reading"]}
                found = (probes.settled(marks, vouched=each) for marks in possible_marks([asked]) for each in answers)
                kinds = (kind_of(tool, marks, 0) for marks in found if needed <= marks)
                if any(kind and kind["class"] in classes for kind in kinds):
                    return True
        return False

    def _prohibitions(self, policy: Document, bound: Sequence[str]) -> Iterator[Finding]:
        entries: list[tuple[Entry, str, list[tuple[Step, ...]]]] = [
            *(
                (entry, "pair", [tuple(map(Step, entry.pair)), tuple(map(Step, entry.pair[::-1]))])
                for entry in policy.prohibited_pairs
            ),
            *(
                (entry, "sequence", [steps_of(entry.sequence, trees=self._manifests.has_trees)])
                for entry in policy.prohibited_sequences
            ),
        ]
        spaces = list(self._verifier.spaces(self._subject.roots_over(*bound)))
        for entry, kind, orders in entries if spaces else ():
            if not self._may(f"the {kind} at {entry.span}", partial(self._may_complete, spaces, policy.label, orders)):
                advice = (
                    "no tool fills one of its steps, or something else always stops an earlier one; mend or remove it"
                )
                yield finding(
                    "sequence-never-fires", entry.span, f"no session can get to the end of this {kind}", advice
                )

    def _may_complete(self, spaces: Sequence[Space], label: str, orders: Sequence[tuple[Step, ...]]) -> bool:
        def is_last(step: Step, option: Option) -> bool:
            return label in option.chains[0].hops and option.moves[0] is not None and option.moves[0].fills(step)

        goals = [
            Goal(questions.taking(steps[:-1]), partial(is_last, steps[-1]), lambda *_: True, True) for steps in orders
        ]
        limits = self._limits.afresh()
        bound = (space for space in spaces if any(label in chain.hops for (chain,) in space.every_chain))
        return any(questions.might_happen(space, goal, limits) for space in bound for goal in goals)

    def _outcomes(self) -> Iterator[Finding]:
        for claim in self._verifier.claims:
            # Running out is noted where the same agent's tools are examined.
            with suppress(OutOfReach):
                if (step := self._verifier.unmatchable_step(claim)) and step.resource:
                    message = f"no call of the class `{step.action}` can have such a resource"
                    yield finding(
                        "outcome-never-matches",
                        step.resource.span,
                        message,
                        "check the glob against the tools' templates",
                    )

    def _reach(self, root: str) -> list[Reach] | None:
        try:
            return reach_of(self._verifier.spaces([root]), self._limits.afresh())
        except OutOfReach as error:
            self.unexamined.append(f"the tools of {root}: {error}")
            return None

    def _tools(self, agent: Document, reached: Sequence[Reach]) -> Iterator[Finding]:
        own = [reach for reach in reached if agent.name in reach.chain.agents]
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

        def may_do_a_job(*, with_approvals: bool) -> bool:
            spaces, limits = list(self._verifier.spaces([agent.name])), self._limits.afresh()
            goals = [job.goal(with_approvals=with_approvals) for job in jobs]
            return self._may(
                f"the outcomes of {agent.name}",
                lambda: any(questions.might_happen(s, g, limits) for s in spaces for g in goals),
            )

        if asks and all(asks):
            message = f"every call of `{agent.name}` needs a reviewer"
        elif not may_do_a_job(with_approvals=False) and may_do_a_job(with_approvals=True):
            message = f"every `possible` outcome of `{agent.name}` needs a reviewer"
        else:
            return
        advice = (
            "reviewers who are always asked stop reading; narrow a tool so that it need not ask, or split the agent"
        )
        yield finding("asks-on-every-path", agent.name.span, message, advice)
