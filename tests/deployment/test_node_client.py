"""examples/node/ against a real OPA. A relay in between records its traffic, and can spoil an answer."""

import json
import os
import subprocess
from contextlib import closing

import pytest
from jsonschema import Draft7Validator

from apc import Gate
from apc.bundle.build import compile_folder
from scripts import programs_for_tests
from tests.deployment.servers import Quiet, serving
from tests.support.manifests import codes
from tests.support.opa import PATIENT, Recording, start_opa
from tests.support.pages import blocks, command_and_output
from tests.support.paths import EXAMPLES, REPOSITORY

CLIENT = REPOSITORY / "examples" / "node"
SCHEMAS = REPOSITORY / "generated" / "schemas"
# Proposes all its calls at once, as a model's parallel tool calls would.
PLAYER = f"""
import {{ connect, openSession }} from "{(CLIENT / "session.mjs").as_uri()}";
const [url, schemas, agent, context, calls] = JSON.parse(process.argv[1]);
const session = await openSession(connect({{ url, schemas, timeoutMs: 30_000 }}), agent, context);
console.log(JSON.stringify(await Promise.all(calls.map((call) => session.decide(...call)))));
"""
READ = ("read_document", '{"path": "plans/q3.md"}')


def node(*words, **environment):
    program = programs_for_tests.node()
    assert program, "Node.js is not installed; `make test` installs it"
    return subprocess.run([program, *words], env=os.environ | environment, capture_output=True, text=True, timeout=120)


class Relay(Quiet):
    def do_POST(self):
        document = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["input"]
        result = self.server.opa.query(self.path.rpartition("/")[2], document)
        spoil = self.server.faults.pop(0) if document.get("action") == "call" and self.server.faults else answer
        spoil(self, result)


def answer(relay, result, status=200):
    relay.reply(status, json.dumps({"result": result}).encode())


@pytest.fixture(scope="module")
def examples():
    return compile_folder(EXAMPLES)


@pytest.fixture(scope="module")
def opa(examples):
    with closing(start_opa(examples)) as engine:
        yield engine


@pytest.fixture
def relay(opa):
    with serving(Relay, opa=Recording(opa), faults=[]) as server:
        yield server


def play(relay, agent, context, calls):
    run = node("--input-type=module", "-e", PLAYER, json.dumps([relay.url, str(SCHEMAS), agent, context, calls]))
    assert run.returncode == 0, run.stderr
    return [
        (found["effect"], sorted(reason["code"] for reason in found["reasons"])) for found in json.loads(run.stdout)
    ]


def test_the_example_in_the_docs_runs_over_tls_with_a_token(deployment, examples):
    deployment.deploy(examples)
    words, trust = (CLIENT / "office.mjs", deployment.url, SCHEMAS), {"NODE_EXTRA_CA_CERTS": str(deployment.ca_file)}
    assert node(*words, **trust).stdout == command_and_output(blocks("docs/opa.md", "console")[0])[1]
    for refused in (node(*words), node(*words, **trust, APC_OPA_TOKEN="wrong")):
        assert (refused.returncode, refused.stdout) == (1, "")


def test_its_traffic_fits_the_schemas_and_it_decides_as_the_sidecar_does(relay, store):
    context = {"customer": "c-9", "thread": ["ann@mail.example"]}
    reply = ("send_reply", '{"to": "ann@mail.example", "body": ""}')
    calls = [
        ("open_ticket", '{"id": 7}'),
        reply,
        ("send_reply", '{"to": "ann@mail.example", "cc": "eve@mail.example", "body": ""}'),
        ("find_orders", '{"customer_id": "c-1"}'),
        ("find_orders", '{"customer_id": "c-9"}'),
        reply,
        ("open_ticket", '{"id": "7"}'),
        ("constructor", "{}"),
        *[("search_help", "{}")] * 20,
    ]
    outcomes = play(relay, "support-mail", context, calls)
    traffic = list(relay.opa.exchanges)
    with Gate.local(EXAMPLES, store, opa_url=relay.url, opa_timeout=PATIENT) as gate:
        session = gate.open_session("support-mail", context=context)
        expected = [(decision.effect, codes(decision)) for decision in (session.decide(*call) for call in calls)]
    assert outcomes == expected
    assert {effect for effect, _ in expected} == {"allow", "deny", "require_approval"}
    assert expected[-1] == ("deny", ["suspended"])
    assert len(traffic) == 1 + len(calls)
    for exchange in traffic:
        for name, document in zip(("input", "decision"), exchange, strict=True):
            Draft7Validator(json.loads((SCHEMAS / f"{name}.schema.json").read_text())).validate(document)


def test_arguments_that_it_cannot_pin_down_are_denied(relay):
    paths = ["a/../hr/pay.md", "./hr/pay.md", "/hr/pay.md", "hr\\pay.md", "hr/pay.md\n", ["a.md"], None]
    texts = [json.dumps({"path": path}) for path in paths]
    texts += ["{", "[]", '{"path": "a", "Path": "b"}', '{"path": "a", "n": 1e999}', r'{"path": "a", "t": "\ud800"}']
    outcomes = play(relay, "office", {}, [("read_document", text) for text in texts])
    assert outcomes == [("deny", ["invalid_arguments"])] * len(texts)


def test_a_spoiled_answer_is_a_denial(relay):
    faults = [
        lambda _relay, _result: None,
        lambda relay, _result: relay.reply(200, b"{}"),
        lambda relay, _result: relay.reply(200, b"<html>"),
        lambda relay, _result: relay.reply(307, Location=relay.path),
        lambda relay, result: answer(relay, result, 500),
        lambda relay, result: answer(relay, result | {"digest": "0" * 64}),
        lambda relay, result: answer(relay, result | {"next": {"state": result["next"]["state"]}}),
        lambda relay, _result: answer(relay, {"effect": "allow", "reasons": []}),
    ]
    relay.faults.extend(faults)
    outcomes = play(relay, "office", {}, [READ] * (len(faults) + 1))
    assert outcomes == [("deny", ["engine_unavailable"])] * len(faults) + [("allow", [])]
