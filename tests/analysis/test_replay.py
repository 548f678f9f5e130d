"""apc replay, on stores that a real sidecar and a real OPA have filled."""

import random
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from apc.bundle.build import compile_folder
from apc.errors import OpaUnavailable
from apc.language.units import MILLION
from apc.opa.binary import cached_program
from apc.scenarios import runner, stage
from apc.sidecar.stores import open_store
from tests.analysis.recording import Studio, erase_arguments
from tests.properties.seeds import seeds
from tests.support.manifests import write_folder
from tests.support.opa import OPA_VERSIONS, scenarios_in, start_opa
from tests.support.paths import CASES, REPOSITORY
from tests.support.stores import dump, sql

DESK = """
agent: desk
session: {max_steps: 9}
irreversible: [refund]
tools:
  read: {props: [], resource: "doc:{path}"}
  find: {props: [], scope: "customer == session.customer"}
  note: {props: []}
  refund: {props: [], scope: "amount <= 200", ignore_args: [why]}
"""


def listed(result, what):
    return [entry for session in result["sessions"] for entry in session[what]]


def flips(result):
    return [(flip["subject"], flip["was"], *flip["possible"]) for flip in listed(result, "flips")]


def assert_nothing_changed(result, at_least):
    assert result["sessions"] == []
    assert result["total"]["same"] >= at_least
    assert result["total"]["not_reached"] == 0


@pytest.mark.parametrize(
    ("name", "erased"),
    [
        ("approvals", False),
        ("budgets", True),
        ("reviewers", True),
        ("provenance", False),
        ("provenance", True),
        ("labels", False),
        ("hand-off", True),
        ("monitor", True),
        ("limits", False),
        ("pauses", False),
        ("outgoing", True),
        ("records", False),
        ("records", True),
        ("prerequisites", True),
    ],
)
def test_unchanged_manifests_flip_nothing(name, erased, store, replay, monkeypatch):
    """These scenarios have approvals, quorums, grants, delays, suspensions and an operator's actions."""
    folder = CASES / name
    monkeypatch.setattr(stage, "open_store", lambda _: open_store(store))
    scenarios = scenarios_in(folder)
    with closing(start_opa(compile_folder(folder), scenarios=scenarios)) as engine:
        for scenario in scenarios:
            assert runner.play(scenario, engine) is None
            for shared in ("labels", "totals", "items", "item_counts", "spends"):
                sql(store, f"DELETE FROM {shared}")
    decisions = sql(store, "SELECT count(effect) FROM records")[0][0]

    if erased:
        erase_arguments(store)
    assert_nothing_changed(replay(folder), decisions)


CLERK = """
agent: clerk
provenance: {kinds: {email: {from_request: true, allow: ["*@corp.example"]}}}
properties: {exempt: [{when: vouched()}]}
delegation: {may_call: [judge], inherit_session_properties: false}
tools:
  contacts: {props: [sensitive_data], vouches: [{kind: email, field: address}]}
  send: {props: [state_change_or_egress], trusted_args: {to: email}}
  load: {props: [], reads: "memory:{key}"}
  post: {props: [state_change_or_egress]}
---
agent: judge
returns: {enum: [safe, unsafe]}
"""


def doubts(result):
    return [(entry["subject"], *entry["possible"]) for entry in listed(result, "unknown")]


def test_values_that_are_gone_are_unknown_under_other_terms(studio, replay):
    session = studio.gate(CLERK).open_session("clerk")
    assert session.decide("send", {"to": "bob@corp.example"})
    assert not session.decide("send", {"to": "eve@partner.example"})
    session.record_result(session.decide("contacts").id, {"address": "ann@else.example"})
    assert not session.decide("send", {"to": "eve@else.example"})
    under = ("--recorded-under", studio.folders[0])

    unrelated = replay(CLERK.replace("tools:", "session: {max_steps: 9}\ntools:"), *under)
    assert_nothing_changed(unrelated, 5)
    other = replay(CLERK.replace("*@corp", "*@partner").replace("field: address", "field: note"), *under)
    assert flips(other) == [("send", "require_approval", "allow")]
    assert doubts(other) == [("send", "allow", "require_approval")] * 2


def test_labels_are_unknown_where_nobody_looked_them_up(studio, replay):
    session = studio.gate(CLERK.replace(', reads: "memory:{key}"', "")).open_session("clerk")
    assert session.decide("post")
    assert session.decide("load", {"key": "k"})
    assert doubts(replay(CLERK.replace("memory:{key}", "memory"), "--recorded-under", studio.folders[0])) == [
        ("load", "allow", "require_approval")
    ]


