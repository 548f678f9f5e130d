"""`apc verify` and `apc diff` on records, prerequisites, arithmetic and a company's data."""

from pathlib import Path

import pytest
import yaml

from apc.analysis.diff.comparison import compare
from apc.analysis.diff.notes import notes
from apc.analysis.subject import Subject
from apc.analysis.verify.report import verify
from apc.analysis.verify.scenario_files import emit_tests
from tests.analysis.test_trust import LIMITS, C, agent, folder

ORDERS = {"order": {"each": "orders[]", "key": "id", "keep": ["total", "status", "at", "lines[].price"]}}
ORDER = "seen.order[id]"
PAID = {"tools": ["pay"], "sum": "amount", "per": "resource", "max": f"{ORDER}.total"}
TESTED = {"tools": ["pay"], "after": ["look"]}
ASK = "require_approval"
FORGETS = {"forgets": {"order": "args.id"}}


def shop(scope=None, *, pay=None, look=None, edit=None, **keys):
    tools = {
        "look": {"props": [], "remembers": ORDERS} | (look or {}),
        "pay": {"props": [], "resource": "order:{id}"} | ({"scope": scope} if scope else {}) | (pay or {}),
        "edit": {"props": [C]} | (edit or {}),
    }
    return agent(tools, **keys)


def never(*sequence, **keys):
    return {"never": [{"id": "it", "sequence": list(sequence), **keys}]}


def at_most(**keys):
    return {"at_most": [{"id": "it", **PAID, **keys}]}


def limited(**keys):
    return shop(limits=[PAID | keys])


def requiring(**keys):
    return shop(requires=[TESTED | keys])


def contradicting(one, other, **keys):
    """Each is an outcome, a policy that keeps it, and one that just does not."""
    return never("pay"), shop(one, **keys), shop(other, **keys)


