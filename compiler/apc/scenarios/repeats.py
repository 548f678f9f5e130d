"""Making one call very many times."""

from collections.abc import Callable, Iterator
from typing import Any

from apc.errors import InvalidInput
from apc.language.canonical import Json
from apc.language.units import UNBOUNDED
from apc.language.vocabulary import ALLOW
from apc.opa.client import Engine
from apc.protocol.questions import MayCall
from apc.sidecar.decision import Decision

MOST_DECIDED = 2000
# By then the call has filled all that it can of any sequence, and only counters still change.
_SETTLED_AFTER = 20


class Repeater:
    """An engine on which one admission can count for many.

    Counters only grow, so if OPA admits the first calls of a run and its last, it would admit those between.
    """

    def __init__(self, engine: Engine) -> None:
        self._engine, self.timeout = engine, engine.timeout
        self._weight = self._counted = 1

    def repeated(self, decide: Callable[[], Decision], times: int) -> Iterator[Decision]:
        """Raises InvalidInput if too many of them need a decision of their own."""
        made = 0
        for decided in range(MOST_DECIDED):
            self._weight, self._counted = times - made - 1 if decided >= _SETTLED_AFTER else 1, 1
            decision = decide()
            self._weight, made = 1, made + self._counted
            yield decision
            if made >= times:
                return
        raise InvalidInput(f"a call that is not simply allowed can be made at most {MOST_DECIDED:,} times")

    def query(self, rule: str, document: Any) -> Any:
        answer = self._engine.query(rule, document)
        if (
            self._weight > 1
            and isinstance(document, MayCall)
            and answer["effect"] == ALLOW
            and "approval" not in answer
        ):
            self._counted = self._weight
            self._multiply(document, answer)
        return answer

    def close(self) -> None:
        self._engine.close()

    def _multiply(self, question: MayCall, answer: Json) -> None:
        def grow(counters: Json, name: str, before: int = 0) -> None:
            counters[name] = min(before + self._weight * (counters[name] - before), UNBOUNDED)

        following = answer["next"]
        grow(answer["call"], "cost")
        grow(following["state"], "blast", question.state.blast)
        grow(following["state"], "irreversible", question.state.irreversible)
        for hop, usage in zip(question.chain, following["usage"], strict=True):
            grow(usage, "steps", hop.steps)
            grow(usage, "spend", hop.spend)
        for counted in following.get("counted", {}).values():
            grow(counted, "amount")
