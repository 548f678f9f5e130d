"""What is said of a request is what happened, and an approval can be taken back until it is used."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import pytest

from apc import Conflict
from apc.language.units import MILLION
from apc.sidecar.clock import system_clock
from apc.sidecar.service import Sidecar
from tests.analysis.recording import Studio
from tests.support.manifests import write_folder
from tests.support.stores import audited

DESK = """
agent: one
irreversible: [pay]
approvals: {grants: [{classes: [pay], max_uses: 3, ttl_seconds: 600}]}
tools: {pay: {props: [], resource: "order:{n}"}}
---
agent: two
irreversible: [pay]
approvals: {reviewers: {quorum: 2}, grants: [{classes: [pay], max_uses: 3, ttl_seconds: 600}]}
tools: {pay: {props: [], resource: "order:{n}"}}
---
agent: delayed
irreversible: [pay]
approvals: {irreversible: {delay_seconds: 60}}
tools: {pay: {props: []}}
"""
CALL = ("pay", {"n": 1})


@pytest.fixture
def gate(gate_for, store, monkeypatch):
    monkeypatch.setenv("APC_STORE", str(store))
    return gate_for(DESK)


def asking(gate, agent):
    session = gate.open_session(agent)
    return session, session.decide(*CALL).approval_id


def seconds_ago(gate, seconds):
    gate._backend.sidecar.clock = lambda: system_clock() - seconds * MILLION


@pytest.fixture
def told(report):
    def status_outcome_and_summary(request):
        shown = report("approvals", "show", request)
        return shown["status"], shown["outcome"], shown["summary"]

    return status_outcome_and_summary


def test_a_grant_that_one_of_two_chose_is_never_reported(apc, report, gate, told):
    session, request = asking(gate, "two")
    gate.approve(request, "ann", grant=["order:*"])
    gate.approve(request, "bob")
    assert told(request) == ("approved", "approved", "Approved by ann and bob. It has not run yet.")
    _, rejected = asking(gate, "two")
    gate.approve(rejected, "ann", grant=["order:*"])
    gate.reject(rejected, "bob")
    for each in (request, rejected):
        grant = report("approvals", "show", each)["grant"]
        assert (grant["chosen"], grant["narrowed_to"]) == (False, [])
    assert report("report", "--session", session.id)["total"]["granted"] == 0

    _, request = asking(gate, "two")
    gate.approve(request, "ann")
    printed = apc("approvals", "approve", request, "--by=bob", "--only=order:*").stdout
    assert ("There is no grant" in printed, "order:*" in printed) == (True, False)


def test_a_granted_call_ran_also_once_the_grant_has_expired(apc, gate, told):
    seconds_ago(gate, 700)
    session, request = asking(gate, "one")
    gate.approve(request, "ann", grant=True)
    assert session.decide(*CALL)
    assert told(request) == (
        "expired",
        "ran",
        "Approved by ann, with a grant. 1 call ran under it, and it has expired.",
    )
    assert f"{request} (ran)" in apc("approvals", "show", request).stdout
    assert apc("approvals", "list", "--outcome=ran").stdout.split()[6:8] == [request, "ran"]

    seconds_ago(gate, 0)
    session, request = asking(gate, "one")
    gate.approve(request, "ann", grant=True)
    assert session.decide(*CALL)
    assert told(request)[:2] == ("approved", "ran")
    assert "has been approved since" not in apc("explain").stdout


def test_nobody_approved_a_countdown_that_ran_out(apc, gate, told):
    nobody = "Nobody objected before the countdown ended."
    seconds_ago(gate, 9000)
    _, missed = asking(gate, "delayed")
    assert told(missed) == ("expired", "waited_out", f"{nobody} It was not proposed again in time, and did not run.")
    seconds_ago(gate, 70)
    session, request = asking(gate, "delayed")
    seconds_ago(gate, 0)
    assert told(request) == ("approved", "waited_out", f"{nobody} It has not run yet.")
    assert session.wait(request, 0) == "approved"
    for words in (["explain"], ["approvals", "list", "--status=all"], ["report"]):
        assert "approved" not in apc(*words).stdout.lower()
    assert "is past its countdown" in apc("approvals", "approve", request).stderr
    assert session.decide(*CALL)
    assert told(request) == ("used", "ran", f"{nobody} It ran.")


def test_a_withdrawn_approval_admits_nothing_and_the_call_asks_again(apc, report, gate, store, told):
    session, request = asking(gate, "one")
    assert "no approval that ann can withdraw" in apc("approvals", "withdraw", request, "--by=ann").stderr
    gate.approve(request, "ann")
    assert apc("approvals", "withdraw", request, "--by=bob", "--note=wrong order").exit_code == 0
    assert told(request) == ("withdrawn", "withdrawn", "Approved by ann, and withdrawn by bob. It did not run.")
    again = session.decide(*CALL)
    assert (again.effect, again.approval_id != request) == ("require_approval", True)
    gate.approve(again.approval_id, "ann")
    assert session.decide(*CALL)
    for late in (request, again.approval_id):
        with pytest.raises(Conflict):
            gate.withdraw(late, "ann")
    total = report("report")["total"]
    assert (total["withdrawn"], total["approved"], audited(store).broken) == (1, 1, {})


def test_the_rest_of_a_grant_can_be_withdrawn(gate, told):
    session, request = asking(gate, "one")
    gate.approve(request, "ann", grant=True)
    assert session.decide(*CALL)
    gate.withdraw(request, "bob")
    assert session.decide("pay", {"n": 2}).effect == "require_approval"
    assert told(request) == (
        "withdrawn",
        "ran",
        "Approved by ann, with a grant. 1 call ran under it, and bob withdrew it.",
    )


def test_from_a_pending_request_each_takes_only_their_own(gate):
    _, request = asking(gate, "two")
    gate.approve(request, "ann")
    with pytest.raises(Conflict):
        gate.withdraw(request, "bob")
    gate.withdraw(request, "Ann")
    assert [gate.approve(request, name) for name in ("bob", "ann")] == ["pending", "approved"]


@pytest.mark.every_store
@pytest.mark.parametrize("grant", [False, True])
def test_a_withdrawal_after_opa_has_allowed_still_stops_the_call(gate, monkeypatch, grant):
    session, request = asking(gate, "one")
    gate.approve(request, "ann", grant=grant)
    ask, effects = Sidecar._ask, []

    def overtaken(sidecar, question):
        verdict = ask(sidecar, question)
        effects.append(verdict.effect)
        if len(effects) == 1:
            gate.withdraw(request, "ann")
        return verdict

    monkeypatch.setattr(Sidecar, "_ask", overtaken)
    assert not session.decide(*CALL)
    assert effects == ["allow", "require_approval"]


@pytest.mark.every_store
def test_of_a_use_and_a_withdrawal_exactly_one_wins(gate, gate_for):
    other, start = gate_for(DESK), threading.Barrier(2)

    def withdraws(request, delay):
        start.wait()
        threading.Event().wait(delay)
        with suppress(Conflict):
            other.withdraw(request, "bob")
            return True
        return False

    with ThreadPoolExecutor(1) as pool:
        for turn in range(12):
            session, request = asking(gate, "one")
            gate.approve(request, "ann")
            withdrawn = pool.submit(withdraws, request, turn / 1000)
            start.wait()
            effect = session.decide(*CALL).effect
            ending = (effect, withdrawn.result(), session.wait(request, 0))
            assert ending in (("allow", False, "used"), ("require_approval", True, "withdrawn"))


def test_replay_follows_withdrawals(tmp_path, store, report):
    with closing(Studio(tmp_path, store)) as studio:
        gate = studio.gate(DESK)
        for grant in (False, True):
            session, request = asking(gate, "one")
            gate.approve(request, "ann", grant=grant)
            gate.withdraw(request, "zed")
            gate.approve(session.decide(*CALL).approval_id, "bob")
            assert session.decide(*CALL)
        session, request = asking(gate, "two")
        gate.approve(request, "ann")
        gate.withdraw(request, "ann")
        gate.approve(request, "bob", grant=True)
        assert not session.decide(*CALL)
        gate.approve(request, "ann", grant=True)
        assert all(session.decide("pay", {"n": n}) for n in (1, 2))

    same = report("replay", "--manifests", studio.folders[0], "--store", store)
    assert (same["sessions"], same["total"]["same"]) == ([], 13)
    # Ann's withdrawn approval must not make a quorum with Bob's.
    stricter = write_folder(
        tmp_path / "stricter", DESK.replace("approvals: {grants", "approvals: {reviewers: {quorum: 2}, grants")
    )
    flips = [
        flip
        for session in report("replay", "--manifests", stricter, "--store", store)["sessions"]
        for flip in session["flips"]
    ]
    assert [(flip["was"], *flip["possible"]) for flip in flips] == [("allow", "require_approval")] * 2


def test_an_expired_approval_stays_so(gate_for):
    """The finding with the shorter time is gone by the second call."""
    gate = gate_for(
        """
agent: desk
roles: [patient]
tools: {pay: {props: []}}
rules: [{tools: [pay], when: facts.odd, effect: require_approval}]
---
role: patient
irreversible: [pay]
approvals: {ttl_seconds: 3600}
"""
    )
    seconds_ago(gate, 600)
    session = gate.open_session("desk")
    request = session.decide("pay", facts={"odd": True}).approval_id
    gate.approve(request, "ann")
    seconds_ago(gate, 0)
    assert session.wait(request, 0) == "expired"
    assert session.decide("pay", facts={"odd": False}).effect == "require_approval"