OUTCOMES = {
    "no more than was paid": (at_most(), limited(), shop(f"0 <= amount <= {ORDER}.total")),
    "within one session": (at_most(), limited(per=["session", "resource"]), limited(max=f"{ORDER}.total + 0.01")),
    "a window forgets": (at_most(), limited(per="session"), limited(window_seconds=60)),
    "a failed call may have paid": (at_most(), limited(), limited(except_failed=True)),
    "unless it is excepted": (at_most(except_failed=True), limited(except_failed=True), shop("0 <= amount <= 1")),
    "tested since the edit": (never("edit", "pay", without=["look"]), requiring(unless_since=["edit"]), requiring()),
    "tested at all": (never("pay", without=["look"]), requiring(), requiring(after=["look", "edit"])),
    "used up": (never("pay", "pay", without=["look"]), requiring(unless_since=["pay"]), requiring(once=True)),
    "a key of the company's": contradicting("opa.m[7] and not opa.m[7]", "opa.xs[i] == 1 and i == -1"),
    "a record is needed": (never("pay", without=["look"]), shop(f"has({ORDER})"), shop(f"not has({ORDER})")),
    "a kind is forgotten": (
        never("pay", "pay", without=["look"]),
        shop(f"has({ORDER})", pay={"forgets": ["order"]}),
        shop(f"has({ORDER})"),
    ),
    "another key is forgotten": (
        never("edit", "pay", without=["look"]),
        shop(f"has({ORDER})", edit={"forgets": ["order"]}),
        shop(f"has({ORDER})", edit=FORGETS),
    ),
    "two records": contradicting(
        f'{ORDER}.status == "paid" and all(o.status == "open" for o in seen.order)',
        f'{ORDER}.status == "paid" and any(o.status == "open" for o in seen.order)',
    ),
    "a record is counted": contradicting(
        f"has({ORDER}) and len(seen.order) < 1", f"has({ORDER}) and len(seen.order) > 1"
    ),
    "a record changes": (
        never("pay", "edit"),
        shop(
            f'{ORDER}.status == "open"', edit={"scope": f'{ORDER}.status == "paid"'}, prohibited_pairs=[["pay", "edit"]]
        ),
        shop(f'{ORDER}.status == "open"', edit={"scope": f'{ORDER}.status == "paid" and len(seen.order) == 1'}),
    ),
    "only one tool keeps the field": (
        never("pay", without=["look"]),
        shop(f"has({ORDER}.total)", edit={"remembers": {"order": {"key": "args.id", "keep": ["status"]}}}),
        shop(f"has({ORDER}.status)", edit={"remembers": {"order": {"key": "args.id", "keep": ["status"]}}}),
    ),
    "a second order": (
        {"at_most": [{"id": "it", "tools": ["pay"], "sum": "amount", "max": 5}]},
        shop(f"has({ORDER})", limits=[PAID | {"per": "session", "max": 5}]),
        shop(f"has({ORDER})", limits=[PAID | {"per": ["session", "resource"], "max": 5}]),
    ),
    "a record that is a list": contradicting(
        "len(seen.order) == 0 and any(o.price > 3 for o in seen.order)",
        "any(o.price > 3 for o in seen.order)",
        look={"remembers": {"order": {"keep": ["[].price"]}}},
    ),
    "sums": contradicting("x + y > 1 and x <= 0.5 and y <= 0.5", "x + y >= 1 and x <= 0.5 and y <= 0.5"),
    "products": contradicting("x * 0.1 > 1 and abs(x) <= 10", "x * 0.1 < -0.9 and abs(x) <= 10"),
    "choices": contradicting("(1 if f else 2) > max(min(x, 3), 2)", "(3 if f else 2) > max(min(x, 3), 2)"),
    "constants": contradicting("constants.c[k] > 2", "constants.c[k] >= 2", constants={"c": {"a": 1, "b": 2}}),
    "a loop over a kind": contradicting(
        "len(seen.order) == 0 and any(o.total > 5 for o in seen.order)", "any(o.total > 5 for o in seen.order)"
    ),
    "a sum over a record": contradicting(
        f"len({ORDER}.lines) == 0 and sum(e.price for e in {ORDER}.lines) > 7",
        f"len({ORDER}.lines) == 2 and sum(e.price for e in {ORDER}.lines) > 7",
    ),
    "pairs": contradicting(
        "len(xs) > len(ys) and all(x < y for x, y in zip(xs, ys))", "len(xs) > 1 and all(x < y for x, y in zip(xs, ys))"
    ),
    "an item": contradicting("xs[-1] > 1 and xs[-1] < 1", 'xs[-1] > 1 and session.m[k] == "yes"'),
    "times": contradicting(
        f"time({ORDER}.at) > now() and time({ORDER}.at) < 0", f"3600 < now() - time({ORDER}.at) < 7200"
    ),
    "ages": contradicting(f"age({ORDER}) < 0", f"age({ORDER}) > 90"),
    "the company's data": contradicting("opa.caps[k] < amount < opa.caps[k]", "session.who in opa.idp.groups.pay"),
}


@pytest.mark.parametrize("case", OUTCOMES)
def test_it_is_proved_where_it_holds_and_a_session_shows_where_it_does_not(case, apc):
    outcomes, *documents = OUTCOMES[case]
    named = [each | {"agent": name, "outcomes": outcomes} for name, each in zip("ab", documents, strict=True)]
    with Subject(folder("m", named)) as subject:
        verification = verify(subject, LIMITS)
    kept, broken = verification.to_json()["outcomes"]
    assert (kept["status"], broken["status"]) == ("proved", "violated"), (kept["reason"], broken["reason"])
    assert apc("test", "m", *emit_tests(verification, Path("emitted"))).exit_code == 0


OPEN = f'{ORDER}.status == "open"'
ANY_OPEN, ALL_OPEN = (f'{loop}(o.status == "open" for o in seen.order)' for loop in ("any", "all"))
PRIVATE = {"props": ["sensitive_data"], "sensitivity": "restricted"}
MORE_KEPT = {"remembers": {"order": ORDERS["order"] | {"keep": [*ORDERS["order"]["keep"], "owner"]}}}
IN_A_SESSION = {"per": ["session", "resource"], "max": 2}


