"""The guard rails on calls are compared by their terms, as budgets are.

One of the tight side is kept if the loose side has one that stops all that it stops, after any history that both admit.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from apc.analysis.calls import hosts
from apc.analysis.diff import reviews
from apc.analysis.sessions import guard_rails
from apc.analysis.sessions.chains import Chain
from apc.analysis.sessions.guard_rails import Rail
from apc.analysis.sessions.moves import Move
from apc.analysis.sessions.spaces import Option
from apc.language import automata
from apc.language.canonical import Json, canonical_json
from apc.language.units import UNBOUNDED
from apc.language.vocabulary import DENY, RANKS, REQUIRE_APPROVAL


class View(NamedTuple):
    """A call as one side's guard rails meet it."""

    chain: Chain
    tool: str
    move: Move
    binding: dict[Rail, Json]

    @property
    def texts(self) -> set[tuple[str | None, ...]]:
        return guard_rails.texts_of(self.chain, self.tool)

    def read_as(self, part: str) -> set[tuple[str | None, ...]]:
        return guard_rails.texts_of(self.chain, self.tool, [part])

    def terms(self, code: str) -> list[Json]:
        return [terms for rail, terms in self.binding.items() if rail.code == code]

    def measure(self, rail: Rail) -> object:
        """All but its terms that decides what the guard rail makes of the call."""
        terms = self.binding[rail]
        if rail.code != "limit":
            return (self.read_as("texts"), terms["at_most"], terms["at_least"]) if rail.code == "style" else None
        by_resource = "distinct" in terms or terms["per"] == "resource"
        return by_resource and placing(self.chain.listing(self.tool) or {}), self.holders(rail)

    def holders(self, rail: Rail) -> set[str]:
        agents = self.chain.agents if self.binding[rail]["per"] == "agent" else ()
        return {agent for agent in agents if rail.policy in self.chain.setting.agent(agent)["policies"]}


class Met(NamedTuple):
    option: Option
    tight: View
    loose: View


def placing(tool: Json) -> object:
    return sorted(map(canonical_json, tool["reading"].get("templates", ()))), "touches_nothing" in tool


def meetings(options: Sequence[Option]) -> list[Met]:
    """Of the calls that both sides might admit."""
    found = []
    for option in options:
        views = [
            View(chain, option.tool, move, guard_rails.binding(chain, option.tool, move))
            for chain, move in zip(option.chains, option.moves, strict=True)
            if move and not move.is_denied
        ]
        found += [Met(option, *views)] if len(views) == len(option.chains) else []
    return found


def slack_rails(calls: Sequence[Met]) -> dict[Rail, list[Met]]:
    """Those that the loose side may not keep, each with the calls that it binds. The likeliest to show it are first."""
    bound = defaultdict(list)
    for met in calls:
        for rail in met.tight.binding:
            bound[rail].append(met)
    found = {}
    for rail, own in bound.items():
        keepers = [{k for k in as_strict(rail, met, calls) if not _asks_more_easily(k, rail, met)} for met in own]
        # Counts add up over calls, so one and the same limit must keep it in all of them.
        if not (set.intersection(*keepers) if rail.code == "limit" else all(keepers)):
            found[rail] = [met for met, _ in sorted(zip(own, keepers, strict=True), key=lambda pair: len(pair[1]))]
    return found


def as_strict(rail: Rail, met: Met, calls: Sequence[Met]) -> Iterator[Rail]:
    """The loose side's guard rails that keep it in this call, but for the terms of a review."""
    for other in met.loose.binding:
        is_as_firm = other.code == rail.code and RANKS[other.effect] <= RANKS[rail.effect]
        if is_as_firm and _stops_as_much(other, rail, met, calls):
            yield other


def _stops_as_much(other: Rail, rail: Rail, met: Met, calls: Sequence[Met]) -> bool:
    _, tight, loose = met
    if rail.code == "limit":
        return _counts_as_much(other, rail, met) and _frees_no_resource(other, rail, met, calls)
    if rail.code == "content":
        return other.name == rail.name
    # A bare `wiki.lan` is a host as a URL and none as a text, so neither reading stands in for the other.
    parts = ("texts", "urls") if rail.code == "egress" else ("texts",)
    if not all(tight.read_as(part) <= loose.read_as(part) for part in parts):
        return False
    own, theirs = tight.binding[rail], loose.binding[other]
    if rail.code == "egress":
        return new_host(hosts.READABLE, own["regex"], *(each["regex"] for each in loose.terms("egress"))) is None
    return other.name == rail.name and theirs["at_most"] >= own["at_most"] and theirs["at_least"] <= own["at_least"]


@lru_cache(maxsize=256)
def new_host(domain: str, refusing: str, *permitting: str) -> str | None:
    """Raises OutOfReach."""
    if refusing in permitting:
        return None
    return automata.partition(domain, (refusing, *permitting)).get(frozenset(permitting))


