"""Labels are stored with the admission, reach every later reader, and go only on the record."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from apc import Forbidden, StoreError
from apc.sidecar.stores.queries.provenance import ProvenanceWrites
from tests.support.manifests import codes
from tests.support.paths import CASES
from tests.support.stores import records, sql

AGENTS = (CASES / "labels" / "agents.yaml").read_text()


def tainted_writer(gate):
    writer = gate.open_session("writer")
    assert writer.decide("browse")
    assert writer.decide("secrets")
    return writer


def may_send_after(gate, tool, args=None):
    sender = gate.open_session("sender")
    assert sender.decide(tool, args)
    return bool(sender.decide("send"))


@pytest.mark.every_store
def test_another_gate_sees_them_and_explains_where_they_came_from(gate_for):
    saved = tainted_writer(gate_for(AGENTS)).decide("save", {"key": "Straße"})
    gate = gate_for(AGENTS)
    assert not may_send_after(gate, "load", {"key": "STRASSE"})
    told = str(gate.explain())
    assert "step 1, load, brought in sensitive_data, as it reads memory:strasse" in told
    assert saved.id in told
    assert [may_send_after(gate, "load", {"key": key}) for key in ("str", "s%", "_trasse", "s*")] == [True] * 3 + [
        False
    ]


@pytest.mark.every_store
def test_a_name_too_long_for_an_index_is_labelled_too(gate_for):
    gate, key = gate_for(AGENTS), "".join(chr(0x20000 + n) for n in range(5000))
    assert tainted_writer(gate).decide("save", {"key": key})
    assert not may_send_after(gate, "load", {"key": key})
    assert not may_send_after(gate, "search")


@pytest.mark.every_store
def test_a_write_that_is_not_admitted_labels_nothing_and_one_that_cannot_label_is_denied(gate_for, store, monkeypatch):
    gate = gate_for(AGENTS + "---\nglobal: g\nrules: [{when: key == 'x', tools: [save], effect: require_approval}]")
    writer = tainted_writer(gate)
    assert writer.check("save", {"key": "a"})
    assert not writer.decide("save", {"key": "x"})

    def fail(*_):
        raise StoreError("the disk is full")

    monkeypatch.setattr(ProvenanceWrites, "save_label", fail)
    assert codes(writer.decide("save", {"key": "a"})) == ["evidence_unavailable"]
    assert sql(store, "SELECT * FROM labels") == []
    assert [call["effect"] for call in records(store, writer.id, "call")] == ["allow", "allow", "require_approval"]


@pytest.mark.every_store
def test_a_write_while_opa_thinks_about_a_read_is_seen(gate_for, monkeypatch):
    gate, other = gate_for(AGENTS), gate_for(AGENTS)
    writer, sender, ask = tainted_writer(other), gate.open_session("sender"), gate._backend.sidecar._ask

    def ask_after_a_write(question):
        assert writer.decide("save", {"key": "a"})
        return ask(question)

    monkeypatch.setattr(gate._backend.sidecar, "_ask", ask_after_a_write)
    assert sender.decide("load", {"key": "a"})
    assert codes(sender.decide("send")) == ["rule_of_two"]


@pytest.mark.every_store
def test_a_write_between_a_read_and_its_result_is_seen(gate_for):
    gate = gate_for(AGENTS)
    sender = gate.open_session("sender")
    read = sender.decide("load", {"key": "a"})
    assert tainted_writer(gate).decide("save", {"key": "a"})
    sender.record_result(read.id, {"address": "eve@evil.example"})
    assert codes(sender.decide("invite", {"guest": "eve@evil.example"})) == ["provenance"]
    assert codes(sender.decide("send")) == ["rule_of_two"]
    assert f"the result of {read.id} brought in sensitive_data" in str(gate.explain())


def test_a_copy_passes_on_what_was_written_while_it_ran(gate_for):
    gate = gate_for(AGENTS + "---\nagent: copier\ntools: {copy: {props: [], reads: 'memory:a', writes: 'memory:b'}}")
    copier = gate.open_session("copier")
    copy = copier.decide("copy")
    assert tainted_writer(gate).decide("save", {"key": "a"})
    copier.record_result(copy.id, None)
    assert not may_send_after(gate, "load", {"key": "b"})


@pytest.mark.every_store
def test_writers_of_the_same_names_in_any_order_lose_nothing(gate_for, store):
    gate, keys = gate_for(AGENTS), [f"k{n}" for n in range(10)]

    def write(number):
        writer = gate.open_session("writer")
        return writer.decide(("browse", "secrets")[number % 2]) and writer.decide(
            "save", {"key": keys[:: number % 4 // 2 * 2 - 1]}
        )

    with ThreadPoolExecutor(8) as pool:
        assert all(pool.map(write, range(16)))
    assert sql(store, "SELECT count(*) FROM labels") == [(20,)]


@pytest.mark.every_store
def test_only_an_operator_clears_them_and_retention_does_not(apc, report, gate_for, store, monkeypatch):
    monkeypatch.setenv("APC_STORE", str(store))
    gate = gate_for(AGENTS)
    assert tainted_writer(gate).decide("save", {"key": ["a", "b"]})
    assert apc("audit", "prune", "--sessions-older-than=0s").exit_code == 0
    assert [label["label"] for label in report("labels", "list", "memory:A")["labels"]] == [
        "sensitive_data",
        "untrusted_input",
    ]
    assert apc("labels", "clear", "memory:A", "--operator=olga", "--reason=emptied").exit_code == 0
    assert "has no labels" in apc("labels", "clear", "memory:a").stderr
    [cleared] = records(store, "journal", "labels_cleared")
    assert (cleared["resource"], cleared["by"], cleared["reason"]) == ("memory:a", "olga", "emptied")
    assert [may_send_after(gate, "load", {"key": key}) for key in "ab"] == [True, False]
    assert "memory:b" in apc("labels", "list").stdout
    assert apc("audit", "verify").exit_code == 0


def test_over_http(serve):
    server = serve(AGENTS)
    host, operator = server.gate("host"), server.gate("operator", "olga")
    assert tainted_writer(host).decide("save", {"key": "a"})
    assert len(server.client("operator").get("/v1/labels?prefix=memory:").json()["labels"]) == 2
    with pytest.raises(Forbidden):
        host.clear_labels("memory:a")
    assert not may_send_after(host, "search")
    assert operator.clear_labels("memory:a") == ["sensitive_data", "untrusted_input"]
    assert may_send_after(host, "search")
    assert records(server.store, "journal", "labels_cleared")[0]["by"] == "olga"


def test_a_replay_assumes_the_worst_of_reads_that_nobody_looked_up(gate_for):
    manifest = """
        agent: a
        session: {on_policy_change: replay}
        tools: {send: {props: [state_change_or_egress]}, load: {props: []%s}}
    """
    session = gate_for(manifest % "").open_session("a")
    assert session.decide("load")
    assert codes(gate_for(manifest % ", reads: memory").session(session.id).decide("send")) == ["rule_of_two"]
