"""OPA down, slow, unloaded or talking nonsense is a denial. A proxy before the real OPA injects the faults."""

import json
import threading
from contextlib import closing, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from apc import Denied
from tests.support.manifests import codes, compile_text
from tests.support.opa import start_opa

AGENT = "agent: a\nsession: {max_steps: 1}\nirreversible: [pay]\ntools: {t: {props: []}, pay: {props: []}}"


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        document = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["input"]
        rule = self.path.rpartition("/")[2]
        result = self.server.opa.query(rule, document)
        with suppress(OSError):
            self.server.faults.get(rule, Handler.answer)(self, result)

    def answer(self, result):
        self.send(200, json.dumps({"result": result}).encode())

    def send(self, status, body, length=None):
        self.wfile.write(b"HTTP/1.1 %d X\r\nContent-Length: %d\r\n\r\n%s" % (status, length or len(body), body))

    def stall(self, _result):
        self.server.finished.wait(20)

    def trickle(self, _result):
        self.send(200, b"", length=1000)
        for _ in range(400):
            self.wfile.write(b" ")
            self.server.finished.wait(0.05)

    def answer_twice(self, result):
        body = json.dumps({"result": result}).encode()
        self.send(200, body)
        self.server.first_was_read.wait(20)
        self.send(200, body)
        self.server.second_was_sent.set()

    def answer_twice_at_once(self, result):
        body = json.dumps({"result": result}).encode()
        self.wfile.write(2 * (b"HTTP/1.1 200 X\r\nContent-Length: %d\r\n\r\n%s" % (len(body), body)))
        self.server.second_was_sent.set()

    def answer_late(self, result):
        self.wfile.write(b"HTTP/1.1 100 Continue\r\n\r\n")
        self.answer(result)

    def in_chunks(self, result):
        body = json.dumps({"result": result}).encode()
        self.wfile.write(b"HTTP/1.1 200 X\r\nTransfer-Encoding: chunked\r\n\r\n")
        for chunk in (body[:7], body[7:], b""):
            self.wfile.write(b"%x\r\n%s\r\n" % (len(chunk), chunk))

    def answer_and_close(self, result):
        body = json.dumps({"result": result}).encode() + 100_000 * b" "
        self.wfile.write(b"HTTP/1.1 200 X\r\nConnection: close\r\nContent-Length: %d\r\n\r\n%s" % (len(body), body))
        self.close_connection = True

    def hang_up(self, _result):
        self.close_connection = True

    def cut_short(self, result):
        self.send(200, json.dumps({"result": result}).encode(), length=10_000)
        self.close_connection = True


@pytest.fixture(scope="module")
def opa(tmp_path_factory):
    with closing(start_opa(compile_text(tmp_path_factory.mktemp("m"), AGENT))) as engine:
        yield engine


@pytest.fixture
def proxy(opa):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.opa, server.faults, server.finished = opa, {}, threading.Event()
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.finished.set()
        server.shutdown()


@pytest.fixture
def gate(gate_for, proxy):
    return gate_for(AGENT, opa_url=f"http://127.0.0.1:{proxy.server_port}")


def raw(status, body):
    return lambda handler, _result: handler.send(status, body)


def changed(**fields):
    return lambda handler, result: handler.answer(result | fields)


def without(key):
    return lambda handler, result: handler.answer({name: value for name, value in result.items() if name != key})


