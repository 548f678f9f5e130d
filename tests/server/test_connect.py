"""`Gate.connect` is the same API as `Gate.local`, and a lost answer costs nothing."""

import json
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from decimal import Decimal
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from apc import Conflict, Denied, Forbidden, Gate, InvalidInput, NotFound, SidecarUnavailable
from apc.backends import transport
from tests.server.conftest import DESK
from tests.sidecar.test_records import SHOP
from tests.support.manifests import codes
from tests.support.serving import Client
from tests.support.stores import records


def nested(levels):
    return {"a": nested(levels - 1)} if levels else 1


CALLS = [
    ("think", None, None),
    ("refund", {"amount": Decimal("20.0")}, None),
    ("refund", b'{"amount": 201}', None),
    ("refund", '{"amount": 200.00000000000000001}', None),
    ("refund", '{"amount": 999, "amount": 1}', None),
    ("refund", {"amount": float("nan")}, None),
    ("refund", {"amount": {1, 2}}, None),
    ("refund", {"note": "\ud800"}, None),
    ("refund", {"note": "é" * 500_000}, None),
    ("refund", {"note": "x" * 5_000_000}, None),
    ("refund", nested(32), None),
    ("refund", nested(200), None),
    ("look", {}, {"owner": "c-9"}),
    ("look", {}, {"owner": object()}),
    ("nonesuch\0", {}, None),
    (7, {}, None),
]


def test_every_call_gets_the_answer_that_it_gets_locally(server, gate_for):
    def answers(gate):
        for call in CALLS:
            session = gate.open_session("desk", context={"customer": "c-9"})
            for decision in (session.check(*call), session.decide(*call)):
                yield replace(decision, id=bool(decision.id), approval_id=bool(decision.approval_id))

    local = list(answers(gate_for(DESK)))
    assert list(answers(server.gate("host"))) == local
    assert {decision.effect for decision in local} == {"allow", "deny", "require_approval"}


def test_a_whole_task(server):
    host, reviewer, operator = server.gate("host"), server.gate("reviewer", "rita"), server.gate("operator", "olga")
    session = host.open_session("desk", user="u-17", request="Refund it")
    asked = session.decide("refund", {"amount": 20})
    assert session.wait(asked.approval_id, timeout=0) == "pending"
    with ThreadPoolExecutor(1) as pool:
        waiting = pool.submit(session.wait, asked.approval_id)
        assert reviewer.approve(asked.approval_id, reviewer="someone else", grant=True) == "approved"
        assert waiting.result() == "approved"
    allowed = host.session(session.id).decide("refund", {"amount": 20})
    session.record_result(allowed.id, {"total": 0.1, "text": "\ud800"})
    helper = session.delegate("helper")
    assert (helper.agent, host.session(helper.id)) == ("helper", helper)
    helper.charge(tokens=11, spend_usd=0.1 + 0.2)
    assert codes(helper.decide("think")) == ["budget_tokens"]
    assert "the host charged 11 tokens" in str(operator.explain())
    assert host.explain(asked.id) == reviewer.explain(asked.id)
    assert [operator.resume(session.id), operator.resume(session.id), operator.revoke(helper.id)] == [True, False, True]
    session.close()
    assert codes(session.decide("think")) == ["closed"]
    done = records(server.store, session.id)
    assert [(r["kind"], r["by"]) for r in done if "by" in r] == [
        ("review", "rita"),
        ("resume", "olga"),
        ("revoke", "olga"),
        ("close", "a-host"),
    ]
    assert [record["spend"] for record in done if record["kind"] == "charge"] == [300_000]


def test_errors_are_the_same_exceptions(server):
    host, reviewer = server.gate("host"), server.gate("reviewer", "rita")
    session = host.open_session("four-eyes", user="Rita")
    asked = session.decide("refund")
    for error, act in [
        (Denied, lambda: host.open_session("helper")),
        (Denied, lambda: session.delegate("other")),
        (InvalidInput, lambda: host.open_session("desk", context={"a": float("inf")})),
        (InvalidInput, lambda: host.open_session("desk", intent={"actions": "think"})),
        (InvalidInput, lambda: host.open_session("desk", user=7)),
        (InvalidInput, lambda: session.charge(tokens=-1)),
        (InvalidInput, lambda: session.record_result(asked.id, object())),
        (Conflict, lambda: session.record_result(asked.id, 1)),
        (NotFound, lambda: host.session("s_0")),
        (NotFound, lambda: host.session("../approvals")),
        (NotFound, lambda: reviewer.approve(None)),
        (Forbidden, lambda: host.approve(asked.approval_id, "me")),
        (Forbidden, lambda: reviewer.approve(asked.approval_id)),
        (Forbidden, lambda: Gate.connect(server.url, "apc_host_0").open_session("desk")),
    ]:
        with pytest.raises(error):
            act()
    reviewer.reject(asked.approval_id, note="No")
    assert session.wait(asked.approval_id) == "rejected"


