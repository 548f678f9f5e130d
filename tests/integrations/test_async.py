import asyncio
import inspect
import threading

import pytest

from apc import AsyncGate, AsyncSession, Denied, Forbidden, Gate, InvalidInput, Session, SidecarUnavailable
from apc.decorator import threads
from tests.integrations.desk import DESK, KIM, steps_used
from tests.support.manifests import codes, write_folder
from tests.support.opa import PATIENT
from tests.support.waiting import eventually


@pytest.mark.parametrize(("blocking", "mirror"), [(Gate, AsyncGate), (Session, AsyncSession)])
def test_the_two_clients_have_the_same_members(blocking, mirror):
    def members(owner):
        return {name for name in [*dir(owner), *owner.__annotations__] if not name.startswith("_")}

    assert members(mirror) - {"sync"} == members(blocking)
    for name in members(blocking) - {"id", "agent", "guard"}:
        ours, theirs = getattr(mirror, name), getattr(blocking, name)
        assert inspect.iscoroutinefunction(ours), name
        assert inspect.signature(ours).parameters == inspect.signature(theirs).parameters, name


async def a_whole_task(host, reviewer):
    session = await host.open_session("desk")
    assert await host.session(session.id) == session
    asked = await session.decide("refund", {"amount": 20})
    assert await session.wait(asked.approval_id, 0) == "pending"
    waiter = asyncio.create_task(session.wait(asked.approval_id))
    assert await reviewer.approve(asked.approval_id, "ann") == await waiter == "approved"
    assert await session.decide("refund", {"amount": 20})

    @session.guard
    async def contact():
        return {"address": KIM}

    await contact()
    assert await session.check("send", {"to": KIM})
    with pytest.raises(Denied):
        await session.delegate("desk")
    with pytest.raises(InvalidInput):
        await session.wait(asked.approval_id, -1)
    await session.close()
    assert codes(await session.decide("note")) == ["closed"]


def test_locally(tmp_path):
    async def main():
        async with await AsyncGate.local(write_folder(tmp_path / "desk", DESK), opa_timeout=PATIENT) as gate:
            await a_whole_task(gate, gate)

    asyncio.run(main())


def test_over_http(serve):
    served = serve(DESK)

    async def main():
        async with (
            await AsyncGate.connect(served.url, served.token("host"), timeout=PATIENT) as host,
            AsyncGate(served.gate("reviewer", "ann")) as reviewer,
        ):
            await a_whole_task(host, reviewer)
            with pytest.raises(Forbidden):
                await host.halt(None)

    asyncio.run(main())


def test_waiters_do_not_starve_decisions_even_when_their_looks_hang(gate, session, monkeypatch):
    approval_id, answered, wait = session.decide("refund", {"amount": 20}).approval_id, threading.Event(), Session.wait
    monkeypatch.setattr(Session, "wait", lambda *args: answered.wait(PATIENT) and wait(*args))

    async def main():
        waiters = [asyncio.create_task(AsyncSession(session).wait(approval_id)) for _ in range(100)]
        await asyncio.sleep(0)
        assert await AsyncSession(session).decide("note")
        assert not any(waiter.done() for waiter in waiters)
        waiters.pop().cancel()
        await AsyncGate(gate).approve(approval_id, "ann")
        answered.set()
        assert await asyncio.gather(*waiters) == ["approved"] * 99

    asyncio.run(main())


def test_a_wait_outlasts_an_outage(session, monkeypatch):
    answers = ["approved"]

    def look(*_args):
        monkeypatch.setattr(Session, "wait", lambda *_args: answers.pop())
        raise SidecarUnavailable("restarting")

    monkeypatch.setattr(Session, "wait", look)
    assert asyncio.run(AsyncSession(session).wait("a_1")) == "approved"


def test_cancelling_drops_a_decision_that_has_not_begun_but_no_close(gate, session):
    other, free = gate.open_session("desk"), threading.Event()

    async def main():
        busy = [threads.start(lambda: free.wait(PATIENT)) for _ in range(32)]
        tasks = [*map(asyncio.create_task, [AsyncSession(session).decide("note"), AsyncSession(other).close()])]
        await asyncio.sleep(0)
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks)
        free.set()
        await asyncio.gather(*map(asyncio.wrap_future, busy))

    asyncio.run(main())
    eventually(lambda: codes(other.check("note")) == ["closed"])
    assert steps_used(session) == 0


def test_a_gate_whose_opening_was_cancelled_is_closed(tmp_path, monkeypatch):
    begun, cancelled, closed = threading.Event(), threading.Event(), threading.Event()
    start, close = Gate.__init__, Gate.close
    monkeypatch.setattr(Gate, "__init__", lambda *args: (begun.set(), cancelled.wait(PATIENT), start(*args))[-1])
    monkeypatch.setattr(Gate, "close", lambda gate: (close(gate), closed.set()))

    async def main():
        opening = asyncio.create_task(AsyncGate.local(write_folder(tmp_path / "desk", DESK)))
        await asyncio.to_thread(begun.wait, PATIENT)
        opening.cancel()
        await asyncio.wait([opening])
        cancelled.set()

    asyncio.run(main())
    assert closed.wait(PATIENT)
