"""`prohibited_sequences`: steps that may not all happen in one session, in order."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property

from apc.ir.atoms import Avoids, ShortOf
from apc.ir.checks import Check
from apc.ir.node import Pattern
from apc.ir.registers import Step
from apc.ir.updates import Advance, Advances
from apc.language import globs
from apc.lowering.feature import NOT_IN_ONE_SESSION, Advice, Call, Feature
from apc.lowering.findings import entry_origin, finding
from apc.manifest import model
from apc.manifest.meaning import fingerprint
from apc.manifest.model import ProhibitedSequence


class Sequences(Feature):
    advice = {
        "prohibited_sequence": Advice(
            NOT_IN_ONE_SESSION,
            "Do this in a session that has not taken the earlier steps, or change the sequence at {at}.",
        )
    }

    def checks(self, call: Call) -> list[Check]:
        return self._by_last_class.get(call.profile.action, [])

    @cached_property
    def _by_last_class(self) -> dict[str, list[Check]]:
        checks = defaultdict[str, list[Check]](list)
        for entry in self.policy.prohibited_sequences:
            checks[entry.sequence[-1].action].append(self._check(entry))
        return checks

    def _check(self, entry: ProhibitedSequence) -> Check:
        key, (*earlier, last) = key_of(entry), steps_of(entry.sequence, trees=self.context.trees)
        words = (f"{step.action} ({step.resource})" if step.resource else step.action for step in entry.sequence)
        found = finding(
            entry_origin(self.policy, entry),
            "prohibited_sequence",
            "this call would complete the sequence {steps}",
            effect=entry.effect,
            detail={"sequence": key},
            steps=" -> ".join(words),
        )
        unless = ((Avoids(last.resource.regex),),) if last.resource else ()
        return Check(ShortOf(key, len(earlier)), found, unless, rests_on_case=True)


def key_of(entry: ProhibitedSequence) -> str:
    """Equal steps share one cursor, whichever policies forbid them."""
    return fingerprint(entry.sequence, ordered=True)[:24]


def steps_of(sequence: Iterable[model.Step], *, trees: bool) -> tuple[Step, ...]:
    return tuple(
        Step(step.action, Pattern(globs.forbidding([step.resource], trees=trees)) if step.resource else None)
        for step in sequence
    )


def advances_of(sequences: Mapping[str, Sequence[Step]]) -> Advances:
    by_class = defaultdict[str, tuple[Advance, ...]](tuple)
    for key, steps in sorted(sequences.items()):
        for at, step in enumerate(steps[:-1]):
            by_class[step.action] += (Advance(key, at, step.resource.regex if step.resource else None),)
    return Advances(dict(by_class))
