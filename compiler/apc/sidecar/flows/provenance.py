"""What has vouched for values in a session. Whether that is enough for a call is OPA's to say."""

import itertools
import json
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

from apc.ir.readings import FieldMatch, Vouch
from apc.language.canonical import Json, canonical_json
from apc.language.paths import EACH_VALUE, Path, record_and_field
from apc.language.time_budget import TimeBudget, permits
from apc.protocol import questions
from apc.sidecar.access.keys import Key
from apc.sidecar.extract.resources import show_path
from apc.sidecar.extract.values import Spelling, Value, links_in, spelled
from apc.sidecar.flows.user_request import UserRequest
from apc.sidecar.stores.base import Reader
from apc.sidecar.stores.rows import Principal, Voucher

MOST_FROM_ONE_RESULT = 10_000
# A stranger may have written it.
_LONGEST_MATCHED = 320


@dataclass(frozen=True)
class Ledger:
    """One session's vouchers. Values are kept as keyed hashes."""

    key: Key
    session_id: str
    name: str
    request: UserRequest

    @classmethod
    def of(cls, root: Principal, reader: Reader, key: Key) -> Self:
        return cls(key, root.id, root.ledger, UserRequest(root.terms.get("request"), reader.turns(root.id)))

    def key_of(self, kind: str, spelling: Spelling) -> str:
        return self.key.sign("value", canonical_json([self.session_id, self.name, kind, spelling.text]))

    def vouchers_in(self, result: Any, call_id: str, vouches: Sequence[Vouch]) -> list[Voucher]:
        offered = (
            Voucher(self.key_of(vouch.kind, spelling), action, self.session_id, call_id, _field_name(vouch))
            for vouch in vouches
            for spelling in self._vouched(vouch, result)
            if spelling.is_readable
            for action in vouch.classes or [""]
        )
        vouchers: dict[Voucher, None] = {}
        for voucher in itertools.takewhile(lambda _: len(vouchers) < MOST_FROM_ONE_RESULT, offered):
            vouchers[voucher] = None
        return list(vouchers)

    def _vouched(self, vouch: Vouch, result: Any) -> Iterator[Spelling]:
        to_records, path = record_and_field(vouch.path)
        budget = TimeBudget()
        records = (each for each in _found(result, to_records, flatten=False) if self._counts(each, vouch, budget))
        for value in (value for record in records for value in _found(record, path)):
            yield from links_in(value) if vouch.links else spelled(vouch.kind, value)

    def _counts(self, record: Any, vouch: Vouch, budget: TimeBudget) -> bool:
        is_named = vouch.named_by is None or self._is_named(record, vouch.named_by)
        return is_named and all(_matches(record, match, budget) for match in vouch.only_if)

    def _is_named(self, record: Any, path: Path) -> bool:
        return any(type(title) in (str, int) and self.request.names(str(title)) for title in _found(record, path))


def _matches(record: Any, match: FieldMatch, budget: TimeBudget) -> bool:
    """There is a value, and each one matches."""
    found = _found(record, match.path)
    spellings = [each for value in found for each in spelled("", json.dumps(value) if type(value) is bool else value)]
    return bool(spellings) and all(
        each.is_plain and len(each.text) <= _LONGEST_MATCHED and permits(match.regex, each.text, budget)
        for each in spellings
    )


def _found(value: Any, path: Path, *, flatten: bool = True) -> Iterator[Any]:
    """A result of another shape, such as an error message, vouches for nothing."""
    if not path:
        yield from value if flatten and isinstance(value, list) else [value]
    elif path[0] is None and isinstance(value, list):
        yield from (found for item in value for found in _found(item, path[1:], flatten=flatten))
    elif path[0] == EACH_VALUE and isinstance(value, dict):
        yield from (found for item in value.values() for found in _found(item, path[1:], flatten=flatten))
    elif isinstance(value, dict) and path[0] in value:
        yield from _found(value[path[0]], path[1:], flatten=flatten)


def _field_name(vouch: Vouch) -> str:
    return show_path(vouch.path) or "."


@dataclass(frozen=True)
class Sighting:
    """One value of a call, and everywhere that it was found."""

    value: Value
    value_key: str | None
    in_request: bool
    vouchers: Sequence[Voucher]

    @classmethod
    def look_up(cls, value: Value, ledger: Ledger, reader: Reader, kept: Container[str] | None) -> Self:
        """With `kept`, only these calls still vouch."""
        if not value.spelling.is_readable:
            return cls(value, None, False, ())
        value_key = ledger.key_of(value.kind, value.spelling)
        in_request = ledger.request.holds(value.kind, value.spelling.text)
        vouchers = [each for each in reader.vouchers(value_key) if kept is None or each.record_id in kept]
        return cls(value, value_key, in_request, vouchers)

    def to_input(self) -> questions.Value:
        return questions.Value(
            argument=self.value.argument,
            kind=self.value.kind,
            text=self.value.spelling.text,
            is_link=self.value.is_link,
            is_plain=self.value.spelling.is_plain,
            in_request=self.in_request,
            vouchers=[questions.Voucher(voucher.by, voucher.action) for voucher in self.vouchers],
        )

    def to_evidence(self, source: str | int) -> Json:
        """Without the value. `source` is what OPA found to vouch for it."""
        about: Json = {"argument": self.value.argument, "kind": self.value.kind, "is_link": self.value.is_link}
        if isinstance(source, int):
            voucher = self.vouchers[source]
            return about | {"by": voucher.by, "call": voucher.record_id, "field": voucher.field}
        if source != "nothing":
            return about | {"by": source}
        only_for = [voucher.action for voucher in self.vouchers]
        near_misses = {"is_readable": self.value_key is not None, "in_request": self.in_request, "only_for": only_for}
        return about | {"by": source} | near_misses
