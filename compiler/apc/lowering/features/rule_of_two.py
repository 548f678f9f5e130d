"""`properties`: a session should not hold all of untrusted input, sensitive data and a way to act."""

import itertools
from collections.abc import Iterator
from functools import cached_property

from msgspec.structs import replace

from apc.ir.atoms import AddsNoProperty, Atom, DoesNotAct, PropertiesAmong, Within
from apc.ir.checks import Check
from apc.language import globs
from apc.language.vocabulary import PROPERTIES
from apc.lowering.feature import NOT_IN_ONE_SESSION, Advice, Call, Feature
from apc.lowering.findings import finding, key_origin
from apc.manifest.model import Selector


class RuleOfTwo(Feature):
    advice = {
        "rule_of_two": Advice(
            NOT_IN_ONE_SESSION,
            "Do this in a new session that does not hold the other properties, or exempt such calls at {at}.",
        )
    }

    def checks(self, call: Call) -> Iterator[Check]:
        exempt = [atoms for entry, tools, atoms in self._exemptions if call.is_selected(tools, entry.classes)]
        if self._check and () not in exempt:
            yield replace(self._check, unless=(*self._check.unless, *exempt))

    @cached_property
    def _check(self) -> Check | None:
        if (stated := self.policy.properties) is None:
            return None
        pairs = itertools.combinations(PROPERTIES, 2) if stated.allowed_pairs is None else stated.allowed_pairs
        allowed = {tuple(sorted(held)) for held in ((), *zip(PROPERTIES), *pairs)}
        at, message = key_origin(self.policy, "properties"), "this call would leave one session holding {together}"
        adds_nothing = (AddsNoProperty(self.policy.label),) if stated.check == "every_call" else ()
        return Check(
            PropertiesAmong(tuple(sorted(allowed))),
            finding(at, "rule_of_two", message, effect=stated.on_third, shows=("held",)),
            unless=((DoesNotAct(), *adds_nothing),),
            rests_on_case=True,
        )

    @cached_property
    def _exemptions(self) -> list[tuple[Selector, str | None, tuple[Atom, ...]]]:
        return [
            (entry, globs.permitting(entry.tools) if entry.tools else None, tuple(self._atoms(entry)))
            for entry in self.policy.exemptions
        ]

    def _atoms(self, exemption: Selector) -> Iterator[Atom]:
        if exemption.resources:
            yield Within(globs.permitting(exemption.resources, trees=self.context.trees))
        if exemption.when:
            yield self.context.evaluates(exemption.when, True)
