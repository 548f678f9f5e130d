"""OpenTelemetry spans, for a process that uses OpenTelemetry. Any other neither needs nor imports it.

A span holds only ids, codes and names that the policy knows. A model can make up the name of a tool or an agent, and
an exception may quote an argument, so neither is recorded.
"""

import sys
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from functools import cache, wraps
from typing import Any, ParamSpec, TypeVar

from apc.language.canonical import Json
from apc.protocol.questions import InSession, MayCall, MayOpen, Proposed
from apc.protocol.verdicts import Verdict
from apc.sidecar.decision import FAULTS, Decision

Given = ParamSpec("Given")
Result = TypeVar("Result")


def is_on() -> bool:
    return _api() is not None


def span(name: str, **options: Any) -> AbstractContextManager[Any]:
    """Gives the span, or None."""
    if not is_on():
        return nullcontext()
    quiet = {"record_exception": False, "set_status_on_exception": False}
    started: AbstractContextManager[Any] = _tracer().start_as_current_span(name, **quiet, **options)
    return started


def traced(name: str) -> Callable[[Callable[Given, Result]], Callable[Given, Result]]:
    """For a function that gives a decision, or something that has one."""

    def decorate(decide: Callable[Given, Result]) -> Callable[Given, Result]:
        @wraps(decide)
        def in_a_span(*args: Given.args, **kwargs: Given.kwargs) -> Result:
            with span(name) as current:
                result = decide(*args, **kwargs)
                if current and current.is_recording():
                    _note_decision(current, result)
                return result

        return in_a_span

    return decorate


def note_subject(question: Proposed, verdict: Verdict) -> None:
    """Adds the agent and the tool to the current span. A verdict has a digest or a call only if OPA knows them."""
    # The current span is someone else's when a token is introspected.
    if is_on() and getattr(current := _api().get_current_span(), "name", "").startswith("apc."):
        current.set_attributes(_subject(question, verdict))


def trace_headers() -> dict[str, str]:
    """What lets a sidecar go on with the current trace. The host's baggage stays behind."""
    headers: dict[str, str] = {}
    if is_on():
        from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

        TraceContextTextMapPropagator().inject(headers)
    return headers


def _subject(question: Proposed, verdict: Verdict) -> Json:
    subject = {}
    if isinstance(question, InSession) and question.digest:
        subject["gen_ai.agent.name"] = question.chain[-1].agent
    if isinstance(question, MayOpen) and verdict.digest:
        subject["gen_ai.agent.name"] = question.agent
    if isinstance(question, MayCall) and verdict.call:
        subject["gen_ai.tool.name"] = question.call.tool
    return subject


def _note_decision(current: Any, result: Any) -> None:
    decision = result if isinstance(result, Decision) else result.decision
    codes = sorted({reason.code for reason in decision.reasons})
    ids = {"apc.decision.id": decision.id, "apc.approval.id": decision.approval_id}
    current.set_attributes({"apc.effect": decision.effect, "apc.codes": codes} | {k: v for k, v in ids.items() if v})
    # Any other denial is apc at work.
    if FAULTS.intersection(codes):
        current.set_status(_api().StatusCode.ERROR)


def _api() -> Any:
    return sys.modules.get("opentelemetry.trace")


@cache
def _tracer() -> Any:
    """It follows a provider that is set up later."""
    return _api().get_tracer("apc")
