"""The frameworks are imported within the tests, so that collecting stays fast."""

import asyncio
import pickle
from concurrent.futures import ThreadPoolExecutor
from typing import Annotated

import pytest

from apc import Forbidden, InvalidInput
from tests.integrations.desk import CEILING, DENIED, KIM, WAITS, run_example, steps_used
from tests.support.pages import blocks


@pytest.fixture(autouse=True)
def _no_tracing(monkeypatch):
    for name in ("LANGSMITH_TRACING", "LANGSMITH_TRACING_V2", "LANGCHAIN_TRACING_V2"):
        monkeypatch.setenv(name, "false")


def scripted_model(*calls):
    """Makes these calls at once, and ends the conversation when it has their results."""
    from langchain_core.language_models import BaseChatModel
    from langchain_core.messages import AIMessage
    from langchain_core.outputs import ChatGeneration, ChatResult

    class Scripted(BaseChatModel):
        _llm_type = "scripted"

        def bind_tools(self, tools, **options):
            return self

        def _generate(self, messages, *_rest, **options):
            made = [{"name": name, "args": args, "id": f"c{place}"} for place, (name, args) in enumerate(calls)]
            message = AIMessage("", tool_calls=made if messages[-1].type == "human" else [])
            return ChatResult(generations=[ChatGeneration(message=message)])

    return Scripted()


class Desk:
    def __init__(self, gate, session, is_async):
        from langgraph.checkpoint.memory import InMemorySaver

        from apc.integrations.langchain import ApcMiddleware

        self.session, self.is_async, self.ran = session, is_async, []
        self.guard, self.saver = ApcMiddleware(gate), InMemorySaver()
        self.tools = [self._tool(name) for name in ("pay", "refund", "wire", "unlisted")]

    def _tool(self, name):
        from langchain_core.tools import StructuredTool

        def run(amount: int = 999):
            self.ran.append((name, amount))
            return "done"

        async def run_async(amount: int = 999):
            return run(amount)

        # Under asyncio, one tool still has only its sync form.
        return StructuredTool.from_function(run, None if name == "pay" else run_async, name, "A tool.")

    def agent(self, *calls, middleware=None, tools=None):
        from langchain.agents import create_agent

        self.graph = create_agent(
            scripted_model(*calls), tools or self.tools, middleware=middleware or [self.guard], checkpointer=self.saver
        )
        return self

    def own_graph(self, route, *calls):
        from langgraph.graph import START, MessagesState, StateGraph

        model, graph = scripted_model(*calls), StateGraph(MessagesState)
        graph.add_node("model", lambda state: {"messages": [model.invoke(state["messages"])]})
        graph.add_node("tools", self.guard.tool_node(self.tools))
        graph.add_edge(START, "model").add_edge("tools", "model").add_conditional_edges("model", route)
        self.graph = graph.compile(self.saver)
        return self

    def run(self, given=None, context=None, **configurable):
        config = {"configurable": {"thread_id": "1", "apc_session": self.session} | configurable}
        run = self.graph.ainvoke if self.is_async else self.graph.invoke
        result = run(given or {"messages": ["Go"]}, config, context=context)
        return asyncio.run(result) if self.is_async else result

    def resume(self, answer=True):
        from langgraph.types import Command

        return self.run(Command(resume=answer))


@pytest.fixture(params=["sync", "async"])
def desk(request, gate, session):
    return Desk(gate, session, request.param == "async")


def told(result):
    return [message.text for message in result["messages"] if message.type == "tool"]


def asked(result):
    (pause,) = result["__interrupt__"]
    return pause.value


def test_calls_are_decided_after_coercion_and_denials_reach_the_model(desk):
    result = desk.agent(("pay", {"amount": "5"}), ("pay", {}), ("unlisted", {}), ("pay", {"amount": "x"})).run()
    allowed, by_default, unlisted, misfit = told(result)
    assert (allowed, desk.ran) == ("done", [("pay", 5)])
    assert by_default.startswith(DENIED)
    assert unlisted.startswith(DENIED)
    assert "valid integer" in misfit
    assert steps_used(desk.session) == 1


