"""Asking for a token for a back end."""

from dataclasses import dataclass

from apc.language.canonical import Json
from apc.protocol.questions import Credential, MayHoldToken
from apc.protocol.verdicts import Allow, Verdict
from apc.sidecar.decision import Decision, Outcome
from apc.sidecar.guard_rails import spend
from apc.sidecar.proposals.base import Proposal, apply
from apc.sidecar.sessions.snapshots import Snapshot
from apc.sidecar.stores.base import Store, Writer
from apc.sidecar.verdicts import Judge


@dataclass
class ProposedCredential(Proposal):
    system: str
    scopes: list[str]
    store: Store

    def ask(self, snapshot: Snapshot, judge: Judge) -> Verdict:
        with self.store.read() as reader:
            spent = spend.to_input(reader, (hop.agent for hop in snapshot.chain))
        return judge(MayHoldToken(**snapshot.to_input(), credential=Credential(self.system, self.scopes), spent=spent))

    def commit(self, writer: Writer, snapshot: Snapshot, verdict: Verdict) -> Outcome:
        """The record has all that the token will say, and the token itself is kept nowhere."""
        fields: Json = {"system": self.system, "scopes": verdict.scopes if isinstance(verdict, Allow) else self.scopes}
        return Outcome(Decision.of(verdict, apply(writer, snapshot, verdict, "credential", fields)))
