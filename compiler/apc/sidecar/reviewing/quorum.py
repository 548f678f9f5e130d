"""Asking OPA whether those who have approved a request are enough."""

from collections.abc import Callable, Sequence
from typing import TypeVar

import msgspec

from apc.errors import OpaUnavailable
from apc.language.canonical import Json
from apc.opa.client import Engine
from apc.protocol.questions import Review
from apc.protocol.verdicts import Reviewed

# From a request's rules and its signers. Raises OpaUnavailable.
Count = Callable[[Sequence[Json], Sequence[Json]], Reviewed]
Result = TypeVar("Result")

_ANSWERS_KEPT = 4096


class _Unasked(Exception):
    def __init__(self, question: Review) -> None:
        self.question = question


class Quorum:
    def __init__(self, engine: Callable[[], Engine]) -> None:
        """`engine` is called only for a request that has reviewer rules."""
        self._engine = engine
        # The answer depends on the question alone, whichever policy OPA has loaded.
        self._answers: dict[Review, Reviewed] = {}

    def around(self, transaction: Callable[[Count], Result]) -> Result:
        """A hung OPA must not hold the store. So a transaction that has a new question ends, and is run again."""
        outage: OpaUnavailable | None = None

        def count(rules: Sequence[Json], signers: Sequence[Json]) -> Reviewed:
            if not rules:
                return Reviewed(reasons=(), last_counts=True, is_met=True)
            question = msgspec.convert({"rules": rules, "reviewers": signers}, Review)
            if answer := self._answers.get(question):
                return answer
            raise outage or _Unasked(question)

        if len(self._answers) > _ANSWERS_KEPT:
            self._answers.clear()
        while True:
            try:
                return transaction(count)
            except _Unasked as unasked:
                try:
                    self._answers[unasked.question] = self._ask(unasked.question)
                except OpaUnavailable as error:
                    outage = error

    def _ask(self, question: Review) -> Reviewed:
        try:
            return msgspec.convert(self._engine().query("decision", question), Reviewed)
        except msgspec.ValidationError as error:
            raise OpaUnavailable("OPA cannot count reviewers; give it a bundle from this release of apc") from error