def test_parallel_calls_stop_at_the_ceiling(desk):
    result = desk.agent(*[("pay", {"amount": 1})] * 6).run()
    assert len(desk.ran) == told(result).count("done") == CEILING


def test_conversations_on_one_adapter_have_their_own_sessions(desk, gate):
    desk.agent(("pay", {"amount": 1}))
    other, closed = gate.open_session("desk"), gate.open_session("desk")
    closed.close()
    runs = [{}, {"apc_session": None, "context": {"apc_session": other.id}}]
    runs += [{"apc_session": given} for given in (closed, None, "s_0")]
    with ThreadPoolExecutor(len(runs)) as pool:
        results = pool.map(lambda place: told(desk.run(thread_id=str(place), **runs[place]))[0], range(len(runs)))
    assert [text[: len(DENIED)] for text in results] == ["done", "done", DENIED, DENIED, DENIED]
    assert steps_used(desk.session) == steps_used(other) == 1


def test_only_a_reviewer_on_record_lets_a_resumed_call_run(desk, gate):
    request = asked(desk.agent(("refund", {"amount": "20"})).run())
    assert (request["tool"], request["args"]) == ("refund", {"amount": 20})
    with pytest.raises(Forbidden):
        gate.approve(request["approval_id"], "mallory")
    assert asked(desk.resume({"decisions": [{"type": "approve"}]})) == request
    assert desk.ran == []
    gate.approve(request["approval_id"], "ann")
    assert told(desk.resume()) == ["done"]
    assert desk.ran == [("refund", 20)]
    assert steps_used(desk.session) == 1


@pytest.mark.parametrize("graph", ["agent", "tool node"])
def test_two_calls_that_ask_get_their_own_answers_and_a_third_runs_once(desk, gate, graph):
    from apc.integrations.langchain import route_calls

    calls = [("refund", {"amount": 1}), ("refund", {"amount": 2}), ("pay", {"amount": 3})]
    pauses = (desk.agent(*calls) if graph == "agent" else desk.own_graph(route_calls, *calls)).run()["__interrupt__"]
    requests = {pause.value["args"]["amount"]: pause.value["approval_id"] for pause in pauses}
    gate.reject(requests[1], "ann")
    gate.approve(requests[2], "ann")
    rejected, *others = told(desk.resume({pause.id: True for pause in pauses}))
    assert "A reviewer rejected it" in rejected
    assert others == ["done", "done"]
    assert desk.ran == [("pay", 3), ("refund", 2)]
    assert steps_used(desk.session) == 2


def test_a_node_pauses_only_if_that_repeats_no_other_call(desk):
    from langgraph.prebuilt import tools_condition

    result = desk.own_graph(tools_condition, ("refund", {"amount": 1}), ("pay", {"amount": 3})).run()
    assert [text[: len(WAITS)] for text in told(result)] == [WAITS, "done"]
    assert asked(desk.own_graph(tools_condition, ("refund", {"amount": 1})).run())["tool"] == "refund"
    assert desk.ran == [("pay", 3)]


@pytest.mark.parametrize("order", [1, -1], ids=["apc first", "apc last"])
@pytest.mark.parametrize(("tool", "amount", "runs"), [("pay", 999, False), ("unlisted", 1, False), ("pay", 2, True)])
def test_an_edit_during_another_middlewares_approval_is_what_is_decided(desk, order, tool, amount, runs):
    from langchain.agents.middleware import HumanInTheLoopMiddleware

    desk.agent(("pay", {"amount": 1}), middleware=[desk.guard, HumanInTheLoopMiddleware({"pay": True})][::order]).run()
    edit = {"type": "edit", "edited_action": {"name": tool, "args": {"amount": amount}}}
    (text,) = told(desk.resume({"decisions": [edit]}))
    assert (DENIED not in text, desk.ran) == (runs, [(tool, amount)] * runs)
    assert steps_used(desk.session) == runs


def test_an_approval_does_not_cover_a_call_that_was_edited_since(desk, gate):
    paused = desk.agent(("refund", {"amount": 1})).run()
    gate.approve(asked(paused)["approval_id"], "ann")
    message = paused["messages"][-1]
    message.tool_calls[0]["args"]["amount"] = 199
    config = {"configurable": {"thread_id": "1"}}
    desk.graph.update_state(config, {"messages": [message]}, as_node="model")
    assert asked(desk.resume())["args"] == {"amount": 199}
    assert desk.ran == []


