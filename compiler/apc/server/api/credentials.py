"""Tokens for back ends: issuing one to a principal, and telling a back end whether one is still good."""

from apc.language.canonical import Json
from apc.language.vocabulary import BACKEND, HOST, OPERATOR
from apc.server.api.schemas import MAYBE_TEXT, NAME, REQUEST_ID, answer, named, nullable
from apc.server.operations import Asked, Operation
from apc.server.schema_parts import COUNT, FLAG, TEXT, TEXTS, list_of, record, told
from apc.sidecar.access.credentials import Credential


def issue_credential(asked: Asked) -> Json:
    body = asked.body
    issued = asked.service.sidecar.credential(
        asked.path["session"], body["system"], body.get("scopes"), body.get("request_id")
    )
    asked.decided("credential", issued.decision)
    return issued.to_json()


def introspect(asked: Asked) -> Json:
    return asked.service.sidecar.introspect(asked.body["token"])


_SCOPES = list_of(NAME) | {"minItems": 1, "maxItems": 100}
_ISSUED = answer({"token": told("null unless allowed.", MAYBE_TEXT), "scopes": TEXTS, "expires_at": nullable(COUNT)})

OPERATIONS = (
    Operation(
        "POST",
        "/v1/sessions/{session}/credentials",
        [HOST],
        issue_credential,
        "Get a short-lived token for a back end. A denial is a 200.",
        {200: {"allOf": [named("Decision"), _ISSUED]}},
        record(
            {"system": NAME},
            {"scopes": told("Default: all that are permitted.", nullable(_SCOPES)), "request_id": REQUEST_ID},
        ),
        as_denial=lambda decision: Credential(decision).to_json(),
    ),
    Operation(
        "POST",
        "/v1/introspect",
        [BACKEND, OPERATOR],
        introspect,
        "Whether a token is still good, with its claims (RFC 7662). The body may be a form.",
        {200: answer({"active": FLAG})},
        record({"token": TEXT}, {"token_type_hint": TEXT}),
        takes_form=True,
    ),
)
