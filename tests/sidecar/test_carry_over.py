"""`on_policy_change: replay`. Two gates with different manifests on one store stand for before and after a deploy."""

import random
from contextlib import ExitStack, closing

import pytest
import yaml

from apc import Conflict, Gate, OpaUnavailable
from apc.backends.local import LocalBackend
from apc.ir.node import to_json
from apc.protocol.questions import CarryOver
from apc.sidecar.service import Sidecar
from apc.sidecar.sessions import carry_over
from apc.sidecar.stores import open_store
from tests.support.manifests import codes, compile_text
from tests.support.opa import OPA_VERSIONS, start_opa
from tests.support.stores import audited, dump, records, sql

A, B, C = "untrusted_input", "sensitive_data", "state_change_or_egress"
TOOLS = {
    "fetch": {"props": [A]},
    "read": {"props": [], "resource": "file:{path}"},
    "send": {"props": [C], "cost_usd": 1},
    "think": {"props": []},
}


def policy(*others, tools=None, session=None, **keys):
    listed = {name: facts for name, facts in (TOOLS | (tools or {})).items() if facts}
    agent = {"agent": "a", "tools": listed, "session": {"on_policy_change": "replay", **(session or {})}, **keys}
    return yaml.safe_dump_all([agent, *others])


CHANGED = {"max_tokens": 99}
HELPER = {"agent": "helper", "tools": TOOLS}
DELEGATES = {"delegation": {"may_call": ["helper"]}}


@pytest.fixture
def deploy(gate_for):
    return lambda session, text: gate_for(text).session(session.id)


@pytest.mark.every_store
def test_a_session_goes_on_with_all_its_taint_and_spend(gate_for, deploy, store):
    session = gate_for(policy(tools={"read": {"props": [B]}})).open_session("a")
    session.charge(spend_usd=1)
    assert all(map(session.decide, ["send", "read"]))

    gate = gate_for(policy(tools={"read": None, "send": {"props": []}}, session={"max_spend_usd": 2.5, "max_steps": 9}))
    before, session = dump(store), gate.session(session.id)
    assert codes(session.check("fetch")) == ["rule_of_two"]
    assert dump(store) == before
    explained = str(gate.explain(session.decide("fetch").id))
    assert all(text in explained for text in ("also count as the policy loaded then", "7 of 9", "0.5 of 2.5"))
    assert session.decide("think")
    assert (len(records(store, session.id, "replay")), audited(store).broken) == (1, {})


NEW_POLICIES = {
    "a tool gains a property": ({"tools": {"read": TOOLS["read"] | {"props": [B]}}}, "rule_of_two"),
    "a resource gains one": ({"resources": {"file:hr/**": {"props": [B]}}}, "rule_of_two"),
    "another resource does": ({"resources": {"file:it/**": {"props": [B]}}}, None),
    "a pair on a new class": (
        {"tools": {"fetch": {"props": [A], "class": "web"}}, "prohibited_pairs": [["web", "send"]]},
        "prohibited_pair",
    ),
    "a sequence": ({"prohibited_sequences": [["fetch", "read", "send"]]}, "prohibited_sequence"),
    "one in another order": ({"prohibited_sequences": [["read", "fetch", "send"]]}, None),
    "one that needs two reads": ({"prohibited_sequences": [["read", "read", "send"]]}, None),
    "one on other resources": ({"prohibited_sequences": [[{"class": "read", "resource": "file:it/**"}, "send"]]}, None),
    "a case that the lost arguments might have met": (
        {"tools": {"read": TOOLS["read"] | {"cases": [{"when": "has(raw)", "props": [B]}]}}},
        "rule_of_two",
    ),
    "a template that they might have filled": (
        {"tools": {"read": {"props": [], "resource": "doc:{id}"}}, "resources": {"doc:hr/**": {"props": [B]}}},
        "rule_of_two",
    ),
    "blast": (
        {
            "tools": {"send": {"props": [C], "blast": 0.3}},
            "resources": {"file:**": {"blast": 0.8}},
            "session": {"max_blast_radius": 1},
        },
        "budget_blast",
    ),
    "irreversibility": (
        {"irreversible": ["read", "send"], "approvals": {"irreversible": "allow"}, "session": {"max_irreversible": 1}},
        "budget_irreversible",
    ),
}


@pytest.mark.parametrize("change", NEW_POLICIES)
def test_earlier_calls_count_as_the_new_policy_takes_them(gate_for, deploy, change):
    keys, code = NEW_POLICIES[change]
    session = gate_for(policy()).open_session("a")
    assert [bool(session.decide(*call)) for call in (["fetch"], ["read", {"path": "hr/pay"}], ["read"])] == [1, 1, 0]
    assert codes(deploy(session, policy(**keys)).decide("send")) == ([code] if code else [])


