"""A check comes out as recorded if the old policy put the call to an equal one, and nothing that it reads differs."""

from apc.analysis.recorded import inputs
from apc.analysis.recorded.gaps import Gaps
from apc.analysis.recorded.inputs import Input
from apc.ir.atoms import ValuesVouched
from apc.ir.checks import Check
from apc.language.canonical import Json

# These stay the same when an entry moves in its file, or changes its mode.
_IDENTITY = ("policy", "code", "entry")


def checks_met(gaps: Gaps) -> list[Check]:
    """Those that the recorded call is known to have been put to."""
    return gaps.old.checks(gaps.profile["class"]) + gaps.old.advisories if gaps.old and gaps.profile else []


def raised_by(check: Check, findings: list[Json]) -> list[Json]:
    """A finding of ValuesVouched has an entry for its argument, in place of the check's."""
    keys = ("policy", "code") if isinstance(check.test, ValuesVouched) else _IDENTITY
    return [each for each in findings if all(each.get(key) == getattr(check.finding, key) for key in keys)]


def raised_then(check: Check, gaps: Gaps, differs: dict[Input, bool]) -> list[Json] | None:
    """The recorded findings of an equal check. None: there was none, or it may have read something else."""
    if any(map(differs.get, inputs.of_check(check, gaps.new.program))):
        return None
    equal = (each for each in checks_met(gaps) if (each.test, {*each.unless}) == (check.test, {*check.unless}))
    return next((raised_by(each, gaps.record["reasons"]) for each in equal), None)


def check_behind(finding: Json, answer: Json, gaps: Gaps) -> Check | None:
    """None if it is not in the tool's tables."""
    return next((check for check in gaps.new.checks(answer["call"]["class"]) if raised_by(check, [finding])), None)


def stands(finding: Json, question: Json, answer: Json, gaps: Gaps) -> bool | None:
    """Whether a finding that may have been raised for want of the lost values would be with them. None: unknown."""
    if finding["code"] == "provenance" and "args" in gaps.lost and gaps.is_vouched_alike:
        # A record's values do not say which hop doubted them, and one that only monitors asks nobody.
        return any(all(each.get(key) == finding[key] for key in _IDENTITY) for each in gaps.record["reasons"])
    check = check_behind(finding, answer, gaps)
    if check is None or not gaps.lost & inputs.of_check(check, gaps.new.program):
        return True
    held = set(question["state"]["properties"]).union(*(hop["properties"] for hop in question["chain"]))
    differs: dict[Input, bool] = {
        "resources": list(question["call"]["resources"]) != gaps.record["resources"],
        "properties": held != gaps.held or answer["call"]["properties"] != gaps.profile.get("properties"),
        "values": not gaps.is_vouched_alike,
        "records": not gaps.has_same_records,
    }
    raised = raised_then(check, gaps, differs)
    return None if raised is None else bool(raised)