def _counts_as_much(other: Rail, rail: Rail, met: Met) -> bool:
    _, tight, loose = met
    own, theirs = tight.binding[rail], loose.binding[other]
    if any(own.get(key) != theirs.get(key) for key in ("sum", "distinct")):
        return False
    if theirs["max"] > own["max"] or theirs.get("window", UNBOUNDED) < own.get("window", UNBOUNDED):
        return False
    listings = [view.chain.listing(view.tool) or {} for view in (tight, loose)]
    if ("distinct" in own or own["per"] == "resource") and placing(listings[0]) != placing(listings[1]):
        return False
    if outlasts_the_change(rail, met):
        return own["counter"] == theirs["counter"] and tight.holders(rail) <= loose.holders(other)
    return theirs["per"] in ("session", "user") or loose.chain.agents[0] in loose.holders(other)


def outlasts_the_change(limit: Rail, met: Met) -> bool:
    """Whether what it has counted under the old policy still matters under the new one."""
    setting = met.loose.chain.setting
    return bool(met.tight.binding[limit]["per"] != "session" or setting.agent(setting.root)["replays"])


def _frees_no_resource(other: Rail, rail: Rail, met: Met, calls: Sequence[Met]) -> bool:
    """Coming back to a resource is free. So where a count can pass its maximum, counting more lets more through."""
    own, theirs = met.tight.binding[rail], met.loose.binding[other]
    if "distinct" not in own or (other.effect, theirs["per"]) == (DENY, "session"):
        return True
    return all(own.get(key) == theirs.get(key) for key in ("per", "window")) and all(
        rail in tight.binding and tight.measure(rail) == loose.measure(other)
        for _, tight, loose in calls
        if other in loose.binding
    )


def _asks_more_easily(other: Rail, rail: Rail, met: Met) -> bool:
    _, tight, loose = met
    if other.effect != REQUIRE_APPROVAL:
        return False
    if other.code == "limit" and loose.move.action in loose.chain.policies[other.policy].get("grants", ()):
        # A grant answers only the limits that asked for it, so one limit cannot stand in for two.
        entries = [view.binding[each]["origin"].get("entry") for view, each in ((tight, rail), (loose, other))]
        if (rail.policy, entries[0]) != (other.policy, entries[1]):
            return True
    return reviews.is_easier(
        (loose.chain, loose.move, {(other.policy, other.code)}), (tight.chain, tight.move, {(rail.policy, rail.code)})
    )


def new_questions(calls: Sequence[Met]) -> list[Rail]:
    """The loose side's guard rails that may ask where they did not."""
    found = (
        rail
        for _, tight, loose in calls
        for rail in loose.binding
        if rail.effect == REQUIRE_APPROVAL and (rail not in tight.binding or tight.measure(rail) != loose.measure(rail))
    )
    return list(dict.fromkeys(found))


def may_cover_more(rail: Rail, calls: Sequence[Met]) -> bool:
    """Whether a grant for this new question could answer one that the tight side has too, or renew its grant."""
    first = next(met for met in calls if rail in met.loose.binding)
    if not (offers := first.loose.chain.policies[rail.policy].get("grants")):
        return False
    return _joins_a_shared_count(rail, first) or any(
        met.loose.move.action in offers and met.tight.move.action in policy.get("grants", ())
        for met in calls
        if rail in met.loose.binding
        for policy in met.tight.chain.policies.values()
    )


def may_help_sharers(rail: Rail, met: Met) -> bool:
    """Whether adding to a shared count could make a resource free for another agent, or spare it `style`."""
    is_styled = guard_rails.stated(met.tight.chain.setting.subject.data["policies"], "style")
    return _joins_a_shared_count(rail, met) and bool("distinct" in met.loose.binding[rail] or is_styled)


def _joins_a_shared_count(rail: Rail, met: Met) -> bool:
    """That brings the question forward for whoever shares the count."""
    terms = met.loose.binding[rail]
    former = guard_rails.stated(met.tight.chain.setting.subject.data["policies"], "limits").get(rail.policy, ())
    return terms.get("per", "session") != "session" and any(limit["counter"] == terms["counter"] for limit in former)


def reads_less_text(met: Met) -> bool:
    """Text that cannot be measured makes a call invalid, in monitor mode too: one with too many hosts, or misshapen."""
    (own_links, own_paths), (their_links, their_paths) = map(_measured, (met.tight, met.loose))
    return not (own_links <= their_links and own_paths <= their_paths)


def _measured(view: View) -> tuple[set[tuple[str | None, ...]], set[tuple[str | None, ...]]]:
    links = view.texts if guard_rails.stated(view.chain.policies, "egress") else set()
    is_styled = any(style["bounds"] for style in guard_rails.stated(view.chain.policies, "style").values())
    return links, links | view.read_as("texts") if is_styled else links
