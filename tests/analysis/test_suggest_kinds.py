"""The edit that apc suggest proposes for each kind of finding that asks."""

import pytest

from tests.analysis.recording import erase_arguments
from tests.analysis.suggesting import accepting, summary

TOOLS = """\
agent: desk
tools:
  pay: {props: [], resource: "payee:{to=kim}"}
  pay_later: {props: []}
  post: {props: [state_change_or_egress]}
  read: {props: [untrusted_input, sensitive_data]}
"""
ASKS = "effect: require_approval"
PAY, POST, READ = ("pay", {}), ("post", {}), ("read", {})


def paying(key, *values):
    return [("pay", {key: value}) for value in values]


KINDS = {
    "a tool without resources": ("", [READ, POST], (1, ("append", "properties.exempt", {"tools": ["post"]}))),
    "irreversible": (
        "irreversible: [post, 'pay*']",
        [PAY, PAY],
        (2, ("append", "irreversible", "pay_later"), ("remove", "irreversible[1]", None)),
    ),
    "a rule's number": (
        f"rules: [{{tools: [pay], when: 'has(n) and n >= 10', {ASKS}}}]",
        paying("n", 1, 10, 12.5),
        (2, ("set", "rules[0].when", "has(n) and n > 12.5")),
    ),
    "the number of its unless": (
        f"rules: [{{tools: [pay], unless: 0 < n < 10, {ASKS}}}]",
        paying("n", 20),
        (1, ("set", "rules[0].unless", "0 < n <= 20")),
    ),
    "a rule on one tool": (
        f"rules: [{{tools: [pay], unless: to == 'me', {ASKS}}}]",
        paying("to", "bo", "bo"),
        (2, ("set", "rules[0].unless", '(to == \'me\') or args["to"] == "bo"')),
    ),
    "a rule's glob": (
        f"rules: [{{resources: ['payee:a*', 'payee:b*'], {ASKS}}}]",
        paying("to", "bo"),
        (1, ("remove", "rules[0].resources[1]", None)),
    ),
    "a rule's last tool": (f"rules: [{{tools: [post], {ASKS}}}]", [POST], (1, ("remove", "rules[0]", None))),
    "a limit": (f"limits: [{{tools: [pay], max: 1, {ASKS}}}]", [PAY] * 4, (3, ("set", "limits[0].max", 4))),
    "a sum that sessions share": (
        f"limits: [{{tools: [pay], sum: n, max: 10, per: agent, window_seconds: 3600, {ASKS}}}]",
        paying("n", 8, 5, 0.5),
        (2, ("set", "limits[0].max", 13.5)),
    ),
    "distinct resources": (
        f"limits: [{{tools: [pay], distinct: 'payee:*', max: 1, {ASKS}}}]",
        paying("to", "a", "b", "b", "c"),
        (2, ("set", "limits[0].max", 3)),
    ),
    "a budget": (
        "session: {max_steps: 1, on_exceeded: require_approval}",
        [PAY] * 3,
        (2, ("set", "session.max_steps", 3)),
    ),
    "a pair": (
        f"prohibited_pairs: [[read, post], {{pair: [pay, post], {ASKS}}}]",
        [PAY, POST],
        (1, ("remove", "prohibited_pairs[1]", None)),
    ),
    "a sequence": (
        f"prohibited_sequences: [{{sequence: [pay, post], {ASKS}}}]",
        [PAY, POST],
        (1, ("remove", "prohibited_sequences[0]", None)),
    ),
    "a prerequisite": (
        f"requires: [{{tools: [pay], after: [read], {ASKS}}}]",
        [PAY],
        (1, ("remove", "requires[0]", None)),
    ),
    "content": (
        f"content: {{deny: [iban, email], {ASKS}}}",
        [("post", {"text": "Ask kim@corp.example"})],
        (1, ("remove", "content.deny[1]", None)),
    ),
}


@pytest.mark.parametrize("kind", KINDS)
def test_the_edit_leaves_no_question(desk_for, kind):
    keys, calls, expected = KINDS[kind]
    desk = desk_for(TOOLS + keys)
    for tool, args in calls:
        desk.call(tool, **args)
    result = desk.suggest()
    assert (result["questions"], summary(result)) == (expected[0], [expected])


