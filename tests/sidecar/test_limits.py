"""Counts that sessions share hold under races, on either store, and outlast a change of policy."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from apc import Forbidden, InvalidInput, NotFound
from apc.sidecar.stores.sqlite import SqliteStore
from tests.support.manifests import codes
from tests.support.opa import Recording
from tests.support.stores import records, sql

SECOND = 10**6


def agent(guard):
    return f"""
    agent: a
    tools: {{pay: {{props: [], resource: "invoice:{{id}}", cost_usd: 1}}}}
    {guard}
    """


def race(gates, call, *, racers=16, one_session=False):
    shared = gates[0].open_session("a", user="ann").id
    sessions = [
        gate.session(shared) if one_session else gate.open_session("a", user="ann") for gate in gates * (racers // 2)
    ]
    with ThreadPoolExecutor(racers) as pool:
        return list(pool.map(lambda number: sessions[number].decide("pay", call(number)), range(racers)))


@pytest.mark.every_store
@pytest.mark.parametrize(
    ("guard", "ids", "admitted"),
    [
        ("limits: [{tools: [pay], max: 5, per: agent, window_seconds: 3600}]", 16, 5),
        ("limits: [{tools: [pay], sum: amount, max: 10000, per: user}]", 16, 3),
        ("limits: [{tools: [pay], max: 1, per: resource}]", 2, 2),
        ("limits: [{distinct: 'invoice:**', max: 2, per: user}]", 4, 8),
        ("session: {max_lifetime_spend_usd: 4}", 16, 4),
    ],
    ids=["count", "sum", "resource", "distinct", "lifetime"],
)
def test_racing_sessions_on_two_gates_pass_no_limit(gate_for, guard, ids, admitted):
    decisions = race([gate_for(agent(guard)), gate_for(agent(guard))], lambda n: {"id": n % ids, "amount": 3000})
    assert sum(map(bool, decisions)) == admitted
    assert {code for decision in decisions for code in codes(decision)} <= {"limit", "budget_lifetime"}


@pytest.mark.every_store
@pytest.mark.parametrize(
    "guard",
    [
        "limits: [{tools: [pay], max: 3, per: agent}]",
        "limits: [{tools: [pay], sum: amount, max: 3, per: user}, {tools: [pay], max: 9, per: user}]",
        "limits: [{distinct: 'invoice:**', max: 3, per: agent}]",
        "session: {max_lifetime_spend_usd: 3}",
    ],
    ids=["count", "sum", "distinct", "lifetime"],
)
@pytest.mark.parametrize(("meanwhile", "queries", "effect"), [(2, 1, "allow"), (3, 2, "deny")])
def test_opa_is_asked_again_only_if_others_have_used_up_the_headroom(
    gate_for, monkeypatch, guard, meanwhile, queries, effect
):
    gate, other = gate_for(agent(guard)), gate_for(agent(guard)).open_session("a")
    session, query, asked = gate.open_session("a"), gate._backend.sidecar._engine.query, []

    def interrupted(rule, document):
        if rule == "decision":
            assert all(other.decide("pay", {"id": n, "amount": 1}) for n in range(0 if asked else meanwhile))
            asked.append(document)
        return query(rule, document)

    monkeypatch.setattr(gate._backend.sidecar._engine, "query", interrupted)
    assert (session.decide("pay", {"id": "own", "amount": 1}).effect, len(asked)) == (effect, queries)


def test_a_limit_on_another_case_of_the_tool_never_makes_a_call_ask_again(gate_for, monkeypatch):
    manifest = """
    agent: a
    tools: {file: {props: [], class: write, cases: [{when: has(peek), class: peek}]}}
    limits: [{classes: [write], max: 100, per: agent}]
    """
    gate, other = gate_for(manifest), gate_for(manifest).open_session("a")
    session, query, writes = gate.open_session("a"), gate._backend.sidecar._engine.query, []

    def interrupted(rule, document):
        if rule == "decision":
            writes.append(other.decide("file").effect)
        return query(rule, document)

    monkeypatch.setattr(gate._backend.sidecar._engine, "query", interrupted)
    assert (session.decide("file", {"peek": True}).effect, writes) == ("allow", ["allow"])


@pytest.mark.every_store
def test_racing_probes_get_no_more_denials_than_the_ceiling(gate_for):
    manifest = agent("session: {max_denials: 3}")
    decisions = race([gate_for(manifest), gate_for(manifest)], lambda _: {}, one_session=True)
    expected = {"invalid_arguments": 3, "budget_denials invalid_arguments": 1, "suspended": 12}
    assert Counter(" ".join(codes(decision)) for decision in decisions) == expected


@pytest.mark.every_store
def test_counts_outlast_retention_and_a_new_maximum_but_not_a_new_id(apc, gate_for, store):
    def pays(guard):
        gate = gate_for(agent(f"limits: [{guard}, {{tools: [pay], max: 9}}, {{distinct: '**', max: 9}}]"))
        return bool(gate.open_session("a").decide("pay", {"id": 1}))

    assert pays("{id: x, tools: [pay], max: 1, per: agent}")
    assert apc("audit", "prune", "--sessions-older-than=0s", f"--store={store}").exit_code == 0
    assert [sql(store, f"SELECT count(*) FROM {table}") for table in ("totals", "items")] == [[(1,)], [(0,)]]
    assert [pays("{id: x, tools: ['*'], max: 2, per: agent, window_seconds: 999}") for _ in range(2)] == [True, False]
    assert pays("{id: y, tools: [pay], max: 1, per: agent}")


def test_two_windows_on_one_count_and_a_clock_that_goes_back(gate_for):
    gate = gate_for(
        agent("limits: [{tools: [pay], max: 2, window_seconds: 10}, {tools: [pay], max: 3, window_seconds: 99}]")
    )
    session, start = gate.open_session("a"), gate._backend.sidecar.clock()

    def pays_at(seconds):
        gate._backend.sidecar.clock = lambda: start + seconds * SECOND
        return bool(session.decide("pay", {"id": 1}))

    assert list(map(pays_at, (50, 20, 21, 59, 60, 80, 149))) == [True, True, False, False, True, False, True]
    assert "limit denies: this call would pass the limit of 3 calls per session in 99 s" in str(gate.explain())
    assert "3 had been counted" in str(gate.explain())


def test_an_amount_that_was_approved_unread_uses_the_limit_up(gate_for):
    limit = "{tools: [pay], sum: amount, effect: require_approval, %s}"
    gate = gate_for(agent(f"limits: [{limit % 'max: 10000'}, {limit % 'max: 50, window_seconds: 10'}]"))
    start = gate._backend.sidecar.clock()
    gate._backend.sidecar.clock = lambda: start
    session, unread = gate.open_session("a"), {"id": 1, "amount": "9000"}
    gate.approve(session.decide("pay", unread).approval_id, "rita")
    assert session.decide("pay", unread)
    gate._backend.sidecar.clock = lambda: start + 11 * SECOND
    assert session.decide("pay", {"id": 2, "amount": 0}).effect == "require_approval"


UNCOUNTABLE = {
    "nothing": lambda _key: {},
    "no amount": lambda key: {"counted": {key: {"resources": []}}},
    "a negative amount": lambda key: {"counted": {key: {"amount": -1, "resources": []}}},
    "a resource that is none": lambda key: {"counted": {key: {"amount": SECOND, "resources": [1]}}},
    "another limit": lambda _key: {"counted": {"other": {"amount": SECOND, "resources": []}}},
    "the form of an older bundle": lambda key: {"counted": {key: []}},
}


@pytest.mark.parametrize("said", UNCOUNTABLE.values(), ids=UNCOUNTABLE)
def test_an_allow_that_does_not_say_what_to_count_is_a_denial(gate_for, monkeypatch, said):
    gate = gate_for(agent("limits: [{tools: [pay], max: 1}]"))
    session, engine = gate.open_session("a"), gate._backend.sidecar._engine
    query = engine.query

    def altered(rule, document):
        result = query(rule, document)
        if rule == "decision":
            [key] = result["next"].pop("counted")
            result["next"] |= said(key)
        return result

    with monkeypatch.context() as patch:
        patch.setattr(engine, "query", altered)
        assert codes(session.decide("pay", {"id": 1})) == ["engine_unavailable"]
    assert [codes(session.decide("pay", {"id": 1})) for _ in range(2)] == [[], ["limit"]]


def test_a_session_that_is_replayed_into_a_ceiling_meets_it_and_a_pause_is_no_probing(gate_for):
    delegating = "delegation: {may_call: [a]}\n    session: {on_policy_change: replay%s}"
    session = gate_for(agent(delegating % "")).open_session("a")
    gate = gate_for(agent(delegating % ", max_lifetime_spend_usd: 1, max_denials: 0"))
    helper = gate.session(session.id).delegate("a")
    helper.charge(spend_usd=2)
    assert [codes(helper.decide("pay", {"id": 1})) for _ in range(2)] == [["budget_lifetime"]] * 2
    gate.reset_spend("a")
    assert helper.decide("pay", {"id": 1})


def test_a_preview_counts_nothing_and_a_distinct_resource_leaves_the_window(gate_for):
    gate = gate_for(agent("limits: [{distinct: 'invoice:*', max: 1, window_seconds: 10}]"))
    session, start = gate.open_session("a"), gate._backend.sidecar.clock()
    gate._backend.sidecar.clock = lambda: start
    assert all(
        [session.check("pay", {"id": 1}), session.decide("pay", {"id": 2}), not session.decide("pay", {"id": 1})]
    )
    gate._backend.sidecar.clock = lambda: start + 10 * SECOND
    assert [bool(session.decide("pay", {"id": n})) for n in (1, 2)] == [True, False]


@pytest.mark.every_store
def test_a_pause_ends_when_an_operator_or_the_manifest_raises_the_ceiling(apc, report, gate_for, store, monkeypatch):
    monkeypatch.setenv("APC_STORE", str(store))
    gate = gate_for(agent("session: {max_lifetime_spend_usd: 1.5}"))
    session = gate.open_session("a")
    assert [bool(session.decide("pay", {"id": 1})) for _ in range(2)] == [True, False]
    assert "apc spend raise a --usd AMOUNT" in str(gate.explain())
    assert report("spend", "list")["agents"] == [
        {"agent": "a", "spent_usd": "1", "allowance_usd": "0", "paused_at_usd": "1.5"}
    ]
    assert apc("spend", "raise", "a", "--usd=0.5", "--operator=olga").exit_code == 0
    assert [bool(session.decide("pay", {"id": 1})) for _ in range(2)] == [True, False]
    assert gate_for(agent("session: {max_lifetime_spend_usd: 2.5}")).open_session("a").decide("pay", {"id": 1})
    assert [
        apc("spend", *words).exit_code for words in (["reset", "b"], ["raise", "a", "--usd=-1"], ["reset", "a"])
    ] == [2, 2, 0]
    assert [(each["kind"], each["spent"]) for each in records(store, "journal", "spend_raised", "spend_reset")] == [
        ("spend_raised", SECOND),
        ("spend_reset", 3 * SECOND),
    ]


def test_only_an_operator_ends_a_pause_over_http(serve):
    server = serve(agent("session: {max_lifetime_spend_usd: 0.5}"))
    host, operator = server.gate("host"), server.gate("operator")
    session = host.open_session("a")
    assert not session.decide("pay", {"id": 1})
    for error, gate, given in (
        (Forbidden, host, ("a", 1)),
        (NotFound, operator, ("b", 1)),
        (InvalidInput, operator, ("a", None)),
    ):
        with pytest.raises(error):
            gate.raise_spend(*given)
    operator.raise_spend("a", 0.5)
    assert session.decide("pay", {"id": 1})
    operator.reset_spend("a")
    assert server.client("operator").get("/v1/spend").json()["agents"][0]["spent_usd"] == "0"


def test_an_agent_without_guard_rails_pays_nothing_for_anothers(gate_for, monkeypatch):
    statements, connect = [], SqliteStore._connect

    def traced(self):
        connection = connect(self)
        connection.set_trace_callback(statements.append)
        return connection

    monkeypatch.setattr(SqliteStore, "_connect", traced)
    other = "---\nagent: b\ntools: {pay: {props: []}}\nlimits: [{tools: [pay], max: 1}]\ncontent: {deny: [email]}\n"
    gate = gate_for(
        "agent: a\ntools: {pay: {props: [state_change_or_egress], text_args: [body], cost_usd: 1}}\n" + other
    )
    sidecar = gate._backend.sidecar
    recording = sidecar._engine = Recording(sidecar._engine)
    for name, is_guarded in (("a", False), ("b", True)):
        session = gate.open_session(name)
        statements.clear()
        session.charge(spend_usd=1)
        assert session.decide("pay", {"body": "a@b.example"})
        assert (
            any(table in statement for statement in statements for table in ("totals", "items", "spends")) == is_guarded
        )
        assert ("tallies" in recording.exchanges[-1][0]["call"]) == is_guarded
