"""The evidence as JSON Lines, which can be verified without apc."""

import itertools
from collections.abc import Iterator

from apc.errors import StoreError
from apc.language.canonical import canonical_json
from apc.sidecar.sessions import principals
from apc.sidecar.stores.base import Reader
from apc.sidecar.stores.rows import JOURNAL


def lines(reader: Reader, session_id: str | None, *, with_arguments: bool) -> Iterator[str]:
    """The journal and then each session, or only one session. Every chain is in order."""
    if session_id is None:
        chains = itertools.chain([JOURNAL], (head.id for head in reader.heads()))
    else:
        chains = itertools.chain([JOURNAL if session_id == JOURNAL else principals.chain_of(reader, session_id)[0].id])
    for chain in chains:
        for record in reader.records(chain):
            try:
                line = record.fields | {"hash": record.hash}
                if with_arguments and record.effect and (payload := reader.payload(record.id)):
                    line["payload"] = payload
                text = canonical_json(line)
            except (TypeError, ValueError) as error:
                raise StoreError(f"the evidence of {chain} is damaged; run `apc audit verify`") from error
            yield text
