"""What a call's arguments hold, against one policy's `content`."""

import re

from tests.properties.model.calls import EGRESS
from tests.properties.model.findings import DENY, PASS, Finding
from tests.properties.model.guard_rails import samples
from tests.properties.model.policies import name_of, setting


def of_call(policy, call):
    if EGRESS in call.props:
        values = samples.within(call.inputs.args, keys=True)
        for entry, kind in enumerate(setting(policy, "content", "deny", [])):
            effect = setting(policy, "content", "effect", DENY) if any(_holds(each, kind) for each in values) else PASS
            case = "pattern" if isinstance(kind, dict) else kind
            yield Finding("content", effect, entry, name_of(policy), cases=(case,))


def _holds(value, kind):
    if isinstance(kind, dict):
        return type(value) in (str, int) and re.search(kind["pattern"], str(value))
    return kind in samples.KINDS.get(value, ())
