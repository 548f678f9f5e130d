"""Malformed arguments are a recorded denial, never an exception."""

from collections.abc import Mapping
from decimal import Decimal

import pytest

from apc import Gate
from tests.support.manifests import codes, write_folder
from tests.support.opa import PATIENT

MANIFEST = r"""
agent: a
tools:
  any: {props: []}
  small: {props: [], scope: "amount <= 0.3"}
  nested: {props: [], resource: "f:{files[].path}", scope: 'all(f.size < 9 for f in files) and args["o"].kind == 1'}
  typed:
    props: []
    args:
      properties:
        word: {type: string, pattern: '^[a-z$]+\d?$'}
        price: {multipleOf: 0.01}
        pair: {prefixItems: [{type: integer}]}
      dependentRequired: {pair: [word]}
  composed:
    props: []
    scope: to == "x"
    args: {$ref: "#/$defs/mail", $defs: {mail: {properties: {to: {type: string}}}}}
  unique: {props: [], args: {properties: {xs: {uniqueItems: true}}}}
  patterned: {props: [], args: {patternProperties: {'^x$': {pattern: '^(?<first>\S).$'}}}}
  known: {props: [], scope: 'all(v in facts.ids for v in xs)'}
  exact: {props: [], scope: "id == 9007199254740992"}
  both: {props: [], scope: "n == 1 and N == 2"}
  open: {props: [], args: {additionalProperties: {type: integer}}}
  endless: {props: [], args: {$ref: "#"}}
"""


@pytest.fixture(scope="module")
def gate(tmp_path_factory):
    with Gate.local(write_folder(tmp_path_factory.mktemp("m"), MANIFEST), ":memory:", opa_timeout=PATIENT) as opened:
        yield opened


def nested(levels):
    return {"a": nested(levels - 1)} if levels > 1 else {}


def cyclic():
    value = {}
    value["self"] = value
    return value


def doubling():
    value = []
    for _ in range(30):
        value = [value, value]
    return {"a": value}


class Hostile(Mapping):
    def __iter__(self):
        raise RuntimeError

    __getitem__ = __len__ = __repr__ = __iter__


MALFORMED = {
    "a repeated key": '{"a": {"b": 1, "\\u0062": 2}}',
    "NaN": {"a": [float("nan")]},
    "NaN in text": '{"a": NaN}',
    "an overflowing float": '{"a": 1e999}',
    "an overflowing integer": {"a": 10**5000},
    "a signalling NaN": {"a": Decimal("sNaN")},
    "a lone surrogate": {"a": "\ud800"},
    "a lone surrogate in a key": '{"\\udc00": 1}',
    "one byte over 1 MiB": {"a": "é" * (2**19 - 4) + "x"},
    "33 levels": nested(33),
    "very deep text": "[" * 100_000,
    "a cycle": cyclic(),
    "a value that doubles": doubling(),
    "a list": [1],
    "a number": 7,
    "broken text": "{'a': 1}",
    "bad UTF-8": b'{"a": "\xff"}',
    "a key that is a number": {1: 2},
    "bytes as a value": {"a": b"x"},
    "an object": {"a": object()},
    "a mapping that raises": Hostile(),
}


@pytest.mark.parametrize("name", MALFORMED)
def test_malformed_arguments(gate, name):
    decision = gate.open_session("a").decide("any", MALFORMED[name])
    assert (decision.effect, codes(decision)) == ("deny", ["invalid_arguments"])
    assert decision.reasons[0].message in str(gate.explain(decision.id))


@pytest.mark.parametrize(
    "args",
    [None, "{}", b'{"a": 1}', nested(32), {"a": "é" * (2**19 - 4)}, {"a": (1, Decimal("0.5"), 10**30, "\x00")}],
    ids=["none", "text", "bytes", "32 levels", "exactly 1 MiB", "Python values"],
)
def test_arguments_at_the_limits(gate, args):
    assert gate.open_session("a").decide("any", args)


