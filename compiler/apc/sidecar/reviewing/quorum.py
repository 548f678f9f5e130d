"""Asking OPA whether those who have approved a request are enough."""

from collections.abc import Callable, Sequence
from functools import lru_cache

import msgspec

from apc.errors import OpaUnavailable
from apc.ir.reviews import ReviewerRule
from apc.language.canonical import Json
from apc.opa.client import Engine
from apc.protocol.questions import Review, Reviewer
from apc.protocol.verdicts import Reviewed


class Quorum:
    def __init__(self, engine: Callable[[], Engine]) -> None:
        """`engine` is called only for a request that has reviewer rules."""
        self._engine = engine
        # The answer depends on the question alone, whichever policy OPA has loaded.
        self._ask = lru_cache(maxsize=4096)(self._ask_afresh)

    def of(self, rules: Sequence[Json], signers: Sequence[Json]) -> Reviewed:
        """Raises OpaUnavailable."""
        if not rules:
            return Reviewed(reasons=(), last_counts=True, is_met=True)
        return self._ask(
            Review(msgspec.convert(rules, tuple[ReviewerRule, ...]), msgspec.convert(signers, tuple[Reviewer, ...]))
        )

    def _ask_afresh(self, question: Review) -> Reviewed:
        try:
            return msgspec.convert(self._engine().query("decision", question), Reviewed)
        except msgspec.ValidationError as error:
            raise OpaUnavailable("OPA cannot count reviewers; give it a bundle from this release of apc") from error
