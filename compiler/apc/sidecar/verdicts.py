"""Reading OPA's answer. Only a well-formed allow under the expected policy admits anything."""

import re
from collections.abc import Sized
from operator import itemgetter
from typing import Annotated, Any

from msgspec import Meta, Struct, convert, field

from apc.errors import OpaUnavailable
from apc.language.canonical import Json
from apc.language.units import UNBOUNDED
from apc.language.vocabulary import ALLOW, DENY, EFFECTS, LABELS, REQUIRE_APPROVAL
from apc.sidecar.decision import Decision, Reason

_SOURCE = re.compile(r".*:[0-9]{1,9}:[0-9]{1,9}", re.DOTALL)
_Count = Annotated[int, Meta(ge=0, le=UNBOUNDED)]


class _State(Struct):
    properties: list[Any]
    classes: list[Any]
    domains: list[Any]
    blast: int
    irreversible: int
    cursors: Json


class _Usage(Struct):
    steps: _Count
    spend: _Count


class _Next(Struct):
    state: _State
    usage: list[_Usage]


class Verdict(Struct, frozen=True):
    effect: str
    reasons: list[Json]
    digest: str = ""
    profile: Json | None = None
    state: Json = field(default_factory=dict)
    usage: list[Json] = field(default_factory=list)
    principal: Json = field(default_factory=dict)
    approval: Json = field(default_factory=dict)
    suspend: list[int] = field(default_factory=list)
    revision: str = ""
    taken: int = 0
    # What vouched for each value of the call.
    sources: list[str | int] = field(default_factory=list)
    approved_values: list[int] = field(default_factory=list)
    labels: list[str] = field(default_factory=list)
    confined: int | None = None
    counted: dict[str, Json] = field(default_factory=dict)
    pause: dict[str, int] = field(default_factory=dict)
    counts_as_denial: bool = False
    style_denied_by: list[str] = field(default_factory=list)
    scopes: list[str] = field(default_factory=list)

    def decision(self, record_id: str | None = None, approval_id: str | None = None) -> Decision:
        return Decision(self.effect, tuple(map(Reason.of, self.reasons)), record_id, approval_id)


def failure(code: str, message: object) -> Verdict:
    """A denial for want of a decision."""
    return Verdict(DENY, [{"code": code, "effect": DENY, "message": str(message), "detail": {}}])


def read_verdict(result: Any, question: Json) -> Verdict:
    """Raises OpaUnavailable unless `result` is a whole and consistent answer to `question`."""
    if result is None:
        raise OpaUnavailable("OPA has not loaded the apc bundle")
    try:
        following = result.get("next", {})
        profile = result.get("call")
        must_count = result["effect"] == ALLOW and "tallies" in question.get("call", ())
        verdict = Verdict(
            effect=result["effect"],
            reasons=result["reasons"],
            digest=result.get("digest", ""),
            profile=profile and {key: value for key, value in profile.items() if key != "sources"},
            state=following.get("state", {}),
            usage=following.get("usage", []),
            principal=result.get("principal", {}),
            approval=result.get("approval", {}),
            suspend=result.get("suspend", []),
            revision=result.get("revision", ""),
            taken=result.get("taken", 0),
            sources=(profile or {}).get("sources", []),
            approved_values=following.get("approved_values", []),
            labels=following.get("labels", []),
            confined=following.get("confined"),
            counted=following["counted"] if must_count else {},
            pause=result.get("pause", {}),
            counts_as_denial=result.get("counts_as_denial") is True,
            style_denied_by=result.get("style_denied_by", []),
            scopes=result.get("scopes", []),
        )
        usable = _is_consistent(verdict, question)
    except (AttributeError, KeyError, TypeError, ValueError):
        usable = False
    if usable and verdict.effect != DENY and not verdict.revision:
        # It would know nothing of kill switches or reviewer rules.
        raise OpaUnavailable("OPA's bundle comes from an older release of apc; compile it again")
    if not usable:
        raise OpaUnavailable("OPA's answer is not a well-formed decision")
    if "invalid_input" in map(itemgetter("code"), verdict.reasons):
        raise OpaUnavailable("the bundle that OPA has loaded does not accept this input")
    return verdict


