"""What the mask erases from an event of OPA's decision log. tests/deployment/ shows that OPA heeds it."""

import pytest

from tests.library.gateway import changed

EVENT = {
    "path": "apc/decision",
    "input": {
        "agent": "clerk",
        "call": {"tool": "note"},
        "intent": {"kind": "none"},
        "approval": {"status": "none"},
        "state": {"blast": 0},
        "chain": [{"agent": "clerk"}],
    },
    "result": {
        "call": {"class": "note"},
        "approval": {"action": "use"},
        "next": {"state": {"blast": 0}},
        "reasons": [{"code": "rule"}],
    },
}
OBJECTS = [
    *("input", "input.call", "input.intent", "input.approval", "input.state", "input.chain.0"),
    *("result", "result.call", "result.approval", "result.next", "result.next.state", "result.reasons.0"),
]
UNKNOWN = {"input.call.tool": "made up", "input.agent": "made up", "input.chain": ["text"], "input.new": 1}


@pytest.mark.parametrize(
    ("changes", "erased"),
    [
        ({}, []),
        *(({f"{path}.new": 1}, [f"/{path.replace('.', '/')}/new"]) for path in OBJECTS),
        ({"input.call.tool": "made up"}, ["/input/call/tool"]),
        ({"input.agent": "made up"}, ["/input/agent"]),
        ({"input.state": "text"}, ["/input/state"]),
        ({"input.state.needs/escaping": 1}, ["/input/state"]),
        ({"input.chain": ["text", {"new": 1}]}, ["/input/chain"]),
        ({"input.chain": {"key": {}}}, ["/input/chain"]),
        ({"path": "apc/description"}, ["/result"]),
        ({"path": "apc/revision", "result": "hash"}, []),
        ({"path": "platform/allow"} | UNKNOWN, []),
    ],
    ids=str,
)
def test_it_erases_all_that_is_not_listed_and_no_more(gateway, changes, erased):
    assert gateway.engine.query("log/mask", changed(EVENT, changes)) == erased
