"""The kill switch. While it is thrown for an agent, nothing is admitted in any chain that has that agent."""

from collections.abc import Collection, Iterable

from apc.language.canonical import Json
from apc.sidecar.clock import show_time
from apc.sidecar.host_input import read_name, read_sign_off
from apc.sidecar.records import journal
from apc.sidecar.stores.base import Reader, Writer
from apc.sidecar.stores.rows import Halt

# No agent can have this name.
_EVERY_AGENT = ""


def change(writer: Writer, agent: object, *, halted: bool, by: object, reason: object = None, now: int) -> bool:
    """Throw or release the switch for one agent, or with None for all. False if it stood so already."""
    name = _EVERY_AGENT if agent is None else read_name(agent, "the agent's name")
    fields = {"agent": name or None} | read_sign_off(by, reason)
    journal.hold(writer)
    if halted == (name in thrown(writer)):
        return False
    record = journal.append(writer, "halt" if halted else "release", now, fields)
    if halted:
        writer.add_halt(Halt(name, record.id))
    else:
        writer.remove_halt(name)
    return True


def thrown(reader: Reader) -> frozenset[str]:
    return frozenset(halt.agent for halt in reader.halts())


def cover(switches: Collection[str], agents: Iterable[str]) -> bool:
    return any(name in switches for name in (_EVERY_AGENT, *agents))


def report(reader: Reader, agent: str | None, *, changed: bool) -> Json:
    """How things stand after a change. A misspelt name must not pass for an agent that has been stopped."""
    switches, warnings = thrown(reader), []
    if agent and agent in switches and not reader.has_run(agent):
        warnings.append(f"no agent called {agent} has run on this store; check the name")
    if (agent or _EVERY_AGENT) not in switches and (still := switches & {_EVERY_AGENT} if agent else switches):
        warnings.append(f"the kill switch is still on for {', '.join(sorted(name or 'all agents' for name in still))}")
    return {"changed": changed, "halted": listed(reader), "warnings": warnings}


def listed(reader: Reader) -> list[Json]:
    described = []
    for halt in reader.halts():
        record = reader.record(halt.record_id)
        fields = record.fields if record else {}
        since = show_time(fields["at"]) if record else None
        described.append(
            {"agent": halt.agent or None, "by": fields.get("by"), "reason": fields.get("reason"), "since": since}
        )
    return described
