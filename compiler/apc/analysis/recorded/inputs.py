"""What each atom reads, among the things that a record may lack or that another policy may make different."""

from typing import Literal, assert_never

from apc.ir import atoms
from apc.ir.checks import Check
from apc.ir.program import Program

# `amounts`, `content`, `hosts` and `texts` are what a gateway measures in the arguments.
Input = Literal[
    "args", "facts", "records", "opa", "resources", "properties", "values", "amounts", "content", "hosts", "texts"
]

_OfResources = atoms.Avoids | atoms.Within | atoms.CallIsIntended | atoms.AvoidsDeniedResources
# A resource can add sensitivity, blast and properties.
_OfRisks = atoms.SensitivityAmong | atoms.SourcesAmong | atoms.BlastFits | atoms.InheritedBlastFits
# A replay has all that these read.
_OfHistory = atoms.Never | atoms.IsReversible | atoms.NotSeen | atoms.OnlyDomain | atoms.ShortOf
_OfUsage = atoms.UsageFits | atoms.TimeFits | atoms.DepthFits | atoms.IrreversibleFits | atoms.StyleHasDenied
_OfChain = atoms.HasDelegated | atoms.InForceAbove | atoms.UserIsNamed | atoms.CalleeIsListed
_OfIntent = atoms.ClassIsIntended | atoms.IntentAmong | atoms.IntentExists | atoms.IntentIsEnforced
_OfTerms = atoms.IntentIsRequired | atoms.IntentIsNotInline | atoms.ScopesAmong | atoms.HasScopes
# A pin, an answer and lifetime spend are settled apart from a call's tables.
_Apart = atoms.DefinitionIs | atoms.AnswerFits | atoms.LifetimeFits


def of_check(check: Check, program: Program) -> set[Input]:
    return of_atom(check.test, program).union(*(of_atom(atom, program) for waiver in check.unless for atom in waiver))


def of_condition(name: str, program: Program) -> set[Input]:
    text = program.conditions[name].text
    roots = {path[0] for path in text.reads}
    given: dict[Input, object] = {
        "args": "args" in roots or text.asks_opa,
        "facts": "facts" in roots,
        "opa": text.asks_opa,
    }
    return _those(given | {"records": text.looks_up, "values": text.by_vouched})


def of_atom(atom: atoms.Atom, program: Program) -> set[Input]:
    if isinstance(atom, _OfHistory | _OfUsage | _OfChain | _OfIntent | _OfTerms | _Apart):
        return set()
    if isinstance(atom, _OfResources | _OfRisks):
        return {"resources"}
    match atom:
        case atoms.Evaluates(condition):
            return of_condition(condition, program)
        case atoms.RecipientsMatch() | atoms.RecipientsListed():
            return {"args"}
        case atoms.ValuesVouched():
            return {"values"}
        case atoms.LacksContent():
            return {"content"}
        case atoms.StyleFits():
            return {"texts"}
        case atoms.HostsMatch(links=links):
            return _those({"hosts": links, "resources": True})
        case atoms.TallyFits(tally) | atoms.TallyIsMeasured(tally):
            counted = _those({"amounts": tally.sum, "resources": tally.distinct or "resource" in tally.per})
            # Like records, the count that it is held against follows from the session's earlier calls.
            return counted | {"records", *of_condition(tally.max_by, program)} if tally.max_by else counted
        case atoms.DoesNotAct() | atoms.PropertiesAmong() | atoms.AddsNoProperty():
            return {"resources", "properties"}
        case _:
            assert_never(atom)


def _those(is_read: dict[Input, object]) -> set[Input]:
    return {name for name in is_read if is_read[name]}