@pytest.mark.parametrize("kind", KINDS)
def test_none_is_proposed_once_a_reviewer_has_rejected_the_same(desk_for, kind):
    keys, calls, _ = KINDS[kind]
    desk = desk_for(TOOLS + keys)
    for answer in ("reject", "approve"):
        desk.open()
        for tool, args in calls:
            if not (decision := desk.call(tool, None, **args)) and answer == "reject":
                desk.gate.reject(decision.approval_id, "ann")
                break
    assert desk.suggest()["suggestions"] == desk.suggest("--session", desk.session.id)["suggestions"] == []


def test_a_number_rises_only_below_what_was_rejected(desk_for):
    desk = desk_for(f"{TOOLS}rules: [{{tools: [pay], when: n > 10, {ASKS}}}]")
    for number, answer in ((20, "approve"), (50, "reject"), (90, "approve")):
        desk.call("pay", answer, n=number)
    assert summary(desk.suggest()) == [(1, ("set", "rules[0].when", "n > 20"))]


def test_a_limit_makes_room_for_calls_that_nobody_answered(desk_for):
    desk = desk_for(f"{TOOLS}limits: [{{tools: [pay], max: 1, {ASKS}}}]")
    for number in (1, 2, 3, 3):
        desk.call("pay", None, n=number)
    result = desk.suggest()
    assert (result["questions"], summary(result)) == (2, [(2, ("set", "limits[0].max", 3))])


def test_edits_of_one_list_are_made_together(desk_for):
    desk = desk_for(f"{TOOLS}irreversible: ['p*']  # all\n")
    desk.call("pay")
    desk.call("post")
    assert desk.run(*accepting(*desk.suggest()["suggestions"])).exit_code == 0
    assert desk.content.decode() == f'{TOOLS}irreversible: ["pay_later"]  # all\n'


def test_impact(desk_for):
    impact = "{props: [], impact: {irreversibility: N, blast: N, sensitivity: N}}"
    tools = f"{{low: {impact.replace('N', '0.6')}, high: {impact.replace('N', '0.9')}}}"
    desk = desk_for(f"agent: desk\napprovals: {{threshold: 0.5}}\ntools: {tools}")
    desk.call("low")
    desk.call("high", "reject")
    assert summary(desk.suggest()) == [(1, ("set", "approvals.threshold", 0.6))]


def test_an_intent(desk_for):
    desk = desk_for(f"{TOOLS}intents: {{job: {{mode: require_approval, actions: [read], resources: ['payee:a']}}}}")
    desk.open(intent="job").call("pay", to="bo")
    desk.open(intent={"mode": "require_approval", "actions": ["read"]}).call("pay")
    result = desk.suggest()
    edits = ("append", "intents.job.actions", "pay"), ("append", "intents.job.resources", "payee:bo")
    assert (summary(result), result["left"]["no_edit"]) == ([(1, *edits)], 1)


MAIL = """
agent: desk
provenance: {kinds: {email: {allow: ["*@corp.example"]}}}
properties: {check: egress, exempt: [{when: vouched()}]}
tools:
  read: {props: [untrusted_input, sensitive_data], vouches: [{kind: email, field: contact}]}
  send: {props: [state_change_or_egress], trusted_args: {to: email}, text_args: [body]}
"""


def test_values_join_an_allow_list_which_may_settle_the_rule_of_two_too(desk_for, store):
    desk = desk_for(MAIL)
    for page in ("a", "b", "c"):
        desk.open().call("read")
        desk.call("send", to="Kim <Kim@client.example>, bo@corp.example")
        desk.call("send", to="bo@corp.example", body=f"See https://docs.example/{page}" if page < "c" else "")
    desk.call("send", to="*@client.example")
    desk.call("send", to="bo@corp.example", body="https://paste.example/mine")
    desk.call("send", "reject", to="bo@corp.example", body="https://paste.example/theirs")

    result = desk.suggest()

    assert summary(result) == [
        (3, ("append", "provenance.kinds.email.allow", "kim@client.example")),
        (2, ("append", "provenance.kinds.url.allow", "docs.example")),
        (1, ("append", "provenance.kinds.url.allow", "paste.example/mine")),
    ]
    erase_arguments(store)
    assert desk.suggest()["suggestions"] == []


def test_a_value_that_a_result_vouched_for_does_not_join_it(desk_for):
    desk = desk_for(MAIL)
    desk.open().session.record_result(desk.call("read").id, {"contact": "lee@client.example"})
    desk.call("send", to="lee@client.example, kim@client.example")
    assert summary(desk.suggest()) == [(1, ("append", "provenance.kinds.email.allow", "kim@client.example"))]
