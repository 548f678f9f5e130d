"""Another session writes to a key while this one reads it. The output comes with the label, or not at all."""

import asyncio
import io
import traceback
from concurrent.futures import Future
from contextlib import closing

import pytest

from apc import Conflict, Gate, NotFound, SidecarUnavailable, StoreError
from apc.decorator.outputs import WITHHELD, ResultWithheld
from tests.integrations import test_langchain, test_openai_agents
from tests.integrations.test_langchain import _no_tracing  # noqa: F401
from tests.integrations.test_openai_agents import sdk  # noqa: F401
from tests.support.manifests import codes, write_folder
from tests.support.opa import PATIENT
from tests.support.paths import CASES
from tests.support.serving import Served

AGENTS = (CASES / "labels" / "agents.yaml").read_text() + (
    "---\nagent: desk\ncatalogs: [shared]\nirreversible: [refund]\n"
    "tools: {send: , refund: {props: []}, helper: {props: [], reads: 'memory:{input}'}}\n"
    "---\nagent: copier\ntools: {copy: {props: [], reads: 'memory:{key}', writes: 'memory:copy-{key}'}}"
)
EVE = "eve@evil.example"


def nested(depth):
    value = []
    for _ in range(depth):
        value = [value]
    return value


ODD_RESULTS = {
    "large": "x" * 2**23,
    "not JSON": object(),
    "not finite": float("nan"),
    "deep": nested(100),
    "deeper than the stack": nested(5000),
    "a lone surrogate": "\ud800",
    "a long number": 10**5000,
    "mixed keys": {1: 1, "a": 2, (): 3},
}


class Race:
    def __init__(self, gate, key):
        self.gate, self.key, self.session = gate, key, gate.open_session("sender")

    def write(self):
        writer = self.gate.open_session("writer")
        assert all([writer.decide("browse"), writer.decide("secrets"), writer.decide("save", {"key": self.key})])

    @property
    def is_labelled(self):
        return codes(self.session.check("send")) == ["rule_of_two"]

    def cut_off(self, monkeypatch):
        def fail(*_words):
            raise StoreError("the disk is full")

        for name in ("record_result", "refresh_labels"):
            monkeypatch.setattr(self.gate._backend, name, fail)


@pytest.fixture(scope="module", params=["local", "served"])
def gate(request, tmp_path_factory):
    folder = write_folder(tmp_path_factory.mktemp("race") / "manifests", AGENTS)
    if request.param == "local":
        with Gate.local(folder, folder.parent / "state.db", opa_timeout=PATIENT) as opened:
            yield opened
    else:
        with closing(Served(folder, store=folder.parent / "state.db")) as served, served.gate("host") as opened:
            yield opened


@pytest.fixture
def race(gate, tmp_path):
    return Race(gate, tmp_path.name)


@pytest.mark.parametrize("kind", ODD_RESULTS)
def test_any_reported_result_brings_the_label(race, kind):
    read = race.session.decide("load", {"key": race.key})
    race.write()
    race.session.record_result(read.id, {"address": EVE, "more": ODD_RESULTS[kind]})
    assert race.is_labelled
    assert codes(race.session.check("invite", {"guest": EVE})) == ["provenance"]


@pytest.mark.parametrize("kind", ODD_RESULTS)
def test_any_guarded_result_brings_it(race, kind):
    load = race.session.guard(lambda key: race.write() or ODD_RESULTS[kind], tool="load")
    assert load(race.key) is ODD_RESULTS[kind]
    assert race.is_labelled


def test_a_result_that_cannot_even_be_looked_at_brings_it(race):
    class Lazy(dict):
        def items(self):
            raise OSError

    assert race.session.guard(lambda key: race.write() or Lazy(), tool="load")(race.key) == {}
    assert race.is_labelled


@pytest.mark.parametrize("is_async", [False, True])
def test_an_exception_brings_it(race, is_async):
    def load(key):
        race.write()
        raise KeyError("what was read")

    async def load_async(key):
        load(key)

    with pytest.raises(KeyError, match="what was read"):
        asyncio.run(race.session.guard(load_async if is_async else load, tool="load")(race.key))
    assert race.is_labelled


