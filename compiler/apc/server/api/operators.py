"""Looking at sessions and decisions, and stopping them."""

from apc.errors import Forbidden, NotFound
from apc.explain import explain
from apc.language.canonical import Json
from apc.language.vocabulary import EFFECTS, HOST, OPERATOR, PRINCIPAL_STATUSES, ROLES
from apc.server import access
from apc.server.api import searching
from apc.server.api.schemas import MAYBE_TEXT, NAME, answer, named
from apc.server.operations import Asked, Operation
from apc.server.schema_parts import ANY_OBJECT, FLAG, TEXT, TEXTS, list_of, record, told
from apc.sidecar import search
from apc.sidecar.sessions import halts, principals


def list_sessions(asked: Asked) -> Json:
    filters = search.session_filters(asked.query, asked.service.sidecar.clock())
    with asked.service.store.read_aside() as reader:
        return {"sessions": search.sessions(reader, filters, limit=asked.query["limit"], offset=asked.query["offset"])}


def get_session(asked: Asked) -> Json:
    with asked.service.store.read() as reader:
        return principals.describe(principals.chain_of(reader, asked.path["session"])[-1])


def get_history(asked: Asked) -> Json:
    with asked.service.store.read_aside() as reader:
        return principals.describe_session(reader, asked.path["session"])


def revoke(asked: Asked) -> Json:
    return change_status(asked, "revoke")


def resume(asked: Asked) -> Json:
    return change_status(asked, "resume")


def change_status(asked: Asked, action: str) -> Json:
    changed = asked.service.backend.change_status(asked.path["session"], action, asked.token.name)
    return get_session(asked) | {"changed": changed}


def explain_decision(asked: Asked) -> Json:
    decision_id = None if asked.path["decision"] == "latest" else asked.path["decision"]
    with asked.service.store.read() as reader:
        if asked.token.role == HOST:
            if decision_id is None:
                raise Forbidden("the latest refusal may be another host's; give a decision's id")
            found = reader.record(decision_id)
            root = reader.chain(found.session_id) if found else []
            if not (root and access.reaches(asked.token, root[0])):
                raise NotFound(f"there is no decision {decision_id!r}")
        return explain(reader, decision_id, now=asked.service.sidecar.clock()).to_json()


def list_kill_switches(asked: Asked) -> Json:
    with asked.service.store.read() as reader:
        return {"halted": halts.listed(reader)}


def kill_switch_on(asked: Asked) -> Json:
    return _switch(asked, on=True)


def kill_switch_off(asked: Asked) -> Json:
    return _switch(asked, on=False)


def _switch(asked: Asked, *, on: bool) -> Json:
    agent = asked.body.get("agent")
    changed = asked.service.backend.set_kill_switch(agent, asked.token.name, asked.body.get("reason"), on=on)
    with asked.service.store.read() as reader:
        return halts.report(reader, agent, changed=changed)


_SESSION = "/v1/sessions/{session}"
_CHANGE = {200: named("Change")}
_SWITCH = record({}, {"agent": NAME, "all": told("In place of an agent.", FLAG), "reason": MAYBE_TEXT}) | {
    "description": 'give either `agent` or `"all": true`',
    "oneOf": [{"required": ["agent"]}, {"required": ["all"], "properties": {"all": {"const": True}}}],
}
_HALTED = {"halted": list_of(named("Halt"))}
_SWITCHED = {200: answer(_HALTED | {"changed": FLAG, "warnings": TEXTS})}
_HISTORY = answer(
    {"id": TEXT, "state": ANY_OBJECT, "principals": list_of(named("Principal")), "records": list_of(ANY_OBJECT)}
)
_EXPLANATION = answer({"id": TEXT, "effect": TEXT, "reasons": list_of(ANY_OBJECT), "remedies": TEXTS})

OPERATIONS = (
    Operation(
        "GET",
        "/v1/sessions",
        [OPERATOR],
        list_sessions,
        "Search sessions, newest first.",
        {200: answer({"sessions": list_of(named("Session"))})},
        query=searching.parameters(EFFECTS, PRINCIPAL_STATUSES),
    ),
    Operation("GET", _SESSION, [HOST, OPERATOR], get_session, "One session or sub-agent.", {200: named("Principal")}),
    Operation(
        "GET", f"{_SESSION}/history", [OPERATOR], get_history, "A session's principals and records.", {200: _HISTORY}
    ),
    Operation(
        "POST", f"{_SESSION}/revoke", [OPERATOR], revoke, "Stop it and its descendants for good.", _CHANGE, record({})
    ),
    Operation(
        "POST", f"{_SESSION}/resume", [OPERATOR], resume, "Lift a suspension. No count is reset.", _CHANGE, record({})
    ),
    Operation(
        "GET",
        "/v1/decisions/{decision}",
        ROLES,
        explain_decision,
        "Explain a decision, or the `latest` refusal. Never for the model.",
        {200: _EXPLANATION},
    ),
    Operation(
        "GET", "/v1/kill-switch", [OPERATOR], list_kill_switches, "The switches that are on.", {200: answer(_HALTED)}
    ),
    Operation("POST", "/v1/kill-switch/on", [OPERATOR], kill_switch_on, "Stop one agent, or all.", _SWITCHED, _SWITCH),
    Operation("POST", "/v1/kill-switch/off", [OPERATOR], kill_switch_off, "Let it go on.", _SWITCHED, _SWITCH),
)
