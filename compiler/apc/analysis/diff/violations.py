"""Calls that run into one guard rail of the tight side. This is guesswork, and counts only once OPA has played it."""

import itertools
import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from apc.analysis.calls import templates
from apc.analysis.calls.candidates import Assignment
from apc.analysis.diff.endings import endings
from apc.analysis.diff.guard_rails import Met, View, as_strict, new_host
from apc.analysis.diff.lockstep import MOST_REPEATS, Ending, Lockstep, another
from apc.analysis.sessions.concrete_traces import Call
from apc.analysis.sessions.guard_rails import FEWEST_WORDS_MEASURED, Rail
from apc.analysis.sessions.spaces import Option
from apc.analysis.sessions.stage import from_millionths
from apc.errors import OutOfReach
from apc.language import automata
from apc.language.canonical import Json
from apc.language.units import MILLION
from apc.language.vocabulary import DENY
from apc.sidecar.extract import style

_AS_IT_IS: Assignment = {}
_MOST_PLACES = 3
_MOST_WORDS = 2000
_SAMPLES = {
    "payment_card": "4111 1111 1111 1111",
    "iban": "GB82 WEST 1234 5698 7654 32",
    "us_ssn": "123-45-6789",
    "email": "ann@corp.example",
    "phone": "+1 202 555 0143",
    "secret_key": "AKIA" + "X" * 16,
}


def violations(rail: Rail, met: Met, calls: Sequence[Met]) -> Iterator[Ending]:
    is_as_strict = all(any(as_strict(rail, each, calls)) for each in calls if rail in each.tight.binding)
    if is_as_strict and rail.effect != DENY:
        # Only the review can differ.
        for run in itertools.islice(runs(rail, met.tight, met.loose), 1):
            yield from (partial(_making, run, None, last=then) for then, user in endings(met.option) if user is None)
        return
    for run in runs(rail, met.tight, met.loose):
        yield partial(_making, run, None)
        if rail.code == "limit":
            windows = {limit["window"] for limit in met.loose.terms("limit") if "window" in limit}
            yield from (partial(_making, run, pause) for pause in sorted(windows))
            yield from [partial(_making, run, 0)] if met.tight.binding[rail]["per"] != "session" else []
            yield from [partial(_approved_before, run)] if rail.effect != DENY else []


def past_style(met: Met, rail: Rail | None = None) -> Iterator[Ending]:
    """The call has a text that the tight side's style denies, and runs into this guard rail of the loose side."""
    for text in _off_style(met.tight):
        spoiled = {("args", *path): text for path in sorted(met.tight.texts, key=repr)[:1]}
        for *earlier, last in runs(rail, met.loose, met.tight) if rail else iter([[_AS_IT_IS]]):
            both = {place: f"{text} {last[place]}" for place in spoiled.keys() & last.keys()}
            yield partial(_making, [*earlier, last | spoiled | both], None)


def _making(
    run: Sequence[Assignment],
    pause: int | None,
    lockstep: Lockstep,
    option: Option,
    call: Call,
    last: Ending = Lockstep.make,
) -> None:
    """Before the `last` call come `pause` microseconds, or with 0 a new session."""
    *earlier, final = ((call[0], replace(call[1], assignment=call[1].assignment | given)) for given in run)
    lockstep.start(option.agents)
    for each in earlier:
        if DENY in (effects := lockstep.propose(option, each)):
            return
        lockstep.settle(option, each, effects)
    if pause:
        lockstep.on_each(lambda stage: stage.wait(pause))
    elif pause == 0:
        lockstep.reopen()
    last(lockstep, option, final)


def _approved_before(run: Sequence[Assignment], lockstep: Lockstep, option: Option, call: Call) -> None:
    """The last call asks for another reason, and is approved before the others use the limit up."""
    final = another((call[0], replace(call[1], assignment=call[1].assignment | run[-1])))
    lockstep.approve_for_later(option, final)
    _making(run, None, lockstep, option, call, last=lambda *_: lockstep.make(option, final))


