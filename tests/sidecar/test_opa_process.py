"""Finding OPA, and running one of our own."""

import importlib.util
import os
import random
import signal
import stat
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path

import pytest

from apc import InvalidInput, OpaUnavailable
from apc.opa.binary import find_opa
from apc.opa.client import OpaClient
from apc.opa.endpoint import Endpoint
from tests.support.manifests import codes, compile_text, write_folder
from tests.support.opa import OPA_VERSIONS, PATIENT, start_opa
from tests.support.waiting import eventually

pytestmark = [pytest.mark.own_opa, pytest.mark.slow]

AGENT = "agent: a\nsession: {max_steps: 3}\ntools: {t: {props: []}}"


def running_in_group(group):
    found = []
    for path in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            state, _parent, member_of = path.read_text().rpartition(")")[2].split()[:3]
            if int(member_of) == group and state != "Z":
                found.append(path.parent.name)
    return found


def script(path, body):
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return path


@pytest.mark.parametrize("version", OPA_VERSIONS)
def test_it_reads_input_as_an_opa_at_a_url_does(tmp_path, version):
    bundle = compile_text(tmp_path, AGENT)
    echoing = replace(bundle, files={**bundle.files, "apc/echo.rego": b"package apc\nimport rego.v1\necho := input\n"})
    document = {"input": "no", "numbers": [10**30 + 1, 0.1, 1e-7], "text": "a: *b # \u2028\U0001f600\x7f", "": None}
    with closing(start_opa(echoing, version)) as own, closing(OpaClient.at_url(f"unix://{own.socket}")) as at_url:
        assert own.query("echo", document) == at_url.query("echo", document) == document
        assert own.query("undefined", {}) is at_url.query("undefined", {}) is None


@pytest.mark.parametrize(
    ("padding", "given", "room"), [(0, None, "400"), (200_000, None, None), (600_000, None, "30"), (0, "75", "75")]
)
def test_its_collector_suits_the_bundle_unless_the_host_has_chosen(tmp_path, monkeypatch, padding, given, room):
    monkeypatch.delenv("GOGC", raising=False)
    if given:
        monkeypatch.setenv("GOGC", given)
    bundle = compile_text(tmp_path, AGENT)
    padded = replace(bundle, files={**bundle.files, "padding.txt": random.Random(0).randbytes(padding)})
    with closing(start_opa(padded)) as opa:
        variables = Path(f"/proc/{opa.pid}/environ").read_text().split("\0")
    assert [each for each in variables if each.startswith("GOGC=")] == ([f"GOGC={room}"] if room else [])


def test_its_socket_is_private_and_closing_leaves_nothing(gate_for):
    with gate_for(AGENT) as gate:
        engine = gate._backend.sidecar._engine
        path, group = engine._server.socket, os.getpgid(engine.pid)
        assert [stat.S_IMODE(place.stat().st_mode) for place in (path.parent, path)] == [0o700, 0o600]
        assert len(running_in_group(group)) == 2
    assert (running_in_group(group), path.parent.exists()) == ([], False)


@pytest.mark.parametrize("ending", ["pass", "os.kill(os.getpid(), 9)"], ids=["never closed", "killed"])
def test_however_the_host_ends_nothing_is_left(tmp_path, ending):
    program = (
        "import os, apc; engine = apc.Gate.local('m')._backend.sidecar._engine; "
        f"print(os.getpgid(engine.pid), engine._server.socket.parent, flush=True); {ending}"
    )
    write_folder(tmp_path / "m", AGENT)
    group, folder = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout.split()
    assert eventually(lambda: not running_in_group(int(group)) and not Path(folder).exists())


def test_a_dead_opa_is_restarted_and_the_session_keeps_its_count(gate_for):
    gate = gate_for(AGENT)
    session, effects = gate.open_session("a"), []
    for _ in range(4):
        os.kill(gate._backend.sidecar._engine.pid, signal.SIGKILL)
        effects.append(codes(session.decide("t")))
    assert effects == [[], [], [], ["budget_steps"]]


def test_a_frozen_opa_denies_and_is_then_replaced(gate_for):
    gate = gate_for(AGENT)
    session, engine = gate.open_session("a"), gate._backend.sidecar._engine
    os.kill(engine.pid, signal.SIGSTOP)
    engine._client.timeout = 0.1
    assert [codes(session.decide("t")) for _ in range(3)] == [["engine_unavailable"]] * 3
    engine._client.timeout = PATIENT
    assert session.decide("t")


