"""What a sidecar would have measured and counted for a recorded decision's guard rails.

The throwaway store has no other session's counts, and lost arguments cannot be measured. So the record is taken at its
word where it answers the same question, and otherwise each guard rail is tried both ways.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from apc.analysis.calls import probes
from apc.analysis.recorded.gaps import Gaps
from apc.analysis.sessions.guard_rails import FEWEST_WORDS_MEASURED, stated
from apc.language.canonical import Json
from apc.language.units import UNBOUNDED
from apc.language.vocabulary import ALLOW, STATE_CHANGE_OR_EGRESS

_STOPS = ("closed", "revoked", "suspended")
_AFTER_STYLE = ("style", "approval_rejected", "budget_denials")
# These leave a tally's amount as it is, since OPA counts that.
_FITS: Json = {"counters": [{"used": 0, "new": []}]}
_FAILS: Json = {"counters": []}
_COUNTED_BY = ("counter", "tools", "classes", "window")


class Doubt(NamedTuple):
    """A guard rail that may have objected, and the part of the input with which it would."""

    name: str
    change: Json
    is_of_counts: bool = False


@dataclass
class Counts:
    """What the replay of one session has seen so far."""

    is_carried_over: bool = False
    # Whether the replay has counted other calls or amounts than the recorded session did.
    _has_diverged: bool = False
    # The counters to which the throwaway store could not add what it should have.
    _incomplete: set[str] = field(default_factory=set)
    _style_denials: Counter[tuple[str, str]] = field(default_factory=Counter)

    def of_spend(self, question: Json, record: Json, new: Json, old: Json) -> tuple[Json, list[Doubt]]:
        """The mildest input that could be true, and the doubts. `new` and `old` are compiled data."""
        is_checked = record["call"] if record["kind"] == "call" else not _found(record, *_STOPS)
        spent, doubts = {}, []
        for agent, own in question.get("spent", {}).items():
            earlier = _ceilings(old, agent) if is_checked and not self._has_diverged else []
            # A denied opening names no policy, but has no cost that could have changed either.
            findings = _found(record, "budget_lifetime") if earlier or record["kind"] == "open" else []
            failed = {found["detail"]["limit"] for found in findings if found["detail"]["agent"] == agent}
            floor = max(failed, default=-1) + 1
            passed = min({ceiling["limit"] for ceiling in earlier} - failed, default=UNBOUNDED)
            spent[agent] = {"spent": 0 if earlier else own["spent"], "allowance": 0, "paused_below": floor}
            doubts += [
                Doubt(_name("budget_lifetime", c), {"spent": {agent: {"paused_below": c["limit"] + 1}}}, True)
                for c in _ceilings(new, agent)
                if floor <= c["limit"] < passed
            ]
        question = question | {"spent": spent} if spent else question
        # What was denied before a carry-over is not counted again.
        if self.is_carried_over and not self._has_diverged and "chain" in question:
            hops = {found["detail"]["hop"] for found in _found(record, "budget_denials")}
            chain = [hop | {"denials": UNBOUNDED} if at in hops else hop for at, hop in enumerate(question["chain"])]
            question = question | {"chain": chain}
        return question, doubts

    def of_call(self, question: Json, gaps: Gaps) -> tuple[Json, list[Doubt]]:
        if "tallies" not in (call := dict(question["call"])) or not gaps.new.exists:
            return question, []
        call["tallies"] = dict(call["tallies"])
        call["style_denials"] = {label: self._style_denials[gaps.new.name, label] for label in gaps.new.policies}
        doubts = list(self._limits(call, gaps))
        if "args" in gaps.lost:
            doubts += [*_content(call, gaps), *_links(call, gaps), *_style(call, gaps)]
        return question | {"call": call}, doubts

    def note_a_tool(self, gaps: Gaps) -> None:
        """Before its call is judged."""
        if gaps.old and gaps.new.exists:
            self._has_diverged |= any(
                gaps.old.facts.get(k) != gaps.new.facts.get(k) for k in ("class", "cost", "basis")
            )

    def note_a_call(self, gaps: Gaps, answer: Json) -> None:
        self._has_diverged |= (answer["effect"] == ALLOW) != (gaps.record["effect"] == ALLOW)
        self._style_denials.update((gaps.new.name, label) for label in answer.get("style_denied_by", ()))
        if counted := answer.get("next", {}).get("counted"):
            limits = (limit for limit in _limits_of(gaps.new.policies) if limit["key"] in counted)
            self._incomplete.update(limit["counter"] for limit in limits if _is_unmeasured(limit, gaps))

    def note_a_skipped_call(self, record: Json) -> None:
        self._has_diverged |= record["effect"] == ALLOW

    def _limits(self, call: Json, gaps: Gaps) -> Iterator[Doubt]:
        for limit in (limit for limit in _limits_of(gaps.new.policies) if limit["key"] in call["tallies"]):
            key, is_unmeasured = limit["key"], _is_unmeasured(limit, gaps)
            lacks_counts = limit["per"] != "session" or limit["counter"] in self._incomplete or self.is_carried_over
            if not (is_unmeasured or lacks_counts):
                continue
            # The least that it could have been. OPA counts an amount that was not read in full.
            tally = call["tallies"][key] | ({"amount": 0} if is_unmeasured else {})
            if (fits := None if self._has_diverged else _fitted(limit, gaps)) is not None:
                call["tallies"][key] = tally | (_FITS if fits else _FAILS)
                continue
            if is_unmeasured or limit["counter"] in self._incomplete:
                call["tallies"][key] = tally | _FITS
            yield Doubt(_name("limit", limit), {"call": {"tallies": {key: _FAILS}}}, lacks_counts)


def _is_unmeasured(limit: Json, gaps: Gaps) -> bool:
    by_resource = "distinct" in limit or limit["per"] == "resource"
    return ("sum" in limit and "args" in gaps.lost) or (by_resource and not gaps.knows_resources)


def _fitted(limit: Json, gaps: Gaps) -> bool | None:
    """What fitted under a lower maximum fits, and what passed a higher one does not. None: unknown."""
    failed = {found["detail"]["limit"] for found in _found(gaps.record, "limit")}
    for earlier in _limits_of(_checked_by(gaps)):
        is_alike = all(earlier.get(key) == limit.get(key) for key in _COUNTED_BY)
        if is_alike and probes.selects(earlier, gaps.new.name, gaps.profile["class"]):
            fits = earlier["key"] not in failed
            if earlier["max"] <= limit["max"] if fits else earlier["max"] >= limit["max"]:
                return fits
    return None


def _content(call: Json, gaps: Gaps) -> Iterator[Doubt]:
    found = [{key: each["detail"][key] for key in ("kind", "field")} for each in _found(gaps.record, "content")]
    call["content"] = found
    was_scanned = STATE_CHANGE_OR_EGRESS in gaps.profile.get("properties", ())
    earlier = stated(_checked_by(gaps), "content").values() if was_scanned else ()
    known = {*(each["kind"] for each in found), *(kind for content in earlier for kind in content["kinds"])}
    for content in stated(gaps.new.policies, "content").values():
        if unknown := [{"kind": kind, "field": "?"} for kind in content["kinds"] if kind not in known]:
            yield Doubt(_name("content", content), {"call": {"content": found + unknown}})


def _links(call: Json, gaps: Gaps) -> Iterator[Doubt]:
    earlier = stated(_checked_by(gaps), "egress") if _reads_the_same(gaps, "texts", "urls") else {}
    refusing = {found["policy"]: found["detail"]["hosts"] for found in _found(gaps.record, "egress")}
    lists = {egress["regex"]: refusing.get(label, []) for label, egress in earlier.items()}
    has_links = gaps.new.reading("texts") or gaps.new.reading("urls")
    in_force = stated(gaps.new.policies, "egress").values() if has_links else ()
    # A refused host may have been a resource, which only the same `resource` would give again.
    if any(lists.values()) and gaps.old and gaps.old.reading("templates") != gaps.new.reading("templates"):
        lists = {}
    call["hosts"] = sorted({host for egress in in_force for host in lists.get(egress["regex"], ())})
    for egress in (egress for egress in in_force if egress["regex"] not in lists):
        yield Doubt(_name("egress", egress), {"call": {"hosts": [""]}})


def _style(call: Json, gaps: Gaps) -> Iterator[Doubt]:
    call["texts"] = []
    # Where something else objected, it may have been skipped.
    others = (each for each in gaps.record["reasons"] if each["code"] not in _AFTER_STYLE)
    was_measured = all(each["effect"] == ALLOW for each in others)
    earlier = stated(_checked_by(gaps), "style") if was_measured and _reads_the_same(gaps, "texts") else {}
    in_force = stated(gaps.new.policies, "style") if gaps.new.reading("texts") else {}
    failed = {(found["policy"], found["detail"].get("metric")) for found in _found(gaps.record, "style")}
    for label, style in in_force.items():
        if earlier.get(label, {}).get("bounds") == style["bounds"]:
            off = {metric: bounds for metric, bounds in style["bounds"].items() if (label, metric) in failed}
            call["texts"] += [_text(in_force, off)] if off else []
        elif style["bounds"]:
            yield Doubt(_name("style", style), {"call": {"texts": [_text(in_force, style["bounds"])]}})


def _text(styles: dict[str, Json], off: Json) -> Json:
    """Measurements that are just out of the bounds in `off`, and within the others."""
    ends = ((metric, bounds["at_least"] - 1) for style in styles.values() for metric, bounds in style["bounds"].items())
    values = dict(sorted(ends, reverse=True))
    values |= {metric: bounds["at_least"] for metric, bounds in off.items()}
    metrics = {metric: {"value": value, "lowest_in": 1, "highest_in": 1} for metric, value in values.items()}
    return {"argument": "a text that is not kept", "words": FEWEST_WORDS_MEASURED, "metrics": metrics}


def _name(code: str, entry: Json) -> str:
    return f"{code} at {entry['origin']['source']}"


def _found(decision: Json, *codes: str) -> list[Json]:
    return [finding for finding in decision["reasons"] if finding["code"] in codes]


def _checked_by(gaps: Gaps) -> dict[str, Json]:
    """The policies whose guard rails the recorded call is known to have met."""
    return gaps.old.policies if gaps.old and gaps.profile else {}


def _reads_the_same(gaps: Gaps, *parts: str) -> bool:
    return gaps.old is not None and all(gaps.old.reading(part) == gaps.new.reading(part) for part in parts)


def _limits_of(policies: dict[str, Json]) -> list[Json]:
    return [limit for limits in stated(policies, "limits").values() for limit in limits]


def _ceilings(data: Json, agent: str) -> list[Json]:
    labels = data.get("agents", {}).get(agent, {}).get("policies", ())
    return list(stated({label: data["policies"][label] for label in labels}, "lifetime").values())
