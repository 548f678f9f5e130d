"""Joining documents by name: agents to their layers, roles, catalogs and sub-agents."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from apc.language.vocabulary import SENSITIVE_DATA, Sensitivity
from apc.manifest.diagnostics import Name, Report, suggestion
from apc.manifest.files import shipped_catalogs
from apc.manifest.model import Document, Facts, RuleOfTwo, Tool
from apc.manifest.resolution import record_kinds, resolved


@dataclass
class Manifests:
    """A folder's documents. Once linked, each tool has its facts, and those have a class."""

    agents: dict[str, Document] = field(default_factory=dict)
    roles: dict[str, Document] = field(default_factory=dict)
    layers: dict[str, Document] = field(default_factory=dict)
    catalogs: dict[str, Document] = field(default_factory=dict)

    @property
    def policies(self) -> list[Document]:
        return [*self.layers.values(), *self.roles.values(), *self.agents.values()]

    @property
    def documents(self) -> list[Document]:
        return [*self.policies, *self.catalogs.values()]

    def in_force(self, agent: Document) -> list[Document]:
        roles = [self.roles[name] for name in sorted(set(agent.roles)) if name in self.roles]
        return [*self.layers.values(), *roles, agent]

    def within_reach(self, agent: str) -> list[Document]:
        """Each policy that some chain from this agent can have in force."""
        return list({policy.label: policy for each in self.reach[agent] for policy in self.in_force(each)}.values())

    def callees(self, agent: Document) -> list[str]:
        return sorted(name for name in set(agent.may_call) if name in self.agents)

    def handed_off(self, agent: Document) -> list[str]:
        """The sub-agents whose untrusted input does not flow back to this one."""
        if not agent.delegation or agent.delegation.inherit_session_properties:
            return []
        return [name for name in self.callees(agent) if "returns" in self.agents[name].given]

    @cached_property
    def has_trees(self) -> bool:
        tools = (facts for agent in self.agents.values() for facts in facts_of(agent).values())
        return any(template.is_tree for facts in tools for template in facts.resource or ())

    @cached_property
    def reach(self) -> dict[str, list[Document]]:
        """For each agent: itself, and all that a chain from it can hold."""
        callees = {name: self.callees(agent) for name, agent in self.agents.items()}
        return {name: [self.agents[found] for found in _reachable(name, callees)] for name in self.agents}


def facts_of(document: Document) -> dict[Name, Facts]:
    return {name: tool.facts for name, tool in document.tools.items() if tool.facts}


def classes_of(facts: Facts) -> set[Name]:
    return {action for action in (facts.action, *(case.action for case in facts.cases)) if action}


def default_sensitivity(props: Iterable[str]) -> Sensitivity:
    return "confidential" if SENSITIVE_DATA in props else "public"


def link(documents: Sequence[Document], report: Report) -> Manifests:
    manifests, kinds = _index(documents, report), record_kinds(documents, report)
    for policy in manifests.policies:
        for role in policy.roles:
            if role not in manifests.roles:
                report.undefined("role", role, manifests.roles, f"add a document with `role: {role}`")
        for catalog in policy.catalogs:
            if catalog not in manifests.catalogs:
                known = [*manifests.catalogs, *shipped_catalogs()]
                report.undefined("catalog", catalog, known, f"add a document with `catalog: {catalog}`")
    for name, catalog_document in manifests.catalogs.items():
        tools = {
            tool: _with_own_facts(tool, entry, report, catalog=name) for tool, entry in catalog_document.tools.items()
        }
        manifests.catalogs[name] = resolved(replace(catalog_document, tools=tools), kinds, report)
    for name, agent in manifests.agents.items():
        manifests.agents[name] = resolved(_completed(agent, manifests, report), kinds, report)
    for home in (manifests.roles, manifests.layers):
        home.update({name: resolved(policy, kinds, report) for name, policy in home.items()})
    return manifests


def _index(documents: Sequence[Document], report: Report) -> Manifests:
    manifests = Manifests()
    homes = {
        "agent": manifests.agents,
        "role": manifests.roles,
        "global": manifests.layers,
        "catalog": manifests.catalogs,
    }
    for document in sorted(documents, key=lambda document: document.name):
        first = homes[document.kind].setdefault(document.name, document)
        if first is not document:
            message = f"repeated {document.kind} name `{document.name}`"
            report.error(document.name.span, message, f"rename one; the other is at {first.name.span}")
            # Kept, so that its own errors are found in this run too.
            homes[document.kind][f"{document.name} at {document.name.span}"] = document
    return manifests


def _completed(agent: Document, manifests: Manifests, report: Report) -> Document:
    used = sorted({name for policy in manifests.in_force(agent) for name in policy.catalogs})
    catalogs = [manifests.catalogs[name] for name in used if name in manifests.catalogs]
    # A missing role or catalog is reported already, and may well be where the facts are.
    incomplete = len(catalogs) < len(used) or any(role not in manifests.roles for role in agent.roles)
    tools = {}
    for name, tool in agent.tools.items():
        homes = [catalog for catalog in catalogs if name in catalog.tools]
        if len(homes) > 1:
            message = f"the catalogs `{homes[0].name}` and `{homes[1].name}` both describe `{name}`"
            report.error(name.span, message, "keep its facts in one of them")
        if homes and (tool.facts or "guessed_props" in tool.given):
            message = f"the facts of `{name}` belong to the catalog `{homes[0].name}`"
            report.error((tool.facts or tool).span, message, "keep only `scope`, `recipients` and `delegate_only` here")
        if homes:
            tools[name] = replace(tool, facts=homes[0].tools[name].facts)
        elif tool.facts or not incomplete:
            tools[name] = _with_own_facts(name, tool, report, [known for home in catalogs for known in home.tools])
        else:
            tools[name] = tool
    # Every agent has the Rule of Two, whether or not it says so.
    return replace(agent, tools=tools, properties=agent.properties or RuleOfTwo(span=agent.span, given={}))


def _with_own_facts(
    name: Name, tool: Tool, report: Report, catalogued: Sequence[str] = (), *, catalog: str | None = None
) -> Tool:
    facts = tool.facts or Facts(span=name.span, given={})
    if guess := tool.given.get("guessed_props"):
        advice = "check them against what the tool really does, then rename `guessed_props` to `props`"
        report.error(guess, f"the props of `{name}` are a guess that nobody has confirmed", advice)
    elif "props" not in facts.given:
        advice = "list which of untrusted_input, sensitive_data and state_change_or_egress it has, or write `props: []`"
        report.error(name.span, f"the tool `{name}` has no `props`", suggestion(name, catalogued, advice))
    sensitivity = facts.sensitivity
    if sensitivity == default_sensitivity(facts.props) and all(case.props is None for case in facts.cases):
        sensitivity = None  # stating the default means the same as leaving it out
    return replace(
        tool,
        facts=replace(facts, span=name.span, catalog=catalog, action=facts.action or name, sensitivity=sensitivity),
    )


def _reachable(start: str, callees: Mapping[str, Sequence[str]]) -> list[str]:
    found, seen = [start], {start}
    for name in found:
        fresh = [callee for callee in callees[name] if callee not in seen]
        seen.update(fresh)
        found.extend(fresh)
    return found
