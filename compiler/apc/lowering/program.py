"""A folder's manifests as one program."""

from apc.ir.node import Pattern
from apc.ir.program import Agent, Intent, Policy, Program
from apc.language import globs
from apc.language.units import UNBOUNDED, to_millionths
from apc.language.vocabulary import DENY
from apc.lowering.digests import Digests
from apc.lowering.feature import Context
from apc.lowering.features import FEATURES, approvals, budgets, intents, provenance, sequences
from apc.lowering.findings import agent_origin
from apc.lowering.profiles import risks_of
from apc.lowering.tables import Tables
from apc.manifest.linking import Manifests, facts_of
from apc.manifest.model import Delegation, Document


def lower(manifests: Manifests) -> Program:
    lowering = _Lowering(manifests)
    return Program(
        agents={str(name): lowering.agent(agent) for name, agent in manifests.agents.items()},
        callees={str(name): tuple(manifests.callees(agent)) for name, agent in manifests.agents.items()},
        policies=lowering.policies,
        sequences={
            sequences.key_of(entry): sequences.steps_of(entry, trees=manifests.has_trees)
            for policy in manifests.policies
            for entry in policy.prohibited_sequences
        },
        conditions=lowering.context.conditions,
        inline_intents=intents.inline_intents(),
    )


class _Lowering:
    def __init__(self, manifests: Manifests) -> None:
        self._manifests = manifests
        self._digests = Digests(manifests)
        self.context = Context(manifests.has_trees)
        self.policies = {policy.label: _policy(policy) for policy in manifests.policies}
        self._features = {
            policy.label: [feature(policy, self.context) for feature in FEATURES] for policy in manifests.policies
        }
        self._with_guard_rails = {
            label for label, features in self._features.items() if any(each.is_guard_rail for each in features)
        }
        self._marking_hops = {
            name
            for name, agent in manifests.agents.items()
            if manifests.handed_off(agent) or any(facts.reads for facts in facts_of(agent).values())
        }

    def agent(self, agent: Document) -> Agent:
        manifests, trees = self._manifests, self.context.trees
        in_force, reached = manifests.in_force(agent), manifests.within_reach(agent.name)
        enforced = [policy for policy in in_force if not policy.monitors]
        features = [feature for policy in in_force for feature in self._features[policy.label]]
        tables = Tables(agent, in_force, features, self.context)
        named = {str(name): intents.named_intent(agent, name, trees=trees) for name in agent.intents}
        ceilings = (ceiling for policy in enforced for ceiling in self.policies[policy.label].ceilings)
        return Agent(
            name=agent.name,
            origin=agent_origin(agent),
            digest=self._digests.of(agent.name),
            digest_without_formats=self._digests.without_formats(agent.name),
            policies=tuple(policy.label for policy in in_force),
            tools={str(name): tables.of_tool(name, facts) for name, facts in facts_of(agent).items()},
            checks=tables.of_other_proposals(),
            intents={name: Intent(intent.terms, tables.applied(intent.checks)) for name, intent in named.items()},
            replays="replay" in map(_on_change, in_force) and DENY not in map(_on_change, reached),
            sequence_count=len({key for policy in reached for key in self.policies[policy.label].sequences}),
            blast_factor=to_millionths((agent.delegation or Delegation).blast_factor),
            blast_ceiling=min((each.limit for each in ceilings if each.meter == "blast"), default=UNBOUNDED),
            risks=tuple(risk for policy in in_force for risk in risks_of(policy, trees=trees)),
            provenance=provenance.value_kinds(agent),
            reserves=tuple(sorted(name for name, tool in agent.tools.items() if tool.delegate_only)),
            returns=agent.returns.schema if agent.returns else None,
            hands_off=tuple(manifests.handed_off(agent)),
            requires_intent=any(policy.session and policy.session.require_intent for policy in enforced),
            has_guard_rails=any(policy.label in self._with_guard_rails for policy in in_force),
            guarded=any(policy.label in self._with_guard_rails for policy in reached),
            marks_hops=any(other.name in self._marking_hops for other in manifests.reach[agent.name]),
        )


def _policy(policy: Document) -> Policy:
    return Policy(
        review=approvals.review_terms(policy),
        ceilings=budgets.ceilings_of(policy),
        sequences=tuple(sorted(set(map(sequences.key_of, policy.prohibited_sequences)))),
        irreversible=Pattern(globs.forbidding(policy.irreversible)) if policy.irreversible else None,
    )


def _on_change(policy: Document) -> str | None:
    return policy.session.on_policy_change if policy.session else None
