"""What one policy, or the session's intent, has against a call. Budgets stand apart."""

import re
from typing import NamedTuple

from tests.properties.model import globs
from tests.properties.model.calls import EGRESS, weighted
from tests.properties.model.conditions import exact
from tests.properties.model.policies import name_of, setting

ALLOW, ASK, DENY = "allow", "require_approval", "deny"
# No reason is given for it. It shows that a guard rail was tried.
PASS = "pass"
IMPACT_WEIGHTS = {"irreversibility": 0.4, "blast": 0.35, "sensitivity": 0.25}
INTENT_EFFECTS = {"strict": DENY, ASK: ASK, "warn": ALLOW, "audit": ALLOW}
ADDRESS_ARGUMENTS = ("to", "cc", "bcc", "recipient", "recipients")


class Finding(NamedTuple):
    code: str
    effect: str = DENY
    entry: object = None
    policy: str | None = None
    suspends_hop: int | None = None
    # The conditions that it rests on. An approval is bound to the facts that they read.
    conditions: tuple = ()
    # Which parts of a guard rail decided it.
    cases: tuple = ()


def of_policy(policy, call, history, held, overridden_pairs):
    """`held` has the sources of each property that the caller holds."""
    found = [
        *_scope(policy, call),
        *_tool_limits(policy.get("tools", {}).get(call.tool) or {}, call),
        *_rules(policy, call),
        *_rule_of_two(policy, call, held),
        *_pairs(policy, call, history, overridden_pairs),
        *_sequences(policy, call, history),
        *_review(policy, call),
    ]
    return [finding._replace(policy=name_of(policy)) for finding in found]


def of_intent(intent, call):
    if globs.any_forbids(intent.get("deny_resources", []), call.resources):
        yield Finding("intent")
    permitted = intent.get("action_resources", {}).get(call.action, intent.get("resources"))
    if call.action not in intent["actions"] or (permitted is not None and not call.stays_within(permitted)):
        yield Finding("intent", INTENT_EFFECTS[intent.get("mode", "strict")], conditions=call.cases)


def _scope(policy, call):
    scope = policy.get("scope", {})
    if globs.any_forbids(scope.get("deny", []), call.resources):
        yield Finding("resource_scope")
    if "resources" in scope and not call.stays_within(scope["resources"]):
        yield Finding("resource_scope")
    if "actions" in scope and call.action not in scope["actions"]:
        yield Finding("action_scope")
    if "data" in scope and not call.sensitivities_for(name_of(policy)) <= set(scope["data"]):
        yield Finding("data_scope")


def _tool_limits(limits, call):
    if "scope" in limits and call.inputs.test(limits["scope"]) is not True:
        yield Finding("condition")
    if "recipients" in limits and not _recipients_pass(limits["recipients"], call.inputs):
        yield Finding("recipients")


def _recipients_pass(permitted, inputs):
    given = [value for name, value in inputs.args.items() if name.lower() in ADDRESS_ARGUMENTS and value is not None]
    texts = [text for value in given for text in (value if isinstance(value, list) else [value])]
    if not texts or not all(isinstance(text, str) for text in texts):
        return False
    parts = [part.strip().lower() for text in texts for part in re.split("[,;]", text)]
    addresses = [re.sub(r".*<(.*)>", r"\1", part) for part in parts]
    if any(address.count("@") != 1 for address in addresses):
        return False
    if isinstance(permitted, str):
        return set(addresses) <= {known.lower() for known in inputs.context.get(permitted.removesuffix("_only"), [])}
    return all(globs.any_permits([glob.lower() for glob in permitted], address) for address in addresses)


def _rules(policy, call):
    for entry, rule in enumerate(policy.get("rules", [])):
        if (
            ("tools" not in rule or globs.any_forbids(rule["tools"], [call.tool]))
            and ("classes" not in rule or call.action in rule["classes"])
            and ("resources" not in rule or globs.any_forbids(rule["resources"], call.resources))
            and ("when" not in rule or call.inputs.test(rule["when"]) is not False)
        ):
            conditions = (rule.get("when", ""), *(call.cases if "classes" in rule else ()))
            yield Finding("rule", rule.get("effect", DENY), entry, conditions=conditions)


def _rule_of_two(policy, call, held):
    if "agent" not in policy and "properties" not in policy:
        return
    settings = policy.get("properties", {})
    after = held.keys() | call.props
    pair_allowed = "allowed_pairs" not in settings or after in map(set, settings["allowed_pairs"])
    within_bounds = len(after) <= 1 or (len(after) == 2 and pair_allowed)
    # It adds a property if it would do so with no other policy in force but the one that gives it that property.
    adds = any(
        held.get(prop, set()).isdisjoint({"tool", name_of(policy), source})
        for prop in call.props
        for source in call.sources_of(prop)
    )
    checked = EGRESS in call.props or (adds and settings.get("check") != "egress")
    exemptions = [each for each in settings.get("exempt", []) if _is_about(each, call)]
    if checked and not within_bounds and not any(_exempts(each, call) for each in exemptions):
        conditions = (*(each.get("when", "") for each in exemptions), *call.cases)
        yield Finding("rule_of_two", settings.get("on_third", ASK), conditions=conditions)


def _is_about(exemption, call):
    is_its_tool = "tools" not in exemption or globs.any_permits(exemption["tools"], call.tool)
    return is_its_tool and call.action in exemption.get("classes", [call.action])


def _exempts(exemption, call):
    is_within = "resources" not in exemption or (call.resources and call.stays_within(exemption["resources"]))
    return is_within and ("when" not in exemption or call.inputs.test(exemption["when"]) is True)


def _pairs(policy, call, history, overridden):
    for entry, written in enumerate(policy.get("prohibited_pairs", [])):
        rule = written if isinstance(written, dict) else {"pair": written}
        pair = set(rule["pair"])
        if pair not in map(set, overridden) and any({earlier.action, call.action} == pair for earlier in history):
            yield Finding("prohibited_pair", rule.get("effect", DENY), entry, conditions=call.cases)


def _sequences(policy, call, history):
    for entry, written in enumerate(policy.get("prohibited_sequences", [])):
        rule = written if isinstance(written, dict) else {"sequence": written}
        *earlier_steps, last_step = rule["sequence"]
        if _fills(last_step, call) and _occur_in_order(earlier_steps, history):
            yield Finding("prohibited_sequence", rule.get("effect", DENY), entry, conditions=call.cases)


def _occur_in_order(steps, calls):
    return not steps or any(
        _fills(steps[0], call) and _occur_in_order(steps[1:], calls[at + 1 :]) for at, call in enumerate(calls)
    )


def _fills(step, call):
    if isinstance(step, str):
        return call.action == step
    return call.action == step["class"] and globs.any_forbids([step["resource"]], call.resources)


def _review(policy, call):
    stance = setting(policy, "approvals", "irreversible")
    listed_here = globs.any_forbids(policy.get("irreversible", []), [call.tool])
    if (listed_here and stance != ALLOW) or (call.irreversible and stance == ASK):
        yield Finding("irreversible", ASK)
    threshold = setting(policy, "approvals", "threshold")
    weights = setting(policy, "approvals", "weights", IMPACT_WEIGHTS)
    if threshold is not None and weighted(weights, call.impact) > exact(threshold):
        yield Finding("impact", ASK)
