"""`requires`: calls that need an earlier one. Each entry is a kind of record, and a condition that looks it up."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from apc.ir.checks import Check
from apc.ir.expressions import Expression, Literal, Lookup, Operation
from apc.ir.records import Forget, KeyPart, Remember
from apc.language import globs
from apc.lowering.feature import Advice, Call, Feature
from apc.lowering.findings import entry_origin, finding, show_list, told
from apc.manifest.diagnostics import Name
from apc.manifest.expressions import Condition
from apc.manifest.meaning import fingerprint
from apc.manifest.model import Prerequisite


class _Lowered(NamedTuple):
    entry: Prerequisite
    tools: str | None
    remember: Remember
    check: Check


class Prerequisites(Feature):
    advice = {
        "prerequisite": Advice(
            "Another step must come first. Do that if you can, or tell the user.",
            "Make the earlier call and report its result, or change the prerequisite at {at}.",
        )
    }

    @property
    def keeps_records(self) -> bool:
        return bool(self.policy.requires)

    def checks(self, call: Call) -> Iterator[Check]:
        return (each.check for each in self._entries if call.is_selected(each.tools, each.entry.classes))

    def updates(self, call: Call) -> Iterator[Remember | Forget]:
        for entry, tools, remember, _ in self._entries:
            if call.profile.action in entry.after:
                yield remember
            if call.profile.action in entry.unless_since:
                yield Forget(remember.kind)
            elif entry.once and call.is_selected(tools, entry.classes):
                yield Forget(remember.kind, tuple(part.path for part in remember.key), uses_up=True)

    @cached_property
    def _entries(self) -> list[_Lowered]:
        return list(map(self._lowered, self.policy.requires))

    def _lowered(self, entry: Prerequisite) -> _Lowered:
        same = sorted(set(entry.same), key=lambda each: each.path)
        # Entries that wait for the same calls share a kind, unless one uses it up.
        basis = (self.policy.label, entry) if entry.once else (entry.after, entry.same, entry.unless_since)
        kind = f"after {fingerprint(basis, ordered=True)[:16]}"
        record = Operation("record", (Literal(kind), *(Lookup("args", tuple(map(str, each.path))) for each in same)))
        test: Expression = Operation("has", (record,))
        if seconds := entry.within_seconds:
            most = Literal(int(seconds) if seconds == int(seconds) else float(seconds))
            test = Operation("at_most", (Operation("age", (record,)), most))
        words = words_for(entry)
        found = finding(
            entry_origin(self.policy, entry),
            "prerequisite",
            "this needs the result of {words}",
            effect=entry.effect,
            detail=told(entry),
            shows=("look_up",),
            words=words,
        )
        condition = Condition(test, Name(words), tuple(mention for each in same for mention in each.mentions))
        return _Lowered(
            entry,
            globs.forbidding(entry.tools) if entry.tools else None,
            Remember(kind, key=tuple(KeyPart(each.path, of_arguments=True) for each in same), is_event=True),
            Check(self.context.evaluates(condition, True), found, rests_on_case=bool(entry.classes)),
        )


def words_for(entry: Prerequisite) -> str:
    words = [f"an earlier call of [{show_list(entry.after)}]"]
    words += [f"with the same {show_list([each.text for each in entry.same])}"] if entry.same else []
    words += [f"within {entry.within_seconds.normalize():f} s"] if entry.within_seconds else []
    words += [f"with no [{show_list(entry.unless_since)}] since"] if entry.unless_since else []
    return ", ".join([*words, *["that no other call has used"] * entry.once])
