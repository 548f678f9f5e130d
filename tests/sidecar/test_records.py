"""Records where scenarios do not reach: late results, limits, secrecy, carry-overs and what people are told."""

import json
import math
from datetime import date
from decimal import Decimal

import pytest

from apc import InvalidInput, NotFound
from apc.sidecar.flows import recalling, remembering
from tests.support.manifests import codes
from tests.support.opa import Recording
from tests.support.stores import audited, records, sql, tables_with

SHOP = """
agent: shop
session: {on_policy_change: replay}
provenance: {kinds: {email: {from_request: true}}}
tools:
  list:
    props: []
    remembers: {order: {each: "[]", key: id, keep: [status, note]}}
  find: {props: [], vouches: [{kind: email, field: .}]}
  cancel: {props: [], scope: 'seen.order[id].status == "open"', forgets: {order: args.id}}
  new: {props: [], scope: "not has(seen.order[id])"}
  loop: {props: [], scope: 'all(o.status != "bad" for o in seen.order)'}
  each: {props: [], scope: "all(not has(seen.order[i]) for i in ids)"}
  big: {props: [], scope: amount + 1 > 5}
  escalate: {props: []}
  test: {props: []}
  edit: {props: []}
  deploy: {props: []}
  send: {props: [], trusted_args: {to: email}}
  pay: {props: [], resource: "order:{id}"}
  hint: {props: []}
  sort: {props: [], cases: [{when: 'seen.order[id].status == "open"', class: rush}]}
  moot: {props: [], scope: "has(seen.order[id]) and amount < 5"}
  place: {props: [state_change_or_egress], remembers: {order: {key: id}}}
  cheap: {props: [], scope: "seen.order[id].note == 19.99"}
rules:
  - {id: ask, tools: [escalate], when: 'seen.order[id].status == "open"', effect: require_approval}
  - {tools: [hint], tell_model: "Use {the} form."}
requires: [{tools: [deploy], after: [test], unless_since: [edit]}]
limits:
  - {id: daily, tools: [pay], per: resource, sum: amount, max: 10, window_seconds: 86400, except_failed: true}
  - {id: own, tools: [pay], max: 99}
"""
OPEN = [{"id": "A", "status": "open"}]
KIM = {"to": "kim@example.com"}


@pytest.fixture
def gate(gate_for):
    return gate_for(SHOP)


@pytest.fixture
def shop(gate):
    return gate.open_session("shop")


def returns(session, tool, value):
    session.record_result(session.decide(tool).id, value)


@pytest.mark.every_store
def test_a_late_result_neither_overwrites_nor_brings_back(shop):
    first, second, third = (shop.decide("list").id for _ in range(3))
    shop.record_result(second, OPEN)
    shop.record_result(first, [{"id": "A", "status": "closed"}, {"id": "B", "status": "open"}])
    assert shop.check("cancel", {"id": "B"})
    assert shop.decide("cancel", {"id": "A"})
    shop.record_result(third, [*OPEN, {"id": "a", "status": "open"}, {"id": "C", "status": "open"}])
    assert [bool(shop.check("cancel", {"id": key})) for key in "AaBC"] == [False, False, True, True]
    returns(shop, "list", OPEN)
    assert shop.check("cancel", {"id": "A"})


@pytest.mark.every_store
def test_a_test_that_was_running_during_an_edit_does_not_count(shop):
    running = shop.decide("test")
    assert shop.decide("edit")
    shop.record_result(running.id, "passed")
    assert codes(shop.check("deploy")) == ["prerequisite"]


def test_money_and_dates_in_a_result_are_read(shop):
    returns(shop, "list", [{"id": Decimal(7), "note": Decimal("19.990"), "day": date.today(), "rate": math.nan}])
    assert shop.decide("cheap", {"id": 7})