def excepting(*globs):
    one_id = {"args": {"required": ["id"], "properties": {"id": {"type": "string"}}}}
    risk = PRIVATE | ({"except": list(globs)} if globs else {})
    return shop(pay=one_id, resources={"order:**": risk}) | {"scope": {"data": ["public", "internal"]}}


# The second of each is the narrower.
CHANGES = {
    "a condition on a record": (shop(f"has({ORDER})"), shop(OPEN)),
    "a lower share": (shop(f"amount <= {ORDER}.total"), shop(f"amount <= {ORDER}.total - 1")),
    "another kept path": (shop(OPEN), shop(f"{OPEN} and {ORDER}.owner == session.user", look=MORE_KEPT)),
    "forgetting": (shop(OPEN), shop(OPEN, pay=FORGETS)),
    "a prerequisite": (shop(), requiring()),
    "fewer classes": (requiring(after=["look", "edit"]), requiring()),
    "the same argument": (requiring(), requiring(same=["id"])),
    "a shorter time": (requiring(within_seconds=60), requiring(within_seconds=59)),
    "no edit since": (requiring(), requiring(unless_since=["edit"])),
    "no edit since, or a reviewer": (requiring(effect=ASK), requiring(effect=ASK, unless_since=["edit"])),
    "once": (requiring(same=["id"]), requiring(same=["id"], once=True)),
    "a maximum": (limited(id="paid", max=f"max({ORDER}.total, 5)"), limited(id="paid")),
    "failed calls": (limited(id="paid", except_failed=True), limited(id="paid")),
    "forgetting the whole kind": tuple(
        shop(OPEN, edit={"resource": "order:{id}", "forgets": each}) for each in (FORGETS["forgets"], ["order"])
    ),
    "forgetting what a loop looks for": (shop(ANY_OPEN), shop(ANY_OPEN, pay=FORGETS)),
    "keeping what a loop objects to": tuple(
        shop(ALL_OPEN, edit={"resource": "order:{id}"} | forgets) for forgets in (FORGETS, {})
    ),
    "a field that only one keeps and reads": (shop(f'{OPEN} or {ORDER}.owner == "me"', look=MORE_KEPT), shop(OPEN)),
    "all orders together": (limited(per=["session", "resource"]), limited(per="session")),
    "failed calls on one order": (limited(**IN_A_SESSION, except_failed=True), limited(**IN_A_SESSION)),
    "another group": (shop("session.who in opa.a or session.who in opa.b"), shop("session.who in opa.a")),
    "an exception": (excepting("order:open-*", "order:old-*"), excepting("order:open-*")),
}


def verdict(old, new):
    with Subject(folder("old", [old])) as before, Subject(folder("new", [new])) as after:
        comparison = compare(before, after, LIMITS)
    return comparison.verdict, comparison.agents[0].wider.doubts


@pytest.mark.parametrize("case", CHANGES)
def test_a_change_is_narrower_one_way_and_wider_the_other(case):
    wide, narrow = CHANGES[case]
    assert (verdict(wide, narrow), verdict(narrow, wide)[0]) == (("narrower", []), "wider")


@pytest.mark.parametrize("whole", ["len(seen.order) > 0", "any(has(o) for o in seen.order)"])
def test_a_condition_that_fails_only_past_a_limit_on_records_is_not_called_needless(whole):
    assert verdict(shop(f"has({ORDER}) and {whole}"), shop(f"has({ORDER})"))[0] == "unknown"


def test_a_label_that_leaves_an_older_record_in_place_is_a_widening():
    old, new = (shop(OPEN, look={"resource": "doc:{id}"} | reads) for reads in ({}, {"reads": "doc:{id}"}))
    assert verdict(old, new)[0] == "incomparable"


def test_the_end_of_a_hand_off_shows_the_parent_its_records():
    def team(inherits, **keys):
        lead = shop(OPEN, delegation={"may_call": ["aide"], "inherit_session_properties": inherits})
        return [lead, agent({"look": lead["tools"]["look"]}, "aide", entry=False, **keys)]

    old, new = team(False, returns={"enum": ["yes"]}), team(True)
    with Subject(folder("old", old)) as before, Subject(folder("new", new)) as after:
        widenings = compare(before, after, LIMITS).to_json()["agents"][0]["widenings"]
    assert "pay" in [each["subject"] for each in widenings]


