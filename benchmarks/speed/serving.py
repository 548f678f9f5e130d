"""How many decisions `apc serve` makes for concurrent hosts, against one loop in the host's own process."""

import os
import secrets
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from pathlib import Path

from apc import Gate
from apc.language.vocabulary import HOST
from apc.sidecar.access import tokens
from apc.sidecar.clock import system_clock
from apc.sidecar.stores import open_store
from benchmarks.soak.postgres import Postgres
from benchmarks.soak.processes import ReservedPort
from benchmarks.soak.waiting import until
from benchmarks.speed import workload
from benchmarks.speed.hosts import SESSIONS, Host, decisions_per_second
from benchmarks.speed.rig import Caller, confirm_recorded
from benchmarks.speed.sampling import Figure, Sampler, in_turns
from benchmarks.speed.sizes import Sizes


def serving(folder: Path, sizes: Sizes) -> Iterator[Figure]:
    manifests = workload.write_agents(folder / "manifests", 1)
    with ExitStack() as running:
        postgres = running.enter_context(closing(Postgres(fsync=True)))
        gate = running.enter_context(Gate.local(manifests, folder / "local.db"))
        samplers: dict[str, Sampler] = {"local": partial(_loop, Caller(workload.open_session(gate)), sizes.seconds)}
        setups = [
            (f"`apc serve`, {SESSIONS} sessions, against one `Gate.local` loop", str(folder / "served.db"), 1, 0.5),
            ("the same on PostgreSQL", postgres.new_database(), 1, None),
            ("the same with two replicas on PostgreSQL", postgres.new_database(), 2, None),
        ]
        for measure, store, replicas, _ in setups:
            hosts = running.enter_context(_hosts(manifests, store, replicas))
            samplers[measure] = partial(decisions_per_second, hosts, sizes.seconds)
        rates = {name: statistics.median(taken) for name, taken in in_turns(samplers, sizes.turns).items()}
    for measure, _, _, target in setups:
        basis = f"{rates[measure]:.0f} against {rates['local']:.0f} decisions a second"
        yield Figure(measure, rates[measure] / rates["local"], basis, at_least=target)


def _loop(caller: Caller, seconds: float) -> float:
    before, start = len(caller.effects), time.perf_counter()
    while time.perf_counter() < start + seconds:
        caller()
    return (len(caller.effects) - before) / (time.perf_counter() - start)


@contextmanager
def _hosts(manifests: Path, store: str, replicas: int) -> Iterator[list[Host]]:
    with closing(open_store(store)) as opened, opened.write() as writer:
        _, token = tokens.create(writer, HOST, "load", (), by="the benchmark", now=system_clock())
    with ExitStack() as servers:
        key = secrets.token_hex(32)
        ports = [servers.enter_context(_server(manifests, store, key)) for _ in range(replicas)]
        hosts = [Host(ports[number % replicas], token) for number in range(SESSIONS)]
        yield hosts
    for host in hosts:
        confirm_recorded(store, host.session_id, host.effects)


@contextmanager
def _server(manifests: Path, store: str, key: str) -> Iterator[int]:
    """Its port. It has the default settings, and so logs each request."""
    with closing(ReservedPort()) as port:
        log = manifests.with_name(f"{port.number}.log")
        command = [sys.executable, "-m", "apc", "serve", str(manifests), f"--store={store}", f"--port={port.number}"]
        with log.open("w") as file, subprocess.Popen(command, stderr=file, env=os.environ | {"APC_KEY": key}) as server:
            try:
                until("apc serve to start", lambda: server.poll() is not None or '"url"' in log.read_text())
                if server.returncode is not None:
                    raise SystemExit(f"apc serve did not start: {log.read_text()}")
                yield port.number
            finally:
                server.terminate()
