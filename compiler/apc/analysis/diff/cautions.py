"""Where both sides ask about a call, and a reviewer's answer may go further on one in a way that is not played."""

from collections.abc import Iterator

from apc.analysis.calls import kinds, texts
from apc.analysis.calls.sources import kinds_in
from apc.analysis.solver.terms import Term, and_, any_of, not_, or_
from apc.analysis.system.reviews import Reviews
from apc.analysis.system.system import System


def cautions(system: System, tight: int) -> Iterator[tuple[str, Term]]:
    """Each with the calls that it is about."""
    world, loose, resources = system.world, 1 - tight, system.world.call.resources
    both_ask, reviews = and_(*(side.asks for side in system.sides)), system.reviews

    is_granted = and_(both_ask, reviews[loose].grants_several_uses)
    yield (
        "a grant that a reviewer has narrowed may cover more calls, since `ignore_resources` passes over more",
        and_(is_granted, _ignores_more(reviews[loose], than=reviews[tight])),
    )
    yield (
        "a grant that a reviewer has narrowed may cover more calls, since a tool gives other resources",
        and_(is_granted, or_(not_(resources.has_no_more(tight)), not_(resources.has_no_more(loose)))),
    )

    for kind in sorted({kind for _, each in reviews[tight].conditions() for kind in kinds_in(each.expression)}):
        if kinds.keeps_less(kind, world.roots[loose], than=world.roots[tight]):
            reading = (is_read for is_read, each in reviews[tight].conditions() if kind in kinds_in(each.expression))
            yield (
                f"an approval may outlast a change of a record, since less of `{kind}` is kept",
                and_(both_ask, any_of(reading)),
            )


def _ignores_more(review: Reviews, than: Reviews) -> Term:
    """A grant passes over a resource that matches every regex of every policy that asks. None matches nothing."""

    def stays_within(regex: str | None) -> Term:
        return any_of(
            applies
            for applies, own in review.offers
            if not own.ignored or (regex and any(texts.is_within(each, regex) for each in own.ignored))
        )

    return any_of(
        and_(applies, not_(stays_within(regex))) for applies, own in than.offers for regex in own.ignored or [None]
    )
