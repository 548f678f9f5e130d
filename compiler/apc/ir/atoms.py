"""What can be shown true of one proposal, at one hop of its chain.

An atom that cannot be evaluated is not shown. Where one is not shown, it has witnesses: the values, named in its
docstring, that a finding may quote. Every witness also has `hop`. rego_templates/apc/atoms/ evaluates them.
"""

import re
from collections.abc import Mapping

from msgspec import field

from apc.ir.node import Count, Node, Regex
from apc.ir.registers import Tally, Usage
from apc.language.vocabulary import Property, Sensitivity


class _Atom(Node, frozen=True, tag_field="kind", tag=lambda name: re.sub(r"\B(?=[A-Z])", "_", name).lower()):
    pass


class Never(_Atom, frozen=True):
    """It is never shown."""


# The call


class Avoids(_Atom, frozen=True):
    """No resource matches. Witness: `resources`, those that do."""

    regex: Regex


class Within(_Atom, frozen=True):
    """The call has resources, and all match. Witness: `resources`, those that do not."""

    regex: Regex


class Evaluates(_Atom, frozen=True):
    """The condition with this name comes to this value. An undetermined one comes to neither.

    Witness: `undetermined`, why it is so, and `look_up`, the tools that would give a record which it lacks.
    """

    condition: str
    to: bool


class DoesNotAct(_Atom, frozen=True):
    """The call lacks state_change_or_egress."""


class IsReversible(_Atom, frozen=True):
    """No policy in force lists the tool as irreversible."""


class SensitivityAmong(_Atom, frozen=True):
    """Witness: `level`."""

    levels: tuple[Sensitivity, ...]


class SourcesAmong(_Atom, frozen=True):
    """So is the sensitivity that the tool and this policy give the call, and each higher one that another policy
    or a label gives it. Witness: `level`, the highest that is not."""

    policy: str
    levels: tuple[Sensitivity, ...]


class DefinitionIs(_Atom, frozen=True):
    """The tool's definition has this hash, or the gateway cannot know it."""

    sha256: str


# What the gateway found in the arguments


class RecipientsMatch(_Atom, frozen=True):
    """The call has recipients, and all match. Witness: `recipients`, those that do not."""

    regex: Regex


class RecipientsListed(_Atom, frozen=True):
    """The call has recipients, and all are in this list of the session's context. Witness: `recipients`."""

    list: str


class HostsMatch(_Atom, frozen=True):
    """Every `host:` resource matches, and with `links` every host in the arguments too. Witness: `hosts`."""

    regex: Regex
    links: bool


class ValuesVouched(_Atom, frozen=True):
    """Something vouches, on this hop's terms, for each link or else for each other value.
    Witnesses: `argument`, `kind` and `entry`."""

    links: bool


class LacksContent(_Atom, frozen=True):
    """No argument holds content of this kind, which is built in or has a `pattern`. Witnesses: `field`, `kind`."""

    content: str
    pattern: str | None = None


class StyleFits(_Atom, frozen=True):
    """In each text of `fewest_words` or more, the metric lies strictly between the bounds, in millionths.
    Witnesses: `argument`, `value`, `paragraph`."""

    metric: str
    above: int
    below: Count
    fewest_words: Count


# The session's history


class NotSeen(_Atom, frozen=True):
    """No call of this class was admitted."""

    action: str = field(name="class")


class OnlyDomain(_Atom, frozen=True):
    """No call of another domain was admitted."""

    domain: str


class ShortOf(_Atom, frozen=True):
    """Fewer steps of the sequence are filled than these."""

    sequence: str
    steps: Count


class PropertiesAmong(_Atom, frozen=True):
    """What the caller holds, with the call's properties, is one of these sorted sets. Witness: `held`, `together`."""

    allowed: tuple[tuple[Property, ...], ...]


class AddsNoProperty(_Atom, frozen=True):
    """The call has no property that is new to this policy."""

    policy: str


# Counters. Each atom says that the counter would be at most `max`, were the proposal admitted.


class UsageFits(_Atom, frozen=True):
    """A counter of this hop."""

    meter: Usage
    adds: Count
    max: Count


