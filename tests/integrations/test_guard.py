import asyncio
import enum
import importlib
import inspect
import sys
import threading
from dataclasses import dataclass
from pathlib import Path

import pytest

from apc import ApprovalRequired, Denied, InvalidInput, Session, StoreError
from tests.integrations.desk import KIM, run_example, steps_used
from tests.support.manifests import codes
from tests.support.pages import blocks


@pytest.fixture(params=["sync", "async"])
def guarded(request, session):
    """Guards a function, or an async twin of it, and gives something to call in the ordinary way."""

    def guard(function, **options):
        if request.param == "sync":
            return session.guard(function, **options)

        async def twin(*args, **kwargs):
            return function(*args, **kwargs)

        twin.__signature__, twin.__name__ = inspect.signature(function), function.__name__
        wrapper = session.guard(**options)(twin)
        assert inspect.iscoroutinefunction(wrapper)
        return lambda *args, **kwargs: asyncio.run(wrapper(*args, **kwargs))

    return guard


def denial(function, *args, **kwargs):
    with pytest.raises(Denied) as raised:
        function(*args, **kwargs)
    return raised.value


def test_only_an_allowed_call_runs_and_it_counts_once(guarded, session):
    paid = []
    pay = guarded(lambda amount=999: paid.append(amount) or "done", tool="pay")
    assert [pay(5), pay(amount=6)] == ["done", "done"]
    assert codes(denial(pay, 999).decision) == codes(denial(pay).decision) == ["condition"]
    assert paid == [5, 6]
    assert steps_used(session) == 2


def test_methods_keep_their_signature_and_docstring(session):
    class Till:
        lock = threading.Lock()

        @session.guard
        def pay(self, amount: int) -> int:
            """Pay."""
            return self, amount

        @session.guard(ignore=["lock"])
        @classmethod
        def note(cls, lock):
            return lock

    till = Till()
    assert till.pay(5) == (till, 5)
    assert Till.note(Till.lock) is Till.lock
    assert (str(inspect.signature(till.pay)), till.pay.__doc__) == ("(amount: int) -> int", "Pay.")


def test_cls_is_an_ordinary_argument_outside_a_class(session):
    seen = []
    session.guard(lambda cls: None, tool="note", facts=seen.append)("first")
    assert seen == [{"cls": "first"}]


def test_arguments_are_decided_by_name_as_json_and_arrive_as_they_were(session):
    import pydantic

    class Speed(enum.Enum):
        FAST = "fast"

    @dataclass
    class Box:
        tags: set

    class Order(pydantic.BaseModel):
        hidden: int = pydantic.Field(exclude=True)

    seen = []

    @session.guard(facts=seen.append)
    def note(path, /, *rest, speed=Speed.FAST, **more):
        return path, rest, speed, more

    more = {"box": Box({"b", "a"}), "order": Order(hidden=7)}
    assert note(Path("a/b"), 1, b"x", **more) == (Path("a/b"), (1, b"x"), Speed.FAST, more)
    assert seen == [
        {"path": "a/b", "rest": [1, "x"], "speed": "fast", "box": {"tags": ["a", "b"]}, "order": {"hidden": 7}}
    ]
    with pytest.raises(InvalidInput, match="two arguments are named `path`"):
        note("checked", path="other")


def test_what_a_policy_cannot_read_does_not_run(session):
    note = session.guard(lambda value: pytest.fail("it ran"), tool="note")
    loop = []
    loop += [loop, loop]
    for value in (object(), loop, {1: "a", "1": "b"}, b"\xff"):
        assert codes(denial(note, value).decision) == ["invalid_arguments"]
    with pytest.raises(InvalidInput, match="`value` cannot be copied"):
        note(item for item in [1])


def test_mistakes_in_the_options_are_named(session):
    with pytest.raises(InvalidInput, match="`tool=`"):
        session.guard("pay")
    with pytest.raises(InvalidInput, match="`db`, which is no parameter"):
        session.guard(lambda amount: None, ignore=["db"])
    with pytest.raises(InvalidInput, match="wait must be"):
        session.guard(lambda amount: None, wait=-1)