def test_cases_that_have_not_changed_are_not_held_against_a_session(gate_for, deploy):
    tools = {"read": {"props": [], "cases": [{"when": "has(raw)", "props": [B]}]}}
    session = gate_for(policy(tools=tools)).open_session("a")
    assert all(map(session.decide, ["fetch", "read"]))
    assert deploy(session, policy(tools=tools, session=CHANGED)).decide("send")


@pytest.mark.every_store
def test_approvals_on_changed_terms_lapse_and_rejections_stay(gate_for):
    asks = {
        "irreversible": ["send"],
        "approvals": {"grants": [{"classes": ["send"], "max_uses": 9, "ttl_seconds": 99}]},
    }
    old = gate_for(policy(**asks))
    session = old.open_session("a")
    pending, approved, granted, rejected = (session.decide("send", {"n": n}).approval_id for n in range(4))
    old.approve(approved, "r")
    old.approve(granted, "r", grant=True)
    old.reject(rejected, "r")

    asks["approvals"]["ttl_seconds"] = 60
    new = gate_for(policy(**asks, session=CHANGED))
    moved = new.session(session.id)
    for ask in (moved.check, moved.decide, session.decide):
        assert [ask("send", {"n": n}).effect for n in range(4)] == ["require_approval"] * 3 + ["deny"]
    assert {moved.wait(request) for request in (pending, approved, granted)} == {"lapsed"}
    with pytest.raises(Conflict, match="lapsed"):
        new.approve(pending, "r")


def test_a_rejection_outlasts_a_change_of_which_arguments_are_ignored(gate_for, deploy):
    gate = gate_for(policy(irreversible=["send"]))
    session = gate.open_session("a")
    gate.reject(session.decide("send", {"why": "x"}).approval_id, "r")
    moved = deploy(session, policy(irreversible=["send"], tools={"send": {"props": [], "ignore_args": ["why"]}}))
    assert "approval_rejected" in codes(moved.decide("send", {"why": "x"}))


def test_a_second_replay_keeps_what_the_first_found(gate_for, deploy):
    keys = {"classes": ["secret"], "prohibited_sequences": [["secret", "send"]]}
    session = gate_for(policy(**keys)).open_session("a")
    session.decide("think")
    for facts in ({"props": [], "class": "secret"}, None):
        assert codes(deploy(session, policy(**keys, tools={"think": facts})).decide("send")) == ["prohibited_sequence"]


REFUSALS = {
    "the default": yaml.safe_dump({"agent": "a", "tools": TOOLS}),
    "a layer says deny": policy({"global": "g", "session": {"on_policy_change": "deny"}}),
    "a sub-agent says deny": policy(HELPER | {"session": {"on_policy_change": "deny"}}, **DELEGATES),
    "an intent is now required": policy(session={"require_intent": True}),
    "it is no entry any more": policy(entry=False),
    "the agent is gone": yaml.safe_dump(HELPER),
}


@pytest.mark.parametrize("refusal", REFUSALS)
def test_a_session_that_the_new_policy_would_not_have_stays_behind(gate_for, deploy, refusal):
    session = gate_for(policy()).open_session("a")
    assert codes(deploy(session, REFUSALS[refusal]).decide("think")) == ["policy_changed"]
    assert session.decide("think")


def test_a_layer_can_turn_it_on_for_sessions_that_are_already_open(gate_for, deploy):
    plain = REFUSALS["the default"]
    session = gate_for(plain).open_session("a")
    assert deploy(session, f"{plain}---\nglobal: g\nsession: {{on_policy_change: replay}}").decide("think")


@pytest.mark.parametrize(
    "narrower",
    [policy(HELPER), policy(HELPER, **DELEGATES, session={"max_delegation_depth": 0})],
    ids=["unlisted", "deep"],
)
def test_a_sub_agent_that_could_no_longer_be_started_stays_behind_and_its_taint_does_not(gate_for, deploy, narrower):
    root = gate_for(policy(HELPER, **DELEGATES, prohibited_sequences=[["fetch", "send"]])).open_session("a")
    helper = root.delegate("helper")
    helper.decide("fetch")
    assert codes(deploy(helper, narrower).decide("think")) == ["policy_changed"]
    assert deploy(root, narrower).decide("think")
    # Back under the first policy, after a rollback, with the cursor that the second one did not have.
    assert codes(helper.decide("send")) == ["prohibited_sequence"]


def test_an_inherited_blast_ceiling_narrows_and_never_widens(gate_for, deploy):
    tools = TOOLS | {"send": {"props": [], "blast": 1}}

    def limited(ceiling):
        return policy(HELPER | {"tools": tools}, tools=tools, **DELEGATES, session={"max_blast_radius": ceiling})

    helper = gate_for(limited(10)).open_session("a").delegate("helper")
    assert deploy(helper, limited(5)).decide("send")
    assert [codes(deploy(helper, limited(ceiling)).decide("send")) for ceiling in (2, 10)] == [["budget_blast"]] * 2