def runs(rail: Rail, view: View, other: View) -> Iterator[list[Assignment]]:
    """Each is the arguments to change in some calls, of which the last might be stopped."""
    terms, reading = view.binding[rail], (view.chain.listing(view.tool) or {})["reading"]
    if rail.code == "limit":
        yield from _over_the_limit(terms, reading)
        return
    paths = sorted(view.texts, key=lambda path: (path in other.texts, repr(path)))
    if rail.code == "content":
        paths += [(name,) for name in ("note", *reading.get("args", {}).get("properties", ()))]
        texts = _holding(rail.name, terms)
    else:
        texts = _links(terms, other) if rail.code == "egress" else _off_style(view, other)
    yield from ([{("args", *path): text}] for text in texts for path in paths[:_MOST_PLACES])


def _over_the_limit(limit: Json, reading: Json) -> Iterator[list[Assignment]]:
    most, count = limit["max"], limit["max"] // MILLION + 1
    if "sum" in limit:
        # A condition or a schema may cap each call.
        parts = [[most // n] * n + [least] for n in (1, 10, 100) for least in (MILLION, 1)]
        for amounts in (*parts[:2], [most + MILLION], *parts[2:-1]):
            yield [{("args", *limit["sum"]): from_millionths(amount)} for amount in amounts]
    elif count <= MOST_REPEATS:
        if "distinct" not in limit:
            yield [_AS_IT_IS] * count
        regexes = (limit["distinct"]["regex"],) if "distinct" in limit else ()
        for template in reading.get("templates", ()):
            for values in filter(None, templates.arguments_for(template, reading.get("args"), regexes)):
                yield [{("args", *path): _numbered(value, n) for path, value in values.items()} for n in range(count)]


def _numbered(value: Any, number: int) -> Any:
    return value + number if isinstance(value, int) else f"{value}{number or ''}"


def _holding(kind: str, content: Json) -> list[str]:
    with suppress(automata.Unsupported, OutOfReach):
        pattern = content["patterns"].get(kind)
        return list(automata.partition(pattern.replace(r"\b", ""), ()).values()) if pattern else [_SAMPLES[kind]]
    return []


def _links(egress: Json, other: View) -> list[str]:
    permitting = [each["regex"] for each in other.terms("egress")]
    found = (new_host(templates.PLAIN_HOST, egress["regex"], *lists) for lists in (permitting, ()))
    return [f"https://{host}/" for host in dict.fromkeys(found) if host]


def _off_style(view: View, other: View | None = None) -> list[str]:
    """At most one, which the other side lets pass if that can be."""
    ends = (terms[end] / MILLION for terms in view.terms("style") for end in ("at_most", "at_least"))
    sizes = sorted({1, 10, *(n for end in ends for n in (math.floor(end), math.ceil(end)) if 0 < n <= _MOST_WORDS)})
    shapes = itertools.product((4, 1, 8, 20), itertools.combinations_with_replacement(sizes, 2))
    even = (_text(letters, *size) for letters, size in shapes)
    # One long sentence, among enough others to keep the means in their bands.
    uneven = ("\n\n".join([_text(4, size, size), *[_text(4, 10, 30)] * 10]) for size in sizes)
    off = [text for text in (*even, *uneven) if _is_off(text, view)]
    return sorted(off, key=lambda text: other is not None and _is_off(text, other))[:1]


def _text(letters: int, sentence_words: int, paragraph_words: int) -> str:
    sentence = " ".join(["x" * letters] * sentence_words) + "."
    paragraph = " ".join([sentence] * math.ceil(paragraph_words / sentence_words))
    return "\n\n".join([paragraph] * math.ceil(FEWEST_WORDS_MEASURED / paragraph_words))


def _is_off(text: str, view: View) -> bool:
    metrics = measured.metrics if (measured := style.measure("", text)) else {}
    styles = ((rail.name, terms) for rail, terms in view.binding.items() if rail.code == "style")
    return any(not terms["at_most"] < metrics[name].value < terms["at_least"] for name, terms in styles)
