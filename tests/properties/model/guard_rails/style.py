"""A call's texts, against one policy's `style`."""

from tests.properties.model.conditions import exact
from tests.properties.model.findings import ALLOW, ASK, DENY, PASS, Finding
from tests.properties.model.guard_rails import samples
from tests.properties.model.policies import name_of

FEWEST_WORDS = 60
DENIALS_BEFORE_ASKING = 2


def of_call(policy, root, facts, call, found, denied_before):
    """`found` has the findings of all else, and `denied_before` is how often this style has denied this tool."""
    if "style" not in policy or not facts.get("text_args"):
        return
    name, profile = name_of(policy), policy["style"].get("profile")
    skip = _reason_to_skip(found, {name, f"agent {root}"})
    if profile is None:
        if not skip:
            yield Finding("style", ALLOW, policy=name, cases=("no profile",))
        return
    for argument in facts["text_args"]:
        for metric, is_out in _measured(profile, call.inputs.args.get(argument)):
            if is_out and not skip:
                effect = DENY if denied_before < DENIALS_BEFORE_ASKING else ASK
                yield Finding("style", effect, (argument, metric), name, cases=(metric,))
            else:
                yield Finding("style", PASS, policy=name, cases=(skip if is_out else metric,))


def _reason_to_skip(found, policies):
    if any(each.effect == DENY for each in found):
        return "denied anyway"
    if any(each.effect == ASK and (each.policy in policies or each.code == "intent") for each in found):
        return "reviewed anyway"
    return None


def _measured(profile, text):
    metrics = samples.METRICS.get(text) if isinstance(text, str) else None
    if metrics is None or metrics["words"] < FEWEST_WORDS:
        return
    for metric, band in profile.get("bands", {}).items():
        low, high = map(exact, band)
        yield metric, not low - (high - low) < metrics[metric] < high + (high - low)
    for metric, most in profile.get("limits", {}).items():
        yield metric, metrics[metric] > most
