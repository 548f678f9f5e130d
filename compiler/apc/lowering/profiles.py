"""What a tool's facts, and a policy's `resources`, make a call."""

from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from apc.ir.updates import Addition, Basis, Profile, Risk
from apc.language import automata, globs
from apc.language.units import UNBOUNDED, to_millionths
from apc.language.vocabulary import LABELS, SENSITIVITIES
from apc.lowering.findings import origin
from apc.manifest.linking import default_sensitivity
from apc.manifest.meaning import fingerprint
from apc.manifest.model import Case, Document, Facts


def profile_of(tool: str, facts: Facts, case: Case | None, irreversible: Iterable[str]) -> Profile:
    """`irreversible` has the regex of each list in force."""
    props = facts.props if case is None or case.props is None else case.props
    return Profile(
        action=(case and case.action) or facts.action or tool,
        properties=tuple(sorted(set(props))),
        sensitivity=facts.sensitivity or default_sensitivity(props),
        domains=(facts.domain,) if facts.domain else (),
        blast=to_millionths(facts.blast),
        cost=to_millionths(facts.cost_usd),
        irreversible=any(automata.matches(regex, tool) for regex in irreversible),
        basis=_basis(facts),
    )


def at_most(tool: str, profile: Profile, additions: Sequence[Addition], irreversible: Iterable[str]) -> Profile:
    """Its blast is unbounded if a resource can add some, since a call may have many."""
    levels = [
        profile.sensitivity,
        default_sensitivity(LABELS),
        *(SENSITIVITIES[each.sensitivity] for each in additions),
    ]
    return replace(
        profile,
        properties=tuple(sorted({*profile.properties, *LABELS}.union(*(each.properties for each in additions)))),
        sensitivity=max(levels, key=SENSITIVITIES.index),
        blast=UNBOUNDED if any(each.blast for each in additions) else profile.blast,
        irreversible=any(automata.matches(regex, tool) for regex in irreversible),
    )


def risks_of(policy: Document, *, trees: bool) -> tuple[Risk, ...]:
    return tuple(
        Risk(
            globs.forbidding([glob], trees=trees),
            Addition(
                properties=tuple(sorted(set(risk.props))),
                sensitivity=SENSITIVITIES.index(risk.sensitivity or default_sensitivity(risk.props)),
                blast=to_millionths(risk.blast),
                origin=replace(origin(policy, "resources", glob.span), id=glob),
            ),
            globs.permitting(risk.excepted, trees=trees) if risk.excepted else None,
        )
        for glob, risk in policy.resources.items()
    )


def _basis(facts: Facts) -> Basis:
    vouching = facts.vouches, facts.trusted_args, facts.text_args, facts.reads
    return Basis(
        cases=fingerprint((facts.action, facts.props, *facts.cases), ordered=True)[:16] if facts.cases else None,
        resource=fingerprint(facts.resource)[:16] if facts.resource else None,
        reads=fingerprint(facts.reads)[:16] if facts.reads else None,
        vouching=fingerprint(vouching, ordered=True)[:16] if facts.vouches or facts.checked_arguments else None,
    )