def _is_consistent(verdict: Verdict, question: Json) -> bool:
    if not (isinstance(verdict.reasons, list) and all(map(_is_finding, verdict.reasons))):
        return False
    if not isinstance(verdict.revision, str) or not _refers_to_the_question(verdict, question):
        return False
    effects = {reason["effect"] for reason in verdict.reasons}
    hops = question.get("chain", ())
    if verdict.effect == DENY:
        suspends = isinstance(verdict.suspend, list) and all(_is_index(hop, hops) for hop in verdict.suspend)
        return DENY in effects and suspends and verdict.approval == {}
    if (
        DENY in effects
        or verdict.suspend != []
        or verdict.style_denied_by
        or question.get("halted")
        or not _has_expected_digest(verdict, question)
    ):
        return False
    if question["action"] == "call" and not isinstance(verdict.profile, dict):
        return False
    if verdict.effect == REQUIRE_APPROVAL:
        return REQUIRE_APPROVAL in effects and _is_request(verdict.approval, question["approval"])
    return verdict.effect == ALLOW and _is_admission(verdict, question, asked=REQUIRE_APPROVAL in effects)


def _refers_to_the_question(verdict: Verdict, question: Json) -> bool:
    # Most answers refer to nothing.
    references = (verdict.sources, verdict.approved_values, verdict.labels, verdict.counted, verdict.pause)
    if references == ([], [], [], {}, {}) and verdict.confined is None:
        return True
    values = question.get("call", {}).get("values", [])
    sources = zip(verdict.sources, values, strict=False)
    return (
        all(_is_index(source, value["vouchers"]) or isinstance(source, str) for source, value in sources)
        and all(_is_index(index, values) for index in verdict.approved_values)
        and all(_is_countable(key, counted, question["call"]) for key, counted in verdict.counted.items())
        and all(agent in question["spent"] and _is_count(below) for agent, below in verdict.pause.items())
        and all(label in LABELS for label in verdict.labels)
        and (verdict.confined is None or _is_index(verdict.confined, question["chain"]))
        and (verdict.effect == ALLOW or not (verdict.approved_values or verdict.labels))
    )


def _is_countable(key: str, counted: Json, call: Json) -> bool:
    return (
        key in call["tallies"]
        and _is_count(counted["amount"])
        and isinstance(counted["resources"], list)
        and all(_is_index(index, call["resources"]) for index in counted["resources"])
    )


def _has_expected_digest(verdict: Verdict, question: Json) -> bool:
    if question["action"] in ("open", "replay"):
        return isinstance(verdict.digest, str) and verdict.digest != ""
    return bool(verdict.digest == question["digest"])


def _is_finding(finding: Json) -> bool:
    texts = [finding["code"], finding["message"], *(finding.get(key, "") for key in ("policy", "id", "reason"))]
    return (
        all(isinstance(text, str) for text in texts)
        and finding["effect"] in EFFECTS
        and isinstance(finding["detail"], dict)
        and ("source" not in finding or _SOURCE.fullmatch(finding["source"]) is not None)
    )


def _is_request(wanted: Json, held: Json) -> bool:
    if wanted["action"] == "keep":
        return bool(held["status"] == "pending")
    lists = all(isinstance(wanted[key], list) for key in ("shown", "reviewers", "offers"))
    return wanted["action"] == "open" and lists and _is_count(wanted["ttl"]) and _is_count(wanted["admits_at"])


def _is_answered(used: Json, question: Json) -> bool:
    """Whether what OPA says to use up was there to be used."""
    held = question["approval"]
    if used == {"action": "use"}:
        waited_out = held["status"] == "pending" and 0 < held["admits_at"] <= question["now"]
        return bool(held["status"] == "approved" or waited_out)
    return bool(used["action"] == "grant" and _is_index(used["grant"], question["grants"]))


def _is_admission(verdict: Verdict, question: Json, *, asked: bool) -> bool:
    if not (_is_answered(verdict.approval, question) if asked else verdict.approval == {}):
        return False
    if question["action"] == "replay":
        offered = len(question["history"])
        if not (_is_count(verdict.taken) and min(offered, 1) <= verdict.taken <= offered):
            return False
    elif question["action"] == "credential":
        asked = question["credential"]["scopes"]
        if not (verdict.scopes and all(isinstance(s, str) and s in (asked or [s]) for s in verdict.scopes)):
            return False
    elif question["action"] == "answer":
        if not question["fits"]:
            return False
    elif question["action"] != "call" and not _is_principal(verdict.principal, question):
        return False
    following = convert({"state": verdict.state, "usage": verdict.usage}, _Next)
    return len(following.usage) == len(question.get("chain", ()))


def _is_principal(given: Json, question: Json) -> bool:
    return (
        isinstance(given["ceilings"], list)
        and _is_count(given["blast_ceiling"])
        # A bundle of an older release takes no notice of this field.
        and given["blast_ceiling"] <= question.get("earlier_blast_ceiling", UNBOUNDED)
    )


def _is_index(value: Any, items: Sized) -> bool:
    return _is_count(value) and value < len(items)


def _is_count(value: Any) -> bool:
    return type(value) is int and 0 <= value <= UNBOUNDED
