"""`remembers` and `forgets`: what a tool's calls do to the session's records."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from apc.ir.node import encode
from apc.ir.program import Table, Tool
from apc.ir.records import Forget, KeyPart, Kind, Remember
from apc.language.canonical import canonical_json, sha256_hex
from apc.lowering.feature import Call, Feature
from apc.manifest.linking import facts_of


class Records(Feature):
    @property
    def keeps_records(self) -> bool:
        return any(facts.remembers or facts.forgets for facts in facts_of(self.policy).values())

    def updates(self, call: Call) -> Iterator[Remember | Forget]:
        if self.policy is not call.agent:
            return
        for kind, stated in call.facts.remembers.items():
            key = tuple(KeyPart(part.source.path, part.of_arguments) for part in stated.key)
            keep = tuple(sorted({each.path for each in stated.keep}, key=canonical_json))
            yield Remember(kind, stated.each.path if stated.each else (), key, keep)
        yield from (Forget(each.kind, tuple(part.path for part in each.key)) for each in call.facts.forgets)


def kinds_of(tools: Mapping[str, Tool]) -> dict[str, Kind]:
    """A kind that is stored under the same name means the same, so a carry-over can keep it."""
    declared, giving = defaultdict[str, set[str]](set), defaultdict[str, set[str]](set)
    events = {
        update.kind for tool in tools.values() for each in _tables(tool) for update in each.remembers if update.is_event
    }
    for name, tool in tools.items():
        for number, table in enumerate(_tables(tool)):
            updates: list[Remember | Forget] = [*table.remembers, *table.forgets]
            for update in updates:
                basis = table.profile.basis
                case = (number, basis.cases) if update.kind in events else None
                declared[update.kind].add(encode((name, case, basis.reads, type(update).__name__, update)).decode())
                giving[update.kind].update([name] if isinstance(update, Remember) else [])
    return {
        str(kind): Kind(
            f"{kind}:{sha256_hex(canonical_json(sorted(own)))[:12]}", tuple(sorted(giving[kind])), kind in events
        )
        for kind, own in declared.items()
    }


def _tables(tool: Tool) -> list[Table]:
    return [tool.table, *(case.table for case in tool.cases)]