class TimeFits(_Atom, frozen=True):
    """The time since this hop started, where `max` itself is too late."""

    max: Count


class DepthFits(_Atom, frozen=True):
    """The hops below this one, with the one that is to be started."""

    max: Count


class IrreversibleFits(_Atom, frozen=True):
    """The session's irreversible calls. Any other call fits."""

    max: Count


class BlastFits(_Atom, frozen=True):
    """The session's blast. A call that has none fits."""

    max: Count


class InheritedBlastFits(_Atom, frozen=True):
    """Likewise, under the ceiling that each hop inherited."""


class LifetimeFits(_Atom, frozen=True):
    """What the agent has spent over all its sessions, less an operator's allowance. A paused agent fits nothing."""

    agent: str
    adds: Count
    max: Count


class TallyFits(_Atom, frozen=True):
    """The counter of a limit."""

    tally: Tally


class TallyIsMeasured(_Atom, frozen=True):
    """The call has a usable amount and resources for the limit."""

    tally: Tally


class StyleHasDenied(_Atom, frozen=True):
    """The policy's `style` has denied this tool at least so often in the session."""

    policy: str
    times: Count


# The session's intent


class ClassIsIntended(_Atom, frozen=True):
    """The intent lists the call's class."""


class CallIsIntended(_Atom, frozen=True):
    """It does, and the call stays within any resources that it has for the class. Witness: `class`, `resources`."""


class AvoidsDeniedResources(_Atom, frozen=True):
    """No resource matches the intent's `deny_resources`. Witness: `resources`."""


class IntentAmong(_Atom, frozen=True):
    """The root is this agent, and the session runs under one of these intents of it."""

    agent: str
    names: tuple[str, ...]


class IntentExists(_Atom, frozen=True):
    """The host named no intent, or one that the root has. Witness: `name`."""


class IntentIsEnforced(_Atom, frozen=True):
    """There is an intent in mode strict or require_approval."""


class IntentIsNotInline(_Atom, frozen=True):
    """The session has no intent, or a named one."""


class IntentIsRequired(_Atom, frozen=True):
    """A policy in force requires an intent, and does not only monitor."""


# The chain, and proposals other than calls


class HasDelegated(_Atom, frozen=True):
    """The caller is below this hop."""


class InForceAbove(_Atom, frozen=True):
    """A higher hop has this policy too."""

    policy: str


class UserIsNamed(_Atom, frozen=True):
    """The session has a user."""


class CalleeIsListed(_Atom, frozen=True):
    """The caller may start the agent. Witness: `agent`."""


class AnswerFits(_Atom, frozen=True):
    """The answer meets the caller's `returns`."""


class ScopesAmong(_Atom, frozen=True):
    """The token would have only scopes that are listed here for its system. Witness: `scopes`, the others."""

    scopes: Mapping[str, tuple[str, ...]]


class HasScopes(_Atom, frozen=True):
    """The token would have a scope."""


Atom = (
    Never
    | Avoids
    | Within
    | Evaluates
    | DoesNotAct
    | IsReversible
    | SensitivityAmong
    | SourcesAmong
    | DefinitionIs
    | RecipientsMatch
    | RecipientsListed
    | HostsMatch
    | ValuesVouched
    | LacksContent
    | StyleFits
    | NotSeen
    | OnlyDomain
    | ShortOf
    | PropertiesAmong
    | AddsNoProperty
    | UsageFits
    | TimeFits
    | DepthFits
    | IrreversibleFits
    | BlastFits
    | InheritedBlastFits
    | LifetimeFits
    | TallyFits
    | TallyIsMeasured
    | StyleHasDenied
    | ClassIsIntended
    | CallIsIntended
    | AvoidsDeniedResources
    | IntentAmong
    | IntentExists
    | IntentIsEnforced
    | IntentIsNotInline
    | IntentIsRequired
    | HasDelegated
    | InForceAbove
    | UserIsNamed
    | CalleeIsListed
    | AnswerFits
    | ScopesAmong
    | HasScopes
)
