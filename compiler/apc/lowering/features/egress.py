"""`egress`: the hosts that a call may name."""

from collections.abc import Iterator

from apc.ir.atoms import HostsMatch
from apc.ir.checks import Check
from apc.language import globs
from apc.language.text import shortened
from apc.lowering.feature import Advice, Call, Feature
from apc.lowering.findings import finding, key_origin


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
        if egress := self.policy.egress:
            at, listed = key_origin(self.policy, "egress"), shortened(", ".join(egress.allow), 200)
            message = "the call names a host outside egress.allow ({globs}), or one that cannot be read"
            test = HostsMatch(globs.permitting_hosts(egress.allow), links=bool(call.reading.texts or call.reading.urls))
            yield Check(test, finding(at, "egress", message, shows=("hosts",), globs=listed))
