"""How much of each ceiling was left once a decision was made."""

from collections.abc import Iterator, Mapping

from apc.explain.explanation import Budget
from apc.language.canonical import Json
from apc.language.units import MILLION, UNBOUNDED, show_millionths

_IN_MILLIONTHS = ("spend", "time", "blast")


def budgets_left(decision: Json, starts: Mapping[str, Json]) -> Iterator[Budget]:
    """`starts` has the record that started each principal, and with it that hop's ceilings."""
    chain, seen = decision.get("chain", []), set()
    hops = [(index, hop, starts[hop["id"]]) for index, hop in enumerate(chain) if hop["id"] in starts]
    for index, hop, start in hops:
        elapsed = max(0, decision["at"] - start["at"])
        used = hop | decision["damage"] | {"time": elapsed - elapsed % MILLION, "depth": len(chain) - 1 - index}
        for ceiling in start["ceilings"]:
            # A policy that is in force at several hops binds hardest at the highest.
            if (ceiling["policy"], ceiling["meter"]) not in seen:
                seen.add((ceiling["policy"], ceiling["meter"]))
                key, policy = ceiling["entry"].removeprefix("session."), ceiling["policy"].replace(":", " ", 1)
                yield _budget(key, policy, ceiling["meter"], ceiling["limit"], used[ceiling["meter"]])
    if hops and (inherited := hops[-1][2]["blast_ceiling"]) < UNBOUNDED:
        policy = f"inherited by {chain[-1]['agent']}"
        yield _budget("max_blast_radius", policy, "blast", inherited, decision["damage"]["blast"])


def _budget(key: str, policy: str, meter: str, limit: int, used: int) -> Budget:
    show = show_millionths if meter in _IN_MILLIONTHS else str
    return Budget(key, policy, limit=show(limit), used=show(used), left=show(max(0, limit - used)))
