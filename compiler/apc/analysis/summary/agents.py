"""What only an agent has: its tools, its intents and whom it may start."""

from apc.ir import program
from apc.ir.node import to_json
from apc.ir.updates import Profile
from apc.language import globs
from apc.language.canonical import Json
from apc.language.vocabulary import SENSITIVITIES
from apc.lowering.feature import Context
from apc.lowering.features.approvals import millionths_of
from apc.manifest.model import Document, Tool


def summarize_agent(agent: Document, lowered: program.Agent, context: Context) -> Json:
    optional = {
        "provenance": lowered.provenance is not None and {"kinds": to_json(lowered.provenance)},
        "returns": lowered.returns is not None and {"schema": lowered.returns},
        "hands_off": list(lowered.hands_off),
        "guarded": lowered.guarded,
        "marks_hops": lowered.marks_hops,
    }
    return {key: value for key, value in optional.items() if value} | {
        "name": agent.name,
        "entry": agent.entry,
        "digest": lowered.digest,
        "policies": list(lowered.policies),
        "replays": lowered.replays,
        "blast_factor": lowered.blast_factor,
        "tools": {name: _tool(entry, lowered.tools[name], context) for name, entry in agent.tools.items()},
        "intents": {
            name: to_json(lowered.intents[name].terms)
            | {"overrides": sorted(map(sorted, intent.overrides)), "origin": {"policy": agent.label}}
            for name, intent in agent.intents.items()
        },
    }


def _tool(entry: Tool, tool: program.Tool, context: Context) -> Json:
    profile, facts, recipients = tool.table.profile, entry.facts, entry.recipients
    cases = zip(facts.cases if facts else (), tool.cases, strict=True)
    optional = {
        "pin": facts and facts.definition_sha256 and {"sha256": facts.definition_sha256},
        "vouches": to_json(tool.vouches),
        "cases": [_kind(case.table.profile) | {"when": context.name_of(written.when)} for written, case in cases],
        "basis": to_json(profile.basis),
        "touches_nothing": tool.touches_nothing,
        "impact": facts and facts.impact and millionths_of(facts.impact),
        "scope": entry.scope and {"when": context.name_of(entry.scope)},
        "delegate_only": entry.delegate_only,
        "recipients": recipients is not None
        and (
            {"list": recipients} if isinstance(recipients, str) else {"regex": globs.permitting_addresses(recipients)}
        ),
    }
    always = {"domains": list(profile.domains), "blast": profile.blast, "cost": profile.cost}
    return _kind(profile) | always | {"reading": to_json(tool.reading)} | {k: v for k, v in optional.items() if v}


def _kind(profile: Profile) -> Json:
    level = SENSITIVITIES.index(profile.sensitivity)
    return {"class": profile.action, "properties": list(profile.properties), "sensitivity": level}