def test_callers_that_time_out_together_replace_a_frozen_opa_once(gate_for, caplog, monkeypatch):
    # As on a busy machine, where a launch outlasts the pause between two.
    monkeypatch.setattr("apc.opa.process._RESTART_PAUSE_SECONDS", 0)
    engine = gate_for(AGENT)._backend.sidecar._engine
    os.kill(engine.pid, signal.SIGSTOP)
    engine._client.timeout = 0.5

    def ask_after(seconds):
        time.sleep(seconds)
        with suppress(OpaUnavailable):
            engine.query("revision", {})

    # The later ones are still waiting on the old OPA when it is replaced.
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(ask_after, [0, 0, 0, 0.3, 0.3, 0.3]))
    assert caplog.text.count("starting it again") == 1


def test_slow_queries_do_not_cost_other_sessions_their_opa(gate_for):
    gate = gate_for(AGENT.replace("[]", "[], scope: 'all(all(a <= b for a in xs) for b in xs)'"))
    session, engine = gate.open_session("a"), gate._backend.sidecar._engine
    started, engine._client.timeout = engine.pid, 1.5
    assert [codes(session.decide("t", {"xs": [0] * 5000})) for _ in range(3)] == [["engine_unavailable"]] * 3
    assert engine.pid == started


def test_opa_outlives_the_thread_that_started_it_even_in_a_long_temporary_folder(gate_for, tmp_path, monkeypatch):
    (tmp_path / ("long" * 30)).mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / ("long" * 30)))
    gates = []
    thread = threading.Thread(target=lambda: gates.append(gate_for(AGENT)))
    thread.start()
    thread.join()
    started = gates[0]._backend.sidecar._engine.pid
    assert gates[0].open_session("a").decide("t")
    assert gates[0]._backend.sidecar._engine.pid == started


def test_an_opa_that_cannot_start_is_quoted(gate_for, tmp_path, monkeypatch):
    monkeypatch.setenv("APC_OPA", str(script(tmp_path / "bin" / "opa", "echo too old >&2; exit 1")))
    with pytest.raises(OpaUnavailable, match="too old"):
        gate_for(AGENT)


def test_opa_comes_from_the_variable_then_the_path_and_else_the_error_lists_the_ways(tmp_path, monkeypatch):
    chosen, on_path = script(tmp_path / "a" / "opa", ""), script(tmp_path / "b" / "opa", "")
    monkeypatch.setenv("PATH", str(on_path.parent))
    monkeypatch.setenv("APC_OPA", str(chosen))
    assert find_opa() == chosen
    chosen.unlink()
    with pytest.raises(OpaUnavailable, match="APC_OPA is"):
        find_opa()
    monkeypatch.delenv("APC_OPA")
    assert find_opa() == on_path
    on_path.unlink()
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setattr(importlib.util, "find_spec", lambda _name: None)
    with pytest.raises(OpaUnavailable, match=r"(?s)on PATH.*APC_OPA.*extra"):
        find_opa()


def test_the_extra_installs_opa_once_and_says_so(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setenv("PATH", "")
    monkeypatch.delenv("APC_OPA", raising=False)
    assert find_opa() == find_opa()
    assert capsys.readouterr().err.count("installing opa") == 1
    assert subprocess.check_output([find_opa(), "eval", "--format=raw", "1 + 1"]) == b"2\n"


@pytest.mark.parametrize(
    "url", ["", "127.0.0.1:8181", "ftp://127.0.0.1", "http://127.0.0.1:port", "http://u:p@127.0.0.1"]
)
def test_a_url_that_is_none_is_refused(gate_for, url):
    with pytest.raises(InvalidInput, match="must look like"):
        gate_for(AGENT, opa_url=url)


def test_an_ipv6_address_is_not_taken_for_a_host_and_a_port(tmp_path):
    bundle = compile_text(tmp_path, AGENT)
    with closing(start_opa(bundle)) as opa, closing(OpaClient(Endpoint("fd00::a", socket_path=opa.socket))) as client:
        assert client.query("revision", {}) == bundle.revision