DENIAL = {"code": "rule", "effect": "deny", "message": "", "detail": {}}
NONSENSE = {
    "hangs up": Handler.hang_up,
    "cut short": Handler.cut_short,
    "not HTTP": lambda handler, _result: handler.wfile.write(b"hello\r\n\r\n"),
    "an allow with status 500": lambda handler, result: handler.send(500, json.dumps({"result": result}).encode()),
    "a redirect": raw(307, b""),
    "unloaded": raw(200, b"{}"),
    "not JSON": raw(200, b"<html>"),
    "a list": raw(200, b"[]"),
    "true": raw(200, b'{"result": true}'),
    "a bare allow": raw(200, b'{"result": {"effect": "allow", "reasons": []}}'),
    "a denial without a reason": raw(200, b'{"result": {"effect": "deny", "reasons": []}}'),
    "another digest": changed(digest="0" * 64),
    "another effect": changed(effect="ALLOW"),
    "an allow with a denial": changed(reasons=[DENIAL]),
    "an allow that counts as a denial": changed(style_denied_by=["agent:a"]),
    "an allow with a duty that is not known": changed(notify=["ann"]),
    "an allow with an open question": changed(reasons=[DENIAL | {"effect": "require_approval"}]),
    "an approval that nobody gave": changed(
        reasons=[DENIAL | {"effect": "require_approval"}], approval={"action": "use"}
    ),
    "a state that is none": changed(next={"state": {}, "usage": [{"steps": 1, "spend": 0}]}),
    "NaN": changed(call={"blast": float("nan")}),
    "a lone surrogate": changed(call={"class": "\ud800"}),
    "a hop that is none": changed(effect="deny", reasons=[DENIAL], suspend=[5]),
    **{f"no {key}": without(key) for key in ("effect", "reasons", "digest", "next", "call")},
}


@pytest.mark.parametrize("fault", NONSENSE.values(), ids=NONSENSE)
def test_nonsense_is_a_recorded_denial_that_costs_nothing(gate, proxy, fault):
    session = gate.open_session("a")
    proxy.faults["decision"] = fault
    decision = session.decide("t")
    assert (decision.effect, codes(decision)) == ("deny", ["engine_unavailable"])
    assert gate.explain().id == decision.id
    proxy.faults.clear()
    assert session.decide("t")


@pytest.mark.parametrize("manner", [Handler.in_chunks, Handler.answer_late, Handler.answer_and_close])
def test_an_answer_in_parts_is_read_whole(gate, proxy, manner):
    session = gate.open_session("a")
    proxy.faults["decision"] = manner
    assert session.decide("t")
    assert codes(session.decide("t")) == ["budget_steps"]


@pytest.mark.parametrize("fault", [Handler.answer_twice, Handler.answer_twice_at_once], ids=["later", "at once"])
def test_a_second_answer_answers_no_other_call(gate, proxy, fault):
    session = gate.open_session("a")
    proxy.faults["decision"] = fault
    proxy.first_was_read, proxy.second_was_sent = threading.Event(), threading.Event()
    assert session.check("t")
    proxy.faults.clear()
    proxy.first_was_read.set()
    assert proxy.second_was_sent.wait(20)
    assert codes(session.decide("pay")) == ["irreversible"]


@pytest.mark.parametrize("fault", [Handler.stall, Handler.trickle], ids=["silent", "trickling"])
def test_a_slow_answer_is_not_waited_for(gate, proxy, fault):
    session = gate.open_session("a")
    proxy.faults["decision"], gate._backend.sidecar._engine.timeout = fault, 0.3
    [reason] = session.decide("t").reasons
    assert (reason.code, reason.message) == ("engine_unavailable", "OPA did not answer within 0.3 s")


@pytest.mark.parametrize(
    "fault", [raw(200, b"{}"), changed(digest="0"), changed(agents=[]), changed(agents=[7]), changed(agents=[{"t": 7}])]
)
def test_a_call_whose_tool_is_not_described_is_never_admitted(gate, proxy, fault):
    session = gate.open_session("a")
    proxy.faults["description"] = fault
    assert codes(session.decide("t")) == ["engine_unavailable"]
    proxy.faults.clear()
    assert session.decide("t")


def test_with_opa_down_nothing_opens_starts_or_runs(gate, proxy):
    session = gate.open_session("a")
    gate._backend.sidecar._engine.close()
    proxy.shutdown()
    proxy.server_close()
    assert codes(session.decide("t")) == codes(session.check("t")) == ["engine_unavailable"]
    for start in (lambda: gate.open_session("a"), lambda: session.delegate("a")):
        with pytest.raises(Denied, match="engine_unavailable"):
            start()


def test_no_session_opens_on_an_opa_that_holds_another_policy_than_the_manifests(gate_for, proxy, tmp_path):
    gate = gate_for(AGENT.replace("max_steps: 1", "max_steps: 0"), opa_url=f"http://127.0.0.1:{proxy.server_port}")
    with pytest.raises(Denied, match="another policy"):
        gate.open_session("a")
    (tmp_path / "manifests" / "agent.yaml").write_text(AGENT)
    assert gate.open_session("a").decide("t")
