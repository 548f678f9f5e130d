"""Reading OPA's answer. Only a well-formed allow under the expected policy admits anything."""

from collections.abc import Callable, Iterable, Mapping, Sized

import msgspec

from apc.errors import OpaUnavailable
from apc.language.vocabulary import DENY, REQUIRE_APPROVAL
from apc.protocol.conversion import converter
from apc.protocol.questions import (
    CarryOver,
    InSession,
    MayAnswer,
    MayCall,
    MayDelegate,
    MayHoldToken,
    MayOpen,
    Proposed,
)
from apc.protocol.verdicts import (
    Allow,
    Ask,
    Deny,
    Finding,
    KeepRequest,
    LookUp,
    OpenRequest,
    UseApproval,
    UseGrant,
    Verdict,
    Wanted,
)

# A fault comes back as a denial.
Judge = Callable[[Proposed], Verdict]

_as_answer = converter(Verdict | LookUp)


class RecordsWanted(Exception):
    """OPA cannot decide on a call until it has these."""

    def __init__(self, wanted: Mapping[str, Wanted]) -> None:
        self.wanted = wanted


def failure(code: str, message: object) -> Deny:
    """A denial for want of a decision."""
    return Deny(reasons=(Finding(code=code, effect=DENY, message=str(message), detail={}),))


def read_verdict(result: object, question: Proposed) -> Verdict:
    """Raises OpaUnavailable unless `result` is a whole and consistent answer to `question`, or RecordsWanted."""
    if result is None:
        raise OpaUnavailable("OPA has not loaded the apc bundle")
    try:
        verdict: Verdict | LookUp | None = _as_answer(result)
    except msgspec.ValidationError:
        verdict = None
    if isinstance(verdict, LookUp) and isinstance(question, MayCall) and verdict.wanted:
        raise RecordsWanted(verdict.wanted)
    if verdict is None or isinstance(verdict, LookUp) or not _is_consistent(verdict, question):
        raise OpaUnavailable("OPA's answer is not a well-formed decision")
    if verdict.reasons and verdict.reasons[0].code == "invalid_input":
        raise OpaUnavailable("the bundle that OPA has loaded does not accept this input")
    return verdict


def _is_consistent(verdict: Verdict, question: Proposed) -> bool:
    effects = {finding.effect for finding in verdict.reasons}
    if verdict.call and not _has_real_sources(verdict.call.sources, question):
        return False
    if isinstance(verdict, Deny):
        hops, spent = (question.chain, question.spent or {}) if isinstance(question, InSession) else ((), {})
        return DENY in effects and _are_indexes(verdict.suspend, hops) and verdict.pause.keys() <= spent.keys()
    if DENY in effects or (not isinstance(question, CarryOver) and question.halted):
        return False
    if isinstance(question, InSession) and verdict.digest != question.digest:
        return False
    if (REQUIRE_APPROVAL in effects) != (verdict.approval is not None) or not _has_its_request(verdict, question):
        return False
    return verdict.call is not None if isinstance(verdict, Ask) else _is_admission(verdict, question)


def _has_real_sources(sources: Iterable[str | int], question: Proposed) -> bool:
    values = question.call.values or () if isinstance(question, MayCall) else ()
    found = zip(sources, values, strict=False)
    return all(isinstance(source, str) or _are_indexes([source], value.vouchers) for source, value in found)


def _has_its_request(verdict: Allow | Ask, question: Proposed) -> bool:
    """Whether the request or the grant that OPA speaks of exists. Whether it suffices is OPA's to say."""
    match verdict, verdict.approval, question:
        case Allow(), None, _:
            return True
        case Allow(), UseApproval(), MayCall(approval=held):
            return held.status in ("approved", "pending")
        case Allow(), UseGrant(grant=index), MayCall(grants=grants):
            return _are_indexes([index], grants)
        case Ask(), KeepRequest(), MayCall(approval=held):
            return held.status == "pending"
        case Ask(), OpenRequest(), MayCall():
            return True
    return False


def _is_admission(verdict: Allow, question: Proposed) -> bool:
    following, hops = verdict.next, question.chain if isinstance(question, InSession) else ()
    if len(following.usage) != len(hops) or (following.confined is not None and following.confined >= len(hops)):
        return False
    match question:
        case MayCall(call=call):
            counted = following.counted or {}
            return (
                verdict.call is not None
                and (verdict.call.keeper or 0) < len(hops)
                and (call.tallies is None or (following.counted is not None and counted.keys() <= call.tallies.keys()))
                and all(_are_indexes(each.resources, call.resources) for each in counted.values())
                and _are_indexes(following.approved_values, call.values or ())
            )
        case MayOpen() | MayDelegate():
            return verdict.principal is not None and verdict.digest != ""
        case MayAnswer():
            return question.fits
        case MayHoldToken(credential=asked):
            return bool(verdict.scopes) and set(verdict.scopes) <= set(asked.scopes or verdict.scopes)
        case CarryOver(history=offered, requests=requests):
            has_bases = verdict.bases is not None and len(verdict.bases.requests) == len(requests)
            return has_bases and min(len(offered), 1) <= verdict.taken <= len(offered)


def _are_indexes(indexes: Iterable[int], items: Sized) -> bool:
    return all(0 <= index < len(items) for index in indexes)
