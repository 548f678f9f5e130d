"""The shapes that several routes share. Bodies are closed, so a typo is an error; answers may gain keys."""

from apc.language.units import LARGEST_AMOUNT
from apc.language.vocabulary import APPROVAL_OUTCOMES, APPROVAL_STATUSES, EFFECTS, PRINCIPAL_STATUSES
from apc.server.schema_parts import ANY_OBJECT, COUNT, FLAG, REVIEWER_RULE, TEXT, TEXTS, Schema, list_of, one_of, told
from apc.sidecar.host_input import LONGEST_NAME


def answer(fields: dict[str, Schema], optional: dict[str, Schema] | None = None) -> Schema:
    return {"type": "object", "properties": fields | (optional or {}), "required": list(fields)}


def nullable(schema: Schema) -> Schema:
    return schema | {"type": [schema["type"], "null"]}


def named(name: str) -> Schema:
    return {"$ref": f"#/components/schemas/{name}"}


LIMIT = told("At most this many.", {"type": "integer", "minimum": 1, "maximum": 10_000, "default": 200})
MAYBE_TEXT = nullable(TEXT)
FILLED_TEXT = TEXT | {"minLength": 1}
NAME = FILLED_TEXT | {"maxLength": LONGEST_NAME}
DOLLARS = told(
    "Text keeps it exact.", {"type": ["string", "number"], "minLength": 1, "minimum": 0, "maximum": LARGEST_AMOUNT}
)
TIME = TEXT | {"format": "date-time"}
REQUEST_ID = told(
    "Makes a retry safe: the same id and content gets the first answer, and other content a 409. "
    "Make it up for each request; never use a model's tool-call id.",
    nullable(NAME),
)

_SOURCE = nullable(answer({"file": TEXT, "line": COUNT, "column": COUNT}))
_VERDICT = {
    "effect": told("Go ahead only on allow.", one_of(EFFECTS)),
    "reasons": list_of(named("Reason")),
    "message": told("A short text for the model.", TEXT),
}
_PRINCIPAL = {
    "id": TEXT,
    "agent": TEXT,
    "parent": MAYBE_TEXT,
    "status": one_of(PRINCIPAL_STATUSES),
    "started_at": TIME,
    "steps": COUNT,
    "spend_usd": TEXT,
    "tokens": COUNT,
}
_GRANT = answer(
    {
        "class": TEXT,
        "max_uses": COUNT,
        "ttl_seconds": TEXT,
        "similar": told("The globs for this call and its like, if there are safe ones.", TEXTS),
        "chosen": told("Whether it was made, which takes every approver's choice.", FLAG),
        "narrowed_to": told(
            "The globs of each reviewer who narrowed it, while it may be or has been made.", list_of(TEXTS)
        ),
        "uses": COUNT,
    }
)
_HALT = answer(
    {"agent": told("null for all.", MAYBE_TEXT), "by": MAYBE_TEXT, "reason": MAYBE_TEXT, "since": nullable(TIME)}
)

COMPONENTS = {
    "Problem": answer({"type": TEXT, "title": TEXT, "status": COUNT, "detail": TEXT}),
    "Reason": answer(
        {
            "code": TEXT,
            "effect": one_of(EFFECTS),
            "message": TEXT,
            "policy": MAYBE_TEXT,
            "id": MAYBE_TEXT,
            "source": _SOURCE,
        },
        {"advice": told("What the model is told, in place of the general advice for the code.", TEXT)},
    ),
    "Decision": answer({"id": told("null if nothing was recorded.", MAYBE_TEXT), "approval_id": MAYBE_TEXT} | _VERDICT),
    "Start": answer(
        {"id": told("The new session or sub-agent, or null if it was denied.", MAYBE_TEXT), "decision_id": MAYBE_TEXT}
        | _VERDICT
    ),
    "Principal": answer(_PRINCIPAL),
    "Session": answer(_PRINCIPAL | {"user": MAYBE_TEXT}),
    "Change": answer(_PRINCIPAL | {"changed": told("false if there was nothing to do.", FLAG)}),
    "Approval": answer(
        {
            "id": TEXT,
            "status": one_of(APPROVAL_STATUSES),
            "outcome": told("What became of it. Show this to people, and act on `status`.", one_of(APPROVAL_OUTCOMES)),
            "summary": told("The outcome in a sentence or two.", TEXT),
            "session": TEXT,
            "principal": TEXT,
            "chain": TEXTS,
            "tool": TEXT,
            "args": told("Hostile text. null once retention has erased it.", nullable(ANY_OBJECT)),
            "resources": TEXTS,
            "reasons": list_of(ANY_OBJECT),
            "decision": TEXT,
            "requested_at": TIME,
            "admits_at": told("When it may run unless it is rejected first.", nullable(TIME)),
            "needs": list_of(REVIEWER_RULE),
            "approved_by": TEXTS,
            "grant": told("The grant that it offers.", nullable(_GRANT)),
            "reviewer": MAYBE_TEXT,
            "reviewed_at": nullable(TIME),
        }
    ),
    "Halt": _HALT,
}
