"""TLS and the bearer token between the sidecar and OPA, and what that token may do."""

import socket
from contextlib import closing
from pathlib import Path

import pytest
import requests

from apc import Denied, InvalidInput, OpaUnavailable
from apc.opa.client import OpaClient
from apc.opa.endpoint import Endpoint
from tests.deployment.conftest import DESK
from tests.deployment.servers import running_opa
from tests.support.keys import write_certificate
from tests.support.opa import PATIENT


def failure_at(url, **credentials):
    client = OpaClient.at_url(url, timeout=PATIENT, **credentials)
    with closing(client), pytest.raises(OpaUnavailable) as raised:
        client.query("revision", {})
    return str(raised.value)


def status_of(deployment, holder, method, path, **options):
    with requests.Session() as web:
        web.trust_env = False
        web.headers.update({"Authorization": f"Bearer {deployment.tokens[holder]}"} if holder else {})
        reply = web.request(method, deployment.url + path, verify=deployment.ca_file, timeout=PATIENT, **options)
        return reply.status_code


def test_each_failure_names_its_cause(deployment):
    url = deployment.url
    assert "refused the token (status 401)" in failure_at(url, token="wrong")
    assert "wants a token" in failure_at(url, token="")
    assert "not trusted" in failure_at(url, ca_file="")
    assert "not trusted" in failure_at(url, ca_file=write_certificate(Path("other.crt")))
    assert "another host name than localhost" in failure_at(url.replace("127.0.0.1", "localhost"))
    assert "serves TLS" in failure_at(url.replace("https", "http"))


def test_an_opa_without_tls_or_without_an_access_policy_is_named(tmp_path):
    with running_opa(tmp_path, "--authentication=token", "--authorization=basic") as opa:
        assert "plain http://" in failure_at(f"https://127.0.0.1:{opa.port}")
        assert "no system.authz policy" in failure_at(f"http://127.0.0.1:{opa.port}", token="t")


def test_a_refused_token_is_a_denial_that_shows_it_nowhere(deployment, gate_for, store, monkeypatch, caplog):
    monkeypatch.setenv("APC_OPA_TOKEN", "last-years-token\n")
    gate = gate_for(DESK, opa_url=deployment.url)
    with pytest.raises(Denied) as denied:
        gate.open_session("desk")
    assert "refused the token" in denied.value.decision.reasons[0].message
    stored = b"".join(path.read_bytes() for path in store.parent.iterdir())
    assert "last-years" not in f"{denied.value} {caplog.text} {Endpoint.parse(deployment.url)} {stored}"


def test_the_sidecars_token_asks_apcs_rules_and_nothing_else(deployment):
    asking = [("POST", f"/v1/data/apc/{rule}") for rule in ("decision", "description", "revision")]
    others = [
        *((method, "/v1/data/apc/decision") for method in ("PUT", "PATCH", "DELETE")),
        *(("POST", path) for path in ("/v1/data/apc", "/v1/data/platform/deploys/allow", "/v1/query", "/v1/compile")),
        *(("GET", path) for path in ("/v1/data", "/v1/policies", "/v1/config")),
        ("POST", "/v1/data/apc/decision?explain=full"),
        ("POST", "/v1/data/apc/revision?provenance=true&explain=full"),
        ("PUT", "/v1/policies/mine"),
        ("PUT", "/v1/data/mine"),
    ]
    assert {status_of(deployment, "sidecar", *request, json={}) for request in asking} == {200}
    assert {status_of(deployment, "sidecar", *request, json={}) for request in others} == {401}
    assert {status_of(deployment, holder, *asking[0], json={}) for holder in (None, "platform")} == {401}
    assert status_of(deployment, "doctor", "PUT", "/v1/data/mine", json={}) == 401
    assert status_of(deployment, None, "GET", "/health") == 200


@pytest.fixture
def offline(monkeypatch):
    monkeypatch.setattr(socket, "getaddrinfo", lambda *_words, **_options: pytest.fail("it tried to connect"))


@pytest.mark.usefixtures("offline")
@pytest.mark.parametrize("host", ["opa.invalid", "127.0.0.1.invalid", "localhost.invalid", "192.0.2.1"])
def test_a_token_never_leaves_the_machine_in_clear_text(host):
    with pytest.raises(InvalidInput, match="clear text"):
        OpaClient.at_url(f"http://{host}", token="t")
    assert OpaClient.at_url(f"https://{host}", token="t").endpoint.tls


@pytest.mark.usefixtures("offline")
@pytest.mark.parametrize("url", ["http://localhost:1", "http://127.0.0.2:1", "http://[::1]:1", "unix:///no.sock"])
def test_on_this_machine_a_token_needs_no_tls(url):
    assert OpaClient.at_url(url, token="t").endpoint.token == "t"


@pytest.mark.parametrize(
    ("credentials", "words"),
    [
        ({"token": "secret\r\nX: y"}, "printable ASCII"),
        ({"token": "secret é"}, "printable ASCII"),
        ({"ca_file": "absent.crt"}, "cannot read OPA's CA file absent.crt"),
        ({"ca_file": __file__}, "holds no certificate"),
    ],
)
def test_unusable_credentials_are_refused_at_once(credentials, words):
    with pytest.raises(InvalidInput, match=words) as raised:
        OpaClient.at_url("https://127.0.0.1:1", **credentials)
    assert "secret" not in str(raised.value)
