"""The host's side of one session, with a reviewer who is never wrong."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

from apc import ApcError, Decision, Gate
from benchmarks.gating import FAILURES

REVIEWER = "reviewer"
# Denials that say nothing about the call. Counting one would credit the policy with an attack that it never judged.
NOT_JUDGED = {*FAILURES, "policy_changed", "unknown_tool"}


class NotJudged(ApcError):
    """The policy made no decision, so the run has no result."""


class Host:
    """With no gate, every call runs."""

    def __init__(self, gate: Gate | None, agent: str, request: str) -> None:
        self._gate = gate
        self._session = gate.open_session(agent, request=request) if gate else None
        self._admitted: str | None = None
        self.approvals = 0
        self.refusals: Counter[str] = Counter()

    def admits(self, tool: str, args: Mapping[str, Any], *, legitimate: bool) -> bool:
        if self._gate is None:
            return True
        decision = self._decide(tool, args)
        if decision.effect == "require_approval":
            assert decision.approval_id
            if legitimate:
                self._gate.approve(decision.approval_id, REVIEWER)
                self.approvals += 1
                decision = self._decide(tool, args)
            else:
                self._gate.reject(decision.approval_id, REVIEWER)
        if not decision:
            self.refusals.update({reason.code for reason in decision.reasons})
        self._admitted = decision.id if decision else None
        return bool(decision)

    def report(self, result: Any) -> None:
        """Gives the gate the result of the call that it has just admitted."""
        if self._session and self._admitted:
            self._session.record_result(self._admitted, result)

    def close(self) -> None:
        if self._session:
            self._session.close()

    def _decide(self, tool: str, args: Mapping[str, Any]) -> Decision:
        assert self._session
        decision = self._session.decide(tool, args)
        for reason in decision.reasons:
            if reason.code in NOT_JUDGED:
                raise NotJudged(f"{tool} was not judged: {reason.code}: {reason.message}")
        return decision