def test_answers(studio, replay):
    judge = studio.gate(CLERK).open_session("clerk").delegate("judge")
    assert not judge.answer("unsure")
    assert judge.answer("safe")
    under = ("--recorded-under", studio.folders[0])

    assert doubts(replay(CLERK.replace("safe, unsafe", "safe"), *under)) == [("the answer of judge", "allow", "deny")]
    assert_nothing_changed(replay(CLERK.replace("unsafe]", "unsafe, odd]"), *under), 4)
    assert flips(replay(CLERK.replace("unsafe]", "unsure]"), *under))[0] == ("the answer of judge", "deny", "allow")


def test_a_tighter_policy_flips_what_it_would_have_stopped(studio, replay, apc, store):
    session = studio.gate(DESK).open_session("desk", user="u\x1b[2J", context={"customer": "c"})
    decisions = [session.decide("read", {"path": path}) for path in ("a", "hr/\u202epay", "b")]
    before = dump(store)
    Path(f"{store}.key").unlink()

    result = replay(DESK + 'rules: [{id: no-hr, resources: ["doc:hr/**"]}]')

    (flip,) = listed(result, "flips")
    assert (flip["decision"], flip["was"], flip["now"]) == (decisions[1].id, "allow", "deny")
    assert [reason["id"] for reason in flip["reasons"]] == ["no-hr"]
    assert (result["total"]["same"], result["total"]["unknown"]) == (3, 0)
    printed = apc("replay", "--manifests", "new", "--store", store)
    assert printed.exit_code == 1
    assert "allow -> deny  read on doc:hr/\\u202epay" in printed.stdout
    assert "for u\\x1b[2J" in printed.stdout
    assert dump(store) == before
    assert not Path(f"{store}.key").exists()


def test_a_looser_policy_reads_the_arguments_of_refused_calls_until_they_are_erased(studio, replay, store):
    session = studio.gate(DESK).open_session("desk")
    session.decide("refund", {"amount": 300})
    session.decide("refund", {"amount": 900})
    looser = DESK.replace("200", "500")

    assert flips(replay(looser)) == [("refund", "deny", "require_approval")]
    erase_arguments(store)
    result = replay(looser)
    assert flips(result) == []
    assert [call["lacks"] for call in listed(result, "unknown")] == [["args", "facts"]] * 2


@pytest.mark.parametrize("version", OPA_VERSIONS)
def test_an_unknown_call_is_listed_and_stays_in_the_history(studio, replay, monkeypatch, version):
    session = studio.gate(DESK).open_session("desk", context={"customer": "c"})
    found = session.decide("find", {"customer": "c"})
    session.decide("note")
    monkeypatch.setenv("APC_OPA", str(cached_program("opa", version)))

    result = replay(DESK + "prohibited_pairs: [[find, note]]")

    (unknown,), (flip,) = listed(result, "unknown"), listed(result, "flips")
    assert (unknown["decision"], unknown["needed_by"]) == (found.id, ["condition at agent.yaml:6:21"])
    assert (flip["subject"], flip["now"], flip["after_unknown"]) == ("note", "deny", True)


def test_the_old_manifests_settle_checks_that_have_not_changed(studio, apc, store):
    studio.gate(DESK).open_session("desk", context={"customer": "c"}).decide("find", {"customer": "c"})
    write_folder(Path("new"), DESK.replace("max_steps: 9", "max_steps: 8"))
    command = ("replay", "--manifests", "new", "--store", store, "--strict")

    alone = apc(*command)
    assert (alone.exit_code, "lacks its arguments and facts, for condition" in alone.stdout) == (1, True)
    helped = apc(*command, "--recorded-under", studio.folders[0])
    assert (helped.exit_code, helped.stdout) == (0, "0 flipped, 0 unknown and 2 the same, in 1 session\n")


def test_an_approved_call_has_its_requests_arguments_and_is_not_made_twice(studio, replay):
    gate = studio.gate(DESK)
    session = gate.open_session("desk")
    gate.approve(session.decide("refund", {"amount": 150}).approval_id, "ann")
    assert session.decide("refund", {"amount": 150})
    session.decide("note")

    assert flips(replay(DESK.replace("200", "100"))) == [
        ("refund", "require_approval", "deny"),
        ("refund", "allow", "deny"),
    ]
    assert flips(replay(DESK + "approvals: {reviewers: [bob]}")) == [("refund", "allow", "require_approval")]
    unasked = replay(DESK.replace("irreversible: [refund]", "").replace("max_steps: 9", "max_steps: 2"))
    assert flips(unasked) == [("refund", "require_approval", "allow")]
    assert unasked["total"]["not_reached"] == 1


