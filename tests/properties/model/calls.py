"""What one proposed call is: its class, properties, resources and costs."""

import re
from dataclasses import dataclass
from fractions import Fraction
from urllib.parse import urlsplit

from tests.properties.model import globs
from tests.properties.model.conditions import evaluate, exact
from tests.properties.model.policies import name_of

UNTRUSTED, SENSITIVE, EGRESS = PROPS = ("untrusted_input", "sensitive_data", "state_change_or_egress")
SENSITIVITIES = ("public", "internal", "confidential", "restricted")
BLAST_WEIGHTS = {"scope": 0.4, "irreversibility": 0.4, "sensitivity": 0.2}


class InvalidArguments(Exception):
    pass


@dataclass(frozen=True)
class Inputs:
    """All that a condition can see."""

    args: dict
    context: dict
    facts: dict
    # Each answer that an agent of the chain gives to vouched().
    vouched: frozenset = frozenset({False})

    def test(self, condition):
        readings = (condition.replace("vouched()", f"(1 == {int(answer)})") for answer in self.vouched)
        results = {evaluate(reading, self.args, self.context, self.facts) for reading in readings}
        return results.pop() if len(results) == 1 else None

    def facts_read_by(self, conditions):
        names = {name for condition in conditions for name in re.findall(r"\bfacts\.(\w+)", condition)}
        return frozenset((name, self.facts.get(name)) for name in names)


@dataclass(frozen=True)
class Call:
    tool: str
    inputs: Inputs
    action: str
    props: frozenset
    sensitivity: str
    resources: frozenset
    touches_nothing: bool
    domain: str | None
    blast: Fraction
    cost: Fraction
    impact: dict | None
    irreversible: bool
    writes: frozenset
    labels: frozenset
    # The conditions of its tool's cases.
    cases: tuple
    # What each source says of it: "tool", "labels", or the name of a policy for its `resources`.
    sources: tuple

    def sources_of(self, prop):
        return {source for source, said in self.sources if prop in said.get("props", [])}

    def sensitivities_for(self, policy):
        """The one that it has with this policy alone, and each higher one from another source."""
        levels = {}
        for source, said in self.sources:
            levels[source] = max(levels.get(source, 0), SENSITIVITIES.index(_sensitivity(said)))
        own = max(levels["tool"], levels.get(policy, 0))
        return {SENSITIVITIES[level] for level in levels.values() if level >= own}

    def stays_within(self, permitted):
        if not self.resources:
            return self.touches_nothing
        return all(globs.any_permits(permitted, resource) for resource in self.resources)


def describe(tool, facts, inputs, policies, stored=()):
    """Raises InvalidArguments."""
    if "args" in facts and not set(facts["args"]["required"]) <= set(inputs.args) <= set(facts["args"]["properties"]):
        raise InvalidArguments
    facts = facts | _first_true_case(facts.get("cases", []), inputs)
    resources = _resources(facts.get("resource", []), inputs.args)
    risks = [(glob, name_of(policy), risk) for policy in policies for glob, risk in policy.get("resources", {}).items()]
    matching = [[(name, risk) for glob, name, risk in risks if globs.forbids(glob, each)] for each in resources]
    writes, reads = (_resources(facts.get(key, []), inputs.args) for key in ("writes", "reads"))
    labels = [label for name, label in stored if any(_is_read(name, pattern) for pattern in reads)]
    sources = (("tool", facts), ("labels", {"props": labels}), *(risk for group in matching for risk in group))
    return Call(
        tool=tool,
        inputs=inputs,
        action=facts.get("class", tool),
        props=frozenset(prop for _, said in sources for prop in said.get("props", [])),
        sensitivity=max((_sensitivity(said) for _, said in sources), key=SENSITIVITIES.index),
        resources=resources,
        touches_nothing=facts.get("resource") == [],
        domain=facts.get("domain"),
        blast=_blast(facts) + sum(max((_blast(risk) for _, risk in group), default=0) for group in matching),
        cost=exact(facts.get("cost_usd", 0)),
        impact=facts.get("impact"),
        irreversible=any(globs.any_forbids(policy.get("irreversible", []), [tool]) for policy in policies),
        writes=writes,
        labels=frozenset(labels),
        cases=tuple(case["when"] for case in facts.get("cases", [])),
        sources=sources,
    )


def weighted(weights, scores):
    return sum(exact(weight) * exact(scores[name]) for name, weight in weights.items())


def host_of(url):
    return urlsplit(url if "://" in url else f"//{url}").hostname.removesuffix(".")


def _first_true_case(cases, inputs):
    for case in cases:
        result = inputs.test(case["when"])
        if result is None:
            raise InvalidArguments
        if result:
            return case
    return {}


def _resources(templates, args):
    templates = _as_list(templates)
    resources = frozenset(resource for template in templates for resource in _fill(template, args))
    if templates and not resources:
        raise InvalidArguments
    return resources


def _is_read(name, pattern):
    start, star, _ = pattern.lower().partition("*")
    return name.lower().startswith(start) if star else name.lower() == start


def _fill(template, args):
    filters = dict(re.findall(r"\{(\w+)(\|\w+)?\}", template))
    names = list(filters)
    if any(given != name and given.lower() == name.lower() for given in args for name in names):
        raise InvalidArguments
    if names and all(args.get(name) is None for name in names):
        return []
    filled = [template]
    for name in names:
        values = _as_list(args.get(name))
        if any(type(value) not in (str, int) or ".." in str(value).split("/") for value in values):
            raise InvalidArguments
        values = [_filtered(filters[name], str(value)) for value in values]
        filled = [text.replace(f"{{{name}{filters[name]}}}", value) for text in filled for value in values]
    return filled


def _filtered(how, text):
    """A folder must be given as a plain absolute path."""
    return {"": str, "|host": host_of, "|tree": lambda path: f"{path}/{globs.ALL_UNDER}"}[how](text)


def _sensitivity(source):
    return source.get("sensitivity", "confidential" if SENSITIVE in source.get("props", []) else "public")


def _blast(source):
    blast = source.get("blast", 0)
    return weighted(BLAST_WEIGHTS, blast) if isinstance(blast, dict) else exact(blast)


def _as_list(value):
    return value if isinstance(value, list) else [value]