def test_forgetting_a_record_can_revive_an_approval_that_was_given_without_it():
    asking = {"rules": [{"tools": ["pay"], "when": f'{ORDER}.status != "paid"', "effect": ASK}]}
    old, new = shop(**asking), shop(edit={"forgets": ["order"]}, **asking)
    with Subject(folder("old", [old])) as before, Subject(folder("new", [new])) as after:
        (widening,) = compare(before, after, LIMITS).to_json()["agents"][0]["widenings"]
    assert [step.get("call", "approve") for step in widening["witness"]] == ["pay", "approve", "look", "edit", "pay"]
    assert (widening["old"], widening["new"]) == (ASK, "allow")


def test_a_call_that_fails_after_its_result_leaves_less_where_more_is_remembered(gate_for):
    old, new = shop(f"has({ORDER})", edit={"remembers": ORDERS}), shop(f"has({ORDER})")
    for document, is_allowed in ((old, False), (new, True)):
        session = gate_for(yaml.safe_dump(document)).open_session("a")
        for tool in ("look", "edit"):
            session.record_result((call := session.decide(tool)).id, {"orders": [{"id": "A1"}]})
        session.record_failure(call.id)
        assert bool(session.decide("pay", {"id": "A1"})) == is_allowed
    assert verdict(old, new)[0] not in ("equivalent", "narrower")


def test_but_it_leaves_the_earlier_call_of_a_prerequisite(gate_for):
    session = gate_for(yaml.safe_dump(requiring(after=["look", "edit"]))).open_session("a")
    for tool in ("look", "edit"):
        session.record_result((call := session.decide(tool)).id, {})
    session.record_failure(call.id)
    assert session.decide("pay", {"id": "A1"})


def test_an_approval_is_bound_to_the_key_of_a_prerequisite_even_if_that_is_ignored():
    closed = {"args": {"required": ["id"], "properties": {"id": {"type": "string"}}}}
    rest = {"look": closed, "pay": closed | {"ignore_args": ["id"], "resource": []}, "rules": [{"tools": ["look"]}]}
    old, new = (shop(requires=[TESTED | {"id": "t", "effect": ASK} | same], **rest) for same in ({"same": ["id"]}, {}))
    assert verdict(old, new)[0] not in ("equivalent", "narrower")


def test_a_definition_and_a_constant_change_nothing():
    named = shop("o.total <= constants.most", let={"o": ORDER}, constants={"most": 5})
    assert verdict(shop(f"{ORDER}.total <= 5"), named) == ("equivalent", [])


def test_a_tool_that_gives_records_may_go():
    two = shop(OPEN)
    two["tools"]["find"] = {"props": [], "remembers": {"order": {"key": "id", "keep": ["status"]}}}
    assert verdict(two, shop(OPEN)) == ("narrower", [])


REPLAYS = {"session": {"on_policy_change": "replay"}}


def paying_once(*kept, **keys):
    remembers = {"paid": {"key": "args.id", "keep": list(kept)}}
    return shop("not has(seen.paid[id])", pay={"remembers": remembers}, **keys)


def test_a_carry_over_that_loses_records_is_safe_only_where_their_absence_stops_calls(gate_for):
    old, new = paying_once("at", **REPLAYS), paying_once("at", "total", **REPLAYS)
    session = gate_for(yaml.safe_dump(old)).open_session("a")
    session.record_result(session.decide("pay", {"id": "A1"}).id, {})
    assert not session.decide("pay", {"id": "A1"})
    assert gate_for(yaml.safe_dump(new)).session(session.id).decide("pay", {"id": "A1"})

    assert verdict(old, new)[0] not in ("equivalent", "narrower")
    assert verdict(paying_once("at"), paying_once("at", "total")) == ("equivalent", [])
    assert verdict(shop(OPEN, **REPLAYS), shop(OPEN, look=MORE_KEPT, **REPLAYS)) == ("narrower", [])


