"""What a gateway needs to turn a tool's raw arguments into the input's `call`."""

from collections.abc import Iterable, Iterator, Sequence

from apc.language.canonical import Json, canonical_json
from apc.language.vocabulary import EMAIL, URL
from apc.manifest.diagnostics import Name
from apc.manifest.expressions import Condition, Path
from apc.manifest.fields import Field
from apc.manifest.linking import classes_of
from apc.manifest.model import Document, Facts, Limit, Selector
from apc.manifest.templates import Placeholder, Template
from apc.manifest.tool_selectors import selected

Reader = Condition | Template | Field


def lower_reading(agent: Document, name: Name, facts: Facts, in_force: Sequence[Document]) -> Json:
    tool = agent.tools[name]
    own: list[Reader | None] = [*facts.templates, *facts.checked_arguments, *(case.when for case in facts.cases)]
    by_policy = (_named(_read_by(policy, name, facts)) for policy in in_force)
    has_destinations = tool.recipients is not None or any(each.kind in (EMAIL, URL) for each in facts.trusted_args)
    reading = {
        "args": facts.args and facts.args.schema,
        "templates": _templates(facts.resource or ()),
        "writes": _templates(facts.writes),
        "reads": _templates(facts.reads),
        "trusted": [{"path": list(each.argument.path), "kind": each.kind} for each in facts.trusted_args],
        "texts": [list(argument.path) for argument in facts.text_args],
        "links": [list(argument.path) for argument in facts.text_args] if agent.provenance else [],
        "urls": _sorted(_urls(facts)),
        "named": _named([*own, tool.scope]),
        "named_by_policies": sorted(filter(None, by_policy), key=canonical_json),
        "ignore_args": sorted(set(facts.ignore_args)),
        "recipients": tool.recipients is not None,
        "other_args": has_destinations and not facts.has_closed_args,
    }
    return {key: value for key, value in reading.items() if value}


def _read_by(policy: Document, name: Name, facts: Facts) -> Iterator[Reader | None]:
    def concerns(entry: Selector | Limit, *, permits: bool = False) -> bool:
        by_class = entry.classes is None or not classes_of(facts).isdisjoint(entry.classes)
        return by_class and (entry.tools is None or bool(selected(entry.tools, [name], permits=permits)))

    yield from (rule.when for rule in policy.rules if rule.when and concerns(rule))
    yield from (each.when for each in policy.exemptions if each.when and concerns(each, permits=True))
    yield from (limit.sum for limit in policy.limits if limit.sum and concerns(limit))


def _named(readers: Iterable[Reader | None]) -> list[list[str | None]]:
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


def _sorted(paths: Iterable[Path]) -> list[list[str | None]]:
    return sorted(map(list, set(paths)), key=canonical_json)


def _templates(templates: tuple[Template, ...]) -> list[list[str | Json]]:
    return [[_part(part) for part in template.parts] for template in templates]


def _part(part: str | Placeholder) -> str | Json:
    if isinstance(part, str):
        return part
    default = {} if part.default is None else {"default": part.default}
    return {"path": list(part.path), "filters": list(part.filters)} | default
