"""Rules that go by the names of a tool's arguments."""

import re
from collections.abc import Iterator
from typing import Any

from apc.analysis.calls.schemas import Argument
from apc.analysis.lint.findings import Finding, finding
from apc.language.vocabulary import RECIPIENT_ARGUMENTS, STATE_CHANGE_OR_EGRESS
from apc.manifest.expressions import Condition
from apc.manifest.linking import Manifests, facts_of
from apc.manifest.model import Facts, Tool
from apc.manifest.templates import Placeholder, Template
from apc.sidecar.extract.resources import show_path

_WORDS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_LINKS = {"url", "urls", "uri", "webhook", "webhooks", "callback", "endpoint"}
# For each kind of value: the last word of its name or the resource's prefix, and the filters that will do.
_KINDS = (
    ({"path", "paths", "file", "files", "filename", "filepath", "dir", "directory", "folder"}, ("path", "relpath")),
    ({*RECIPIENT_ARGUMENTS, "email", "emails", "mail", "mailto"}, ("email",)),
    ({*_LINKS, "host", "hostname", "domain"}, ("host",)),
)


def findings(manifests: Manifests) -> Iterator[Finding]:
    for document in manifests.documents:
        for name, facts in facts_of(document).items():
            yield from _ways_out(name, facts, document.tools[name])
            for template in facts.resource or ():
                yield from _unfiltered(template, facts)


def _words(name: str) -> list[str]:
    return [word.lower() for word in _WORDS.findall(name)]


def _ways_out(name: str, facts: Facts, tool: Tool) -> Iterator[Finding]:
    if all(
        STATE_CHANGE_OR_EGRESS in props
        for props in (facts.props, *(c.props for c in facts.cases if c.props is not None))
    ):
        return
    if facts.args:
        names = list(_free_text_arguments(facts.args.schema))
    else:
        readers: list[Condition | Template] = [
            *(facts.resource or ()),
            *(case.when for case in facts.cases),
            *filter(None, [tool.scope]),
        ]
        mentions = (mention for reader in readers for mention in reader.mentions if mention.root == "args")
        names = [step for mention in mentions for step in mention.path if step] + ["to"] * (tool.recipients is not None)
    for argument in names:
        words = _words(argument)
        if words and (_LINKS.intersection(words) or _names_a_recipient(words)):
            message = f"`{name}` takes `{argument}`, but lacks {STATE_CHANGE_OR_EGRESS}"
            yield finding(
                "egress-without-property",
                facts.span,
                message,
                "a model can put data into any address that it chooses; add the property",
            )
            return


def _names_a_recipient(words: list[str]) -> bool:
    """As `to`, `to_address` and `reply_to` do, and `to_date` and `translate_to` do not."""
    if "to" in words:
        return set(words) <= {
            "to",
            "address",
            "addresses",
            "email",
            "emails",
            "number",
            "reply",
            "send",
            "forward",
            "mail",
        }
    return not {*RECIPIENT_ARGUMENTS}.isdisjoint(words)


def _free_text_arguments(schema: Any) -> Iterator[str]:
    """At any depth. A number or a fixed choice carries nothing out."""
    parts = schema.values() if isinstance(schema, dict) else schema if isinstance(schema, list) else ()
    if isinstance(schema, dict) and isinstance(schema.get("properties"), dict):
        parts = [part for key, part in schema.items() if key != "properties"] + list(schema["properties"].values())
        yield from (name for name in schema["properties"] if _is_free_text(Argument(schema, name)))
    for part in parts:
        yield from _free_text_arguments(part)


def _is_free_text(argument: Argument) -> bool:
    return argument.options is None and (argument.may_be("") or argument.may_be([]))


def _unfiltered(template: Template, facts: Facts) -> Iterator[Finding]:
    placeholders = [part for part in template.parts if isinstance(part, Placeholder)]
    prefix = _words(template.parts[0])[:1] if isinstance(template.parts[0], str) and len(placeholders) == 1 else []
    for placeholder, mention in zip(placeholders, template.mentions, strict=True):
        last_word = _words(show_path(placeholder.path))[-1:]
        schema = facts.args.schema if facts.args and len(placeholder.path) == 1 else None
        if last_word in (["id"], ["ids"]) or not _is_free_text(Argument(schema, placeholder.path[0] or "")):
            continue
        wanted = next((filters for word in (*last_word, *prefix) for names, filters in _KINDS if word in names), ())
        if wanted and {*wanted}.isdisjoint(placeholder.filters):
            argument = show_path(placeholder.path)
            forms = " or ".join(f"{{{argument}|{name}}}" for name in wanted)
            advice = f"write {forms}, or another spelling will slip past a glob"
            span = template.text.part(mention.start, mention.length)
            yield finding("resource-without-filter", span, f"`{argument}` becomes a resource as it is spelled", advice)