@pytest.mark.parametrize("tool", [None, 7, ["any"], b"any", "any\ud800", "x" * 10**6, "", "any\x00"], ids=lambda _: "")
def test_a_tool_name_that_is_none_is_an_unknown_tool(gate, tool):
    decision = gate.open_session("a").decide(tool, "not even JSON")
    assert (codes(decision), gate.explain(decision.id).effect) == (["unknown_tool"], "deny")


def test_malformed_facts_deny_too(gate):
    decision = gate.open_session("a").decide("any", {}, facts={"a": float("inf")})
    assert "the host's facts" in decision.reasons[0].message


GOOD = {"files": [{"path": "a", "size": 1}], "o": {"kind": 1}}


@pytest.mark.parametrize(
    ("tool", "args", "expected"),
    [
        ("small", {"amount": 0.3}, []),
        ("small", {"amount": 0.1 + 0.2}, ["condition"]),
        ("small", {"amount": 2**64 + 1}, ["condition"]),
        ("small", {"amount": 0, "AMOUNT": 9}, ["invalid_arguments"]),
        ("nested", GOOD, []),
        ("nested", GOOD | {"files": [{"path": "a", "Path": "b", "size": 1}]}, ["invalid_arguments"]),
        ("nested", GOOD | {"files": [{"path": "a", "size": 1, "ſize": 99}]}, ["invalid_arguments"]),
        ("nested", GOOD | {"o": {"kind": 1, "\u212aind": 2}}, ["invalid_arguments"]),
        ("typed", {"word": "a$1", "price": 19.99, "pair": [1, "x"]}, []),
        ("typed", {"word": "abc\n"}, ["invalid_arguments"]),
        ("typed", {"word": "a٣"}, ["invalid_arguments"]),
        ("typed", {"price": 0.005}, ["invalid_arguments"]),
        ("typed", {"word": "a", "pair": ["x"]}, ["invalid_arguments"]),
        ("typed", {"pair": [1]}, ["invalid_arguments"]),
        ("composed", {"to": "x"}, []),
        ("composed", {"to": "x", "bcc": "y"}, ["invalid_arguments"]),
        ("small", '{"amount": 0.30000000000000000001}', ["invalid_arguments"]),
        ("small", '{"amount": 1e-999}', ["invalid_arguments"]),
        ("small", '{"amount": 0.12345678901234567890123}', []),
        ("exact", '{"id": 9007199254740992.0}', []),
        ("exact", '{"id": 9007199254740993.0}', ["condition"]),
        ("both", {"n": 1, "N": 2}, []),
        ("unique", {"xs": [1, True, *({"a": n} for n in range(20_000))]}, []),
        ("unique", {"xs": [{"a": 1}, {"a": 1.0}]}, ["invalid_arguments"]),
        ("patterned", {"x": "ab"}, []),
        ("patterned", {"x\n": "ab"}, ["invalid_arguments"]),
        ("patterned", {"x": "\xa0b"}, ["invalid_arguments"]),
        ("patterned", {"x": "a\r"}, ["invalid_arguments"]),
        ("open", {"anything": 1}, []),
        ("endless", {}, ["invalid_arguments"]),
    ],
)
def test_what_a_tool_accepts(gate, tool, args, expected):
    assert codes(gate.open_session("a").decide(tool, args)) == expected


def test_a_path_deeper_than_any_arguments_spoils_no_call(gate_for):
    path = ".".join("a" * 600)
    manifest = f"agent: a\ntools:\n  any: {{props: []}}\n  deep: {{props: [], resource: 'f:{{{path}}}'}}\n"
    session = gate_for(manifest).open_session("a")
    assert session.decide("any")
    assert "letter case" in session.decide("deep", {"a": {"A": 1}}).message


def test_a_long_list_is_checked_against_a_long_list(gate):
    session, ids = gate.open_session("a"), list(range(200))
    assert session.decide("known", {"xs": ids * 5}, {"ids": ids})
    assert codes(session.decide("known", {"xs": [*ids, 200]}, {"ids": ids})) == ["condition"]


def test_a_schema_failure_names_the_argument_and_not_its_value(gate):
    decision = gate.open_session("a").decide("typed", {"word": "SECRET"})
    assert "`word`" in decision.message
    assert "SECRET" not in repr(decision)
