"""`intents`, `require_intent` and `inline_intent`: keeping a session to the task that it was opened for."""

from collections.abc import Iterator

from msgspec.structs import replace

from apc.ir import program
from apc.ir.atoms import (
    AvoidsDeniedResources,
    CallIsIntended,
    ClassIsIntended,
    IntentExists,
    IntentIsEnforced,
    IntentIsNotInline,
)
from apc.ir.checks import Alternative, Check, Origin
from apc.ir.intents import IntentTerms
from apc.ir.program import Checks, Occasion
from apc.language.vocabulary import ALLOW, DENY, REQUIRE_APPROVAL, Effect, IntentMode
from apc.lowering.feature import Advice, Feature
from apc.lowering.findings import agent_origin, finding, origin, session_origin
from apc.manifest.diagnostics import Name
from apc.manifest.model import Document

_EFFECTS: dict[IntentMode, Effect] = {
    "strict": DENY,
    "require_approval": REQUIRE_APPROVAL,
    "warn": ALLOW,
    "audit": ALLOW,
}


class Intents(Feature):
    advice = {
        "intent": Advice(
            "It is outside the task that this session was opened for. Keep to that task.",
            "Open the session with an intent that covers this; see {at}.",
        )
    }

    def checks_on(self, occasion: Occasion, agent: Document) -> Iterator[Check]:
        if occasion == "open" and self.policy is agent:
            message, detail = "{agent} has no intent called {name}", {"required": True, "unknown": True}
            yield Check(
                IntentExists(), finding(agent_origin(agent), "intent", message, detail=detail, agent=agent.name)
            )
        if occasion == "start" and (session := self.policy.session) and session.require_intent:
            at = session_origin(self.policy, "require_intent")
            message = "this agent runs only under an intent in mode strict or require_approval"
            yield Check(IntentIsEnforced(), finding(at, "intent", message, detail={"required": True}))
        if occasion == "start" and (session := self.policy.session) and not session.inline_intent:
            at = session_origin(self.policy, "inline_intent")
            message = "this agent does not run under an inline intent; name one of the root agent's"
            yield Check(IntentIsNotInline(), finding(at, "intent", message, detail={"required": True}))


def named_intent(agent: Document, name: Name, *, trees: bool) -> program.Intent:
    intent = agent.intents[name]
    terms = IntentTerms.of(
        mode=intent.mode,
        actions=intent.actions,
        resources=intent.resources,
        action_resources={str(action): listed for action, listed in intent.action_resources.items()},
        deny_resources=intent.deny_resources,
        trees=trees,
    )
    return program.Intent(terms, _checks(replace(origin(agent, f"intents.{name}", name.span), id=name), terms.mode))


def inline_intents() -> dict[IntentMode, Checks]:
    return {mode: _checks(Origin(policy="intent:inline", entry="intent"), mode) for mode in _EFFECTS}


def _checks(at: Origin, mode: IntentMode) -> Checks:
    effect, detail, shows = _EFFECTS[mode], {"mode": mode}, ("resources",)
    unlisted = finding(
        at, "intent", "the class {class} is not among the intent's actions", effect=effect, detail=detail
    )
    uncovered = finding(
        at, "intent", "the intent does not cover {class} on these resources", effect=effect, detail=detail, shows=shows
    )
    denied = finding(at, "intent", "the call touches a resource in the intent's deny_resources", shows=shows)
    return (
        Check(
            CallIsIntended(), unlisted, alternatives=(Alternative((ClassIsIntended(),), uncovered),), rests_on_case=True
        ),
        Check(AvoidsDeniedResources(), denied),
    )
