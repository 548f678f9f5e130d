"""The labels of a scenario's store."""

from collections.abc import Iterable, Mapping, Sequence

from apc.gate import Session
from apc.language.vocabulary import LabelName
from apc.sidecar.flows import labels
from apc.sidecar.stores.base import Store

_WRITER = "scenario"


def add_labels(store: Store, given: Mapping[str, Sequence[LabelName]], readers: Iterable[Session], now: int) -> None:
    """As a session under other manifests would. The calls of `readers` that have no result yet take them on."""
    with store.write() as writer:
        for resource, own in given.items():
            labels.store(writer, [resource], own, session_id=_WRITER, call_id=_WRITER, now=now)
    for reader in readers:
        reader.refresh_labels()


def labels_of(store: Store, resource: str) -> list[str]:
    with store.read() as reader:
        return sorted(each.label for each in labels.stored_with(reader, [resource]))
