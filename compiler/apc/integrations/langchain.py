"""Middleware for LangChain's `create_agent`, and for a LangGraph `ToolNode`."""

import functools
import inspect
import itertools
import logging
from collections.abc import Awaitable, Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NoReturn

try:
    from langchain.agents.middleware import AgentMiddleware
    from langchain_core.messages import AIMessage, HumanMessage, ToolMessage
    from langchain_core.tools import BaseTool
    from langgraph.config import get_config
    from langgraph.errors import GraphInterrupt
    from langgraph.graph import END
    from langgraph.prebuilt import ToolNode, ToolRuntime
    from langgraph.prebuilt.tool_node import ToolCallRequest
    from langgraph.types import Send, interrupt
except ModuleNotFoundError as error:
    raise ImportError('this needs the `langchain` extra, as in pip install ".[langchain]"') from error

from apc.async_gate import AsyncGate
from apc.decorator import threads
from apc.decorator.calls import GuardedCall, asks
from apc.decorator.outputs import FAILED, Output, ResultWithheld
from apc.decorator.values import arguments_as_json
from apc.gate import Gate
from apc.integrations.frameworks import Adapter, RunFacts, approval_request
from apc.sidecar.decision import Decision

log = logging.getLogger("apc")

_ORIGINAL = "_apc_original"


class ApcMiddleware(AgentMiddleware):  # type: ignore[misc]
    """Decides each tool call in the session that the run's context or `configurable` gives as `apc_session`.

    A call that needs approval interrupts the graph, or with `pause=False` tells the model so. With `user_turns`, the
    human messages that end a run's input are reported as the user's own words.
    """

    def __init__(
        self,
        gate: Gate | AsyncGate,
        *,
        facts: RunFacts | None = None,
        pause: bool = True,
        unguarded: Collection[str] = (),
        user_turns: bool = False,
    ) -> None:
        super().__init__()
        self._adapter, self._pause, self._user_turns = Adapter(gate, facts, unguarded), pause, user_turns

    def before_agent(self, state: Any, runtime: Any) -> None:
        for text in self._new_turns(state):
            self._adapter.add_request(text, runtime.context, get_config().get("configurable"))

    async def abefore_agent(self, state: Any, runtime: Any) -> None:
        configurable = get_config().get("configurable")
        for text in self._new_turns(state):
            await threads.run(functools.partial(self._adapter.add_request, text, runtime.context, configurable))

    def _new_turns(self, state: Any) -> list[str]:
        """A summary is a human message too, but a model wrote it."""
        latest = itertools.takewhile(lambda each: isinstance(each, HumanMessage), reversed(state["messages"]))
        return [each.text for each in latest if self._user_turns and "lc_source" not in each.additional_kwargs][::-1]

    def tool_node(self, tools: Sequence[Any], **options: Any) -> Any:
        """A guarded `ToolNode`, for a graph of your own. Route to it with `route_calls`."""
        return ToolNode(tools, wrap_tool_call=self.wrap_tool_call, awrap_tool_call=self.awrap_tool_call, **options)

    def wrap_tool_call(self, request: Any, handler: Callable[[Any], Any]) -> Any:
        return handler(self._guarded(request))

    async def awrap_tool_call(self, request: Any, handler: Callable[[Any], Awaitable[Any]]) -> Any:
        return await handler(self._guarded(request))

    def wrap_model_call(self, request: Any, handler: Callable[[Any], Any]) -> Any:
        self._refuse_hosted(request.tools)
        return handler(request)

    async def awrap_model_call(self, request: Any, handler: Callable[[Any], Awaitable[Any]]) -> Any:
        self._refuse_hosted(request.tools)
        return await handler(request)

    def _refuse_hosted(self, tools: Sequence[Any]) -> None:
        for tool in tools:
            if isinstance(tool, Mapping):
                kind = tool.get("type") or ("function" if "name" in tool else next(iter(tool), ""))
                if kind != "function":
                    self._adapter.refuse_unless_accepted(kind, f"the provider's own tool `{kind}`")

    def _guarded(self, request: Any) -> "_GuardedRequest":
        cover = functools.partial(_cover, self._adapter, request.runtime, self._pause)
        return _GuardedRequest(request.tool_call, request.tool, request.state, request.runtime, cover)


def route_calls(state: Any, node: str = "tools") -> Any:
    """In place of `tools_condition`. Each call gets a task of its own, so that one can pause while others finish."""
    return [Send(node, [call]) for call in _latest_calls(state)] or END


def _latest_calls(state: Any) -> list[Any]:
    messages = state.get("messages", ()) if isinstance(state, Mapping) else getattr(state, "messages", state)
    return next((message.tool_calls for message in reversed(messages) if isinstance(message, AIMessage)), [])


@dataclass
class _GuardedRequest(ToolCallRequest):  # type: ignore[misc]
    """The decision travels inside the tool, so later middleware may change the arguments, or the tool itself."""

    cover: Callable[[Any], Any]

    def __post_init__(self) -> None:
        self.__dict__["tool"] = self.cover(self.__dict__["tool"])

    def __setattr__(self, name: str, value: Any) -> None:
        super().__setattr__(name, self.cover(value) if name == "tool" and "cover" in self.__dict__ else value)


def _cover(adapter: Adapter, runtime: Any, pause: bool, tool: Any) -> Any:
    if tool is None:
        return None
    original = tool.__dict__.get(_ORIGINAL, tool)

    def invoke(tool_call: Any, config: Any = None) -> Any:
        return _Run(adapter, runtime, pause, original, tool_call).invoke(config)

    async def ainvoke(tool_call: Any, config: Any = None) -> Any:
        return await _Run(adapter, runtime, pause, original, tool_call).ainvoke(config)

    return _with(original, invoke=invoke, ainvoke=ainvoke, **{_ORIGINAL: original})