def test_times_charges_intents_and_delegations_are_kept(studio, replay):
    team = """
    agent: lead
    session: {max_tokens: 900, max_wall_clock_seconds: 900, on_exceeded: deny}
    tools: {a: {props: []}, b: {props: []}}
    delegation: {may_call: [helper]}
    ---
    agent: helper
    tools: {a: {props: []}}
    """
    gate = studio.gate(team)
    late = gate.open_session("lead", intent={"actions": ["a"]})
    assert not late.decide("b")
    studio.now += 100 * MILLION
    late.decide("a")
    costly = gate.open_session("lead")
    helper = costly.delegate("helper")
    helper.charge(tokens=100)
    helper.decide("a")

    tighter = listed(replay(team.replace("900", "50")), "flips")
    assert [(flip["chain"], flip["reasons"][0]["code"]) for flip in tighter] == [
        (["lead", "helper"], "budget_tokens"),
        (["lead"], "budget_time"),
    ]
    alone = replay(team.replace("[helper]", "[]"), "--agent", "helper")
    assert flips(alone) == [("helper", "allow", "deny")]
    assert (alone["total"]["sessions"], alone["total"]["not_reached"]) == (1, 1)


def test_kill_switches_and_faults_are_no_flips(studio, replay, monkeypatch):
    tight = DESK.replace("max_steps: 9", "max_steps: 1")
    gate = studio.gate(tight)
    session = gate.open_session("desk")
    with monkeypatch.context() as broken:
        broken.setattr(studio.engines[0], "query", _out_of_order)
        assert session.decide("note").reasons[0].code == "engine_unavailable"
    gate.halt("desk", "op")
    session.decide("note")
    gate.release("desk", "op")
    studio.now += MILLION
    codes = [[reason.code for reason in session.decide("note").reasons] for _ in range(3)]
    assert codes == [[], ["budget_steps"], ["suspended"]]
    studio.now += MILLION
    gate.halt(None, "op")
    assert session.decide("note").reasons[0].code == "suspended"

    unchanged = replay(tight)
    assert_nothing_changed(unchanged, 5)
    assert unchanged["total"]["not_by_policy"] == 2
    # The last call would have met the kill switch in place of the suspension.
    assert flips(replay(DESK)) == [("note", "deny", "allow")] * 2


def _out_of_order(*_):
    raise OpaUnavailable("out of order")


def test_a_session_that_was_carried_over_starts_from_there(studio, replay, store):
    first = """
    agent: lead
    session: {on_policy_change: replay, max_steps: 99, max_tokens: 99, on_exceeded: deny}
    irreversible: [pay]
    tools: {a: {props: []}, b: {props: []}, c: {props: []}, pay: {props: []}}
    delegation: {may_call: [kept, dropped]}
    ---
    agent: kept
    tools: {c: {props: []}}
    ---
    agent: dropped
    tools: {c: {props: []}}
    """
    second = first.replace("max_steps: 99", "max_steps: 5").replace("kept, dropped", "kept")
    second = second.replace("irreversible:", "approvals: {ttl_seconds: 60}\n    irreversible:")
    second = second.replace("irreversible:", "rules: [{tools: [a]}]\n    prohibited_pairs: [[a, b]]\n    irreversible:")
    gate = studio.gate(first)
    session = gate.open_session("lead")
    kept, dropped = session.delegate("kept"), session.delegate("dropped")
    session.decide("a")
    gate.reject(session.decide("pay", {"n": 1}).approval_id, "ann")
    gate.approve(session.decide("pay", {"n": 2}).approval_id, "ann")
    gate = studio.gate(second)
    script = [(session, "b", 0), (session, "pay", 1), (session, "pay", 2), (dropped, "c", 0), *[(kept, "c", 0)] * 3]
    decisions = [gate.session(who.id).decide(tool, {"n": number}) for who, tool, number in script]
    assert [decision.reasons[0].code if decision.reasons else None for decision in decisions] == [
        *("prohibited_pair", "approval_rejected", "irreversible", "policy_changed", None, None, "budget_steps")
    ]

    assert flips(replay(first)) == [("b", "deny", "allow"), ("c", "deny", "allow")]
    erase_arguments(store)
    result = replay(second)
    assert_nothing_changed(result, 6)
    assert result["total"]["before_carry_over"] == 6


VARIED = """
agent: varied
session: {{max_steps: {steps}, max_blast_radius: 1, on_exceeded: {exceeded}}}
properties: {{exempt: [{{tools: [mail], when: "n == {exempt}"}}]}}
resources: {{"doc:{secret}": {{props: [sensitive_data], blast: 0.3}}}}
rules: [{{tools: [read, pay], when: "n > {large}", effect: {effect}}}]
prohibited_pairs: [[{pair}, large]]
tools:
  web: {{props: [untrusted_input], args: {{properties: {{n: {{maximum: {most}}}, m: {{}}, to: {{}}}}}}}}
  read: {{props: [], resource: "doc:{{{field}}}"}}
  mail: {{props: [state_change_or_egress], recipients: ["*@{domain}.example"]}}
  pay: {{props: [], scope: "m <= facts.limit or m == {free}", cases: [{{when: "m > {case}", class: large}}]}}
"""
CHOICES = {
    **dict.fromkeys(("exempt", "secret", "large", "most", "free", "case"), (1, 2)),
    "steps": (5, 9),
    "exceeded": ("suspend", "deny"),
    "effect": ("deny", "require_approval"),
    "pair": ("web", "mail"),
    "field": ("n", "m"),
    "domain": ("a", "b"),
}


