"""`apc serve` as a platform sees it: probes, metrics, logs, TLS, slow clients and stopping."""

import json
import signal
import socket
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from prometheus_client.parser import text_string_to_metric_families

from apc import Denied
from tests.deployment.servers import deployed
from tests.server.conftest import DESK
from tests.support.keys import write_certificate
from tests.support.manifests import codes, compile_text, write_folder
from tests.support.stores import records
from tests.support.waiting import eventually

pytestmark = pytest.mark.slow


def metric(server, name, **labels):
    families = text_string_to_metric_families(server.client().get("/metrics").text)
    samples = (sample for family in families for sample in family.samples)
    return sum(sample.value for sample in samples if sample.name == name and labels.items() <= sample.labels.items())


def connect(server):
    return socket.create_connection(("127.0.0.1", urlsplit(server.url).port), timeout=60)


def test_metrics_and_logs_count_everything_and_hold_nothing_secret(server):
    host = server.client("host", "metered")
    before = [
        metric(server, "apc_decisions_total", effect="deny"),
        metric(server, "apc_findings_total", code="condition"),
    ]
    session = host.open("desk", context={"customer": "SECRET"})
    denied = host.post(f"{session}/decide", tool="look", args={"a": "SECRET"}, facts={"owner": "SECRET?"}).json()
    host.post(f"{session}/decide", tool="SECRET")
    host.get("/SECRET", token=host.token)

    after = [
        metric(server, "apc_decisions_total", effect="deny"),
        metric(server, "apc_findings_total", code="condition"),
    ]
    assert [new - old for old, new in zip(before, after, strict=True)] == [2, 1]
    assert metric(server, "apc_http_request_seconds_count", route="/v1/sessions/{session}/decide") >= 2
    [line] = [line for line in server.log() if line.get("decision") == denied["id"]]
    assert (line["name"], line["status"], line["effect"], line["codes"]) == ("metered", 200, "deny", ["condition"])
    public = host.get("/metrics").text
    assert [text for text in ("SECRET", host.token) if text in public + json.dumps(server.log())] == []
    assert [text for text in ("metered", line["session"]) if text in public] == []


def test_with_someone_elses_opa_readiness_follows_it_and_each_policy_is_recorded(serve, store, tmp_path):
    bundles = [
        compile_text(tmp_path / "m", DESK.replace("max_steps: 3", f"max_steps: {n}, on_policy_change: replay"))
        for n in (1, 2)
    ]
    with deployed(tmp_path) as opa:
        words = ["--opa-url", opa.url, "--opa-ca-file", opa.ca_file]
        server = serve(None, *words, env={"APC_OPA_TOKEN": opa.tokens["sidecar"]})
        probe, gate = server.client(), server.gate("host")
        assert [probe.get(path).status_code for path in ("/healthz", "/readyz")] == [200, 503]
        opa.deploy(bundles[0])
        assert probe.get("/readyz").json() == {"status": "ready", "opa": True, "store": True}
        session = gate.open_session("desk")
        assert session.decide("think")
        opa.deploy(bundles[1])
        assert [codes(session.decide("think")) for _ in range(2)] == [[], ["budget_steps"]]
    assert [record["revision"] for record in records(store, "journal", "policy")] == [b.revision for b in bundles]
    assert (probe.get("/readyz").json()["opa"], metric(server, "apc_up", component="opa")) == (False, 0)
    assert codes(session.decide("think")) == ["engine_unavailable"]


def test_a_store_that_was_deleted_is_not_ready(serve, store):
    server = serve(DESK)
    assert server.client().get("/readyz").ok
    store.unlink()
    reply = server.client().get("/readyz")
    assert (reply.status_code, reply.json()["store"], str(store) in reply.text) == (503, False, False)


def test_tls(serve, tmp_path):
    certificate = write_certificate(tmp_path / "apc.crt")
    server = serve(DESK, "--tls-cert", certificate, "--tls-key", certificate.with_suffix(".key"))
    assert server.url.startswith("https://127.0.0.1:")
    assert server.gate("host", ca_file=certificate).open_session("desk").decide("think")
    with pytest.raises(Denied, match="certificate"):
        server.gate("host").open_session("desk")


def test_a_client_that_is_slow_or_speaks_no_http_gets_a_4xx(serve):
    server = serve(DESK, prelude="from apc.server import limits; limits.HEAD_SECONDS = limits.BODY_SECONDS = 1")
    post = f"POST /v1/sessions HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {server.token('host')}\r\nContent-Length: "
    healthz = "GET /healthz HTTP/1.1\r\nHost: x\r\n"
    wanted = {
        "": [408],
        healthz: [408],
        f"{healthz}\r\n{healthz}": [200, 408],
        f"{post}9\r\n\r\n{{": [408],
        f"{post}999999999\r\n\r\n": [413],
        f"{post.replace('Bearer', 'Basic')}9\r\n\r\n": [401],
        "nonsense\r\n\r\n": [400],
        f"{healthz}X: {'x' * 40_000}": [400],
    }

    def statuses(text):
        with connect(server) as link:
            link.sendall(text.encode())
            return [int(answer[:3]) for answer in link.makefile("rb").read().split(b"HTTP/1.1 ")[1:]]

    with ThreadPoolExecutor(len(wanted)) as pool:
        assert list(pool.map(statuses, wanted)) == list(wanted.values())


SLOW_OPA = """
import pathlib, time
from apc.opa.process import ManagedOpa
query = ManagedOpa.query
def slow(self, rule, document):
    if hasattr(document, "call") and document.call.tool == "think":
        pathlib.Path("thinking").touch()
        for _ in range(3000):
            time.sleep(0.01 * pathlib.Path("thinking").exists())
    return query(self, rule, document)
ManagedOpa.query = slow
"""


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_stop_answers_what_has_begun_and_sends_waiting_hosts_away(serve, number):
    server = serve(DESK, prelude=SLOW_OPA)
    host = server.client("host")
    session = host.open("desk")
    request = host.post(f"{session}/decide", tool="refund").json()["approval_id"]
    with ThreadPoolExecutor(1) as pool, connect(server) as waiting:
        head = f"GET {session}/approvals/{request}?wait=60 HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {host.token}"
        waiting.sendall(f"{head}\r\n\r\n".encode())
        deciding = pool.submit(host.post, f"{session}/decide", tool="think")
        assert eventually(Path("thinking").exists)
        server.process.send_signal(number)
        assert b'"status":"pending"' in waiting.makefile("rb").read()
        with pytest.raises(ConnectionRefusedError):
            connect(server)
        Path("thinking").unlink()
        assert deciding.result().json()["effect"] == "allow"
    assert (server.process.wait(60), server.log()[-1]["message"]) == (0, "stopped")


def test_what_keeps_it_from_starting_is_said_plainly(apc, tmp_path):
    folder = write_folder(tmp_path / "manifests", DESK)
    Path("junk.pem").write_text("junk")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        for words, status, message in [
            ([], 2, "give DIR, or --opa-url"),
            (["nonesuch"], 2, "nonesuch"),
            ([folder, "--tls-cert=junk.pem"], 2, "PEM certificate"),
            ([folder, "--tls-key=junk.pem"], 2, "goes with --tls-cert"),
            ([folder, "--webhook-url=http://127.0.0.1:1/"], 2, "APC_WEBHOOK_SECRET"),
            ([folder, f"--port={taken.getsockname()[1]}"], 3, "already in use"),
        ]:
            result = apc("serve", "--port=0", *words)
            assert (result.exit_code, message in result.stderr) == (status, True), result.stderr