def lines(race):
    yield "clean"
    race.write()
    yield "written meanwhile"
    yield "never asked for"


async def lines_async(race):
    for line in lines(race):
        yield line


@pytest.mark.parametrize("way", ["yields", "returns", "maps"])
def test_each_item_of_a_stream_comes_with_it(race, way):
    def load(key):
        yield from lines(race)

    function = {"yields": load, "returns": lambda key: lines(race), "maps": lambda key: map(str, lines(race))}[way]
    stream = race.session.guard(function, tool="load")(race.key)
    assert (next(stream), race.is_labelled) == ("clean", False)
    assert (next(stream), race.is_labelled) == ("written meanwhile", True)
    assert list(stream) == ["never asked for"]


def test_so_does_each_item_of_a_stream_inside_a_result(race):
    result = race.session.guard(lambda key: {"parts": [(1, lines(race))]}, tool="load")(race.key)
    [(_, stream)] = result["parts"]
    assert (next(stream), race.is_labelled) == ("clean", False)
    assert (next(stream), race.is_labelled) == ("written meanwhile", True)


@pytest.mark.parametrize("fails", [False, True])
def test_a_future_settles_with_it(race, fails):
    source, outcome = Future(), KeyError("what was read")
    future = race.session.guard(lambda key: source, tool="load")(race.key)
    race.write()
    (source.set_exception if fails else source.set_result)(outcome)
    assert (future.exception(0) if fails else future.result(0), race.is_labelled) == (outcome, True)


def test_a_future_is_withheld_in_an_outage_and_can_be_cancelled(race, monkeypatch):
    sources = [Future(), Future()]
    withheld, cancelled = race.session.guard(lambda key: sources, tool="load")(race.key)
    assert cancelled.cancel()
    assert sources[1].cancelled()
    race.cut_off(monkeypatch)
    sources[0].set_result("read")
    assert withheld.exception(0).result == "read"


@pytest.mark.parametrize("start", [asyncio.ensure_future, lambda coroutine: coroutine], ids=["task", "coroutine"])
def test_an_awaitable_inside_a_result_comes_with_it(race, start):
    async def run():
        released = asyncio.Event()

        async def read():
            await released.wait()
            race.write()
            return {"address": EVE}

        [part] = race.session.guard(lambda key: [start(read())], tool="load")(race.key)
        released.set()
        return await part

    assert (asyncio.run(run()), race.is_labelled) == ({"address": EVE}, True)


@pytest.mark.parametrize("way", ["yields", "returns"])
def test_so_does_each_item_of_an_async_one(race, way):
    async def load(key):
        async for line in lines_async(race):
            yield line

    async def read():
        stream = race.session.guard(load if way == "yields" else lambda key: lines_async(race), tool="load")(race.key)
        return [race.is_labelled async for _ in stream]

    assert asyncio.run(read()) == [False, True, True]


def test_an_open_file_brings_it_when_it_is_read(race, tmp_path):
    path = tmp_path / "note"
    path.touch()
    with race.session.guard(lambda key: path.open(), tool="load")(race.key) as file:
        race.write()
        path.write_text("written meanwhile")
        assert isinstance(file, io.TextIOBase)
        assert (file.read(), race.is_labelled) == ("written meanwhile", True)
    assert file.closed


def test_a_coroutine_from_a_plain_function_brings_it_when_it_is_awaited(race):
    async def read():
        return race.write() or "written meanwhile"

    assert asyncio.run(race.session.guard(lambda key: read(), tool="load")(race.key)) == "written meanwhile"
    assert race.is_labelled


def test_with_the_service_away_nothing_comes_out(serve):
    served = serve(AGENTS)
    with served.gate("host") as gate:
        session = gate.open_session("sender")
        read, stream = session.decide("load", {"key": "a"}), session.guard(lambda key: iter("ab"), tool="load")("a")

        @session.guard
        def load(key):
            served.close()
            raise KeyError(key.upper())

        with pytest.raises(ResultWithheld, match="This call ran") as raised:
            load("what was read")
        assert raised.value.result.args == ("WHAT WAS READ",)
        assert "WHAT WAS READ" not in "".join(traceback.format_exception(raised.value))
        with pytest.raises(ResultWithheld):
            next(stream)
        with pytest.raises(SidecarUnavailable):
            session.record_result(read.id, "text")


