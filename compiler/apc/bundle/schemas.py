"""The JSON Schemas that a compile writes."""

from apc.bundle.data import SHARED, Data, Row
from apc.ir.checks import Check
from apc.manifest.grammar.documents import manifest_schema
from apc.protocol.json_schema import Schema, schema_of
from apc.protocol.questions import Question
from apc.protocol.verdicts import LookUp, Reviewed, Verdict


def schemas() -> dict[str, Schema]:
    return {
        "input": {"title": "Input of data.apc.decision"} | schema_of(Question),
        "decision": {"title": "Result of data.apc.decision"} | schema_of(Verdict | LookUp | Reviewed),
        "data": {"title": "Data of the apc bundle"} | _holding("apc", _holding("compiled", _compiled())),
        "manifest": manifest_schema(),
    }


def _compiled() -> Schema:
    keys = {kind: {"type": "string", "description": f"A key of `{table}`."} for kind, table in SHARED.items()}
    compiled = schema_of(Data, keys)
    for kind, table in SHARED.items():
        compiled["properties"][table] = {
            "type": "object",
            "additionalProperties": schema_of(Row if kind is Check else kind, keys),
        }
    return compiled


def _holding(name: str, schema: Schema) -> Schema:
    return {"type": "object", "properties": {name: schema}, "required": [name], "additionalProperties": False}
