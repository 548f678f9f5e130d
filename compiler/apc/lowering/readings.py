"""What a gateway needs to turn a tool's raw arguments into the input's `call`."""

from collections.abc import Iterable, Iterator, Sequence

from apc.ir import readings
from apc.ir.readings import Paths, Reading, TrustedArgument
from apc.language.canonical import canonical_json
from apc.language.paths import Path
from apc.language.vocabulary import EMAIL, URL
from apc.manifest.diagnostics import Name
from apc.manifest.expressions import Condition
from apc.manifest.fields import Field
from apc.manifest.linking import classes_of
from apc.manifest.model import Document, Facts, Limit, Selector
from apc.manifest.name_checks import concerns, conditions_of
from apc.manifest.templates import Placeholder, Template

Reader = Condition | Template | Field


def reading_of(agent: Document, name: Name, facts: Facts, in_force: Sequence[Document]) -> Reading:
    tool = agent.tools[name]
    own: list[Reader | None] = [*facts.templates, *facts.checked_arguments, *facts.key_arguments]
    own += (case.when for case in facts.cases)
    by_policy = (_named(_read_by(policy, name, facts)) for policy in in_force)
    has_destinations = tool.recipients is not None or any(each.kind in (EMAIL, URL) for each in facts.trusted_args)
    texts = tuple(argument.path for argument in facts.text_args)
    return Reading(
        args=facts.args.schema if facts.args else None,
        templates=_templates(facts.resource or ()),
        writes=_templates(facts.writes),
        reads=_templates(facts.reads),
        trusted=tuple(TrustedArgument(each.argument.path, each.kind) for each in facts.trusted_args),
        texts=texts,
        links=texts if agent.provenance else (),
        urls=_sorted(_urls(facts)),
        named=_named([*own, tool.scope]),
        named_by_policies=tuple(sorted(filter(None, by_policy), key=canonical_json)),
        ignore_args=tuple(sorted(set(facts.ignore_args))),
        recipients=tool.recipients is not None,
        other_args=has_destinations and not facts.has_closed_args,
    )


def _read_by(policy: Document, name: Name, facts: Facts) -> Iterator[Reader | None]:
    yield from (each for entry, each in conditions_of(policy) if concerns(entry, name, facts, permits=_permits(entry)))
    yield from (limit.sum for limit in policy.limits if limit.sum and concerns(limit, name, facts))
    for entry in policy.requires:
        yield from entry.same if concerns(entry, name, facts) or not classes_of(facts).isdisjoint(entry.after) else ()


def _permits(entry: Selector | Limit) -> bool:
    """It is an exemption."""
    return type(entry) is Selector


def _named(readers: Iterable[Reader | None]) -> Paths:
    return _sorted(each.path for reader in readers if reader for each in reader.mentions if each.root == "args")


def _urls(facts: Facts) -> set[Path]:
    """The arguments that are said to be a URL, and the hosts that no `host:` resource shows to `egress`."""
    hosts: set[Path] = set()
    covered: set[Path] = set()
    for template in facts.resource or ():
        for index, part in enumerate(template.parts):
            if isinstance(part, Placeholder) and "host" in part.filters:
                is_host_resource = index == 1 and str(template.parts[0]).lower() == "host:"
                (covered if is_host_resource else hosts).add(part.path)
    return (hosts - covered) | {each.argument.path for each in facts.trusted_args if each.kind == URL}


def _sorted(paths: Iterable[Path]) -> Paths:
    return tuple(sorted(set(paths), key=canonical_json))


def _templates(templates: Iterable[Template]) -> tuple[readings.Template, ...]:
    return tuple(tuple(map(_part, template.parts)) for template in templates)


def _part(part: str | Placeholder) -> str | readings.Placeholder:
    return part if isinstance(part, str) else readings.Placeholder(part.path, part.filters, part.default)
