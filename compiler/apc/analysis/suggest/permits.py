"""Edits that permit what was seen: exemptions from the Rule of Two, allow lists of values, and intents."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial

from apc.analysis.recorded.tools import is_masked
from apc.analysis.suggest.edits import Edit, Exempt, Extend, Permit
from apc.analysis.suggest.options import Asked, Option, permitted
from apc.analysis.suggest.questions import Question
from apc.language import automata, globs
from apc.language.canonical import Json
from apc.language.similar import literal_glob, similar_to
from apc.language.vocabulary import URL
from apc.manifest.linking import facts_of
from apc.manifest.model import Selector

# A call that needs more globs than this is no case for a small edit.
_MOST_GLOBS = 8
_NOT_ITS_REASON = "was added by apc suggest, and not for this reason."


def rule_of_two(asked: Asked) -> Iterator[Option]:
    """An exemption needs all of a call's resources, so the one that lacks the fewest is the one to extend."""
    question = asked.question
    applying = [(index, each) for index, each in enumerate(asked.policy.exemptions) if _selects(each, question)]
    is_doubted = any(finding["code"] == "provenance" for finding in question.findings)
    if is_doubted and any(each.when and "vouched" in each.when.text for _, each in applying):
        yield Option([], is_sure=False)
    listing = [(index, each, _outside(asked, each.resources)) for index, each in applying if each.resources]
    for index, exemption, outside in sorted(listing, key=lambda each: _distance(*each[1:])):
        place = asked.at("properties", "exempt", index, "resources")
        extending = partial(Extend, place, reason=_qualified_reason(exemption))
        if edits := _for_resources(asked, outside, extending):
            yield Option(edits, is_sure=exemption.when is None)
    yield from _new_exemption(asked)


def _qualified_reason(exemption: Selector) -> str | None:
    """Globs are added at the end, so this stays true for later ones, and quotes nothing that a model chose."""
    if not (exemption.reason and exemption.resources) or _NOT_ITS_REASON in " ".join(exemption.reason.split()):
        return None
    stated = exemption.reason.strip()
    stop = "" if stated.endswith((".", "!", "?")) else "."
    return f"{stated}{stop} Each resource after `{exemption.resources[-1]}` {_NOT_ITS_REASON}"


def _selects(exemption: Selector, question: Question) -> bool:
    by_class = exemption.classes is None or question.action in exemption.classes
    return by_class and (exemption.tools is None or permitted(exemption.tools, question.tool))


def _outside(asked: Asked, listed: Sequence[str]) -> list[str]:
    return [each for each in asked.question.resources if not permitted(listed, each, trees=asked.manifests.has_trees)]


def _distance(exemption: Selector, outside: Sequence[str]) -> tuple[int, bool, int]:
    """Among equals: one with resources of that sort, and then the longest, which most other calls will need too."""
    listed, prefixes = exemption.resources or (), {resource.partition(":")[0] for resource in outside}
    return len(outside), prefixes.isdisjoint(glob.partition(":")[0] for glob in listed), -len(listed)


def _new_exemption(asked: Asked) -> Iterator[Option]:
    question = asked.question
    if (tool := literal_glob(question.tool)) is None:
        return
    facts = facts_of(asked.manifests.agents[question.record["chain"][-1]["agent"]])
    has_cases = any(each.cases for name, each in facts.items() if name == question.tool)
    selectors = (("tools", tool), *[("classes", question.action)] * has_cases)
    exempting = partial(Exempt, asked.at("properties", "exempt"), selectors=selectors)
    if not question.resources:
        yield Option([exempting(None, lambda other: other.tool == question.tool)])
    elif edits := _for_resources(asked, question.resources, exempting):
        yield Option(edits)


def _for_resources(asked: Asked, resources: Sequence[str], permit: Callable[..., Edit]) -> list[Edit]:
    """One for each, or else none. A resource stands for its like, unless that would cover a rejected call."""
    if asked.question.has_hidden_resources or len(resources) > _MOST_GLOBS:
        return []
    edits = []
    for resource in resources:
        wide, exact = similar_to(resource), literal_glob(resource)
        families = [wide, *([(exact,)] if wide and exact else [])]
        offered = (
            permit(glob, partial(_touches, glob), family)
            for family in families
            for glob in family
            if permitted([glob], resource, trees=asked.manifests.has_trees)
        )
        if (edit := next(filter(asked.is_open, offered), None)) is None:
            return []
        edits.append(edit)
    return edits


def _touches(glob: str, other: Question) -> bool:
    """Any of its resources may be why it was rejected. One that `content` has hidden could be any of its sort."""
    sorts = ("[", glob.partition(":")[0] if ":" in glob else "")
    return any(
        permitted([glob], each) or (each.startswith(sorts) and is_masked(each, None)) for each in other.resources
    )


def intent(asked: Asked) -> Iterator[Option]:
    question, name = asked.question, asked.finding["id"]
    stated = asked.policy.intents[name]
    edits: list[Edit] = []
    if question.action not in stated.actions:
        place = asked.at("intents", name, "actions")
        edits.append(Permit(place, question.action, lambda other: other.action == question.action))
    is_by_class = question.action in stated.action_resources
    listed = next((each for key, each in stated.action_resources.items() if key == question.action), stated.resources)
    if listed is not None and (outside := _outside(asked, listed)):
        path = ("action_resources", question.action) if is_by_class else ("resources",)
        if not (added := _for_resources(asked, outside, partial(Permit, asked.at("intents", name, *path)))):
            return
        edits += added
    yield from [Option(edits)] if edits else []


def provenance(asked: Asked) -> Iterator[Option]:
    question, edits = asked.question, list[Edit]()
    # The replay has no results, so the record says which values they vouched for.
    recorded = [each["by"] for each in question.record.get("values", ())]
    vouched = [by != "nothing" for by in recorded] if len(recorded) == len(question.values or ()) else []
    for index, value in enumerate(question.values or ()):
        if _is_doubted(asked, value) and not (vouched and vouched[index]):
            if (edit := next(filter(asked.is_open, _allowing(asked, value)), None)) is None:
                return
            edits.append(edit)
    yield from [Option(edits)] if 0 < len(edits) <= _MOST_GLOBS else []


def _is_doubted(asked: Asked, value: Json) -> bool:
    terms = asked.policy.provenance.kinds.get(value["kind"]) if asked.policy.provenance else None
    if value["argument"] != asked.finding["detail"]["argument"] or value["vouchers"]:
        return False
    is_requested = terms and terms.from_request and value["in_request"]
    return not (is_requested or (terms and _allows(terms.allow, value["kind"], value["text"])))


def _allowing(asked: Asked, value: Json) -> Iterator[Edit]:
    """A link stands for its host, and any other value for itself."""
    kind, text = value["kind"], value["text"]
    scheme, separator, rest = text.partition("://") if "://" in text.partition("/")[0] + "//" else ("", "", text)
    host = [scheme + separator + rest.partition("/")[0]] if kind == URL else []
    for glob in filter(None, map(literal_glob, [*host, text])) if value["is_plain"] else ():
        if _allows([glob], kind, text):
            yield Permit(asked.at("provenance", "kinds", kind, "allow"), glob, partial(_names, glob, kind))


def _names(glob: str, kind: str, other: Question) -> bool:
    if other.values is None:
        return any(each["kind"] == kind for each in other.record.get("values", ()))
    return any(each["kind"] == kind and _allows([glob], kind, each["text"]) for each in other.values)


def _allows(listed: Iterable[str], kind: str, text: str) -> bool:
    return automata.matches(globs.permitting_values(kind, listed), text)
