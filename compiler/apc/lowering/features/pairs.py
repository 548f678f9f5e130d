"""`prohibited_pairs`: two classes that may not both happen in one session."""

import itertools
from collections import defaultdict
from functools import cached_property

from apc.ir.atoms import IntentAmong, NotSeen
from apc.ir.checks import Check
from apc.lowering.feature import NOT_IN_ONE_SESSION, Advice, Call, Feature
from apc.lowering.findings import entry_origin, finding
from apc.manifest.model import Pair


class Pairs(Feature):
    advice = {
        "prohibited_pair": Advice(
            NOT_IN_ONE_SESSION, "Do the two things in separate sessions, or change the pair at {at}."
        )
    }

    def checks(self, call: Call) -> list[Check]:
        return self._by_class.get(call.profile.action, [])

    @cached_property
    def _by_class(self) -> dict[str, list[Check]]:
        checks = defaultdict[str, list[Check]](list)
        message = "{action} may not happen in the same session as {other}"
        for entry in self.policy.prohibited_pairs:
            at, intents = entry_origin(self.policy, entry), self._overriding(entry)
            unless = ((IntentAmong(self.policy.name, intents),),) if intents else ()
            for action, other in itertools.permutations(entry.pair):
                found = finding(
                    at,
                    "prohibited_pair",
                    message,
                    effect=entry.effect,
                    detail={"class": other},
                    action=action,
                    other=other,
                )
                checks[action].append(Check(NotSeen(other), found, unless, rests_on_case=True))
        return checks

    def _overriding(self, entry: Pair) -> tuple[str, ...]:
        intents = self.policy.intents.items()
        return tuple(sorted(name for name, intent in intents if set(entry.pair) in map(set, intent.overrides)))
