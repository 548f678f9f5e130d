"""`@session.guard`."""

import copy
import functools
import inspect
from collections.abc import AsyncGenerator, Callable, Collection, Generator
from contextlib import aclosing, closing
from typing import Any, TypedDict, TypeVar, Unpack, overload

from apc.decorator import threads
from apc.decorator.calls import Deciding, Facts, GuardedCall, asks
from apc.decorator.outputs import Output, ending_for
from apc.decorator.streams import watched
from apc.decorator.values import arguments_as_json, by_name, result_as_json
from apc.errors import InvalidInput
from apc.sidecar.decision import Decision, Denied

Function = TypeVar("Function", bound=Callable[..., Any])


class ApprovalRequired(Denied):
    """A guarded function has not run. Call it again once `decision.approval_id` is approved."""


class GuardOptions(TypedDict, total=False):
    tool: str
    facts: Facts
    wait: float
    ignore: Collection[str]


class Guard:
    """Used bare, or with options."""

    def __init__(self, session: Deciding) -> None:
        self._session = session

    @overload
    def __call__(self, function: Function, /, **options: Unpack[GuardOptions]) -> Function: ...

    @overload
    def __call__(self, /, **options: Unpack[GuardOptions]) -> Callable[[Function], Function]: ...

    def __call__(self, function: Any = None, /, **options: Unpack[GuardOptions]) -> Any:
        if function is None:
            return lambda later: self(later, **options)
        if isinstance(function, staticmethod | classmethod):
            return type(function)(self(function.__func__, **options))
        if not callable(function) or isinstance(function, type):
            raise InvalidInput("guard takes a function; give a tool's name as `tool=`")
        bodies = (function, type(function).__call__)
        wrap = next((wrap for is_kind, wrap in _KINDS if any(map(is_kind, bodies))), _plain)
        return functools.wraps(function)(wrap(_Guarded(self._session, function, **options)))


class _Guarded:
    def __init__(
        self,
        session: Deciding,
        function: Callable[..., Any],
        tool: str | None = None,
        facts: Facts = None,
        wait: float = 0,
        ignore: Collection[str] = (),
    ) -> None:
        threads.check_seconds(wait, "wait")
        self._session, self._function, self._facts, self.wait = session, function, facts, wait
        self._tool: str = tool or getattr(function, "__name__", None) or ""
        if not self._tool:
            raise InvalidInput("this callable has no name, so give the tool's as `tool=`")
        self._signature = inspect.signature(function)
        names = list(self._signature.parameters)
        self._ignored = {ignore} if isinstance(ignore, str) else set(ignore)
        if unknown := sorted(self._ignored.difference(names)):
            raise InvalidInput(f"`ignore` names `{unknown[0]}`, which is no parameter of {self._tool}")
        if _is_written_in_a_class(function):
            self._ignored |= {"self", "cls"}.intersection(names[:1])

    def prepare(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[GuardedCall, Callable[[], Any]]:
        """The function gets copies, which nobody else can change between the decision and its start."""
        bound = self._signature.bind(*args, **kwargs)
        bound.apply_defaults()
        checked = {name: _copy(name, value) for name, value in bound.arguments.items() if name not in self._ignored}
        bound.arguments.update(checked)
        shown = arguments_as_json(by_name(inspect.BoundArguments(self._signature, checked)))
        run = functools.partial(self._function, *bound.args, **bound.kwargs)
        return GuardedCall(self._session, self._tool, shown, self._facts), run


def _is_written_in_a_class(function: object) -> bool:
    """Elsewhere, a first parameter that is named `cls` is the model's to fill."""
    return inspect.isfunction(function) and not f"<locals>.{function.__qualname__}".rpartition(".")[0].endswith(">")


def _copy(name: str, value: object) -> object:
    try:
        return copy.deepcopy(value)
    except Exception as error:
        raise InvalidInput(
            f"`{name}` cannot be copied, so it could change once checked ({error}). "
            "Pass plain data, or name it in `ignore` if the model has no say in it"
        ) from error


def _allowed(call: GuardedCall, decision: Decision) -> Output:
    if not decision:
        raise ApprovalRequired(decision) if asks(decision) else Denied(decision)
    return Output(call.session, call.tool, decision.id)


def _plain(guarded: _Guarded) -> Callable[..., Any]:
    def wrapper(*args: Any, **kwargs: Any) -> Any:
        call, run = guarded.prepare(args, kwargs)
        output = _allowed(call, call.decide(guarded.wait))
        return watched(output.returned_by(run), output)

    return wrapper


def _coroutine(guarded: _Guarded) -> Callable[..., Any]:
    async def wrapper(*args: Any, **kwargs: Any) -> Any:
        call, run = guarded.prepare(args, kwargs)
        output = _allowed(call, await call.decide_async(guarded.wait))
        return watched(await output.awaited_from(run), output)

    return wrapper


def _refuse_sent(sent: object) -> None:
    if sent is not None:
        raise InvalidInput("a guarded generator takes no `send`, since nothing checks that value")


def _generator(guarded: _Guarded) -> Callable[..., Any]:
    def wrapper(*args: Any, **kwargs: Any) -> Generator[Any, object, Any]:
        call, run = guarded.prepare(args, kwargs)
        output, items = _allowed(call, call.decide(guarded.wait)), list[object]()
        result: object = items
        try:
            with closing(run()) as source:
                while True:
                    try:
                        item = next(source)
                    except StopIteration as end:
                        return end.value
                    items.append(result_as_json(item))
                    output.refresh_labels(item)
                    _refuse_sent((yield item))
        except BaseException as error:
            result = items if isinstance(error, GeneratorExit) else ending_for(error)
            raise
        finally:
            output.report(result)

    return wrapper


def _async_generator(guarded: _Guarded) -> Callable[..., Any]:
    async def wrapper(*args: Any, **kwargs: Any) -> AsyncGenerator[Any, object]:
        call, run = guarded.prepare(args, kwargs)
        output, items = _allowed(call, await call.decide_async(guarded.wait)), list[object]()
        result: object = items
        try:
            async with aclosing(run()) as source:
                async for item in source:
                    items.append(result_as_json(item))
                    await threads.finish(functools.partial(output.refresh_labels, item))
                    _refuse_sent((yield item))
        except BaseException as error:
            result = items if isinstance(error, GeneratorExit) else ending_for(error)
            raise
        finally:
            await output.report_async(result)

    return wrapper


_KINDS: list[tuple[Callable[[Any], bool], Callable[[_Guarded], Callable[..., Any]]]] = [
    (inspect.iscoroutinefunction, _coroutine),
    (inspect.isasyncgenfunction, _async_generator),
    (inspect.isgeneratorfunction, _generator),
]
