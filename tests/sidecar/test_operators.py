"""The operators on parts, numbers and records, and why each can be undetermined."""

import pytest
import yaml

from apc.ir.node import to_json
from tests.support.manifests import codes
from tests.support.opa import Recording

XS, BIG = {"xs": [1, 2]}, 9 * 10**15
# Each comes to True or False, or else is undetermined for a value that is `missing` or of the wrong `type`.
CASES = [
    ("xs[i] == 2", XS | {"i": 1}, True),
    ("xs[i] == 1", XS | {"i": -2}, True),
    ("xs[i] == 1", XS | {"i": 2}, "missing"),
    ("xs[i] == 2", XS | {"i": -3}, "missing"),
    ("xs[i] == 1", XS | {"i": 0.5}, "missing"),
    ("xs[i] == 1", XS | {"i": "0"}, "missing"),
    ("xs[i] == 1", {"xs": {"a": 1}, "i": "a"}, True),
    ("has(xs[i])", XS | {"i": 5}, False),
    ("has(xs[i])", XS | {"i": 0.5}, "type"),
    ("has(xs[i])", {"i": "a"}, "missing"),
    ("all(a < b for a, b in zip(xs, ys))", XS | {"ys": [2, 3]}, True),
    ("all(a < b for a, b in zip(xs, ys))", XS | {"ys": [2, 2]}, False),
    ("all(a < b for a, b in zip(xs, ys))", XS | {"ys": [2, 3, 4]}, "missing"),
    ("all(a == b for a, b in zip(xs, ys))", XS | {"ys": "ab"}, "missing"),
    ("all(a == b for a, b in zip(ys, xs))", XS | {"ys": "ab"}, "missing"),
    ("all(x > 0 for x in xs)", {"xs": 1}, "type"),
    ("all(x > 0 for x in xs)", {}, "missing"),
    ("all(x > 0 for x in xs) or y > 0", {"y": "1"}, "type"),
    ("all(a < b for a, b in zip(xs, ys)) or true", {}, True),
    ("any(x > y for x in xs if x < 2 for y in ys)", XS | {"ys": [1]}, False),
    ("sum(x * 0.1 for x in xs if x > 0) == 0.3", XS, True),
    ("sum(x for x in xs) < 0", {"xs": [BIG] * 1025}, "missing"),
    ("x - x == 0", {"x": BIG + 1}, "missing"),
    ("x * x > 0", {"x": 10**11 + 0.5}, "missing"),
    ("x + 1 > 0", {"x": "1"}, "type"),
    ("x + 1 > 5 and y > 0", {"x": 9, "y": "1"}, "type"),
    ("x + 1 > 5 and y > 0", {"x": 9}, "missing"),
    ("x > 5 and y > 0", {"x": 9}, "missing"),
    ("(x + 1 < 5 or y > 0) and z > 0", {"x": 9, "z": "1"}, "type"),
    ("abs(-x) == max(x, min(1, 2))", {"x": 1.5}, True),
    ("(1 if c else 2) == 2", {"c": False}, True),
    ("has(1 if c else 2)", {}, False),
    ("time(t) < now()", {"t": "2020-01-01"}, True),
    ("time(t) < now()", {"t": "soon"}, "type"),
    ("has(age(seen.order[id]))", {"id": "A"}, False),
    ("has(seen.order[id]) or true", {}, True),
    ("has(seen.elsewhere)", {}, False),
    ("has(seen.order[id])", {"id": True}, "type"),
    ("has(opa.nothing) or has(opa.nothing[k]) or true", {}, True),
]
LOOK = {"props": [], "remembers": {"order": {"key": "id", "keep": ["total", "class"]}}}


def test_each_comes_to_what_the_manual_says(gate_for, store):
    tools = {f"t{n}": {"props": [], "scope": condition} for n, (condition, _, _) in enumerate(CASES)}
    other = {"agent": "b", "tools": {"find": {"props": [], "remembers": {"elsewhere": {}}}}}
    gate = gate_for(yaml.safe_dump_all([{"agent": "a", "tools": tools | {"look": LOOK}}, other]))
    sidecar, session = gate._backend.sidecar, gate.open_session("a")
    sidecar._engine = engine = Recording(sidecar._engine)

    def outcome(number, args):
        session.check(f"t{number}", args)
        reasons = engine.exchanges[-1][1]["reasons"]
        return not reasons or reasons[0]["detail"].get("undetermined", False)

    assert [(text, args, outcome(n, args)) for n, (text, args, _) in enumerate(CASES)] == CASES


