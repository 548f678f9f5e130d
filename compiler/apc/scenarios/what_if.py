"""Explaining a call that never happened, by making it in a store that is then thrown away."""

from collections.abc import Sequence
from contextlib import closing
from typing import Any

from apc.bundle.build import Bundle
from apc.errors import InvalidInput
from apc.explain import Explanation, explain
from apc.gate import Gate
from apc.language.text import with_suggestion
from apc.language.vocabulary import REQUIRE_APPROVAL
from apc.opa.bundles import read_bundles
from apc.opa.process import ManagedOpa
from apc.scenarios.stage import OPA_TIMEOUT, Stage, raise_if_undecided
from apc.sidecar.decision import Decision, Denied
from apc.sidecar.host_input import read_mapping
from apc.sidecar.reviewing.people import enough_reviewers


def explain_what_if(
    bundle: Bundle,
    calls: Sequence[tuple[str, str | None]],
    *,
    agent: str,
    approve: bool,
    context: str | None,
    facts: str | None,
    intent: Any,
    request: str | None = None,
    opa_bundles: Sequence[str] = (),
) -> tuple[Explanation, list[str]]:
    """The explanation of the last call, and a note on each earlier one that did not enter the history."""
    if agent not in bundle.digests:
        raise InvalidInput(with_suggestion(f"no manifest defines the agent `{agent}`", agent, bundle.digests))
    given_context, given_facts = read_mapping(context, "--context"), read_mapping(facts, "--facts")
    notes = []
    opa = ManagedOpa(bundle.archive(), read_bundles(opa_bundles), timeout=OPA_TIMEOUT)
    with closing(opa) as engine, closing(Stage(engine)) as stage:
        try:
            session = stage.gate.open_session(agent, context=given_context, intent=intent, request=request)
            for tool, args in calls[:-1]:
                decision = session.decide(tool, args, given_facts)
                if approve and decision.effect == REQUIRE_APPROVAL:
                    _approve_as_needed(stage.gate, decision)
                    decision = session.decide(tool, args, given_facts)
                raise_if_undecided(decision)
                if decision:
                    session.record_result(decision.id, None, succeeded=True)
                else:
                    codes = ", ".join(reason.code for reason in decision.reasons)
                    notes.append(f"--after {tool} got {decision.effect} ({codes}), so it is not in the history")
            decision = session.decide(*calls[-1], given_facts)
        except Denied as denied:
            decision = denied.decision
        raise_if_undecided(decision)
        with stage.store.read() as reader:
            return explain(reader, decision.id, now=stage.now, recorded=False), notes


def _approve_as_needed(gate: Gate, decision: Decision) -> None:
    for reviewer in enough_reviewers((gate.explain(decision.id).approval or {})["needs"]):
        if gate.approve(decision.approval_id, reviewer.name, groups=reviewer.groups) != "pending":
            return
