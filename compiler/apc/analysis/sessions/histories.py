"""A session's history, the findings that depend on it, and what an admitted call adds to it."""

import operator
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from apc.analysis.sessions.chains import Chain, Question
from apc.analysis.sessions.moves import LABELS, Finding, Move
from apc.analysis.sessions.setting import Setting
from apc.language.units import MILLION
from apc.language.vocabulary import ALLOW, DENY, REQUIRE_APPROVAL, STATE_CHANGE_OR_EGRESS, UNTRUSTED_INPUT


class Work(NamedTuple):
    steps: int = 0
    spend: int = 0


class History(NamedTuple):
    properties: frozenset[str]
    domains: frozenset[str]
    cursors: tuple[int, ...]
    blast: int
    irreversible: int
    # Of the latest principal of each chain that has been started. Empty where no work is limited.
    work: tuple[tuple[tuple[str, ...], Work], ...]
    # The chains whose latest principal has untrusted input of its own. `properties` are those that all share.
    confined: frozenset[tuple[str, ...]] = frozenset()
    counts: tuple[int, ...] = ()
    # Each property that no tool has brought in, with what added it.
    added_by: frozenset[tuple[str, str]] = frozenset()

    def is_no_worse_than(self, other: "History") -> bool:
        """With the same properties, all that `other` can go on to do, this one can too."""
        if self.blast > other.blast or self.irreversible > other.irreversible or not self.domains <= other.domains:
            return False
        return (
            all(own <= theirs for own, theirs in zip(self.cursors, other.cursors, strict=True))
            and all(map(operator.le, self.counts, other.counts))
            and len(self.work) == len(other.work)
            and all(
                chain == same and own.steps <= theirs.steps and own.spend <= theirs.spend
                for (chain, own), (same, theirs) in zip(self.work, other.work, strict=True)
            )
        )


class Ruling(NamedTuple):
    effect: str
    questions: frozenset[Question] = frozenset()


DENIED = Ruling(DENY)
_ALLOWED = Ruling(ALLOW)


def empty(setting: Setting) -> History:
    work = (((setting.root,), Work()),) if setting.meters & {"steps", "spend"} else ()
    return History(
        frozenset(), frozenset(), (0,) * len(setting.openings), 0, 0, work, counts=(0,) * len(setting.counts)
    )


def with_chain_started(history: History, chain: Chain, afresh_from: int | None) -> History | None:
    """After the delegations that the chain still needs, or None if one is denied. Hop `afresh_from` is started anew."""
    if not history.work or len(chain.agents) == 1:
        return history
    work = dict(history.work)
    if afresh_from is not None:
        replaced = chain.agents[: afresh_from + 1]
        work = {agents: done for agents, done in work.items() if agents[: len(replaced)] != replaced}
    for hop in range(1, len(chain.agents)):
        if chain.agents[: hop + 1] not in work:
            for above in (chain.agents[:end] for end in range(1, hop + 1)):
                work[above] = work[above]._replace(steps=work[above].steps + 1)
            binding = (ceiling for ceiling in chain.ceilings if ceiling.meter == "steps" and ceiling.hop < hop)
            if any(work[chain.agents[: ceiling.hop + 1]].steps > ceiling.limit for ceiling in binding):
                return None
            work[chain.agents[: hop + 1]] = Work()
    return history._replace(work=tuple(sorted(work.items())))


def held(history: History, chain: Chain) -> frozenset[str]:
    """The properties of the chain's last principal."""
    if any(chain.agents[: len(agents)] == agents for agents in history.confined):
        return history.properties | {UNTRUSTED_INPUT}
    return history.properties


def without_confined(history: History, replaced: tuple[str, ...]) -> History:
    """As a new principal of that chain finds it."""
    return history._replace(confined=frozenset(a for a in history.confined if a[: len(replaced)] != replaced))


def adds_a_property(history: History, chain: Chain, move: Move) -> bool:
    """Or another source of one."""
    if history.added_by and _added_after(history, chain, move) != history.added_by:
        return True
    if history.confined and chain.confined_to in history.confined:
        return not move.properties <= history.properties | {UNTRUSTED_INPUT}
    return not move.properties <= history.properties


def _sources(added_by: frozenset[tuple[str, str]], name: str) -> set[str]:
    return {source for each, source in added_by if each == name}


def _is_new_to(label: str, history: History, move: Move) -> bool:
    """Whether the call carries a property that is held only thanks to other policies, as in added_by.rego."""
    for name in move.properties:
        earlier = _sources(history.added_by, name)
        for own in ({label, source} for source in _sources(move.added_by, name) or [label]):
            if earlier and (earlier.isdisjoint(own) if name in history.properties else not earlier <= own):
                return True
    return False


