"""The Python API. `Gate.local` wires the compiler to the sidecar."""

import logging
import os
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field
from decimal import Decimal
from pathlib import Path
from typing import Any, Self

from apc.bundle.build import Bundle, compile_folder
from apc.errors import InvalidInput
from apc.explain import Explanation, explain
from apc.opa.client import DEFAULT_TIMEOUT, Engine, OpaClient
from apc.opa.process import ManagedOpa
from apc.sidecar import approvals, principals
from apc.sidecar.decision import Decision, Denied
from apc.sidecar.service import Sidecar
from apc.sidecar.stores import open_store

log = logging.getLogger("apc")

# A mapping, or the JSON text that the model produced. Only text can show a repeated key.
Arguments = Mapping[str, Any] | str | bytes | None


class Gate:
    """Decides the calls of any number of sessions. Safe to share between threads."""

    def __init__(self, sidecar: Sidecar, cleanup: ExitStack | None = None) -> None:
        self._sidecar = sidecar
        self._cleanup = cleanup or ExitStack()

    @classmethod
    def local(
        cls,
        manifests: str | os.PathLike[str],
        store: str | os.PathLike[str] | None = None,
        *,
        opa_url: str | None = None,
        opa_timeout: float = DEFAULT_TIMEOUT,
    ) -> Self:
        """Compile `manifests`, and decide with an OPA of the gate's own or the one at `opa_url`.

        That one must have loaded the bundle of these manifests. `store` is the path of a SQLite file;
        the default is APC_STORE, or else .apc/state.db.
        """
        if not 0 < opa_timeout <= 3600:
            raise InvalidInput("opa_timeout must be a number of seconds, above 0 and up to 3600")
        policy = _ExpectedPolicy(Path(manifests))
        for warning in policy.bundle.warnings:
            log.warning("%s", warning.render())
        with ExitStack() as cleanup:
            opened = open_store(store)
            cleanup.callback(opened.close)
            engine: Engine = (
                ManagedOpa(policy.bundle.archive(), timeout=opa_timeout)
                if opa_url is None
                else OpaClient.at_url(opa_url, timeout=opa_timeout)
            )
            cleanup.callback(engine.close)
            return cls(Sidecar(engine, opened, expects_digest=policy.has_digest), cleanup.pop_all())

    def open_session(
        self,
        agent: str,
        user: str | None = None,
        context: Mapping[str, Any] | None = None,
        intent: str | Mapping[str, Any] | None = None,
        request: str | None = None,
    ) -> "Session":
        """Start one task. Everything given here is the host's word, never the model's. Raises Denied."""
        root = self._sidecar.open(agent, user=user, context=context, intent=intent, request=request)
        return Session(root.id, root.agent, self._sidecar)

    def session(self, session_id: str) -> "Session":
        """The same session or sub-agent, in any process that has the store. Raises NotFound."""
        with self._sidecar.store.read() as reader:
            principal = principals.chain_of(reader, session_id)[-1]
        return Session(principal.id, principal.agent, self._sidecar)

    def approve(self, approval_id: str | None, reviewer: str, note: str | None = None) -> None:
        """Let the call be made once. Raises NotFound, or Conflict unless the request is pending."""
        self._review(approval_id, "approved", reviewer, note)

    def reject(self, approval_id: str | None, reviewer: str, note: str | None = None) -> None:
        """Deny the call for the rest of its session. Raises as `approve` does."""
        self._review(approval_id, "rejected", reviewer, note)

    def revoke(self, session_id: str, operator: str | None = None) -> bool:
        """Stop a principal and its descendants for good. False if it was revoked or closed already."""
        return _change_status(self._sidecar, session_id, "revoke", operator)

    def resume(self, session_id: str, operator: str | None = None) -> bool:
        """Lift a principal's suspension, resetting no count. False if it was not suspended."""
        return _change_status(self._sidecar, session_id, "resume", operator)

    def explain(self, decision_id: str | None = None) -> Explanation:
        """For operators, never for the model. The default is the latest decision that was not an allow."""
        with self._sidecar.store.read() as reader:
            return explain(reader, decision_id, now=self._sidecar.clock())

    def close(self) -> None:
        """Stop the gate's own OPA and close the store. Sessions stay open in the store."""
        self._cleanup.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_exception: object) -> None:
        self.close()

    def _review(self, approval_id: str | None, status: str, reviewer: str, note: str | None) -> None:
        with self._sidecar.store.write() as writer:
            approvals.review(writer, approval_id, status, reviewer=reviewer, note=note, now=self._sidecar.clock())


@dataclass(frozen=True)
class Session:
    """One running agent: the root of a session, or a sub-agent in it."""

    id: str
    agent: str
    _sidecar: Sidecar = field(repr=False, compare=False)

    def decide(self, tool: str, args: Arguments = None, facts: Mapping[str, Any] | None = None) -> Decision:
        """Call this once, right before the tool runs. An allow is on record, and counts, when it returns."""
        return self._sidecar.decide(self.id, tool, args, facts)

    def check(self, tool: str, args: Arguments = None, facts: Mapping[str, Any] | None = None) -> Decision:
        """What `decide` would say, with nothing recorded or used up. It is no permission to run the tool."""
        return self._sidecar.check(self.id, tool, args, facts)

    def delegate(self, agent: str) -> "Session":
        """Start a sub-agent that shares this session's history. Raises Denied."""
        decision, started = self._sidecar.delegate(self.id, agent)
        if started is None:
            raise Denied(decision)
        return Session(started.id, started.agent, self._sidecar)

    def charge(self, tokens: int = 0, spend_usd: Decimal | str | float = 0) -> None:
        """Count the model's usage against this principal and all above it."""
        self._sidecar.charge(self.id, tokens, spend_usd)

    def record_result(self, decision_id: str | None, value: Any) -> None:
        """Put a keyed hash of what an allowed call returned into the evidence."""
        self._sidecar.record_result(self.id, decision_id, value)

    def close(self) -> None:
        """End this principal and its descendants. Later calls are denied with `closed`."""
        _change_status(self._sidecar, self.id, "close", None)


def _change_status(sidecar: Sidecar, session_id: str, action: str, operator: str | None) -> bool:
    with sidecar.store.write() as writer:
        return principals.change_status(writer, session_id, action, by=operator, now=sidecar.clock())


class _ExpectedPolicy:
    """OPA keeps its old policy when an update is broken, so each opening is held against the manifests."""

    def __init__(self, folder: Path) -> None:
        self.bundle: Bundle = compile_folder(folder)
        self._folder = folder.absolute()

    def has_digest(self, agent: str, digest: str) -> bool:
        if self.bundle.digests.get(agent) != digest:
            # A deploy may have changed both the manifests and OPA's bundle since the gate started.
            try:
                self.bundle = compile_folder(self._folder)
            except InvalidInput:
                return False
        return self.bundle.digests.get(agent) == digest
