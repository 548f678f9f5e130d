"""AuthZEN's sessions and subjects, and the Basic level of the OpenID AuthZEN working group's certification scenario."""

import json
from contextlib import closing

import pytest

from apc.server.api import authzen
from tests.support.manifests import write_folder
from tests.support.pages import blocks
from tests.support.serving import Served

PATH = "/access/v1/evaluation"
# The behaviour that the scenario asks of a policy.
RECORDS = """
agent: records
tools:
  read: {props: []}
  write:
    props: []
    scope: >-
      (has(facts.subject.role) and facts.subject.role == "admin")
      or (session.user == "alice" and (not has(status) or status != "archived"))
  delete: {props: [], scope: "soft == true"}
---
agent: twice
session: {max_steps: 2}
tools: {read: {props: []}}
"""


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("authzen")
    policies = write_folder(folder / "policies", f"{RECORDS}---\n{blocks('docs/identity.md', 'yaml')[0]}")
    with closing(Served(policies, "--authzen-agent=records", store=folder / "state.db")) as served:
        yield served


def asking(who="alice", action="read", kind="user", **properties):
    entities = {
        "subject": {"type": kind, "id": who},
        "action": {"name": action},
        "resource": {"type": "record", "id": "record-1"},
    }
    return {
        key: each | ({"properties": properties[f"of_{key}"]} if f"of_{key}" in properties else {})
        for key, each in entities.items()
    }


def outcome(host, body, session=None):
    reply = host.post(PATH, **body | ({"context": {"session": session}} if session else {}))
    return reply.json()["decision"] if reply.status_code == 200 else reply.status_code


ARCHIVED = {"type": "record", "id": "record-2", "properties": {"status": "archived"}}
# By the scenario's section.
DECISIONS = {
    "2.2.1": (asking(), True),
    "1.4, rule 2": (asking(action="write"), True),
    "1.4, rule 3": (asking("bob"), True),
    "2.2.2": (asking("bob", "write"), False),
    "2.2.3": (asking() | {"context": {"time": "2025-06-27T18:03-07:00", "ip": "192.168.1.1"}}, True),
    "2.2.4": (asking(action="write") | {"resource": ARCHIVED}, False),
    "2.2.5": (asking("bob", "write", of_subject={"role": "admin"}) | {"resource": ARCHIVED}, True),
    "2.2.6": (asking(action="delete", of_action={"soft": True}), True),
    "2.2.7": (asking(action="delete", of_action={"soft": False}), False),
    "2.2.8": (
        asking(
            of_subject={"department": "Sales", "role": "manager"},
            of_action={"method": "GET"},
            of_resource={"status": "active", "owner": "bob"},
        ),
        True,
    ),
    "2.2.9": (asking() | {"foo": "bar", "futureField": {"nested": True}}, True),
}


def test_the_certification_decisions_each_time_they_are_asked(host):
    for _ in range(3):
        got = {section: outcome(host, body) for section, (body, _) in DECISIONS.items()}
        assert got == {section: decision for section, (_, decision) in DECISIONS.items()}


def test_the_certification_errors_and_headers(host):
    def without(entity, key):
        return {name: value for name, value in entity.items() if name != key}

    whole = asking()
    bodies = [without(whole, key) for key in whole]
    bodies += [whole | {key: without(entity, field)} for key, entity in whole.items() for field in entity]
    bodies += [whole | {"subject": "alice"}, whole | {"action": {"name": 123}}]
    assert [outcome(host, body) for body in bodies] == [400] * 10

    def sent(text, label, **headers):
        return host.send("POST", PATH, data=text, headers=headers | {"Content-Type": label})

    good, as_json = json.dumps(whole), "application/json"
    tries = [(good, "text/plain"), (good, None), ("{", as_json), ("", as_json), (good, f"{as_json}; charset=utf-8")]
    assert [sent(*each).status_code for each in tries] == [400, 400, 400, 400, 200]
    echoed = sent(good, as_json, **{"X-Request-ID": "r-1"})
    assert (echoed.headers["X-Request-ID"], echoed.headers["Content-Type"]) == ("r-1", as_json)


