"""What a call can still carry out while `vouched()` exempts it from the Rule of Two."""

from collections.abc import Iterator
from typing import Any

from apc.analysis.calls.schemas import Argument
from apc.analysis.lint.findings import Finding, finding
from apc.analysis.witnesses.schema_examples import fits
from apc.language.canonical import Json
from apc.language.paths import Path
from apc.language.schema_paths import is_closed, referred
from apc.language.vocabulary import RECIPIENT_ARGUMENTS, STATE_CHANGE_OR_EGRESS
from apc.manifest.diagnostics import Name
from apc.manifest.linking import Manifests, classes_of, facts_of
from apc.manifest.model import Document, Facts, Selector
from apc.manifest.tool_selectors import selected
from apc.sidecar.extract.resources import show_path

_RULE = "unchecked-argument"
_FIXED_FORMATS = ("date", "date-time", "time", "duration")
_SENTENCE = "It is 42, see."
_DEEPEST = 8


def findings(manifests: Manifests) -> Iterator[Finding]:
    for agent in manifests.agents.values():
        exemptions = [each for policy in manifests.in_force(agent) for each in policy.exemptions]
        for name, facts in facts_of(agent).items():
            if facts.trusted_args and _acts(facts) and any(_is_by_vouched(each, name, facts) for each in exemptions):
                yield from _unchecked(agent, name, facts)


def _acts(facts: Facts) -> bool:
    return any(STATE_CHANGE_OR_EGRESS in (props or ()) for props in (facts.props, *(c.props for c in facts.cases)))


def _is_by_vouched(exemption: Selector, name: Name, facts: Facts) -> bool:
    by_name = exemption.tools is None or selected(exemption.tools, [name], permits=True)
    by_class = exemption.classes is None or classes_of(facts).intersection(exemption.classes)
    return bool(exemption.when and exemption.when.asks_if_vouched and by_name and by_class)


def _unchecked(agent: Document, name: Name, facts: Facts) -> Iterator[Finding]:
    if not facts.has_closed_args:
        message = f"`vouched()` exempts `{name}`, which takes arguments that the manifest does not name"
        yield finding(_RULE, facts.span, message, "give it a closed `args`, so that each argument can be checked")
    checked = {each.argument.path for each in facts.trusted_args} | {(each,) for each in facts.ignore_args}
    checked |= {each.path for each in facts.text_args if agent.provenance}
    checked |= {(each,) for each in RECIPIENT_ARGUMENTS if agent.tools[name].recipients is not None}
    if facts.args:
        paths = list(_free_text(facts.args.schema, facts.args.schema, (), 0))
    else:
        paths = [mention.path for template in facts.templates for mention in template.mentions]
    for path in dict.fromkeys(paths):
        if path and not any(path[:length] in checked for length in range(1, len(path) + 1)):
            argument = show_path(path).removesuffix("[]")
            message = f"`vouched()` exempts `{name}`, and nothing checks its argument `{argument}`"
            advice = "put it in `trusted_args` if it says where the call goes, and otherwise in `text_args`"
            closing = "give that object `additionalProperties: false`"
            yield finding(_RULE, facts.span, message, closing if path[-1] == "*" else advice)


def _free_text(schema: Any, whole: Json, path: Path, depth: int) -> Iterator[Path]:
    """A number, a date, a fixed choice and a text whose `pattern` keeps out a sentence are not free."""
    own = Argument({"properties": {"": schema}}, "")
    parts = [part for key in ("allOf", "anyOf", "oneOf") for part in own.schema.get(key, ())]
    parts += [referred(own.schema["$ref"], whole)] if "$ref" in own.schema else []
    is_shaped = "pattern" in own.schema and not fits({"pattern": own.schema["pattern"]}, _SENTENCE)
    if own.options is not None or is_shaped or own.schema.get("format") in _FIXED_FORMATS:
        return
    below = [(part, (*path, name)) for name, part in own.schema.get("properties", {}).items()]
    below += [(own.schema["items"], (*path, None))] if "items" in own.schema else []
    below += [(part, path) for part in parts]
    if "properties" in own.schema and not is_closed(own.schema) and path:
        yield (*path, "*")
    if below and depth < _DEEPEST:
        yield from (found for part, place in below for found in _free_text(part, whole, place, depth + 1))
    elif any(map(own.may_be, ("", [], {}))):
        yield path
