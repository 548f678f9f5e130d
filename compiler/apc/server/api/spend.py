"""What each agent has spent over all its sessions."""

from apc.language.canonical import Json
from apc.language.vocabulary import OPERATOR
from apc.server import bodies
from apc.server.api.schemas import DOLLARS, MAYBE_TEXT, NAME, answer
from apc.server.operations import Asked, Operation
from apc.server.schema_parts import TEXT, list_of, record
from apc.sidecar.guard_rails import spend
from apc.sidecar.host_input import read_spend


def list_spend(asked: Asked) -> Json:
    with asked.service.store.read() as reader:
        return {"agents": list(map(spend.describe, reader.spends()))}


def raise_spend(asked: Asked) -> Json:
    body = bodies.with_floats(asked.body)
    read_spend(body["by_usd"], "by_usd")  # So that a refusal names this route's key.
    return asked.service.backend.adjust_spend(body["agent"], body["by_usd"], asked.token.name, body.get("reason"))


def reset_spend(asked: Asked) -> Json:
    return asked.service.backend.adjust_spend(asked.body["agent"], None, asked.token.name, asked.body.get("reason"))


_SPEND = answer({"agent": TEXT, "spent_usd": TEXT, "allowance_usd": TEXT, "paused_at_usd": MAYBE_TEXT})
_BY = {"by_usd": DOLLARS}
_WHY = {"reason": MAYBE_TEXT}

OPERATIONS = (
    Operation(
        "GET", "/v1/spend", [OPERATOR], list_spend, "Lifetime spend.", {200: answer({"agents": list_of(_SPEND)})}
    ),
    Operation(
        "POST",
        "/v1/spend/raise",
        [OPERATOR],
        raise_spend,
        "Add to an agent's ceiling.",
        {200: _SPEND},
        record({"agent": NAME} | _BY, _WHY),
    ),
    Operation(
        "POST",
        "/v1/spend/reset",
        [OPERATOR],
        reset_spend,
        "Count its spend from zero.",
        {200: _SPEND},
        record({"agent": NAME}, _WHY),
    ),
)
