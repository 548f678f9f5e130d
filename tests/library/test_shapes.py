"""Input needs just the fields that its policy calls for. With one of them amiss, it is `invalid_input` and no more."""

import pytest

from tests.library.gateway import DELETED, LOOKED_UP, changed, past_call, value_of

MISFITS = {str: [None, 1], bool: [None, "yes"], int: [None, "1", -1, 10**16], list: [None, {}], dict: [None, []]}
# What these hold is free, or is shown to fit by the check that reads it.
OPEN_INSIDE = ("context", "args", "facts", "cursors", "actions")
REFUSED = "deny invalid_input"

REVIEW = {"approved_at": 1, "shown": [], "reviewers": [{"name": "ann", "is_user": False}]}
REQUEST = REVIEW | {"status": "pending", "admits_at": 0, "tool_rejected": False}
READ = {"call.resources": ["doc:a"], "call.recipients": ["a@b.example"], "state.classes": ["x"], "state.domains": ["x"]}
PLAIN = READ | LOOKED_UP | {"call.recipients": []}
PAST = past_call("read", resources=["doc:a"], domains=["x"], properties=["sensitive_data"])
ANN = value_of("ann@corp.example")
METRICS = {"mean_sentence_words": {"value": 10_000_000, "lowest_in": 1, "highest_in": 1}}
TEXTS = {
    "call.style_denials": {"agent:styled": 0},
    "call.texts": [{"argument": "body", "words": 70, "metrics": METRICS}],
}
INLINE = "intent.kind intent.mode intent.actions intent.actions.read.limited intent.actions.read.regex intent.deny"

# The chain, the tool, what makes the input whole, and the fields that it then needs.
WHOLE = [
    ("clerk", "", {"action": "open"}, "action agent halted intent.kind"),
    ("clerk", "", {"action": "open", "intent.kind": "named"}, "intent.name"),
    ("clerk", "", {"action": "open", "intent.kind": "inline"}, INLINE),
    ("clerk", "", {"action": "delegate", "agent": "helper"}, "agent"),
    ("lead judge", "", {"action": "answer", "chain.*.properties": []}, "fits chain.0.properties chain.1.properties"),
    ("holder", "", {"action": "credential"}, "credential"),
    ("replaying", "", {"action": "replay", "history": [PAST]}, "agent state earlier history"),
    ("clerk", "read", READ, "action call approval grants"),
    ("clerk", "read", READ | LOOKED_UP, "now halted digest context state call.facts"),
    ("clerk", "read", PLAIN, "action now halted digest context state approval grants"),
    ("clerk", "read", PLAIN, "call.tool call.valid call.problem call.args call.facts call.resources call.recipients"),
    ("clerk", "read", PLAIN, "chain.0.agent chain.0.status chain.0.started_at chain.0.blast_ceiling"),
    ("clerk", "read", PLAIN, "chain.0.steps chain.0.spend chain.0.tokens"),
    ("clerk helper", "note", {}, "chain"),
    ("clerk", "read", READ | {"intent.kind": "named"}, "intent.name"),
    ("clerk", "read", READ | {"intent.kind": "inline"}, "intent.mode"),
    ("clerk", "note", {"approval": REQUEST}, "approval"),
    ("clerk", "note", {"grants": [REVIEW | {"class": "note", "uses": 0}]}, "grants"),
    ("clerk", "note", {"approval.ends_at": 0}, "grants"),
    ("clerk", "pinned", LOOKED_UP, "call.definition"),
    ("clerk", "pinned", {"call.definition": ""}, "call.definition"),
    ("clerk", "save", LOOKED_UP, "call.labels"),
    ("recalling", "load", {"call.labels": ["sensitive_data"], "chain.0.properties": []}, "call.labels"),
    ("clerk", "invite", LOOKED_UP, "call.values"),
    ("linking", "invite", {"call.values": [ANN]}, "call.values"),
    ("linking", "post", {"call.values": []}, "call.values"),
    ("fenced", "post", {"call.hosts": ["corp.example"]}, "call.hosts"),
    ("fetching", "get", {"call.hosts": ["corp.example"]}, "call.hosts"),
    ("fenced", "note", {}, "call.tool"),
    ("scanned", "send", {"call.content": [{"kind": "phone", "field": "body"}]}, "call.content"),
    ("styled", "post", TEXTS, "call.style_denials call.texts"),
    ("styled", "note", {}, "call.tool"),
    ("prober", "note", {"chain.0.denials": 0}, "chain.0.denials"),
]


