"""The labels that sessions have stored with what they wrote."""

from apc.language.canonical import Json
from apc.language.vocabulary import LABELS, OPERATOR
from apc.server.api.schemas import FILLED_TEXT, LIMIT, MAYBE_TEXT, TIME, answer
from apc.server.operations import Asked, Operation
from apc.server.schema_parts import TEXT, list_of, one_of, record, told
from apc.sidecar.flows import labels


def list_labels(asked: Asked) -> Json:
    with asked.service.store.read() as reader:
        return {"labels": labels.listed(reader, **asked.query)}


def clear_labels(asked: Asked) -> Json:
    cleared = asked.service.backend.clear_labels(asked.body["resource"], asked.token.name, asked.body.get("reason"))
    return {"cleared": cleared}


_LABEL = answer({"resource": TEXT, "label": one_of(LABELS), "session": TEXT, "decision": TEXT, "written_at": TIME})

OPERATIONS = (
    Operation(
        "GET",
        "/v1/labels",
        [OPERATOR],
        list_labels,
        "List stored labels, by resource.",
        {200: answer({"labels": list_of(_LABEL)})},
        query={"prefix": told("Only resources that start with this.", TEXT), "limit": LIMIT},
    ),
    Operation(
        "POST",
        "/v1/labels/clear",
        [OPERATOR],
        clear_labels,
        "Clear one resource's labels, on the record.",
        {200: answer({"cleared": list_of(one_of(LABELS))})},
        record({"resource": FILLED_TEXT}, {"reason": MAYBE_TEXT}),
    ),
)