def test_only_a_call_that_is_known_to_have_succeeded_counts(shop):
    returns(shop, "test", None)
    assert not shop.check("deploy")
    shop.record_result(call := shop.decide("test").id, None, succeeded=True)
    shop.record_result(later := shop.decide("test").id, "passed")
    shop.record_failure(later)
    assert shop.check("deploy")
    shop.record_failure(call)
    shop.record_result(call, "passed")
    assert not shop.check("deploy")


@pytest.mark.every_store
def test_a_failure_is_taken_off_once_and_not_after_a_reset(gate, shop, store):
    paid = [shop.decide("pay", {"id": "A", "amount": amount}).id for amount in (4, 3, 3)]
    shop.record_failure(paid[0])
    shop.record_failure(paid[0])
    [count] = gate.counts()
    assert (count["limit"], count["of"], count["used"], count["max"]) == ("agent:shop daily", "order:a", "6", "10")
    assert [each["used"] for each in gate.counts(shop.id)] == ["3"]

    assert gate.reset_count(count["id"], "ops", "a mistake")["used"] == "6"
    assert shop.decide("pay", {"id": "A", "amount": 10})
    shop.record_failure(paid[1])
    assert not shop.check("pay", {"id": "A", "amount": 1})
    [(reset,)] = sql(store, "SELECT body FROM records WHERE body LIKE '%limit_reset%'")
    assert (json.loads(reset)["by"], audited(store).broken) == ("ops", {})
    with pytest.raises(NotFound):
        gate.reset_count("\0")


def test_an_operator_lists_and_clears_counts(shop, store, apc, report):
    shop.decide("pay", {"id": "A\x1b[2J", "amount": 10})
    assert shop.decide("pay", {"id": "B", "amount": 10})
    assert "\x1b" not in (listed := apc("limits", "list", "--store", store).stdout)
    assert "order:b" in listed
    for count in report("limits", "list", "--store", store)["counts"]:
        assert "stood at 10" in apc("limits", "reset", count["id"], "--store", store).stdout
    assert shop.check("pay", {"id": "B", "amount": 10})
    assert apc("limits", "reset", "nonesuch", "--store", store).exit_code == 2


def test_opa_is_sent_only_the_records_that_it_reads(gate, shop, monkeypatch):
    returns(shop, "list", [{"id": str(number), "status": "open"} for number in range(3000)])
    sidecar = gate._backend.sidecar
    monkeypatch.setattr(sidecar, "_engine", engine := Recording(sidecar._engine))
    assert shop.decide("cancel", {"id": "17"})
    assert [len(json.dumps(question)) < 3000 for question, _ in engine.exchanges] == [True, True]


PAST_A_LIMIT = {
    "a long record": ([{"id": "A", "note": "x" * remembering.LONGEST_RECORD}], "new", {"id": "A"}),
    "a long result": ([{"id": n} for n in range(remembering.MOST_FROM_ONE_RESULT + 1)], "new", {"id": "other"}),
    "a long loop": ([{"id": n, "status": "ok"} for n in range(recalling.MOST_IN_A_LOOP + 1)], "loop", {}),
    "many look-ups": (OPEN, "each", {"ids": list(range(recalling.MOST_LOOK_UPS + 1))}),
    "half a character": ([{"id": "A", "note": "\ud800"}], "new", {"id": "A"}),
    "a result that cannot be read": ({1.5j}, "new", {"id": "A"}),
}


@pytest.mark.parametrize("case", PAST_A_LIMIT)
def test_past_a_limit_a_condition_is_undetermined(shop, case):
    result, tool, args = PAST_A_LIMIT[case]
    returns(shop, "list", result)
    [reason] = shop.decide(tool, args).reasons
    assert "past a limit" in reason.message


