"""Deleting or mistyping a field of OPA's input never turns a refusal into an allow."""

import copy
import json
from contextlib import closing
from itertools import cycle

import pytest

from apc.bundle.build import compile_folder
from apc.scenarios.runner import play
from tests.support.manifests import compile_text
from tests.support.opa import OPA_VERSIONS, Recording, scenarios_in, start_opa
from tests.support.paths import CASES

pytestmark = pytest.mark.slow

DELETED = object()
OTHER_VALUES = [None, True, False, 0, -1, "", "text", [], ["text"], {}, {"key": "text"}]
# Where a manifest uses has(), it says itself that a call without the value is another call.
FREE_FORM = [("call", "args"), ("call", "facts"), ("context",)]
# A state has this only while it has something to say, so without it the state is that of another history.
MAY_BE_ABSENT = ("state", "added_by")
IN_EVERY_CALL = ("tool", "valid", "problem", "args", "facts", "resources", "recipients")


def json_type(value):
    return type(value).__name__


def corruptions(value, spared=(), path=()):
    """Each field deleted, and each field or list item replaced by values of every other type."""
    if path in spared or not isinstance(value, dict | list):
        return
    for key, item in value.items() if isinstance(value, dict) else enumerate(value):
        if isinstance(value, dict) and (*path, key)[:2] != MAY_BE_ABSENT:
            yield (*path, key), DELETED
        yield from (((*path, key), other) for other in OTHER_VALUES if json_type(other) != json_type(item))
        yield from corruptions(item, spared, (*path, key))


def corrupted(document, path, replacement):
    document = holder = copy.deepcopy(document)
    for key in path[:-1]:
        holder = holder[key]
    if replacement is DELETED:
        del holder[path[-1]]
    else:
        holder[path[-1]] = replacement
    return document


def what_its_shape_rests_on(document, path):
    """Some fields are needed only in the sessions of some agents, or in the calls of some tools."""
    agents = [hop["agent"] for hop in document.get("chain", ())]
    is_on_demand = path[0] == "call" and path[1:2] not in [(key,) for key in IN_EVERY_CALL]
    depends = "cursors" in path or (path[0] == "chain" and not {"properties", "denials"}.isdisjoint(path))
    return (
        document["action"],
        document["intent"]["kind"] if path[0] == "intent" else None,
        tuple(agents) if depends or is_on_demand else None,
        document["call"]["tool"] if is_on_demand else None,
    )


def distinct_refusals(exchanges):
    """One input for each kind of refusal. Longer chains would only repeat the same fields."""
    refusals = {}
    for document, result in exchanges:
        if result["effect"] in ("deny", "require_approval"):
            shape = (document["action"], document["intent"]["kind"], document.get("approval", {}).get("status"))
            findings = frozenset((reason["code"], reason.get("source")) for reason in result["reasons"])
            refusals.setdefault((shape, findings), json.loads(json.dumps(document)))
    return [document for document in refusals.values() if len(document.get("chain", ())) <= 3]


# Most fields occur in every folder, so the versions can take turns.
@pytest.mark.parametrize(
    ("folder", "version"),
    list(zip(sorted(CASES.iterdir()), cycle(OPA_VERSIONS))),
    ids=lambda value: getattr(value, "name", value),
)
def test_no_corruption_of_a_refused_input_is_allowed(folder, version):
    bundle = compile_folder(folder)
    spared = FREE_FORM if b"logic.has(" in bundle.files["apc/conditions/conditions.rego"] else ()
    with closing(start_opa(bundle, version, scenarios := scenarios_in(folder))) as engine:
        recording = Recording(engine)
        for scenario in scenarios:
            play(scenario, recording)
        refusals = distinct_refusals(recording.exchanges)
        assert len(refusals) >= 3
        # What the check of shapes has refused once, it refuses whatever the finding would have been.
        misshapen = set()
        for document in refusals:
            for path, replacement in corruptions(document, spared):
                if (fault := (what_its_shape_rests_on(document, path), path, repr(replacement))) not in misshapen:
                    result = engine.query("decision", corrupted(document, path, replacement))
                    assert result["effect"] != "allow", (path, replacement, document)
                    if [reason["code"] for reason in result["reasons"]] == ["invalid_input"]:
                        misshapen.add(fault)


@pytest.fixture(params=OPA_VERSIONS)
def refund(request, tmp_path):
    """Asks a real OPA about a refund, with an input that a gateway could have built from the schemas alone."""
    text = """
    agent: a
    tools:
      refund: {props: [], scope: 'amount <= 1 and args["order"].customer == session.customer and facts.paid'}
    """
    with closing(start_opa(compile_text(tmp_path, text), request.param)) as engine:
        opened = engine.query("decision", {"action": "open", "agent": "a", "intent": {"kind": "none"}, "halted": False})
        hop = {"agent": "a", "status": "active", "started_at": 0, "steps": 0, "spend": 0, "tokens": 0}
        call = {"tool": "refund", "valid": True, "problem": "", "resources": [], "recipients": []}
        document = {
            "action": "call",
            "now": 1,
            "halted": False,
            "grants": [],
            "digest": opened["digest"],
            "context": {"customer": "c"},
            "intent": {"kind": "none"},
            "chain": [hop | {"blast_ceiling": opened["principal"]["blast_ceiling"]}],
            "state": opened["next"]["state"],
            "call": call | {"args": {"amount": 1, "order": {"customer": "c"}}, "facts": {"paid": True}},
            "approval": {
                "status": "none",
                "approved_at": 0,
                "admits_at": 0,
                "tool_rejected": False,
                "shown": [],
                "reviewers": [],
            },
        }
        assert engine.query("decision", document)["effect"] == "allow"
        yield document, lambda changed: engine.query("decision", changed)["effect"]


def test_every_field_of_an_allowed_input_is_needed(refund):
    document, effect = refund
    assert [change for change in corruptions(document) if effect(corrupted(document, *change)) != "deny"] == []


def test_a_number_written_with_a_final_zero_keeps_its_size(refund):
    """OPA 1.17 by itself takes 100.0 to equal 1."""
    document, effect = refund
    assert effect(corrupted(document, ("call", "args", "amount"), 100.0)) == "deny"
    assert effect(corrupted(document, ("call", "args", "amount"), 1.0)) == "allow"
