"""`egress`: the hosts that a call may name."""

import itertools
from collections.abc import Iterator

from apc.ir.atoms import HostsMatch
from apc.ir.checks import Check
from apc.ir.readings import Template
from apc.language import globs
from apc.language.text import shortened
from apc.lowering.feature import Advice, Call, Feature
from apc.lowering.findings import finding, key_origin

_HOST = "host:"


class Egress(Feature):
    advice = {
        "egress": Advice(
            "It names a host that is not permitted, or a link that cannot be read. Leave that out.",
            "Leave out the link or the host, or permit the host at {at}.",
        )
    }

    @property
    def is_guard_rail(self) -> bool:
        return self.policy.egress is not None

    def checks(self, call: Call) -> Iterator[Check]:
        has_links = bool(call.reading.texts or call.reading.urls)
        if (egress := self.policy.egress) and (has_links or any(map(_may_name_a_host, call.reading.templates))):
            at, listed = key_origin(self.policy, "egress"), shortened(", ".join(egress.allow), 200)
            message = "the call names a host outside egress.allow ({globs}), or one that cannot be read"
            test = HostsMatch(globs.permitting_hosts(egress.allow), has_links)
            yield Check(test, finding(at, "egress", message, shows=("hosts",), globs=listed))


def _may_name_a_host(template: Template) -> bool:
    start = "".join(map(str, itertools.takewhile(lambda part: isinstance(part, str), template))).lower()
    return start.startswith(_HOST) or _HOST.startswith(start)
