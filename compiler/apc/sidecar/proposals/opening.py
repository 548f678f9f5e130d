"""Opening a session."""

from msgspec.structs import replace

from apc.errors import Conflict
from apc.ir.node import to_json
from apc.ir.registers import State
from apc.language.canonical import Json
from apc.protocol.questions import MayOpen
from apc.protocol.verdicts import Allow, Principal, Verdict
from apc.sidecar.access.keys import Key
from apc.sidecar.decision import Decision, Outcome
from apc.sidecar.guard_rails import spend
from apc.sidecar.records import evidence, journal
from apc.sidecar.retries import OtherKey, Retry
from apc.sidecar.sessions import envelopes, halts
from apc.sidecar.sessions.snapshots import intent_of
from apc.sidecar.stores.base import Reader, Store, Writer
from apc.sidecar.stores.rows import JOURNAL

_NO_TERMS = Principal(blast_ceiling=0, ceilings=())
_NO_HISTORY = State((), (), (), 0, 0, {})


def question_for(terms: Json, reader: Reader) -> MayOpen:
    agents = [terms["agent"]]
    return MayOpen(
        agent=terms["agent"],
        intent=intent_of(terms),
        halted=halts.cover(halts.thrown(reader), agents),
        user=terms["user"] or None,
        spent=spend.to_input(reader, agents),
        decision_id=evidence.new_id(terms["started_at"]),
    )


def join(store: Store, name: Retry, earlier: Retry) -> Outcome | None:
    """The session that has the name, or else the one with the earlier name, which then has both."""
    with store.write(JOURNAL) as writer:
        if reply := writer.reply(str(earlier.request_key)):
            writer.find_head(reply.session_id)  # Sessions are locked before the journal.
        journal.hold(writer)
        if first := name.first_answer(writer):
            return Outcome.from_json(first)
        try:
            first = earlier.first_answer(writer)
        except OtherKey:
            raise  # Its history is there, and a new session would leave its rejections and counts behind.
        except Conflict:
            return None
        if first:
            name.keep(writer, first["started"], first)
        return Outcome.from_json(first) if first else None


def commit(
    writer: Writer, key: Key, terms: Json, name: str | None, verdict: Verdict, decision_id: str | None
) -> tuple[str, Outcome]:
    """Gives the session's id too, since a refused opening starts nothing."""
    admission, now = verdict if isinstance(verdict, Allow) else None, terms["started_at"]
    given = (admission and admission.principal) or _NO_TERMS
    fixed = {"digest": verdict.digest, "blast_ceiling": given.blast_ceiling, "guarded": given.guarded}
    root = envelopes.new_principal(key, terms | fixed)
    fields = {term: root.terms[term] for term in ("agent", "user", "intent", "digest", "host")}
    fields |= {"effect": verdict.effect, "reasons": verdict.reasons, "principal": root.id, "revision": verdict.revision}
    fields |= {"name": name} if name else {}
    if admission:
        fields |= {"started": root.id, "envelope_signature": root.signature, **to_json(given)}
    writer.add_session(root.id, admission.next.state if admission else _NO_HISTORY, now)
    writer.save_principal(root if admission else replace(root, status="closed"))
    record = evidence.append(writer, root.id, "open", now, fields, record_id=decision_id)
    journal.anchor(writer, [writer.head(root.id)], now)
    return root.id, Outcome(Decision.of(verdict, record.id), fields.get("started"))