def faults(value, path):
    if not path.rpartition(".")[2].isdigit():
        yield path, DELETED
    yield from ((path, misfit) for misfit in MISFITS[type(value)])
    if isinstance(value, dict | list) and not path.endswith(OPEN_INSIDE):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from faults(item, f"{path}.{key}")


def found_at(value, path):
    for key in path.split("."):
        value = value[int(key) if isinstance(value, list) else key]
    return value


@pytest.mark.parametrize(("agents", "tool", "changes", "needed"), WHOLE, ids=[f"{row[0]}: {row[3]}" for row in WHOLE])
def test_each_needed_field_is_proved(gateway, agents, tool, changes, needed):
    document = gateway.proposal(agents, tool, changes)
    assert gateway.outcome(document) == "allow"
    for field in needed.split():
        for path, misfit in faults(found_at(document, field), field):
            assert gateway.outcome(changed(document, {path: misfit})) == REFUSED, (path, misfit)


def test_no_other_field_stands_in_for_one_that_is_needed(gateway):
    others = LOOKED_UP | TEXTS | {"call.hosts": [], "call.content": []}
    document = gateway.proposal("clerk", "pinned", others)
    assert gateway.outcome(document) == "allow"
    assert gateway.outcome(changed(document, {"call.definition": DELETED})) == REFUSED


@pytest.mark.parametrize("looked_up", [{}, LOOKED_UP], ids=["bare", "looked up"])
@pytest.mark.parametrize(
    ("agents", "changes"),
    [
        ("clerk", {"action": "other"}),
        ("clerk", {"action": "delegate", "agent": "helper", "earlier_blast_ceiling": None}),
        ("replaying", {"action": "replay", "earlier.added_by": {"untrusted_input": "role:a"}}),
        ("clerk", {"chain": []}),
        ("clerk", {"chain.0.status": "other"}),
        ("clerk", {"approval.status": "other"}),
        ("clerk", {"approval.ends_at": "never"}),
        ("clerk", {"grants": [REVIEW | {"class": "note", "uses": 0, "resources": "^doc:a$"}]}),
        ("clerk", {"grants": [REVIEW | {"class": "note", "uses": 0, "ends_at": "never"}]}),
        ("clerk", {"state.properties": ["other"]}),
        ("clerk", {"intent.kind": "other"}),
        ("clerk", {"intent.kind": "other", "action": "open"}),
        ("clerk", {"intent.kind": "named", "intent.name": "other"}),
        ("clerk", {"intent.kind": "inline", "intent.mode": "other"}),
        ("clerk", {"intent.kind": "inline", "intent.deny.regex": "("}),
        ("clerk", {"intent.kind": "inline", "intent.actions.read.regex": "("}),
        ("clerk", {"state.cursors": {}}),
        ("clerk", {"state.cursors": {"other": 0}}),
        ("clerk", {"state.cursors.other": 0}),
        ("helper clerk", {}),
        ("clerk helper clerk", {}),
        ("lead", {"chain.0.properties": ["other"]}),
        ("clerk", {"chain.0.properties": {"key": "text"}}),
        ("fenced helper", {}),
    ],
    ids=str,
)
def test_a_value_that_the_policy_could_not_have_given_is_refused(gateway, agents, changes, looked_up):
    assert gateway.outcome(gateway.proposal(agents, "note", looked_up | changes)) == REFUSED


@pytest.mark.parametrize("cursor", [-1, 2, 0.5, "0", None])
def test_a_cursor_is_a_step_of_its_sequence(gateway, cursor):
    document = gateway.proposal("clerk", "note", LOOKED_UP)
    [key] = document["state"]["cursors"]
    assert gateway.outcome(changed(document, {"state.cursors": {key: cursor}})) == REFUSED