DESK = {
    "agent": "a",
    "delegation": {"may_call": ["aide"]},
    "tools": {
        "look": LOOK,
        "quote": {"props": ["state_change_or_egress"], "remembers": {"quote": {}}},
        "test": {"props": ["state_change_or_egress"], "class": "check", "reads": "note:k"},
        "lint": {"props": [], "class": "check"},
        "browse": {"props": ["untrusted_input"], "writes": "note:k"},
        "pay": {"props": []},
        "accept": {"props": [], "scope": "has(seen.quote)"},
        "one": {"props": [], "scope": "len(seen.order) == 1"},
        "small": {"props": [], "scope": "has(seen.order[id]) and seen.order[id].total < 5"},
        "ship": {"props": []},
        "sort": {"props": [], "cases": [{"when": "size > 1", "class": "large"}]},
        "plain": {"props": [], "scope": "not has(odd) and has(seen.order[id])"},
    },
    "requires": [{"tools": ["ship"], "after": ["check"]}, {"tools": ["sort"], "after": ["sign"]}],
    "classes": ["sign"],
    "limits": [{"tools": ["pay"], "sum": "amount", "max": "seen.order[id].total"}],
}
AIDE = {"agent": "aide", "entry": False, "tools": {"one": {"props": [], "scope": "len(seen.order) == 1"}}}


@pytest.fixture
def desk(gate_for):
    return gate_for(yaml.safe_dump_all([DESK, AIDE])).open_session("a")


def advice(session, tool, **args):
    return [reason.advice and reason.advice.partition(" would")[0] for reason in session.check(tool, args).reasons]


def test_advice_names_the_callers_tools_that_give_what_is_lacking(desk):
    assert advice(desk, "pay", id="A", amount=1) == advice(desk, "one") == ["A call of look"]
    assert advice(desk, "plain", id="A", odd=1) == advice(desk, "sort", size=1) == [None]
    assert advice(desk, "accept") == ["A call of quote"]
    assert advice(desk.delegate("aide"), "one") == [None, None]
    assert "lint or test must come first" in desk.check("ship").message
    desk.record_result(desk.decide("look").id, {"id": "A", "total": 9})
    assert (advice(desk, "small", id="A"), advice(desk, "small", id="B")) == ([None], ["A call of look"])


@pytest.mark.parametrize(
    ("total", "amount", "is_allowed"),
    [(0.0000019, 0.000001, True), (0.0000019, 0.000002, False), (0, 0, True), (-0.0000001, 0, False), ("9", 1, False)],
)
def test_a_maximum_is_rounded_down_and_must_be_a_number(desk, total, amount, is_allowed):
    desk.record_result(desk.decide("look").id, {"id": "A", "total": total})
    decision = desk.decide("pay", {"id": "A", "amount": amount})
    assert (bool(decision), "wrong type" in decision.message) == (is_allowed, total == "9")


def test_a_prerequisite_is_met_whatever_its_call_read(gate_for, desk):
    assert gate_for(yaml.safe_dump_all([DESK, AIDE])).open_session("a").decide("browse")
    desk.record_result(desk.decide("test").id, "passed")
    assert desk.decide("ship")


@pytest.mark.parametrize(
    "answer", [None, [], {"found": {}}, {"count": "1"}, {"found": [{"value": {"total": 1}, "at": None}]}], ids=repr
)
def test_misshapen_records_are_invalid_input(desk, answer):
    sidecar = desk._backend.sidecar
    sidecar._engine = engine = Recording(sidecar._engine)
    desk.record_result(desk.decide("look").id, {"id": "A", "total": 1})
    assert desk.check("small", {"id": "A"})
    question = to_json(engine.exchanges[-1][0])
    question["call"]["records"] = answer and {name: each | answer for name, each in question["call"]["records"].items()}
    assert [reason["code"] for reason in engine.query("decision", question)["reasons"]] == ["invalid_input"]


def test_a_finding_that_lacks_no_record_names_no_tool(desk):
    desk._backend.sidecar._engine = engine = Recording(desk._backend.sidecar._engine)
    for tool in ("sort", "plain"):
        desk.check(tool)
        assert "look_up" not in engine.exchanges[-1][1]["reasons"][0]["detail"]


def test_records_stand_in_for_nothing_else_that_a_tool_needs(desk):
    desk._backend.sidecar._engine = engine = Recording(desk._backend.sidecar._engine)
    assert desk.check("test")
    del (question := engine.exchanges[-1][0])["call"]["labels"]
    assert [reason["code"] for reason in engine.query("decision", question)["reasons"]] == ["invalid_input"]


def test_a_call_that_cannot_be_read_looks_nothing_up(desk):
    desk._backend.sidecar._engine = engine = Recording(desk._backend.sidecar._engine)
    assert codes(desk.check("one", "{")) == ["invalid_arguments"]
    assert len(engine.exchanges) == 1
