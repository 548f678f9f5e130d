"""Announcing new approval requests, signed as the Standard Webhooks specification says.

The requests themselves are the outbox. So one replica announces each, whichever process opened it,
and an announcement outlasts a restart. It may arrive twice, with the same `webhook-id`.
"""

import base64
import hmac
import logging
import time

import requests

from apc.errors import InvalidInput
from apc.language.canonical import Json, canonical_json
from apc.language.units import MILLION
from apc.language.vocabulary import REQUIRE_APPROVAL
from apc.server.service import Service
from apc.sidecar.host_input import web_url
from apc.sidecar.reviewing import approvals

log = logging.getLogger("apc")

_TIMEOUT_SECONDS = 5
# The first is longer than a try can take, or another replica would start the next one during it.
_RETRY_SECONDS = (15, 60, 300, 1800)
_SHORTEST_SECRET = 24
_ANNOUNCED = ("id", "session", "user", "chain", "tool", "requested_at", "admits_at", "needs", "approved_by")


class Webhook:
    def __init__(self, url: str, secret: str) -> None:
        if web_url(url) is None:
            raise InvalidInput("the webhook's URL must look like https://hooks.example/apc")
        try:
            self._secret = base64.b64decode(secret.strip().removeprefix("whsec_"), validate=True)
        except ValueError:
            self._secret = b""
        if len(self._secret) < _SHORTEST_SECRET:
            raise InvalidInput(
                f"a webhook needs APC_WEBHOOK_SECRET, with {_SHORTEST_SECRET} or more random bytes in base64; "
                "try whsec_$(openssl rand -base64 32)"
            )
        self._url = url

    def announce_next(self, service: Service) -> bool:
        """False if nothing is due. Raises StoreError."""
        now = service.sidecar.clock()
        with service.store.read() as reader:
            due = reader.due_announcement(now)
            if due is None:
                return False
            approval_id, tries = due
            request = approvals.describe(reader, approvals.find(reader, approval_id), now)
            request["user"] = reader.chain(request["session"])[0].terms.get("user")
        again_at = now + _RETRY_SECONDS[min(tries, len(_RETRY_SECONDS) - 1)] * MILLION
        with service.store.write() as writer:
            claimed = writer.claim_announcement(approval_id, tries, again_at=again_at)
        if claimed and (request["status"] != "pending" or self._delivered(request, service)):
            with service.store.write() as writer:
                writer.end_announcement(approval_id)
        return True

    def _delivered(self, request: Json, service: Service) -> bool:
        data = _announcement(request, service.settings.public_url)
        body = canonical_json({"type": "approval.requested", "timestamp": request["requested_at"], "data": data})
        sent_at = str(int(time.time()))
        signature = hmac.digest(self._secret, f"{request['id']}.{sent_at}.{body}".encode(), "sha256")
        headers = {
            "Content-Type": "application/json",
            "webhook-id": request["id"],
            "webhook-timestamp": sent_at,
            "webhook-signature": f"v1,{base64.b64encode(signature).decode()}",
        }
        try:
            with requests.post(
                self._url, body, headers=headers, timeout=_TIMEOUT_SECONDS, allow_redirects=False, stream=True
            ) as reply:
                fault = None if 200 <= reply.status_code < 300 else f"status {reply.status_code}"
        except (requests.RequestException, ValueError) as error:
            # Only its kind, since the URL may hold a secret.
            fault = type(error).__name__
        service.metrics.webhooks.labels("failed" if fault else "delivered").inc()
        if fault:
            log.warning("the webhook did not take request %s (%s); it will be tried again", request["id"], fault)
        return fault is None


def _announcement(request: Json, public_url: str | None) -> Json:
    """No arguments and no resources: they are a model's text, and the receiver may well be a chat room."""
    asking = [reason for reason in request["reasons"] if reason["effect"] == REQUIRE_APPROVAL]
    return {key: request[key] for key in _ANNOUNCED} | {
        "agent": next(iter(request["chain"]), None),
        "codes": sorted({reason["code"] for reason in request["reasons"]}),
        "policies": sorted({reason["policy"] for reason in asking if reason.get("policy")}),
        "url": public_url and f"{public_url}/approvals/{request['id']}",
    }
