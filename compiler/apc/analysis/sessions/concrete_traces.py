"""Making a trace playable: arguments for its calls, and the request and the results that vouch for their values."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from apc.analysis.calls.candidates import Assignment
from apc.analysis.calls.concrete import Example, built, put
from apc.analysis.calls.slots import Slot, stranger
from apc.analysis.sessions.chains import Chain
from apc.analysis.sessions.search import Trace
from apc.analysis.sessions.setting import Setting
from apc.analysis.sessions.spaces import Option
from apc.analysis.sessions.vouching import Approval, Result
from apc.language.canonical import Json
from apc.language.paths import record_and_field
from apc.language.vocabulary import URL
from apc.sidecar.extract import arguments

Call = tuple[str, Example]

_MOST_CHOICES = 2000
_TITLE = "the usual one"


@dataclass(frozen=True)
class ConcreteTrace:
    """One session."""

    trace: Trace
    context: Json
    calls: Sequence[Call]
    request: str | None

    @property
    def setting(self) -> Setting:
        return self.trace[0].chains[0].setting


def concretize(trace: Trace) -> ConcreteTrace | None:
    """One context, and for each call a tool and an example that agree with it. None if there is no such choice."""
    waiting: list[tuple[Assignment, list[Call]]] = [({}, [])]
    for _ in range(_MOST_CHOICES + len(trace)):
        if not waiting:
            break
        context, chosen = waiting.pop()
        if len(chosen) == len(trace):
            return _supplied(trace, built(context)["session"], _set_apart(trace, chosen))
        by_context = {repr(found[1].context): found for found in reversed(trace[len(chosen)].examples)}
        for tool, example in by_context.values():
            if all(repr(context.get(place, value)) == repr(value) for place, value in example.context.items()):
                waiting.append((context | example.context, [*chosen, (tool, example)]))
    return None


def read(chain: Chain, call: Call, context: Json) -> arguments.Call:
    """As the sidecar would."""
    tool, example = call
    parsed = arguments.parse_call(tool, example.roots["args"], example.roots["facts"])
    return chain.reader(tool).read(parsed, context) if chain.listing(tool) else parsed


def _set_apart(trace: Trace, calls: Sequence[Call]) -> list[Call]:
    """Where only one side checks an argument, its value must be in no other, or both sides would remember it."""
    found = list(calls)
    for later, option in enumerate(trace):
        for need in (need for need in option.needs if isinstance(need, Approval) and not need.allowed):
            earlier = next((at for at in range(later) if need in trace[at].gives), later)
            checked = [chain.slots(calls[earlier][0]) for chain in trace[earlier].chains]
            if own := [slot for slot in checked[0] ^ checked[-1] if slot.kind == need.kind]:
                slots = (slot for chain in option.chains for slot in chain.slots(calls[later][0]))
                found[earlier] = _with_another(found[earlier], own)
                found[later] = _with_another(found[later], (slot for slot in slots if slot.kind == need.kind))
    return found


def _with_another(call: Call, slots: Iterable[Slot]) -> Call:
    tool, example = call
    assignment = dict(example.assignment)
    for slot in slots:
        if (value := assignment.get(place := ("args", *slot.path))) is not None:
            other = stranger(slot.kind, "other")
            assignment[place] = [other] if isinstance(value, list) else other
    return tool, replace(example, assignment=assignment)


def _supplied(trace: Trace, context: Json, calls: Sequence[Call]) -> ConcreteTrace:
    words: list[str] = []
    needed: dict[Result, list[str]] = {}
    for option, call in zip(trace, calls, strict=True):
        if call[1].is_requested:
            words += [text for _, text in _values(option, call, context)]
        for source in sorted((source for source in option.needs if isinstance(source, Result)), key=repr):
            needed.setdefault(source, []).extend(t for kind, t in _values(option, call, context) if kind == source.kind)
            words += [_TITLE] if source.record.named else []
    supplied = []
    for option, (tool, example) in zip(trace, calls, strict=True):
        own = [(source, needed.pop(source)) for source in list(needed) if source in option.gives]
        supplied.append((tool, replace(example, result=_result(own)) if own else example))
    return ConcreteTrace(trace, context, supplied, f"Use {' and '.join(dict.fromkeys(words))}" if words else None)


def _values(option: Option, call: Call, context: Json) -> list[tuple[str, str]]:
    found = (value for chain in option.chains for value in read(chain, call, context).values)
    return [
        (kind, f"https://{text}" if kind == URL and "://" not in text else text)
        for kind, text in dict.fromkeys((value.kind, value.spelling.text) for value in found)
    ]


def _result(fields: Iterable[tuple[Result, list[str]]]) -> Any:
    result = None
    for source, texts in fields:
        distinct = list(dict.fromkeys(texts))
        result = put(result, source.path, distinct[0] if len(distinct) == 1 else distinct)
        to_record = record_and_field(source.path)[0]
        for path, _, beside in source.record.siblings:
            result = put(result, (*to_record, *path), beside[0] if len(beside) == 1 else list(beside))
        for path in source.record.named:
            result = put(result, (*to_record, *path), _TITLE)
    return result
