"""One step of a session. Time may pass and the host may charge, and then comes one proposal, or none."""

import itertools
from collections.abc import Sequence
from functools import cached_property
from typing import Literal, get_args

from apc.analysis.calls import schemas
from apc.analysis.solver.terms import Term, and_, at_most, equal, implies, ite, less, not_, or_, plus, product
from apc.analysis.solver.variables import Choice, Register, Variables
from apc.analysis.system.chain import Chain, cell_of
from apc.ir.atoms import ScopesAmong
from apc.ir.program import Program
from apc.language.canonical import Json, canonical_json
from apc.language.units import LARGEST_AMOUNT, MILLION

Kind = Literal["call", "delegate", "credential", "answer", "open", "idle"]


class Move:
    def __init__(self, variables: Variables, chain: Chain, programs: Sequence[Program]) -> None:
        self._variables, self._chain, self._programs = variables, chain, programs
        self._scope = scope = variables.of_each_step("step")
        proposal = variables.of_each_step("call")
        self.kind: Choice[Kind] = proposal.choice(get_args(Kind), "kind")
        listed = (callee for each in programs for name in chain.names for callee in each.callees[name])
        self.callee: Choice[str | None] = proposal.choice([*sorted(set(listed)), None], "callee")
        self.token: Choice[tuple[str, str] | None] = proposal.choice([*self._scopes(), None], "token")
        # Every side lets it through, with reviewers if it takes them; or every side denies it.
        self.admitted, self.denied = scope.flag("admitted"), scope.flag("denied")
        # So many more of the step before came just before it. Only a played session has any.
        self.admissions_skipped, self.denials_skipped = scope.amount("admissions"), scope.amount("denials")
        self.has_user = variables.of_the_session("opening").flag("user")
        # By name, those of `wait`, `tokens` and `spend` that something reads.
        self.amounts: dict[str, Term] = {}
        self.answers: dict[str, tuple[Json, Term]] = {}
        self.starts: dict[int, Register] = {}
        self._pins: dict[str, Term] = {}
        variables.facts.append(implies(self.kind.is_("open"), chain.caller.is_(0)))
        variables.preferences += [chain.caller.is_(0), not_(self.has_user)]

    @cached_property
    def fails(self) -> Term:
        """The host reports that the call failed."""
        fails = self._scope.flag("fails")
        self._variables.preferences.append(not_(fails))
        self._variables.approximate(implies(fails, not_(self.is_repeated)), "many calls that fail")
        return fails

    @property
    def may_fail(self) -> Term:
        """As `fails`, if anything has asked about that."""
        return vars(self).get("fails", False)

    def admits(self, *kinds: Kind) -> Term:
        return and_(self.admitted, self.kind.among(kinds))

    def before(self, name: str) -> Term:
        """What has passed or been charged since the last step."""
        if name not in self.amounts:
            self.amounts[name] = amount = self._scope.amount(name)
            is_whole = name == "tokens" or equal(amount, MILLION * self._scope.integer("whole", name))
            self._variables.preferences += [is_whole, equal(amount, 0)]
            self._variables.approximate(
                at_most(amount, LARGEST_AMOUNT * MILLION), "an amount that is too large to play"
            )
        return self.amounts[name]

    def skipped(self, each: Term) -> Term:
        """What the admissions that were skipped have added, at so much each."""
        return product(self.admissions_skipped, each)

    def count(self, register: Register, adds: Term, charged: Term = 0) -> Term:
        """A counter as this step finds it. It gains `adds` if the step is admitted."""
        if not register.may_rise:
            register.add(plus(charged, self.skipped(adds), ite(self.admitted, adds, 0)))
        return plus(register.now, charged, self.skipped(adds))

    @cached_property
    def clock(self) -> Register:
        clock = self._variables.counter(None, "clock", lasts=True)
        clock.add(self.before("wait"))
        return clock

    @property
    def now(self) -> Term:
        return self.clock.next

    def age(self, hop: int) -> Term:
        if hop not in self.starts:
            self.starts[hop] = self._variables.counter(None, "started", hop, cell=cell_of(hop))
            self._variables.facts.append(at_most(self.starts[hop].now, self.clock.now))
            self._variables.guesses += [] if hop else [equal(self.starts[hop].now, 0)]
        return self.now - self.starts[hop].now

    def fits(self, returns: Json) -> Term:
        """The answer meets this schema."""
        if (key := canonical_json(returns)) not in self.answers:
            own = returns, self._scope.flag("fits", key)
            for narrow, wide in (
                pair for other in self.answers.values() for pair in itertools.permutations((own, other))
            ):
                if schemas.accepts_no_more(narrow[0], wide[0]):
                    self._variables.facts.append(implies(narrow[1], wide[1]))
            self.answers[key] = own
        return self.answers[key][1]

    def meets_pin(self, sha256: str, source: str | None) -> Term:
        """The tool's definition is 0 if the host cannot know it, and otherwise the number of its pin or some other."""
        definition = self._scope.integer("definition")
        if sha256 not in self._pins:
            self._pins[sha256] = equal(definition, len(self._pins) + 1)
            self._variables.approximate(not_(self._pins[sha256]), "the definition behind a pin", source)
            self._variables.preferences.append(equal(definition, 0))
        return or_(equal(definition, 0), self._pins[sha256])

    @property
    def has_another_definition(self) -> Term:
        return bool(self._pins) and not_(equal(self._scope.integer("definition"), 0))

    @property
    def is_repeated(self) -> Term:
        return less(0, plus(self.admissions_skipped, self.denials_skipped))

    def _scopes(self) -> list[tuple[str, str]]:
        agents = (each.agents[name] for each in self._programs for name in self._chain.names)
        tests = (check.test for agent in agents for check in agent.checks["credential"])
        listed = (test.scopes for test in tests if isinstance(test, ScopesAmong))
        return sorted({(system, scope) for scopes in listed for system, own in scopes.items() for scope in own})
