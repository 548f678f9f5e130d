"""The calls that the search tries: of many candidates, one for each way of meeting the conditions and globs."""

import itertools
import json
from collections import defaultdict
from functools import cache, lru_cache, partial
from typing import NamedTuple

from apc.sidecar.extract.arguments import parse_call
from tests.properties.brute import trust
from tests.properties.brute.teams import found_under
from tests.properties.brute.vocabulary import ABSENT, ADDRESSES, CONTEXT, TOOLS
from tests.properties.model import globs
from tests.properties.model.conditions import evaluate

_parsed = lru_cache(4096)(parse_call)
_forbids = cache(globs.forbids)
_permits = cache(globs.any_permits)


class Letter(NamedTuple):
    tool: str
    args: str
    facts: str
    # What the host reports once it is admitted, as JSON.
    result: str = "null"

    def read(self, reader, context):
        call = _parsed(self.tool, self.args, self.facts)
        return reader.read(call, context) if reader else call


def contexts(style, documents):
    return [CONTEXT | given for given in _given(style, "session", _conditions(documents))]


def alphabet(style, documents, readers, context):
    """`documents` are all that bear on a team, and `readers` gives each version's reader of a tool."""
    if style.trusting:
        yield from (Letter(tool, args, "{}", result) for tool in TOOLS for args, result in trust.calls(tool, documents))
        return
    if style.plain:
        yield from (Letter(tool, '{"note": "first"}', "{}") for tool in TOOLS)
        return
    for tool in TOOLS:
        own = [_with_only(tool, document) for document in documents]
        conditions = _conditions(own)
        paths = _paths(style, partial(_meets_globs, tool, _globs(own), readers(tool), context))
        addresses = ADDRESSES if any(found_under("recipients", own)) else [ABSENT]
        candidates = [
            Letter(tool, json.dumps(_present(path | args | {"to": to, "note": "first"})), json.dumps(facts))
            for path in paths
            for args in _given(style, "args")
            for facts in _given(style, "facts", conditions)
            for to in addresses
        ]
        kinds = {}
        for letter in candidates:
            calls = [letter.read(reader, context) for reader in readers(tool)]
            if not all(call.problem for call in calls):
                args, facts = calls[0].args, calls[0].facts
                truths = [evaluate(condition, args, context, facts) for condition in conditions]
                reading = [(bool(call.problem), call.resources) for call in calls]
                kinds.setdefault(repr((truths, reading, args.get("to"))), letter)
        yield from kinds.values()


def _with_only(tool, document):
    return document | {"tools": {tool: document.get("tools", {}).get(tool)}}


def _conditions(documents):
    texts = [*found_under("when", documents), *found_under("scope", documents)]
    return sorted({text for text in texts if isinstance(text, str)})


def _given(style, source, conditions=None):
    """Every combination of the topic's values from this source, or one if `conditions` read none."""
    fields = {name: values for (where, name), values in style.topic.fields.items() if where == source}
    combinations = [_present(dict(zip(fields, each, strict=True))) for each in itertools.product(*fields.values())]
    return combinations if conditions is None or any(source in text for text in conditions) else combinations[:1]


def _present(fields):
    return {name: value for name, value in fields.items() if value is not ABSENT}


def _paths(style, kind):
    """One resource, none, and two: of different kinds, or of one kind, since blast adds up."""
    by_kind = defaultdict(list)
    for value in style.places.values:
        by_kind[kind({"path": value})].append(value)
    firsts = [values[0] for values in by_kind.values()]
    pairs = [*itertools.combinations(firsts, 2), *(values[:2] for values in by_kind.values())]
    options = [
        *({"path": value} for value in firsts),
        {},
        *({"copy": value} for value in style.places.values),
        *({"path": list(pair)} for pair in pairs),
        *({"path": path, "copy": other} for path, other in itertools.product(firsts, repeat=2)),
    ]
    return _distinct(options, kind)


def _distinct(options, key):
    kinds = {}
    for option in options:
        kinds.setdefault(key(option), option)
    return list(kinds.values())


def _meets_globs(tool, stated, readers, context, args):
    """What a policy could tell about these arguments' resources. The schema is left to the full candidate."""
    forbidding, permitting, blasting = stated
    kinds = []
    for reader in readers:
        call = Letter(tool, json.dumps(args), "{}").read(reader.without_schema, context)
        kinds.append(
            (
                bool(call.problem),
                isinstance(args.get("path"), list) and reader.has_schema,
                [any(_forbids(glob, each) for each in call.resources) for glob in forbidding],
                [all(_permits(tuple(listed), each) for each in call.resources) for listed in permitting],
                [sum(_forbids(glob, each) for each in call.resources) for glob in blasting],
            )
        )
    return repr(kinds)


def _globs(documents):
    risks = [item for document in documents for item in document.get("resources", {}).items()]
    rules = [rule.get("resources", []) for document in documents for rule in document.get("rules", [])]
    steps = found_under("resource", list(found_under("sequence", documents)))
    denied = [*rules, *found_under("deny", documents), *found_under("deny_resources", documents)]
    permits = [document.get(key) for document in documents for key in ("scope", "properties", "intents")]
    by_class = [listed for mapping in found_under("action_resources", permits) for listed in mapping.values()]
    return (
        sorted({*steps, *itertools.chain(*denied), *(glob for glob, _ in risks)}),
        [*found_under("resources", permits), *by_class],
        [glob for glob, risk in risks if "blast" in risk],
    )