def test_a_name_keeps_one_history_for_its_token(server, host):
    chat = {"name": "chat-1", "agent": "twice"}
    assert [outcome(host, asking(), chat) for _ in range(3)] == [True, True, False]
    assert [outcome(host, asking(), chat | {"name": "chat-2"}), outcome(server.client("host"), asking(), chat)] == [
        1,
        1,
    ]
    answer = host.post(PATH, **asking(), context={"session": chat}).json()
    assert host.open("twice", name="chat-1", user="alice") == f"/v1/sessions/{answer['context']['session']}"
    assert outcome(host, asking("bob"), chat) == 409


def test_an_operator_frees_the_names_of_revoked_sessions(server, report):
    host, store = server.client("host", "to-free"), f"--store={server.store}"
    token = next(each["id"] for each in report("token", "list", store)["tokens"] if each["name"] == "to-free")
    sessions = [host.post(PATH, **asking(who)).json()["context"]["session"] for who in ("uma", "cy")]
    report("sessions", "revoke", sessions[0], store)
    assert outcome(host, asking("uma")) is False
    assert report("sessions", "release", token, store) == {"released": ["authzen/records/uma"]}
    assert outcome(host, asking("uma")) is True


def test_the_names_that_continued_a_revoked_session_are_freed_with_it(server, report):
    host, store = server.client("host", "forking"), f"--store={server.store}"
    token = next(each["id"] for each in report("token", "list", store)["tokens"] if each["name"] == "forking")
    revoked = host.open("twice", name="first")
    assert host.open("twice", name="fork", continues="first") == revoked
    report("sessions", "revoke", revoked.rpartition("/")[2], store)
    report("sessions", "release", token, store)
    assert revoked not in [host.open("twice", name=name) for name in ("first", "fork")]


def test_one_sessions_requests_share_a_queue():
    bodies = [asking("uma"), asking("uma", "write"), asking("cy"), asking("uma") | {"context": {"session": "s_1"}}, []]
    queues = [authzen.queue_of(json.dumps(body).encode()) for body in bodies]
    assert (queues[0], len(set(queues)), queues[3]) == (queues[1], 4, "s_1")


def test_each_user_has_a_session_that_can_be_released(host):
    def session_of(*who, **kind):
        return host.post(PATH, **asking(*who, **kind)).json()["context"]["session"]

    alice = session_of("alice")
    assert session_of("alice", kind="identity") == alice
    assert len({alice, session_of("bob"), session_of("records", kind="agent")}) == 3
    assert host.post("/v1/names/release", name="authzen/records/alice").json() == {"id": alice}
    assert session_of("alice") != alice


@pytest.mark.parametrize("kind", ["user", "identity", "agent", "User", "service", ""])
def test_no_type_of_subject_gets_into_anothers_session(host, kind):
    session = host.open("records", user="alice", name="n").rpartition("/")[2]
    assert outcome(host, asking("bob", kind=kind), session) == 400
    assert outcome(host, asking("bob", kind=kind), {"name": "n", "agent": "records", "user": "alice"}) == 400
    assert outcome(host, asking("records" if kind == "agent" else "alice", kind=kind), session) is True


def test_what_cannot_open_a_session_opens_none(server, host):
    limited = server.client("host", agents=["twice"])
    assert [outcome(limited, asking()), outcome(limited, asking(), {"name": "n", "agent": "records"})] == [403, 403]
    unfit = [asking(""), asking("a\u202e"), asking(kind="group"), asking("twice", kind="agent")]
    assert [outcome(host, body) for body in unfit] == [400] * 4
    assert [outcome(host, asking(), each) for each in ("a-typo", {"agent": "twice"}, {"name": "n", "x": 1})] == [
        404,
        400,
        400,
    ]
    refused = host.post(PATH, **asking("billing", kind="agent"), context={"session": {"name": "n"}}).json()
    assert (refused["decision"], refused["context"]["reasons"][0]["code"]) == (False, "user_required")


def test_the_example(host):
    answer = host.post(PATH, **json.loads(blocks("docs/identity.md", "json")[1])).json()
    assert (answer["decision"], answer["context"]["effect"]) == (False, "require_approval")
