"""forking.py MANIFESTS STORE CASE: forks a gate as a pre-forking server would, and prints its child's decision."""

import os
import signal
import sys
import threading

from apc import Gate
from apc.sidecar.sessions.queues import _Queue
from apc.sidecar.sessions.snapshots import Snapshot


def hold_for_good(*locks):
    """As a thread of the parent does that is in the middle of a call."""
    for lock in locks:
        thread = threading.Thread(target=lock.acquire, daemon=True)
        thread.start()
        thread.join()


def main(manifests, store, case):
    gate = Gate.local(manifests, store, opa_timeout=600)
    session, sidecar = gate.open_session("a"), gate._backend.sidecar
    opa = sidecar._engine
    queue = sidecar._queues._by_session.setdefault(session.id, _Queue())
    held = [queue.lock, opa._lock]
    if case == "locks are held":
        held += filter(None, [getattr(Snapshot.digest, "lock", None), getattr(opa._client, "_large_turn", None)])
        hold_for_good(*held)
    if case != "the parent exits":
        os.kill(opa.pid, signal.SIGKILL)
    parent_is_done, tell = os.pipe()
    if os.fork() == 0:
        signal.alarm(30)
        os.close(tell)
        os.read(parent_is_done, 1)
        print(session.decide("t", {"to": [f"r{number:0200}" for number in range(400)]}).effect, flush=True)
        print(opa.pid, flush=True)
        os._exit(0)
    if case != "the parent exits":
        os._exit(0)


if __name__ == "__main__":
    main(*sys.argv[1:])
