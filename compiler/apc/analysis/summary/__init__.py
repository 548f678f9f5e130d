"""The manifests by policy and by key, which is how the analysis compares and searches them."""

from typing import NamedTuple

from apc.analysis.summary.agents import summarize_agent
from apc.analysis.summary.policies import summarize_policy
from apc.ir.expressions import Expression
from apc.ir.node import to_json
from apc.ir.program import Program
from apc.language.canonical import Json
from apc.lowering.feature import Context
from apc.lowering.program import lower
from apc.manifest.linking import Manifests


class Summary(NamedTuple):
    program: Program
    data: Json
    expressions: dict[str, Expression]


def summarize(manifests: Manifests) -> Summary:
    program, context = lower(manifests), Context(manifests.has_trees)
    policies = {policy.label: summarize_policy(policy, context) for policy in manifests.policies}
    agents = {name: summarize_agent(agent, program.agents[name], context) for name, agent in manifests.agents.items()}
    data = {
        "agents": agents,
        "callees": {name: list(callees) for name, callees in program.callees.items()},
        "policies": policies,
        "sequences": to_json(program.sequences),
        "conditions": {name: to_json(each.text) for name, each in context.conditions.items()},
    }
    return Summary(program, data, {name: each.expression for name, each in context.conditions.items()})
