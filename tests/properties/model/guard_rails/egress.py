"""The hosts that a call names, held against one policy's `egress`."""

import re

from tests.properties.model import globs
from tests.properties.model.calls import host_of
from tests.properties.model.findings import DENY, PASS, Finding
from tests.properties.model.guard_rails import samples
from tests.properties.model.policies import name_of


def of_call(policy, facts, call):
    if "egress" in policy:
        for place, host in _hosts(facts, call):
            is_allowed = host is not None and any(globs.matches(glob, host) for glob in policy["egress"]["allow"])
            yield Finding("egress", PASS if is_allowed else DENY, policy=name_of(policy), cases=(place,))


def _hosts(facts, call):
    def values(names):
        return samples.within([call.inputs.args.get(name) for name in names])

    filtered = re.findall(r"\{(\w+)\|host\}", str(facts.get("resource")))
    trusted = [name for name, kind in facts.get("trusted_args", {}).items() if kind == "url"]
    yield from (("resource", each.removeprefix("host:").lower()) for each in call.resources if each.startswith("host:"))
    yield from (("filter", host_of(url)) for url in values(filtered))
    yield from (("trusted argument", host_of(url)) for url in values(trusted))
    yield from (("link", host) for text in values(facts.get("text_args", [])) for host in samples.LINKS.get(text, []))
