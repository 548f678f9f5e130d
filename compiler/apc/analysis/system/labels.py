"""The labels that a call finds. The store may hold any label for any name, since other policies may write to it."""

from collections.abc import Callable, Collection

from apc.analysis.calls import templates
from apc.analysis.calls.call import Call
from apc.analysis.solver.terms import Term, all_of, and_, any_of, equal, not_, or_
from apc.analysis.solver.variables import Variables
from apc.analysis.system.moves import Move
from apc.analysis.system.store import ExtraLabel, Surplus
from apc.language.vocabulary import LABELS, LabelName

# Whether the read in question is by one of these tools.
IsBy = Callable[[Collection[str]], Term]


class Labels:
    def __init__(self, variables: Variables, call: Call, move: Move, surpluses: Collection[Surplus]) -> None:
        self._variables, self._call, self._move = variables, call, move
        self._extra = [each for each in surpluses if isinstance(each, ExtraLabel)]
        self.reads, self.writes = call.parts(lambda reading: reading.reads), call.parts(lambda reading: reading.writes)
        self.readers = [tool for tool in call.tools if any(self.reads.of(tool))]
        sides = range(len(call.readings))
        self.found = [{label: self.read(side, label, "call", call.tool.among) for label in LABELS} for side in sides]
        # Another session may write while a call runs, and the root takes that on with the call's result.
        self.late = [{label: self.read(side, label, "late", self._has_read) for label in LABELS} for side in sides]
        self.is_any_found = any_of(term for found in self.found for term in found.values())
        self.is_any_late = any_of(term for late in self.late for term in late.values())
        self.are_alike = all_of(
            equal(own[0][label], own[-1][label]) for own in (self.found, self.late) for label in LABELS
        )
        variables.preferences += [not_(term) for found in self.found for term in found.values()]

    def read(self, side: int, label: LabelName, occasion: str, is_by: IsBy) -> Term:
        """Where both sides read a name, they find the same unless some session can store more on one."""
        scope = self._variables.of_each_step("step", "labels", occasion, label)
        shared = self.reads.by_sides.get(tuple(range(len(self._call.readings))), {})
        extra = [each.template for each in self._extra if (each.side, each.label) == (side, label)]
        meeting = (t for t, own in shared.items() if any(templates.may_meet(a, b) for a in own for b in extra))
        alone = {*meeting, *self.reads.by_sides.get((side,), {})} if len(self._call.readings) > 1 else set()
        return or_(and_(is_by(shared), scope.flag("both")), and_(is_by(alone), scope.flag(side)))

    def _has_read(self, tools: Collection[str]) -> Term:
        if not tools:
            return False
        has_read = self._variables.flag(None, "has read", tuple(sorted(tools)))
        if not has_read.may_rise:
            has_read.set_when(and_(self._move.admitted, self._call.tool.among(tools)))
            self._variables.guesses.append(not_(has_read.now))
        return has_read.now