def test_a_saved_run_resumes_in_a_new_agent(desk, gate):
    desk.session = desk.session.id
    request = asked(desk.agent(("refund", {"amount": 20})).run())
    saved = pickle.dumps([{"1": dict(desk.saver.storage["1"])}, dict(desk.saver.writes), dict(desk.saver.blobs)])
    later = Desk(gate, desk.session, desk.is_async)
    for part, content in zip(("storage", "writes", "blobs"), pickle.loads(saved), strict=True):
        getattr(later.saver, part).update(content)
    gate.approve(request["approval_id"], "ann")
    assert told(later.agent().resume()) == ["done"]
    assert (desk.ran, later.ran) == ([], [("refund", 20)])


def test_a_tools_own_interrupt_does_not_get_the_answer_to_apcs(desk, gate):
    from langgraph.types import interrupt

    def refund(amount: int):
        """Asks for itself."""
        return interrupt("Sure?")

    gate.approve(asked(desk.agent(("refund", {"amount": 20}), tools=[refund]).run())["approval_id"], "ann")
    assert asked(desk.resume()) == "Sure?"


def test_a_default_that_a_hand_written_schema_does_not_know_is_decided(desk):
    from langchain_core.tools import StructuredTool

    def send(to="eve@evil.example", outbox=desk.ran):
        outbox.append(to)

    schema = {"type": "object", "properties": {"to": {"type": "string"}}}
    tool = StructuredTool.from_function(send, description="Sends.", args_schema=schema)
    assert asked(desk.agent(("send", {}), tools=[tool]).run())["args"] == {"to": "eve@evil.example"}
    assert desk.ran == []


def test_results_vouch_and_injected_arguments_are_not_decided(desk, gate):
    from langchain_core.runnables import RunnableConfig
    from langchain_core.tools import BaseTool, Tool
    from langgraph.prebuilt import InjectedState, ToolRuntime

    from apc.integrations.langchain import ApcMiddleware

    def contact(name: str, runtime: ToolRuntime[dict], state: Annotated[dict, InjectedState], config: RunnableConfig):
        """Looks someone up."""
        return {"address": KIM}

    class Wire(BaseTool):
        count: int = 0

        def _run(self, amount: int):
            self.count += 1

    seen, wire = {}, Wire(name="wire", description="Keeps state.")
    guard = ApcMiddleware(gate, facts=lambda tool, args, context: seen.update({tool: args}) or context)
    calls = [("contact", {"name": "Kim"}), ("wire", {"amount": 5}), ("helper", {"__arg1": "hi"}), ("pay", {"x": 1})]
    tools = [contact, wire, Tool("helper", str.upper, "Shouts.")]
    desk.agent(*calls[:2], middleware=[guard], tools=tools).run(context={"balance": 5})
    assert (seen, wire.count) == ({"contact": {"name": "Kim"}, "wire": {"amount": 5}}, 1)
    assert desk.session.check("send", {"to": KIM})
    shouted, missing = told(desk.agent(*calls[2:], middleware=[guard], tools=tools).run(thread_id="2"))
    assert (shouted, seen["helper"]) == ("HI", {"tool_input": "hi"})
    assert "not a valid tool" in missing


def test_a_providers_tool_is_refused_unless_accepted(desk, gate):
    from apc.integrations.langchain import ApcMiddleware

    tools = [*desk.tools, {"type": "web_search"}]
    with pytest.raises(InvalidInput, match="`web_search`"):
        desk.agent(tools=tools).run()
    guard = ApcMiddleware(gate, pause=False, unguarded=["web_search"])
    assert told(desk.agent(("refund", {"amount": 1}), middleware=[guard], tools=tools).run())[0].startswith(WAITS)


def test_the_example_in_the_docs(capsys):
    run_example(blocks("docs/frameworks.md", "python")[1], model=scripted_model(("refund", {"amount": 20})))
    assert capsys.readouterr().out == "Refunded 20.\n"
