"""Where the values of arguments must come from: an agent's `provenance`, and the facts of a tool that go with it."""

from collections.abc import Mapping

from apc.language.paths import names_a_field
from apc.language.vocabulary import URL
from apc.manifest import model
from apc.manifest.diagnostics import Name, Report, Span
from apc.manifest.fields import Field, read_argument_field, read_result_field
from apc.manifest.grammar.common import CLASS, GLOB
from apc.manifest.scalars import Flag, Text
from apc.manifest.shapes import Key, ListOf, MapOf, Record, Refined, one_or_more

_KIND = Text("a kind")
_ARGUMENT = Refined(Text("an argument"), read_argument_field)
_RESULT_FIELD = Refined(Text("a field in quotes"), read_result_field)


def _trusted(kinds: Mapping[Field, Name], _span: Span, _report: Report) -> tuple[model.TrustedArgument, ...]:
    return tuple(model.TrustedArgument(*pair) for pair in kinds.items())


def _matches(globs: Mapping[Field, model.Names], _span: Span, _report: Report) -> tuple[model.FieldMatch, ...]:
    return tuple(model.FieldMatch(*pair) for pair in globs.items())


def _is_coherent(vouch: model.Vouch, _span: Span, report: Report) -> model.Vouch:
    if vouch.links and vouch.kind != URL:
        report.error(vouch.given["links"], f"links are of the kind `{URL}`", f"write `kind: {URL}`, or remove `links`")
    for key in () if names_a_field(vouch.source.path) else vouch.given.keys() & {"named_by", "only_if"}:
        message = f"`{key}` reads other fields of the same record, and there is none"
        report.error(vouch.given[key], message, 'point `field` into a record, as in "[].id"')
    return vouch


_VOUCH = Record(
    model.Vouch,
    {
        "kind": Key(_KIND, "The kind of value that the field holds.", required=True),
        "field": Key(_RESULT_FIELD, 'Where it stands in the result, as in "[].address".', True, attribute="source"),
        "named_by": Key(_RESULT_FIELD, "Only of records in which this field stands whole in the user's request."),
        "only_if": Key(
            Refined(MapOf(_RESULT_FIELD, one_or_more(GLOB, "a glob in quotes, or a list of them")), _matches),
            'Only of records whose other fields match, as in {owner: "*@corp.example"}.',
        ),
        "links": Key(Flag(), "true takes the links in the field's text."),
        "for": Key(
            ListOf(CLASS, 1), "The only classes of call that may rely on it. Default: any.", attribute="classes"
        ),
    },
)

PROVENANCE_FACTS = {
    "trusted_args": Key(
        Refined(MapOf(_ARGUMENT, _KIND), _trusted), "Arguments whose values must be vouched for, each with its kind."
    ),
    "text_args": Key(ListOf(_ARGUMENT), "Arguments that hold free text. Its links are checked as the kind url."),
    "vouches": Key(ListOf(Refined(_VOUCH, _is_coherent)), "Fields of the result that can be trusted."),
}

_TERMS = Record(
    model.Kind,
    {
        "from_request": Key(Flag(), "true trusts a value that stands whole in the user's request. Never for ids."),
        "allow": Key(ListOf(GLOB), "Globs of values that are always trusted."),
    },
)

PROVENANCE = Record(model.Provenance, {"kinds": Key(MapOf(_KIND, _TERMS), "What vouches for each kind of value.")})