def test_a_new_price_does_not_stand_in_for_a_budget_in_a_session_that_is_carried_over(gate_for):
    def priced(cost, **session):
        return agent({"pay": {"props": [], "cost_usd": cost}}, session={"on_policy_change": "replay"} | session)

    old, new = priced(0, max_steps=1, on_exceeded="deny"), priced(1, max_spend_usd=1, on_exceeded="deny")
    session = gate_for(yaml.safe_dump(old)).open_session("a")
    assert [bool(session.decide("pay")) for _ in range(2)] == [True, False]
    assert gate_for(yaml.safe_dump(new)).session(session.id).decide("pay")

    assert verdict(old, new)[0] not in ("equivalent", "narrower")
    assert verdict(priced(1, max_spend_usd=5), priced(2, max_spend_usd=5))[0] == "narrower"
    assert verdict(priced(1, max_spend_usd=5), priced(1, max_spend_usd=4))[0] == "narrower"


def test_a_new_limit_does_not_stand_in_for_a_budget_in_a_session_that_is_carried_over(gate_for):
    def both(**session):
        budget = shop(irreversible=["pay"], approvals={"irreversible": "allow"})
        limit = budget | {"limits": [{"tools": ["pay"], "max": 1}], "session": session}
        return budget | {"session": session | {"max_irreversible": 1, "on_exceeded": "deny"}}, limit

    old, new = both(on_policy_change="replay")
    session = gate_for(yaml.safe_dump(old)).open_session("a")
    assert [bool(session.decide("pay", {"id": "A1"})) for _ in range(2)] == [True, False]
    assert gate_for(yaml.safe_dump(new)).session(session.id).decide("pay", {"id": "A1"})

    assert verdict(old, new)[0] not in ("equivalent", "narrower")
    assert verdict(*both(on_policy_change="deny")) == ("equivalent", [])


@pytest.mark.parametrize(
    ("fact", "value"),
    [
        ("sensitivity", "restricted"),
        ("domain", "billing"),
        ("blast", 2),
        ("cost_usd", 0.5),
        ("impact", {"irreversibility": 1, "blast": 0, "sensitivity": 0.5}),
        ("definition_sha256", "a" * 64),
        ("resource", []),
    ],
)
def test_a_fact_is_listed_for_review_even_if_no_check_reads_it_yet(fact, value):
    old, new = (Subject(folder(name, [shop(look=own)])) for name, own in (("old", {fact: value}), ("new", {})))
    assert [note.kind for note in notes(old.manifests, new.manifests)] == [fact]


def test_an_outcome_that_a_constant_weakens_is_listed_for_review():
    old, new = (
        Subject(folder(f"m{most}", [shop(outcomes=at_most(max="constants.most"), constants={"most": most})]))
        for most in (5, 5000)
    )
    assert [note.kind for note in notes(old.manifests, new.manifests)] == ["outcomes.at_most"]


def test_what_is_remembered_from_elsewhere_is_never_called_safe(report):
    other = yaml.safe_load(yaml.safe_dump(shop(OPEN)).replace("orders[]", "notes[]"))
    found = report("diff", folder("old", [shop(OPEN)]), folder("new", [other]))
    assert found["verdict"] not in ("equivalent", "narrower")
    assert [note["kind"] for note in found["review"]] == ["remembers"]


@pytest.mark.parametrize(
    "scope",
    [
        f"not any(has(r.owner) for r in [{ORDER}, seen.order[other]])",
        f"not has(({ORDER} if first else seen.order[other]).owner)",
        f"not has(({ORDER} if first else session.order).owner)",
    ],
)
def test_a_path_that_is_no_longer_kept_is_never_called_safe(scope):
    other = agent({"find": {"props": [], **MORE_KEPT}}, "other")
    old, new = [shop(scope, look=MORE_KEPT), other], [shop(scope), other]
    with Subject(folder("old", old)) as before, Subject(folder("new", new)) as after:
        assert compare(before, after, LIMITS).verdict not in ("equivalent", "narrower")
