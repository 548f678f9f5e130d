"""The counts behind `limits`."""

from apc.language.canonical import Json
from apc.language.vocabulary import OPERATOR
from apc.server.api.schemas import MAYBE_TEXT, answer
from apc.server.operations import Asked, Operation
from apc.server.schema_parts import TEXT, list_of, record, told


def list_counts(asked: Asked) -> Json:
    return {"counts": asked.service.backend.counts(asked.query.get("session"))}


def reset_count(asked: Asked) -> Json:
    return asked.service.backend.reset_count(asked.body["id"], asked.token.name, asked.body.get("reason"))


_COUNT = answer(
    {
        "id": TEXT,
        "limit": told("Its policy, and its id or its terms.", TEXT),
        "per": TEXT,
        "of": told("The session, agent, user or resource that is counted.", TEXT),
        "used": TEXT,
        "max": told("null if it is an expression.", MAYBE_TEXT),
        "window_seconds": MAYBE_TEXT,
    }
)

OPERATIONS = (
    Operation(
        "GET",
        "/v1/limits",
        [OPERATOR],
        list_counts,
        "The counts that span sessions.",
        {200: answer({"counts": list_of(_COUNT)})},
        query={"session": told("Give this session's own counts instead.", TEXT)},
    ),
    Operation(
        "POST",
        "/v1/limits/reset",
        [OPERATOR],
        reset_count,
        "Start one count from zero. Gives it as it stood.",
        {200: _COUNT},
        record({"id": TEXT}, {"reason": MAYBE_TEXT}),
    ),
)