def test_a_pending_call_raises_and_runs_once_approved(guarded, gate):
    refund = guarded(lambda amount: amount, tool="refund", wait=0.01)
    asked = denial(refund, 20)
    assert isinstance(asked, ApprovalRequired)
    gate.approve(asked.decision.approval_id, "ann")
    assert refund(20) == 20
    assert isinstance(denial(refund, 20), ApprovalRequired)


def test_a_change_during_the_wait_does_not_reach_the_function(guarded, gate, session, monkeypatch):
    lines, wait = ["one"], Session.wait

    def review(self, approval_id, timeout):
        lines.append("two")
        gate.approve(approval_id, "ann")
        return wait(self, approval_id, timeout)

    monkeypatch.setattr(Session, "wait", review)
    assert guarded(lambda amount, lines: lines, tool="refund", wait=60)(20, lines) == ["one"]
    assert steps_used(session) == 1


def test_a_rejection_ends_the_wait(guarded, gate, monkeypatch):
    monkeypatch.setattr(Session, "wait", lambda _self, approval_id, _timeout: gate.reject(approval_id, "ann"))
    refused = denial(guarded(lambda amount: None, tool="refund", wait=60), 20)
    assert type(refused) is Denied
    assert "approval_rejected" in codes(refused.decision)


def test_facts_are_fresh_and_their_failure_denies(guarded):
    balances = [0, 50]
    wire = guarded(lambda amount: amount, tool="wire", facts=lambda _args: {"balance": balances.pop()})
    assert wire(20) == 20
    assert codes(denial(wire, 20).decision) == ["condition"]
    assert codes(denial(wire, 20).decision) == ["evidence_unavailable"]


def test_results_vouch_and_outlive_a_failed_report(guarded, session, monkeypatch, caplog):
    @dataclass
    class Contact:
        address: str
        photo: object

    contact = guarded(lambda address: Contact(address, object()), tool="contact")
    assert not session.check("send", {"to": KIM})
    contact(KIM)
    assert session.check("send", {"to": KIM})

    def fail(*_args, **_more):
        raise StoreError("the disk is full")

    monkeypatch.setattr(Session, "record_result", fail)
    assert contact("lee@client.example").address == "lee@client.example"
    assert "the disk is full" in caplog.text


def test_generators_are_decided_when_they_start_and_their_items_vouch(session):
    @session.guard
    def contacts():
        yield {"address": KIM}

    @session.guard(tool="contacts")
    async def more_contacts():
        yield {"address": "lee@client.example"}

    async def collect():
        return [item async for item in more_contacts()]

    late = contacts()
    assert session.check("send", {"to": [item["address"] for item in [*contacts(), *asyncio.run(collect())]]})
    session.close()
    assert codes(denial(next, late).decision) == codes(denial(asyncio.run, collect()).decision) == ["closed"]


def test_the_async_form_does_nothing_that_blocks_on_the_loop(session, monkeypatch):
    threads = []
    for name in ("decide", "record_result"):
        real = getattr(Session, name)
        monkeypatch.setattr(
            Session,
            name,
            lambda *args, real=real, **named: threads.append(threading.get_ident()) or real(*args, **named),
        )

    async def balance(_args):
        return {"balance": 50}

    @session.guard(facts=balance)
    async def wire(amount):
        return amount

    assert asyncio.run(wire(20)) == 20
    assert len(threads) == 2
    assert threading.get_ident() not in threads


def test_the_example_in_the_docs(capsys):
    run_example(blocks("docs/frameworks.md", "python")[0])
    assert capsys.readouterr().out == "Refunded 20.\n"


@pytest.mark.parametrize(
    ("module", "needs", "extra"),
    [("langchain", "langchain.agents.middleware", "langchain"), ("openai_agents", "agents", "openai-agents")],
)
def test_an_adapter_names_its_missing_extra(monkeypatch, module, needs, extra):
    monkeypatch.setitem(sys.modules, needs, None)
    monkeypatch.delitem(sys.modules, f"apc.integrations.{module}", raising=False)
    with pytest.raises(ImportError, match=f"needs the `{extra}` extra"):
        importlib.import_module(f"apc.integrations.{module}")