@pytest.mark.every_store
def test_records_stay_out_of_the_chain_and_of_messages_and_go_with_retention(gate, shop, store, apc):
    returns(shop, "list", [{"id": "the-key", "status": "the-value\0", "unkept": "the-rest"}])
    shop.add_request("the-words")
    assert [tables_with(store, f"the-{word}") for word in ("key", "value", "rest")] == [[], ["memories"], []]
    denied = shop.decide("cancel", {"id": "the-key"})
    assert "the-value" not in json.dumps(denied.to_json())
    assert 'seen.order["the-key"] = {"status": "the-value' in str(gate.explain(denied.id))
    assert [each["remembered"] for each in records(store, shop.id, "result")] == [{"order": 1}]
    shop.close()
    assert apc("audit", "prune", "--sessions-older-than", "0s", "--store", store).exit_code == 0
    assert (tables_with(store, "the-"), audited(store).broken) == ([], {})


def test_the_model_is_told_what_to_do(shop):
    assert "A call of list would give a record" in shop.decide("cancel", {"id": "A"}).message
    assert "A call of list would" in shop.decide("sort", {"id": "A"}).message
    assert ["list" in shop.decide("moot", {"id": "A", "amount": amount}).message for amount in (1, 9)] == [True, False]
    assert "A call of test must come first" in shop.decide("deploy").message
    assert shop.decide("hint").message.endswith("Use {the} form.")
    mistyped, missing = (shop.decide("big", args) for args in ({"amount": "9"}, {}))
    assert ("wrong type" in mistyped.message, "wrong type" in missing.message) == (True, False)


@pytest.mark.every_store
def test_a_later_turn_vouches_in_its_own_session(gate, shop):
    shop.add_request("Then write to kim@example.com.")
    assert (bool(shop.check("send", KIM)), bool(gate.open_session("shop").check("send", KIM))) == (True, False)
    with pytest.raises(InvalidInput):
        shop.add_request(7)


CHANGES = {
    "nothing of theirs": ("max: 99", "max: 98", []),
    "what is kept": ("status, note", "status, note, more", ["record", "request"]),
    "the rule that asked": (
        'when: \'seen.order[id].status == "open"',
        'when: \'seen.order[id].status != "x"',
        ["request"],
    ),
    "another rule": ("{tools: [hint],", "{tools: [hint, escalate], when: 'false',", []),
    "a new layer": ("max: 99}", "max: 99}\n---\nglobal: g\nsession: {max_steps: 99}", []),
    "what vouches": ("field: .", "field: address", ["value"]),
    "what cancels a test": ("unless_since: [edit]", "unless_since: [edit, pay]", ["test"]),
}


@pytest.mark.every_store
@pytest.mark.parametrize("case", CHANGES)
def test_a_carry_over_keeps_what_rests_on_nothing_that_changed(gate, gate_for, shop, case):
    old, new, lost = CHANGES[case]
    for tool, result in (("list", OPEN), ("find", KIM["to"]), ("test", "passed")):
        returns(shop, tool, result)
    request = shop.decide("escalate", {"id": "A"}).approval_id
    gate.approve(request, "ann")

    moved = gate_for(SHOP.replace(old, new)).session(shop.id)
    calls = {"record": ("cancel", {"id": "A"}), "request": ("escalate", {"id": "A"}), "value": ("send", KIM)}
    calls["test"] = ("deploy", {})
    for ask in (moved.check, moved.decide):
        assert sorted(name for name, call in reversed(calls.items()) if not ask(*call)) == lost


def test_a_request_lapses_with_its_tool(gate_for, shop):
    request = shop.decide("escalate", {"id": "A"}).approval_id
    moved = gate_for(SHOP.replace("escalate", "raise")).session(shop.id)
    assert (bool(moved.decide("edit")), moved.wait(request, 0)) == (True, "lapsed")


def test_a_pending_request_outlasts_an_unrelated_change(gate_for, shop):
    returns(shop, "list", OPEN)
    request = shop.decide("escalate", {"id": "A"}).approval_id
    gate = gate_for(SHOP.replace("max: 99", "max: 98"))
    moved = gate.session(shop.id)
    assert moved.decide("escalate", {"id": "A"}).approval_id == request
    gate.approve(request, "ann")
    assert moved.decide("escalate", {"id": "A"})