@pytest.mark.parametrize(
    ("url", "token"),
    [("127.0.0.1:1", "t"), ("http://u:p@127.0.0.1", "t"), ("http://127.0.0.1", None), ("http://127.0.0.1", "a\nb")],
)
def test_a_url_or_token_that_is_none_is_refused(url, token):
    with pytest.raises(InvalidInput):
        Gate.connect(url, token)


class Relay(BaseHTTPRequestHandler):
    """Passes each request on to the real server, and then does to the answer what the next fault says."""

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        token = self.headers["Authorization"].removeprefix("Bearer ")
        reply = Client(self.server.upstream, token).send("POST", self.path, data=body)
        status, content = self.server.faults.pop(0) if self.server.faults else (reply.status_code, reply.content)
        with suppress(OSError):
            if status is None:
                self.connection.shutdown(socket.SHUT_RDWR)
            else:
                self.wfile.write(b"HTTP/1.0 %d X\r\nLocation: /\r\n\r\n%s" % (status, content))


@pytest.fixture
def relay(server, monkeypatch):
    monkeypatch.setattr(transport, "_PAUSES_BETWEEN_TRIES", (0, 0))
    with ThreadingHTTPServer(("127.0.0.1", 0), Relay) as relay:
        relay.upstream, relay.faults = server.url, []
        relay.gate = Gate.connect(f"http://127.0.0.1:{relay.server_port}", server.token("host", "relayed"))
        threading.Thread(target=relay.serve_forever, args=(0.01,), daemon=True).start()
        yield relay
        relay.shutdown()


def test_when_answers_are_lost_everything_still_happens_once(server, relay):
    def lossy(act, *arguments):
        relay.faults[:] = [(None, b""), (502, b"Bad gateway")]
        return act(*arguments)

    session = lossy(relay.gate.open_session, "desk", "the only one")
    allowed = lossy(session.decide, "think")
    lossy(session.record_result, allowed.id, 1)
    lossy(session.charge, 1)
    assert lossy(session.delegate, "helper").decide("think")
    kinds = [record["kind"] for record in records(server.store, session.id)]
    assert kinds == ["open", "call", "result", "charge", "delegate", "call"]
    listed = server.client("operator").get("/v1/sessions").json()["sessions"]
    assert [found["id"] for found in listed if found["user"] == "the only one"] == [session.id]


ALLOW = json.dumps({"id": "d_1", "effect": "allow", "reasons": [], "approval_id": None}).encode()


@pytest.mark.parametrize(
    "fault",
    [(None, b""), (200, b"<html>"), (200, b"{}"), (200, b'{"effect": "allow"}'), (307, ALLOW), (500, ALLOW)],
    ids=str,
)
def test_whatever_is_no_decision_is_a_denial(relay, fault):
    session = relay.gate.open_session("other")
    relay.faults[:] = [fault] * 3
    assert codes(session.decide("think")) == ["engine_unavailable"]


def test_a_charge_that_may_not_have_counted_raises(relay):
    session = relay.gate.open_session("other")
    relay.faults[:] = [(None, b"")] * 3
    with pytest.raises(SidecarUnavailable):
        session.charge(tokens=1)


def test_a_proxy_variable_does_not_get_the_token(server, relay, monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", f"http://127.0.0.1:{relay.server_port}")
    monkeypatch.setenv("NO_PROXY", "")
    monkeypatch.setenv("APC_TOKEN", server.token("host"))
    relay.faults[:] = [(None, b"")] * 3
    assert Gate.connect(server.url).open_session("other").decide("think")


def test_results_failures_turns_and_counts_cross_the_wire(serve):
    server = serve(SHOP)
    shop, operator = server.gate("host").open_session("shop"), server.gate("operator", "olga")
    shop.record_result(shop.decide("test").id, None)
    assert not shop.check("deploy")
    shop.record_result(shop.decide("test").id, None, succeeded=True)
    assert shop.check("deploy")
    shop.add_request("Write to kim@example.com")
    assert shop.check("send", {"to": "kim@example.com"})
    assert "A call of list" in (denied := shop.decide("cancel", {"id": "A"})).message
    assert [each.name for each in operator.explain(denied.id).records] == ['seen.order["A"]']
    for amount in (3, 7):
        paid = shop.decide("pay", {"id": "A", "amount": amount})
    shop.record_failure(paid.id)
    [count] = operator.counts()
    assert (operator.reset_count(count["id"])["used"], operator.counts(), len(operator.counts(shop.id))) == ("3", [], 1)