def test_a_cancellation_goes_on_though_the_store_is_away(race, monkeypatch):
    @race.session.guard
    async def load(key):
        race.cut_off(monkeypatch)
        raise asyncio.CancelledError

    with pytest.raises(asyncio.CancelledError):
        asyncio.run(load(race.key))


def test_a_refresh_finds_the_reads_that_have_no_result(race):
    session, args = race.session, {"key": race.key}
    done, running, other = session.decide("load", args), session.decide("load", args), session.decide("send")
    session.record_result(done.id, None)
    assert session.refresh_labels() == session.refresh_labels([running.id, other.id]) == [running.id]
    race.write()
    assert (session.refresh_labels([other.id]), race.is_labelled) == ([], False)
    assert (session.refresh_labels(), race.is_labelled) == ([running.id], True)
    assert session.refresh_labels() == [running.id]
    assert f"the result of {running.id} brought in" in str(race.gate.explain(session.decide("send").id))
    with pytest.raises(Conflict):
        session.refresh_labels([session.decide("unlisted").id])
    with pytest.raises(NotFound):
        race.gate.open_session("sender").refresh_labels([running.id])


@pytest.mark.every_store
def test_a_refresh_passes_the_label_on_to_what_the_call_writes(gate_for):
    race = Race(gate_for(AGENTS), "a")
    copier = race.gate.open_session("copier")
    assert copier.decide("copy", {"key": "a"})
    race.write()
    copier.refresh_labels()
    assert race.session.decide("load", {"key": "copy-a"})
    assert race.is_labelled


@pytest.fixture(params=["langchain", "langchain async", "openai"])
def told_by(request, race, sdk):  # noqa: F811
    """What the model is told when the framework has run this function as `load`."""
    call = ("load", {"key": race.key})

    def by_openai(function):
        desk = test_openai_agents.Desk(sdk, race.gate, race.session)
        tool = sdk.function_tool(function, failure_error_function=lambda _context, error: str(error))
        return test_openai_agents.told(desk.run(desk.agent(call, tools=[tool])))

    def by_langchain(function):
        from langchain_core.tools import StructuredTool

        async def twin(key: str):
            return function(key)

        desk = test_langchain.Desk(race.gate, race.session, request.param.endswith("async"))
        tool = StructuredTool.from_function(function, twin, description="Loads.", handle_tool_error=True)
        return test_langchain.told(desk.agent(call, tools=[tool]).run())

    return by_openai if request.param == "openai" else by_langchain


@pytest.mark.parametrize("outcome", ["large", "error", "store away", "error with the store away"])
def test_an_adapter_gives_the_label_or_withholds(race, told_by, outcome, monkeypatch):
    from langchain_core.tools import ToolException

    text = "what was read" * (400_000 if outcome == "large" else 1)

    def load(key: str):
        race.write()
        if "away" in outcome:
            race.cut_off(monkeypatch)
        if "error" in outcome:
            raise ToolException(text)
        return text

    assert (told_by(load), race.is_labelled) == (([WITHHELD], False) if "away" in outcome else ([text], True))


def test_an_agent_as_a_tool_brings_it_after_a_pause(gate_for, sdk):  # noqa: F811
    race = Race(gate_for(AGENTS), "a")
    race.session = race.gate.open_session("desk")
    desk = test_openai_agents.Desk(sdk, race.gate, race.session)
    inner = desk.plain(("refund", {"amount": 20}), name="inner")
    agent = desk.agent(("helper", {"input": "a"}), tools=[inner.as_tool("helper", "Helps.")])
    state, [request] = desk.paused(desk.run(agent))
    race.gate.approve(request["approval_id"], "ann")
    race.write()
    assert test_openai_agents.told(desk.run(agent, state)) == ["Bye"]
    assert race.is_labelled