def test_a_history_that_does_not_verify_is_not_replayed(gate_for, deploy, store):
    session = gate_for(policy()).open_session("a")
    assert all(map(session.decide, ["fetch", "think"]))
    sql(store, "DELETE FROM records WHERE body LIKE '%fetch%'")
    assert codes(deploy(session, policy(session=CHANGED)).decide("think")) == ["policy_changed"]


@pytest.mark.parametrize(("meanwhile", "expected"), [("charge", []), ("call", ["prohibited_pair"])])
def test_a_history_is_folded_again_only_if_a_call_has_joined_it(gate_for, monkeypatch, meanwhile, expected):
    old = gate_for(policy(HELPER, **DELEGATES)).open_session("a")
    helper = old.delegate("helper")
    new = gate_for(policy(HELPER, **DELEGATES, prohibited_pairs=[["think", "send"]]))
    query, folds = new._backend.sidecar._engine.query, []

    def interrupted(rule, document):
        if isinstance(document, CarryOver) and not document.history and document.intent is None:
            folds.append(helper.decide("think") if meanwhile == "call" and not folds else helper.charge(tokens=1))
        return query(rule, document)

    monkeypatch.setattr(new._backend.sidecar._engine, "query", interrupted)
    assert codes(new.session(old.id).decide("send")) == expected
    assert len(folds) == {"charge": 1, "call": 2}[meanwhile]


def test_a_session_is_carried_over_although_another_process_charges_it_during_every_query(gate_for, store, monkeypatch):
    old = gate_for(policy(HELPER, **DELEGATES)).open_session("a")
    helper = old.delegate("helper")
    new = gate_for(policy(HELPER, **DELEGATES, session=CHANGED))
    query, charges = new._backend.sidecar._engine.query, []

    def interrupted(rule, document):
        if not sql(store, "SELECT 1 FROM records WHERE kind = 'replay'"):
            charges.append(helper.charge(tokens=1))
        return query(rule, document)

    monkeypatch.setattr(new._backend.sidecar._engine, "query", interrupted)
    assert new.session(old.id).decide("send")
    assert sql(store, "SELECT tokens FROM principals") == [(len(charges),)] * 2
    assert new.session(helper.id).decide("think")


def test_a_fault_in_mid_replay_changes_nothing(gate_for, store, monkeypatch):
    helper = gate_for(policy(HELPER, **DELEGATES)).open_session("a").delegate("helper")
    new = gate_for(policy(HELPER, **DELEGATES, session=CHANGED))
    query = new._backend.sidecar._engine.query
    for failing in ("open", "replay", "delegate", None):

        def flaky(rule, document, failing=failing):
            if rule == "decision" and to_json(document)["action"] == failing:
                raise OpaUnavailable("down")
            return query(rule, document)

        monkeypatch.setattr(new._backend.sidecar._engine, "query", flaky)
        assert codes(new.session(helper.id).decide("think")) == (["engine_unavailable"] if failing else [])


@pytest.mark.parametrize("version", OPA_VERSIONS)
def test_a_replay_reaches_the_state_that_the_new_policy_would_have_reached_itself(tmp_path, monkeypatch, version):
    monkeypatch.setattr(carry_over, "_CALLS_PER_QUERY", 4)
    rng = random.Random(3)
    names = [f"t{number}" for number in range(5)]
    plain = {name: {"props": [], "resource": "r:{ids}"} for name in names}

    def step():
        return {"class": rng.choice(names), "resource": rng.choice(["r:**", "r:1", "r:2"])}

    labelled = {
        "tools": {
            n: plain[n] | {"props": rng.sample([A, B], rng.randrange(2)), "blast": 0.25, "domain": n} for n in names
        },
        "resources": {"r:1": {"props": [B], "blast": 0.5}, "r:*": {"blast": 0.125}},
        "irreversible": ["t1"],
        "approvals": {"irreversible": "allow"},
        "prohibited_sequences": [[*(step() for _ in range(rng.randrange(1, 6))), "send"] for _ in range(8)],
    }
    with ExitStack() as stack:
        store = stack.enter_context(closing(open_store(tmp_path / "state.db")))
        engines = [start_opa(compile_text(tmp_path, policy(**keys)), version) for keys in ({"tools": plain}, labelled)]
        old, new = (Gate(LocalBackend(Sidecar(stack.enter_context(closing(engine)), store))) for engine in engines)
        for length in range(0, 24, 2):
            calls = [(rng.choice(names), {"ids": rng.sample(range(4), rng.randrange(1, 3))}) for _ in range(length)]
            moved, fresh = old.open_session("a"), new.open_session("a")
            assert all(session.decide(*call) for session in (moved, fresh) for call in calls)
            assert all(new.session(session.id).decide("think") for session in (moved, fresh))
            with store.read() as reader:
                replayed, reached = (reader.session_state(session.id) for session in (moved, fresh))
            # No check has seen what a replay adds, so no policy is said to have added it.
            assert not any(replayed.pop("added_by", {}).values())
            assert replayed == {key: value for key, value in reached.items() if key != "added_by"}
    assert max(reached["cursors"].values()) > 1