@pytest.mark.parametrize("seed", seeds(1))
def test_no_verdict_is_guessed(seed, studio, replay, store, tmp_path):
    """The same calls are really made under the new policy, and whatever the replay claims must be what happened."""
    dice = random.Random(seed)
    old = {name: dice.choice(values) for name, values in CHOICES.items()}
    new = old | {name: dice.choice(CHOICES[name]) for name in dice.sample(sorted(CHOICES), 6)}
    pairs = []
    with closing(Studio(tmp_path / "truth", ":memory:")) as elsewhere:
        gates = studio.gate(VARIED.format(**old)), elsewhere.gate(VARIED.format(**new))
        for _ in range(4):
            sessions = [gate.open_session("varied") for gate in gates]
            pairs.append([])
            for _ in range(8):
                args = {"n": dice.randint(0, 3), "m": dice.randint(0, 3), "to": f"x@{dice.choice('ab')}.example"}
                call = dice.choice(["web", "read", "mail", "pay"]), args, {"limit": dice.randint(0, 3)}
                pairs[-1].append([session.decide(*call) for session in sessions])
    if seed % 2 == 0:
        erase_arguments(store)

    checked = 0
    for words in ([], ["--recorded-under", studio.folders[0]]):
        result = replay(VARIED.format(**new), *words)
        claims = {
            entry["decision"]: entry["possible"] for what in ("flips", "unknown") for entry in listed(result, what)
        }
        for session in pairs:
            for recorded, true in session:
                possible = claims.get(recorded.id, [recorded.effect])
                assert true.effect in possible
                checked += len(possible) == 1
                # Beyond an unknown call that did not go as recorded, the replay claims nothing.
                if len(possible) > 1 and (true.effect, true.reasons) != (recorded.effect, recorded.reasons):
                    break
                if len(possible) > 1 and (old["case"], old["field"]) != (new["case"], new["field"]):
                    break
    assert checked


def test_filters_broken_evidence_and_mistakes(studio, replay, apc, store):
    gate = studio.gate(DESK)
    studio.now -= 7200 * MILLION
    old = gate.open_session("desk")
    studio.now += 7200 * MILLION
    gate.open_session("desk")
    assert replay(DESK, "--since", "1h")["total"]["sessions"] == 1

    sql(store, f"UPDATE records SET body = body || ' ' WHERE session_id = '{old.id}'")
    broken = apc("replay", "--manifests", "new", "--store", store, "--session", old.id)
    assert (broken.exit_code, "record 1 was edited" in broken.stdout) == (1, True)
    sql(store, f"UPDATE principals SET envelope = '' WHERE id = '{old.id}'")
    assert replay(DESK, "--session", old.id)["sessions"][0]["broken"] == "its envelope is damaged"
    assert apc("replay", "--manifests", "new", "--store", store, "--agent", "dsek").exit_code == 2
    assert apc("replay", "--manifests", "nowhere", "--store", store).exit_code == 2
    assert apc("replay", "--manifests", "new", "--store", "nothing.db").exit_code == 3


def test_a_store_of_an_older_format_is_not_migrated(apc):
    stored = REPOSITORY / "tests" / "stored"
    with closing(sqlite3.connect("old.db")) as connection:
        connection.executescript((stored / "format-1.sql").read_text())
    manifests = write_folder(Path("m"), (stored / "agent.yaml").read_text())
    refused = apc("replay", "--manifests", manifests, "--store", "old.db")
    assert (refused.exit_code, "only reads the store" in refused.stderr) == (3, True)
    assert sql("old.db", "PRAGMA user_version") == [(1,)]

    open_store("old.db").close()
    assert apc("replay", "--manifests", manifests, "--store", "old.db", "--strict").exit_code == 0


@pytest.mark.parametrize("erased", [False, True])
def test_an_approval_that_is_bound_to_a_fact_replays_as_it_went(studio, replay, store, erased):
    manifest = """
        agent: desk
        tools: {refund: {props: []}}
        rules: [{when: "facts.risk > 5", effect: require_approval}]
    """
    gate = studio.gate(manifest)
    session = gate.open_session("desk")
    for risk in (6, 7):
        gate.approve(session.decide("refund", facts={"risk": risk}).approval_id, "ann")
    assert session.decide("refund", facts={"risk": 7})
    if erased:
        erase_arguments(store)
    assert_nothing_changed(replay(manifest), at_least=4)
