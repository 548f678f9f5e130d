"""Where each atom of the IR is shown true. rego_templates/apc/atoms/ says the same for OPA."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import assert_never

from apc.analysis.calls import templates
from apc.analysis.solver.terms import Term, all_of, and_, any_of, implies, less, not_
from apc.analysis.system.budgets import Budgets
from apc.analysis.system.history import History
from apc.analysis.system.intents import Given
from apc.analysis.system.limits import StoredLimits
from apc.analysis.system.profile import Profile
from apc.analysis.system.provenance import Provenance
from apc.analysis.system.world import World
from apc.ir import atoms
from apc.ir.atoms import Atom
from apc.language.vocabulary import STATE_CHANGE_OR_EGRESS


@dataclass(frozen=True)
class Where:
    hop: int
    # The agents and the tools whose tables have the atom, and the line of its check.
    agents: Collection[str]
    tools: Collection[str]
    source: str | None


class Atoms:
    def __init__(self, world: World, side: int) -> None:
        self._world, self._side = world, side
        self.profile = profile = Profile(world, side)
        self.history, self.budgets = History(world, side, profile), Budgets(world, side, profile)
        self.limits, self.provenance = StoredLimits(world, side, profile), Provenance(world, side, profile)

    def holds(self, atom: Atom, at: Where) -> Term:  # noqa: C901
        world, side, profile, history, budgets = self._world, self._side, self.profile, self.history, self.budgets
        call, chain, move, intents, program = world.call, world.chain, world.move, world.intents, world.programs[side]
        match atom:
            case atoms.Never():
                return False
            case atoms.Avoids():
                return not_(call.resources.hit(side, atom.regex, at.tools))
            case atoms.Within():
                return and_(call.resources.exist(side), not_(call.resources.miss(side, atom.regex, at.tools)))
            case atoms.Evaluates():
                return self._evaluates(atom, at.tools)
            case atoms.DoesNotAct():
                return not_(profile.has[STATE_CHANGE_OR_EGRESS])
            case atoms.IsReversible():
                return not_(profile.is_irreversible)
            case atoms.SensitivityAmong():
                return profile.has_sensitivity_among(atom.levels)
            case atoms.SourcesAmong():
                return profile.has_sources_among(atom.policy, atom.levels)
            case atoms.DefinitionIs():
                return move.meets_pin(atom.sha256, at.source)

            case atoms.RecipientsMatch():
                return self._all_may_receive(call.recipients.miss(side, atom.regex, at.tools), at)
            case atoms.RecipientsListed():
                return self._all_may_receive(call.has_a_stranger(side, atom.list), at)
            case atoms.HostsMatch():
                return not_(call.names_other_hosts(side, atom.regex, at.tools, in_links=atom.links))
            case atoms.ValuesVouched():
                return not_(self.provenance.doubts(at.hop, is_link=atom.links))
            case atoms.LacksContent():
                return not_(call.has_content(atom))
            case atoms.StyleFits():
                return not_(call.is_off_style(side, atom))

            case atoms.NotSeen():
                own = sorted(action for action, tools in profile.tools_of.items() if not tools.isdisjoint(at.tools))
                return not_(history.has_seen(atom.action, instead_of=own))
            case atoms.OnlyDomain():
                return not_(history.has_another_domain(atom.domain))
            case atoms.ShortOf():
                return not_(history.has_filled(program.sequences[atom.sequence][: atom.steps]))
            case atoms.PropertiesAmong():
                return history.holds_among(atom.allowed)
            case atoms.AddsNoProperty():
                return not_(history.adds_a_property(atom.policy))

            case atoms.UsageFits():
                return budgets.usage_fits(atom, at.hop)
            case atoms.TimeFits():
                return less(move.age(at.hop), atom.max)
            case atoms.DepthFits():
                return not_(chain.has(at.hop + atom.max))
            case atoms.IrreversibleFits():
                return budgets.irreversible_fits(atom.max)
            case atoms.BlastFits():
                return budgets.blast_fits(atom.max)
            case atoms.InheritedBlastFits():
                return budgets.inherited_blast_fits
            case atoms.LifetimeFits():
                return self.limits.lifetime_fits(atom, at.source)
            case atoms.TallyFits():
                return self.limits.fits(atom.tally, at.source)
            case atoms.TallyIsMeasured():
                return self.limits.is_measured(atom.tally)
            case atoms.StyleHasDenied():
                return any_of(budgets.style_has_denied(atom.policy, tool, atom.times) for tool in at.tools)

            case atoms.ClassIsIntended():
                return intents.lists_class(side, profile.classes)
            case atoms.CallIsIntended():
                covers = intents.covers(side, profile.classes, profile.tools_of)
                return and_(intents.lists_class(side, profile.classes), covers)
            case atoms.AvoidsDeniedResources():
                return not_(intents.denies_a_resource(side))
            case atoms.IntentAmong():
                return atom.agent == world.root and intents.given.among(map(Given, atom.names))
            case atoms.IntentExists():
                return intents.exists(side)
            case atoms.IntentIsEnforced():
                return intents.is_enforced(side)
            case atoms.IntentIsNotInline():
                return not_(intents.is_inline)
            case atoms.IntentIsRequired():
                return chain.includes([name for name in chain.names if program.agents[name].requires_intent])

            case atoms.HasDelegated():
                return chain.has(at.hop + 1)
            case atoms.InForceAbove():
                return chain.includes(
                    [n for n in chain.names if atom.policy in program.agents[n].policies], above=at.hop
                )
            case atoms.UserIsNamed():
                return move.has_user
            case atoms.CalleeIsListed():
                return all_of(
                    implies(chain.has_at(at.hop, [n]), move.callee.among(program.callees[n])) for n in at.agents
                )
            case atoms.AnswerFits():
                schemas = ((name, program.agents[name].returns or {}) for name in at.agents)
                return all_of(implies(chain.has_at(at.hop, [name]), move.fits(schema)) for name, schema in schemas)
            case atoms.ScopesAmong():
                # A token with several scopes is issued exactly if one for each would be.
                return move.token.among((system, scope) for system, own in atom.scopes.items() for scope in own)
            case atoms.HasScopes():
                return not_(move.token.is_(None))
            case _:
                assert_never(atom)

    def _evaluates(self, atom: atoms.Evaluates, tools: Collection[str]) -> Term:
        call, condition = self._world.call, self._world.programs[self._side].conditions[atom.condition]
        answers = self.provenance.answers if condition.text.by_vouched else {False: True}
        truths = {answer: call.outcome(self._side, condition, tools, vouched=answer).truth for answer in answers}
        return all_of(implies(answers[each], truth.true if atom.to else truth.false) for each, truth in truths.items())

    def _all_may_receive(self, has_a_stranger: Term, at: Where) -> Term:
        recipients = self._world.call.recipients
        is_unreadable = recipients.miss(self._side, templates.ANY_ADDRESS, at.tools)
        return and_(recipients.exist(self._side), not_(is_unreadable), not_(has_a_stranger))
