"""Lowering what only an agent has: its tools, its intents and whom it may start."""

from collections.abc import Iterable, Sequence

from apc.bundle.origins import origin
from apc.bundle.policies import Tables, lower_factors, lower_labels, show_list
from apc.bundle.provenance import lower_provenance, lower_vouch
from apc.bundle.readings import lower_reading
from apc.language import globs
from apc.language.canonical import Json, canonical_json
from apc.language.intents import lower_intent
from apc.language.units import to_millionths
from apc.manifest.diagnostics import Name
from apc.manifest.linking import facts_of
from apc.manifest.meaning import fingerprint
from apc.manifest.model import Delegation, Document, Facts, Intent, Names


def lower_agent(agent: Document, in_force: Sequence[Document], tables: Tables) -> Json:
    delegation = agent.delegation or Delegation(span=agent.span, given={})
    lowered = {
        "name": agent.name,
        "entry": agent.entry,
        "origin": origin(agent, "agent", agent.span),
        "delegation_origin": origin(agent, "delegation", delegation.span),
        "blast_factor": to_millionths(delegation.blast_factor),
        "tools": {name: _tool(agent, name, facts, in_force, tables) for name, facts in facts_of(agent).items()},
        "intents": {name: _intent(agent, name, intent, tables) for name, intent in agent.intents.items()},
    }
    if agent.provenance:
        lowered["provenance"] = lower_provenance(agent, agent.provenance)
    if agent.returns:
        lowered["returns"] = {
            "schema": agent.returns.schema,
            "origin": origin(agent, "returns", agent.given["returns"]),
        }
    return lowered


def _tool(agent: Document, name: Name, facts: Facts, in_force: Sequence[Document], tables: Tables) -> Json:
    tool = agent.tools[name]
    entry = f"tools.{name}"
    home = {"policy": f"catalog:{facts.catalog}"} if facts.catalog else {}
    lowered = lower_labels(facts.props, facts.sensitivity) | {
        "class": facts.action,
        "domains": [facts.domain] if facts.domain else [],
        "blast": to_millionths(facts.blast),
        "cost": to_millionths(facts.cost_usd),
        "origin": origin(agent, entry, facts.span) | home,
        "reading": lower_reading(agent, name, facts, in_force),
    }
    if facts.definition_sha256:
        where = origin(agent, entry, facts.given["definition_sha256"]) | home
        lowered["pin"] = {"sha256": facts.definition_sha256, "origin": where}
    if facts.vouches:
        lowered["vouches"] = _as_set(map(lower_vouch, facts.vouches))
    if facts.cases:
        lowered["cases"] = [
            lower_labels(facts.props if case.props is None else case.props, facts.sensitivity)
            | {
                "class": case.action or facts.action,
                "when": tables.conditions.add(case.when),
                "origin": origin(agent, entry, case.span) | home,
            }
            for case in facts.cases
        ]
    if basis := _basis(facts):
        lowered["basis"] = basis
    if facts.resource == ():
        lowered["touches_nothing"] = True
    if facts.impact:
        lowered["impact"] = lower_factors(facts.impact)
    if tool.scope:
        lowered["scope"] = {
            "when": tables.conditions.add(tool.scope),
            "origin": origin(agent, entry, tool.given["scope"]),
        }
    if tool.recipients is not None:
        lowered["recipients"] = _recipients(tool.recipients) | {
            "origin": origin(agent, entry, tool.given["recipients"])
        }
    if tool.delegate_only:
        lowered["delegate_only"] = origin(agent, entry, tool.given["delegate_only"])
    return lowered


def _as_set(entries: Iterable[Json]) -> list[Json]:
    """So that agents whose facts mean the same get the same data."""
    return [entry for _, entry in sorted({canonical_json(entry): entry for entry in entries}.items())]


def _basis(facts: Facts) -> Json:
    """Recorded with each call, so that a replay can tell if a later policy would read the arguments alike."""
    basis = {}
    if facts.cases:
        basis["cases"] = fingerprint((facts.action, facts.props, *facts.cases), ordered=True)[:16]
    if facts.resource:
        basis["resource"] = fingerprint(facts.resource)[:16]
    if facts.reads:
        basis["reads"] = fingerprint(facts.reads)[:16]
    return basis


def _recipients(recipients: Names | Name) -> Json:
    if isinstance(recipients, str):
        return {"list": recipients, "text": f"session.{recipients}"}
    return {"regex": globs.permitting_addresses(recipients), "text": f"[{show_list(recipients)}]"}


def _intent(agent: Document, name: Name, intent: Intent, tables: Tables) -> Json:
    lowered = lower_intent(
        mode=intent.mode,
        actions=intent.actions,
        resources=intent.resources,
        action_resources={str(action): listed for action, listed in intent.action_resources.items()},
        deny_resources=intent.deny_resources,
        trees=tables.trees,
    )
    return lowered | {
        "overrides": sorted(sorted(pair) for pair in intent.overrides),
        "origin": origin(agent, f"intents.{name}", name.span) | {"id": name},
    }
