"""A careful host or reviewer: it tries a request on any replica, with the same id, until it has an answer."""

import itertools
import threading
import time
from typing import Any

import requests

from benchmarks.soak.deployment import Deployment
from benchmarks.soak.ledger import Answer, Ledger
from benchmarks.soak.waiting import Stalled, attempts

_TIMEOUT_SECONDS = 60


class Client:
    """Safe to share between threads."""

    def __init__(self, deployment: Deployment, ledger: Ledger) -> None:
        self._deployment, self._ledger = deployment, ledger
        self._numbers, self._turns = itertools.count(), itertools.count()
        self._local = threading.local()
        self.is_abandoned = False

    def new_job(self) -> dict[str, Any]:
        """Arguments that no other call has."""
        return {"job": next(self._numbers)}

    def open(self, agent: str, user: str | None = None) -> str:
        answer = self._propose("open", "", "/v1/sessions", {"agent": agent, "user": user})
        if not answer.is_admission:
            raise Stalled(f"no session could be opened: {answer.told}")
        return str(answer.told["id"])

    def delegate(self, principal: str) -> str | None:
        answer = self._propose("delegate", principal, f"/v1/sessions/{principal}/delegate", {"agent": "helper"})
        return str(answer.told["id"]) if answer.is_admission else None

    def call(self, principal: str, tool: str, args: dict[str, Any] | None = None) -> Answer:
        body = {"tool": tool, "args": args or self.new_job()}
        return self._propose("call", principal, f"/v1/sessions/{principal}/decide", body)

    def charge(self, principal: str, cents: int) -> None:
        self._propose("charge", principal, f"/v1/sessions/{principal}/charge", {"spend_usd": cents / 100})

    def close(self, principal: str) -> None:
        self._send("host", f"/v1/sessions/{principal}/close", {})

    def await_review(self, principal: str, approval: str) -> None:
        for _ in attempts("a review or a countdown"):
            if self._send("host", f"/v1/sessions/{principal}/approvals/{approval}?wait=1")[1]["status"] != "pending":
                return

    def pending(self) -> list[dict[str, Any]]:
        return list(self._send("reviewer", "/v1/approvals")[1]["approvals"])

    def review(self, approval: str, verdict: str, **body: Any) -> None:
        sent = time.monotonic()
        replica, told = self._send("reviewer", f"/v1/approvals/{approval}/{verdict}", body)
        # A conflict: it has been answered, maybe by an attempt whose own answer was lost.
        if told["status"] != requests.codes.conflict:
            self._ledger.answers.append(Answer(verdict, approval, body, told, replica, sent, time.monotonic()))

    def _propose(self, kind: str, principal: str, path: str, body: dict[str, Any]) -> Answer:
        """A denial for want of OPA is on record under its id, so the next attempt needs another."""
        for _ in attempts("OPA to answer"):
            sent = time.monotonic()
            replica, told = self._send("host", path, body | {"request_id": f"r-{next(self._numbers)}"})
            answer = Answer(kind, principal, body, told, replica, sent, time.monotonic())
            self._ledger.answers.append(answer)
            if "engine_unavailable" not in answer.codes:
                break
            self._ledger.failures.append("engine_unavailable")
        return answer

    def _send(self, role: str, path: str, body: dict[str, Any] | None = None) -> tuple[int, dict[str, Any]]:
        first = next(self._turns)
        for attempt in attempts(f"an answer to {path}", pause=0.1):
            if self.is_abandoned:
                raise Stalled("the soak was ended")
            replica = (first + attempt) % len(self._deployment.replicas)
            told = self._attempt(role, self._deployment.replicas[replica].url + path, body)
            if not isinstance(told, str):
                return replica, told
            self._ledger.failures.append(told)
        raise AssertionError("attempts never run out quietly")

    def _attempt(self, role: str, url: str, body: dict[str, Any] | None) -> dict[str, Any] | str:
        """The answer, or why there is none."""
        if not hasattr(self._local, "link"):
            self._local.link = requests.Session()
            self._local.link.trust_env = False
        headers = {"Authorization": f"Bearer {self._deployment.tokens[role]}"}
        try:
            reply = self._local.link.request(
                "GET" if body is None else "POST", url, json=body, headers=headers, timeout=_TIMEOUT_SECONDS
            )
            told = dict(reply.json())
        except requests.RequestException:
            return "no_answer"
        if reply.status_code == requests.codes.unavailable:
            return "status_503"
        if not reply.ok and (role, reply.status_code) != ("reviewer", requests.codes.conflict):
            raise Stalled(f"{url} answered {reply.status_code}: {reply.text}")
        is_unrecorded = any(reason["code"] == "evidence_unavailable" for reason in told.get("reasons", ()))
        return "evidence_unavailable" if is_unrecorded else told