def _added_after(history: History, chain: Chain, move: Move) -> frozenset[tuple[str, str]]:
    added_by = history.added_by
    for name in move.properties if added_by or move.added_by else ():
        earlier, sources = _sources(added_by, name), _sources(move.added_by, name)
        is_certain = not sources or (not earlier if name in held(history, chain) else LABELS in sources)
        if name == UNTRUSTED_INPUT and chain.confined_to:
            following = earlier if is_certain or name in history.properties else earlier | sources
        else:
            following = set() if is_certain else sources.union(earlier if name in history.properties else ())
        added_by = added_by - {(name, source) for source in earlier} | {(name, source) for source in following}
    return added_by


def ruling(history: History, chain: Chain, move: Move, *, egress_only: bool = False) -> Ruling:
    """With `egress_only` the Rule of Two is checked as `check: egress` does, which is never stricter."""
    if move.is_denied:
        return DENIED
    questions = move.questions
    for effect, label, code in _findings(history, chain, move, egress_only):
        if effect == DENY:
            return DENIED
        questions |= {(label, code)}
    return Ruling(REQUIRE_APPROVAL, questions) if questions else _ALLOWED


def _findings(history: History, chain: Chain, move: Move, egress_only: bool) -> Iterator[Finding]:
    for place, entry in chain.prohibitions.get(move.action, ()):
        if history.cursors[place] == len(entry.steps) - 1 and move.fills(entry.steps[-1]):
            yield entry.effect, entry.policy, "prohibited_pair" if entry.is_pair else "prohibited_sequence"
    before = held(history, chain) if history.confined else history.properties
    together = before | move.properties
    if len(together) > 1:
        for label, bounds, allowed_pairs in chain.bounds:
            adds = not egress_only and (together != before or (history.added_by and _is_new_to(label, history, move)))
            is_checked = STATE_CHANGE_OR_EGRESS in move.properties or (adds and bounds["check"] == "every_call")
            if is_checked and together not in allowed_pairs and label not in move.exempt_from:
                yield bounds["effect"], label, "rule_of_two"
    if chain.keeps_to_one_domain and move.domains and history.domains - move.domains:
        yield DENY, "", "budget_cross_domain"
    for place in move.counted:
        label, limit = chain.setting.counts[place]
        if (history.counts[place] + 1) * MILLION > limit["max"]:
            yield limit["effect"], label, "limit"
    yield from _budget_findings(history, chain, move)


def _budget_findings(history: History, chain: Chain, move: Move) -> Iterator[Finding]:
    blast = sum(move.blasts)
    if blast and history.blast + blast > chain.inherited_blast:
        yield DENY, "", "budget_blast"
    for ceiling in chain.ceilings:
        match ceiling.meter:
            case "steps" | "spend":
                done = dict(history.work).get(chain.agents[: ceiling.hop + 1], Work())
                needed = done.steps + 1 if ceiling.meter == "steps" else done.spend + move.cost
            case "blast":
                needed = blast and history.blast + blast
            case "irreversible":
                needed = move.irreversible and history.irreversible + 1
            case _:
                # No time passes and no token is charged, which is as the model would have it.
                needed = ceiling.meter == "time"
        if needed > ceiling.limit:
            yield ceiling.effect, ceiling.policy, f"budget_{ceiling.meter}"


def after(history: History, chain: Chain, move: Move, *, charge_sub_agents: bool) -> History:
    """Without `charge_sub_agents`, their own work is forgotten, as if the model could start a new one for free."""
    meters = chain.setting.meters
    shared, confined = move.properties, history.confined
    if chain.confined_to and UNTRUSTED_INPUT in shared:
        shared, confined = shared - {UNTRUSTED_INPUT}, confined | {chain.confined_to}
    return History(
        properties=history.properties | shared,
        confined=confined,
        added_by=_added_after(history, chain, move),
        counts=history.counts and tuple(n + (place in move.counted) for place, n in enumerate(history.counts)),
        domains=history.domains | move.domains if "domain" in meters else history.domains,
        cursors=_advanced(history.cursors, chain.setting, move),
        blast=history.blast + sum(move.blasts) if "blast" in meters else 0,
        irreversible=history.irreversible + move.irreversible if "irreversible" in meters else 0,
        work=tuple(
            (agents, Work())
            if len(agents) > 1 and not charge_sub_agents
            else (agents, Work(done.steps + 1, done.spend + move.cost * ("spend" in meters)))
            if chain.agents[: len(agents)] == agents
            else (agents, done)
            for agents, done in history.work
        ),
    )


def _advanced(cursors: Sequence[int], setting: Setting, move: Move) -> tuple[int, ...]:
    return tuple(
        [
            cursor + 1 if cursor < len(steps) and move.fills(steps[cursor]) else cursor
            for cursor, steps in zip(cursors, setting.openings, strict=True)
        ]
    )