def _with(tool: Any, **members: Any) -> Any:
    changed = tool.model_copy()
    changed.__dict__.update(members)
    return changed


class _Run:
    """One try at one call. The arguments are coerced once, and the tool gets the very values that were decided."""

    def __init__(self, adapter: Adapter, runtime: Any, pause: bool, tool: Any, tool_call: Any) -> None:
        self._adapter, self._runtime, self._pause = adapter, runtime, pause
        self._tool, self._tool_call = tool, tool_call
        # It stays so if the tool raises, and LangChain turns that into a message.
        self._result: Any = FAILED
        self._misfit: Exception | None = None
        try:
            self._args, self._kwargs = tool._to_args_and_kwargs(dict(tool_call["args"]), tool_call["id"])
        except Exception as error:
            self._misfit = error

    def invoke(self, config: Any) -> Any:
        if self._misfit:
            return BaseTool.run(self._pinned(), self._tool_call["args"], tool_call_id=self._tool_call["id"])
        call = self._call()
        decision = call.decide()
        if refusal := self._refusal(call, decision):
            return refusal
        run = functools.partial(self._pinned().invoke, self._tool_call, config)
        try:
            return Output(call.session, call.tool, decision.id).returned_by(run, self._value_of)
        except ResultWithheld as withheld:
            return self._error(str(withheld))

    async def ainvoke(self, config: Any) -> Any:
        if self._misfit:
            return await BaseTool.arun(self._pinned(), self._tool_call["args"], tool_call_id=self._tool_call["id"])
        call = await threads.run(self._call)
        decision = await call.decide_async()
        if refusal := self._refusal(call, decision):
            return refusal
        run = functools.partial(self._pinned().ainvoke, self._tool_call, config)
        try:
            return await Output(call.session, call.tool, decision.id).awaited_from(run, self._value_of)
        except ResultWithheld as withheld:
            return self._error(str(withheld))

    def _value_of(self, message: object) -> object:
        return FAILED if getattr(message, "status", None) == "error" else self._result

    def _call(self) -> GuardedCall:
        # LangChain filters these two names for its logs, but a tool with a JSON schema gets them from the model.
        chosen = {*self._tool._filter_injected_args(self._kwargs), "callbacks", "run_manager"}
        named = {key: item for key, item in self._kwargs.items() if key in chosen and not isinstance(item, ToolRuntime)}
        if self._args:
            named |= zip(self._tool.args, self._args, strict=True)
        named = self._defaults() | named
        configurable = self._runtime.config.get("configurable")
        return self._adapter.call(self._tool.name, arguments_as_json(named), self._runtime.context, configurable)

    def _defaults(self) -> dict[str, Any]:
        """A schema that was written by hand need not know the function's own defaults."""
        tool = self._tool
        function = getattr(tool, "func", None) or getattr(tool, "coroutine", None) or tool._run
        # Some built-in functions have no signature, and a schema need not have `properties`.
        with suppress(ValueError, KeyError):
            defaults = {name: each.default for name, each in inspect.signature(function).parameters.items()}
            return {
                name: default
                for name, default in defaults.items()
                if default is not inspect.Parameter.empty and default is not None and name in tool.args
            }
        return {}

    def _refusal(self, call: GuardedCall, decision: Decision) -> Any:
        if decision:
            if decision.approval_id and self._can_pause():
                # Otherwise an `interrupt` within the tool would take the answer that was meant for this pause.
                with suppress(GraphInterrupt):
                    _interrupt(None)
            return None
        if asks(decision) and self._can_pause():
            _interrupt(approval_request(call, decision))
        if asks(decision) and self._pause:
            log.warning("%r cannot pause, since its node runs other calls too; use `route_calls`", call.tool)
        return self._error(decision.message)

    def _error(self, text: str) -> Any:
        return ToolMessage(text, name=self._tool.name, tool_call_id=self._tool_call["id"], status="error")

    def _can_pause(self) -> bool:
        """A resume runs the whole task again, with any other call that is in it."""
        path = self._runtime.config.get("metadata", {}).get("langgraph_path")
        if not (self._pause and path):
            return False
        if path[0] == "__pregel_push":
            return True
        with suppress(TypeError):  # A state whose messages have another key.
            return len(_latest_calls(self._runtime.state)) == 1
        return False

    def _pinned(self) -> Any:
        tool = self._tool

        def parsed(*_given: object) -> tuple[Any, Any]:
            if self._misfit:
                raise self._misfit
            return self._args, dict(self._kwargs)

        # The message holds the result as text, which vouches for nothing.
        @functools.wraps(tool._run)
        def run(*args: Any, **kwargs: Any) -> Any:
            return self._keep(tool._run(*args, **kwargs))

        @functools.wraps(tool._arun)
        async def arun(*args: Any, **kwargs: Any) -> Any:
            return self._keep(await tool._arun(*args, **kwargs))

        return _with(tool, _to_args_and_kwargs=parsed, _run=run, _arun=arun)

    def _keep(self, result: Any) -> Any:
        has_artifact = self._tool.response_format == "content_and_artifact" and isinstance(result, tuple) and result
        self._result = result[0] if has_artifact else result
        return result


def _interrupt(request: object) -> NoReturn:
    """Passes over the answers to earlier pauses. They mean nothing: only apc's record of a review counts."""
    while True:
        interrupt(request)
