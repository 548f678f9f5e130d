"""Whatever a server says during a call comes with the labels that were written meanwhile."""

import pytest
from mcp import types
from mcp.server.mcpserver import Context

from apc import Session, StoreError
from tests.integrations.mcp.office import Office, pick
from tests.integrations.mcp.rig import behind, each_client, text, through, until
from tests.integrations.test_late_labels import AGENTS, Race

pytestmark = pytest.mark.anyio


@pytest.fixture
def race(gate_for):
    return Race(gate_for(AGENTS), "a")


def serving(function):
    office = Office(only=[])
    office.add_tool(function, name="load")
    return behind(office)


async def test_a_result_that_is_too_large_for_the_service(serve):
    with serve(AGENTS).gate("host") as gate:
        race = Race(gate, "a")

        def load(key: str) -> str:
            return race.write() or "x" * 2**23

        async with through(race.session, serving(load)) as client:
            assert len(text(await client.call_tool("load", {"key": "a"}))) == 2**23
        assert race.is_labelled


@each_client
async def test_progress(race, revision):
    labelled = []

    async def load(key: str, ctx: Context) -> str:
        race.write()
        await ctx.report_progress(1, 2, "what was read")
        await until(lambda: labelled)
        return "done"

    async def hear(*_progress):
        labelled.append(race.is_labelled)

    async with through(race.session, serving(load), revision=revision) as client:
        await client.call_tool("load", {"key": "a"}, progress_callback=hear)
    assert labelled == [True]


@each_client
@pytest.mark.parametrize("is_away", [False, True])
async def test_a_question(race, revision, is_away, monkeypatch):
    labelled = []

    async def load(key: str, ctx: Context) -> str | types.InputRequiredResult:
        race.write()
        return await pick(ctx)

    async def answer(_context, _params):
        labelled.append(race.is_labelled)
        return types.ElicitResult(action="decline")

    def fail(*_words):
        raise StoreError("the disk is full")

    if is_away:
        monkeypatch.setattr(Session, "refresh_labels", fail)
    async with through(
        race.session, serving(load), revision=revision, client={"elicitation_callback": answer}
    ) as client:
        await client.call_tool("load", {"key": "a"})
    assert labelled == ([] if is_away else [True, True])


async def test_a_list_of_resources(gate_for):
    lister = "---\nagent: lister\ncatalogs: [shared]\ntools: {send: , resources/list: {props: [], reads: 'memory:*'}}"
    race = Race(gate_for(f"{AGENTS}\n{lister}"), "a")
    race.session = race.gate.open_session("lister")

    class Racing(Office):
        async def _note(self, context, call_next):
            if context.method == "resources/list":
                race.write()
            return await call_next(context)

    async with through(race.session, behind(Racing())) as client:
        assert (await client.list_resources()).resources
    assert race.is_labelled
