"""The resources that a template can give, as regular expressions. Each errs toward more."""

import itertools
import math
import unicodedata
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from apc.analysis.calls.arguments import Value
from apc.analysis.calls.schemas import Argument
from apc.analysis.calls.texts import Range
from apc.analysis.solver.terms import Term, all_of, and_, any_of, not_
from apc.ir.node import encode
from apc.ir.readings import Placeholder, Template
from apc.language import automata
from apc.language.canonical import Json
from apc.language.text import fold_case
from apc.language.vocabulary import ALL_UNDER
from apc.sidecar.extract import resources
from apc.sidecar.extract.strict_json import Unreadable
from apc.sidecar.stores.queries.provenance import LONGEST_RESOURCE

# Those of the policies that have the template. The arguments meet at least one.
Schemas = Sequence[Json | None]

ANY_ADDRESS = r"[^A-Z@]+@[a-z0-9_.:\-]+"
_ANY = {
    "path": "/|(?:/[^/]+)+",
    "relpath": "(?:[^/]+(?:/[^/]+)*)?",
    "lower": "[^A-Z]*",
    "email": ANY_ADDRESS,
    "host": r"[a-z0-9_.:\-]+",
    "tree": f"(?:.*/)?{ALL_UNDER}",
}
_MOST_RANGES = 64


def placeholders(template: Template) -> list[Placeholder]:
    return [part for part in template if not isinstance(part, str)]


def argument_of(placeholder: Placeholder, schema: Json | None) -> Argument:
    return Argument(schema if len(placeholder.path) == 1 else None, str(placeholder.path[0]))


def last_filter(placeholder: Placeholder) -> str:
    return placeholder.filters[-1] if placeholder.filters else ""


def read_alike(some: Sequence[Template], others: Sequence[Template]) -> bool:
    """Whether the same arguments are valid for both. Neither a prefix nor `lower` ever refuses a value."""

    def reading(template: Template) -> bytes:
        parts = placeholders(template)
        return encode([replace(part, filters=tuple(f for f in part.filters if f != "lower")) for part in parts])

    return sorted(map(reading, some)) == sorted(map(reading, others))


def may_meet(one: Template, other: Template) -> bool:
    """False only if no stored name is of both."""
    shorter, longer = sorted(map(_start, (one, other)), key=len)
    return longer.startswith(shorter)


def prefix_of(template: Template, *filters: str) -> str | None:
    """The regex before the template's one value, if that comes last and is just what these filters give."""
    *before, last = template or [""]
    if isinstance(last, str) or placeholders(tuple(before)) or last.filters != filters or last.default is not None:
        return None
    return _literal("".join(map(str, before)))


def outline(template: Template) -> str:
    """A regex for all that it can give."""
    return "".join(_literal(part) if isinstance(part, str) else ".*" for part in template)


def most_resources(template: Template, schemas: Schemas) -> int | None:
    """A path that mixes `/`, `\\` and `..` has two readings. One text can hold any number of addresses or commands."""
    parts = placeholders(template)
    if not all(_is_one_value(part, schemas) for part in parts):
        return None
    return int(math.prod(2 for part in parts for name in part.filters if name in ("path", "relpath")))


def constants(template: Template, schema: Json | None) -> list[str]:
    """Those of its resources that its schema spells out."""
    choices = [[part] if isinstance(part, str) else _listed(part, schema) for part in template]
    return list(map("".join, itertools.islice(itertools.product(*choices), _MOST_RANGES)))


def ranges(template: Template, schemas: Schemas, args: Value, is_given: Term) -> Iterator[Range]:
    """One for each way that its arguments can be absent, a known text, or something else, which `is_given` or not."""
    choices = [[(True, _literal(p))] if isinstance(p, str) else _choices(p, schemas, args, is_given) for p in template]
    if math.prod(map(len, choices)) > _MOST_RANGES:
        yield from ranges(template, schemas, Value(args.scope, args.ids), is_given)
        return
    for pieces in itertools.product(*choices):
        yield all_of(given for given, _ in pieces), "".join(f"(?:{regex})" for _, regex in pieces)


def _choices(part: Placeholder, schemas: Schemas, args: Value, is_given: Term) -> list[Range]:
    arguments = [argument_of(part, schema) for schema in schemas]
    value = None if None in part.path else args.at(part.path)
    is_there = value is not None or part.default is not None or not any(each.may_be(None) for each in arguments)
    is_sure = True if is_there and _is_one_value(part, schemas) else is_given
    is_whole = not part.filters and part.default is None and all(each.is_integer for each in arguments)
    anything = "-?[0-9]+" if is_whole else _any_value(part)
    if value is None:
        return [(is_sure, anything)]
    cases = [(not_(value.is_present), None), *((value.is_constant(text), text) for text in list(value.literals))]
    known = [(holds, filled) for holds, text in cases if (filled := _filled(part, text)) is not None]
    others = and_(is_sure, not_(any_of(holds for holds, _ in known)))
    return [*((holds, automata.literal(text)) for holds, filled in known for text in filled), (others, anything)]


def _is_one_value(part: Placeholder, schemas: Schemas) -> bool:
    return {"email", "shell"}.isdisjoint(part.filters) and all(argument_of(part, each).is_scalar for each in schemas)


def _any_value(part: Placeholder) -> str:
    if part.filters[-2:] == ("path", "tree"):
        return f"(?:/[^/]+)*/{ALL_UNDER}"
    return _ANY.get(last_filter(part), ".*")


def _listed(part: Placeholder, schema: Json | None) -> list[str]:
    options = (each for each in argument_of(part, schema).options or () if isinstance(each, str))
    return [text for option in options for text in _filled(part, option) or ()]


def _filled(part: Placeholder, text: str | None) -> list[str] | None:
    """None if that cannot be told."""
    if text is None and part.default is None:
        return []
    try:
        values = resources.fill([(replace(part, path=("value",)),)], {"value": text}, {})
    except Unreadable:
        return None  # It may be a relative path, and depend on the session.
    return values if all(value.removesuffix(ALL_UNDER).isascii() for value in values) else None


def _literal(text: str) -> str:
    """No value may start with a combining mark, so none changes the text before it."""
    return automata.literal(unicodedata.normalize("NFC", text))


def _start(template: Template) -> str:
    """Of every name that it gives. Where more follows, the last letter is left off, since an accent would change it."""
    text = template[0] if template and isinstance(template[0], str) else ""
    plain = "".join(itertools.takewhile(lambda char: char.isascii() and char != "*", text))
    return fold_case(plain if template == (plain,) else plain[:-1])[:LONGEST_RESOURCE]
