"""Whether looking a record up grows with the records that the session has."""

import itertools
from collections.abc import Iterator
from pathlib import Path

from apc import Gate
from benchmarks.speed.rig import Caller
from benchmarks.speed.sampling import Figure, in_turns, ratio
from benchmarks.speed.sizes import Sizes
from benchmarks.speed.workload import Call

_FEW = 10
_MANIFEST = """
agent: desk
tools:
  list_orders:
    props: []
    remembers: {order: {each: "[]", key: id, keep: [status, total]}}
  refund:
    props: []
    scope: seen.order[id].status == "delivered" and amount <= seen.order[id].total
"""


def among_many_records(folder: Path, sizes: Sizes) -> Iterator[Figure]:
    (folder / "manifests").mkdir()
    (folder / "manifests" / "desk.yaml").write_text(_MANIFEST)
    with (
        Gate.local(folder / "manifests", folder / "few.db") as few,
        Gate.local(folder / "manifests", folder / "many.db") as many,
    ):
        taken = in_turns({"few": _caller(few, _FEW), "many": _caller(many, sizes.steps)}, sizes.rounds, warm_up=50)
    yield ratio(f"a look-up among {sizes.steps:,} records against {_FEW}", taken["many"], taken["few"], 1.2)


def _caller(gate: Gate, records: int) -> Caller:
    """It asks for each of its records in turn."""
    session, keys = gate.open_session("desk"), [f"order-{number:06}" for number in range(records)]
    orders = [{"id": key, "status": "delivered", "total": 50} for key in keys]
    session.record_result(session.decide("list_orders").id, orders)
    return Caller(session, (Call("refund", {"id": key, "amount": 20}) for key in itertools.cycle(keys)))
