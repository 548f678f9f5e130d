"""Verify, diff, graph and lint under guard rails."""

from contextlib import closing

import pytest

from apc.analysis.calls.hosts import permitted_resources
from apc.analysis.diff.comparison import compare
from apc.analysis.diff.products import Products
from apc.analysis.diff.rendering import as_text
from apc.analysis.diff.widenings import Widenings, widenings
from apc.analysis.verify.report import verify
from apc.analysis.witnesses.recorder import Recorder
from apc.language import globs
from apc.language.automata import matches
from tests.analysis.test_trust import LIMITS, C, agent, arrows, folder, of_case, passes, stating, together

ASK = {"effect": "require_approval"}
PAY = {"props": [], "resource": "invoice:{id}", "cost_usd": 1}
SEND = {"props": [C], "text_args": ["body"]}
GET = {"props": [], "resource": "host:{url|host}"}
CARDS = {"content": {"deny": ["payment_card"]}}
CORP = {"egress": {"allow": ["*.corp.example"]}}
TERSE = {"style": {"profile": {"limits": {"sentence_words": 20}}}}
READING = {"credentials": {"crm": ["read"]}}
WRITING = {"credentials": {"crm": ["read", "write"]}}
NAMED = {"session": {"inline_intent": False}}
GRANTS = {"approvals": {"grants": [{"classes": ["pay"], "max_uses": 5, "ttl_seconds": 600}]}}
SEND_GRANTS = {"approvals": {"grants": [{"classes": ["send"], "max_uses": 3, "ttl_seconds": 600}]}}
LARGE_GRANTS = {"approvals": {"grants": [{"classes": ["pay"], "max_uses": 100_000, "ttl_seconds": 600}]}}


def limited(pay=None, keys=None, **terms):
    tools = {"pay": PAY | (pay or {}), "refund": {"props": [], "class": "pay"}}
    return [agent(tools, limits=[{"id": "it", "classes": ["pay"], "max": 2} | terms], **keys or {})]


def only_paying(pay=None, keys=None, **terms):
    return limited(pay, keys, tools=["pay"], **terms)


def sending(send=None, **keys):
    return [agent({"send": SEND | (send or {})}, **keys)]


def getting(get=None, **keys):
    return [agent({"get": GET | (get or {})}, **keys)]


def spending(cost=1, **session):
    return [agent({"pay": PAY | {"cost_usd": cost}}, session=session)]


def in_role(keys, *, has_it=True, **own):
    return [*sending(roles=["writer"] * has_it, **own), {"role": "writer", **keys}]


def delegating(keys, **own):
    return [*sending(delegation={"may_call": ["judge"]}, **own), agent({"send": SEND}, "judge", entry=False, **keys)]


def sharing(roles):
    once = {"role": "writer", "limits": [{"tools": ["pay"], "max": 1, "per": "user"}]}
    return [agent({"pay": PAY}, roles=["writer"]), agent({"pay": PAY}, "judge", roles=roles), once]


def banded(low, high):
    return sending(style={"profile": {"bands": {"mean_sentence_words": [low, high]}}})


# The second of each is wider, and so the first is narrower.
LOOSENED = {
    "a count rises": (limited(), limited(max=3)),
    "a limit goes": (limited(), [limited()[0] | {"limits": []}]),
    "a sum rises": (limited(sum="amount", max=10000), limited(sum="amount", max=10000.5)),
    "a window shrinks": (limited(window_seconds=60), limited(window_seconds=30)),
    "selectors narrow": (limited(), only_paying()),
    "a limit only asks": (limited(), limited(**ASK)),
    "more distinct resources": (limited(distinct="invoice:*"), limited(distinct="invoice:*", max=3)),
    "a tool changes class": (limited(keys=NAMED), limited({"class": "settle"}, NAMED)),
    "a limit is monitored": (limited(per="user"), limited(per="user", keys={"enforcement": "monitor"})),
    "the lifetime ceiling rises": (spending(max_lifetime_spend_usd=5), spending(max_lifetime_spend_usd=6)),
    "a call gets cheaper": (spending(max_lifetime_spend_usd=5), spending(0.5, max_lifetime_spend_usd=5)),
    "more denials": (spending(max_denials=1), spending(max_denials=2)),
    "a host for links": (sending(**CORP), sending(egress={"allow": ["*.corp.example", "b.example"]})),
    "a host for resources": (getting(**CORP), getting(egress={"allow": ["*.example"]})),
    "fewer text_args": (sending({"text_args": ["body", "title"]}, **CORP), sending(**CORP)),
    "a kind goes": (sending(content={"deny": ["payment_card", "iban"]}), sending(**CARDS)),
    "a pattern goes": (sending(content={"deny": [{"name": "badge", "pattern": r"EMP-\d{6}"}]}), sending()),
    "content only asks": (sending(**CARDS), sending(content=CARDS["content"] | ASK)),
    "a call no longer acts": (sending(**CARDS), sending({"props": []}, **CARDS)),
    "a scope": (sending(**READING), sending(**WRITING)),
    "a sub-agent's scope": (delegating(READING, **WRITING), delegating(WRITING, **WRITING)),
    "a role drops credentials": (in_role(READING, **WRITING), in_role({}, **WRITING)),
    "a role is dropped": (in_role(CORP), in_role(CORP, has_it=False)),
    "a band widens": (banded(8, 10), banded(8, 14)),
}
OTHERWISE = {
    "an unrelated rule": (limited(**ASK), limited(keys={"rules": [{"tools": ["refund"]}]}, **ASK), "narrower"),
    "an idle edit": (
        sending(**CARDS, **CORP, **TERSE, **READING),
        sending(**CARDS, **CORP, **TERSE, **READING, session={"max_sensitivity": "restricted"}),
        "equivalent",
    ),
    "a URL becomes a text": (
        getting({"resource": "site:{url|host}"}, **CORP),
        getting({"resource": "site:{url}", "text_args": ["url"]}, **CORP),
        "wider",
    ),
    "no longer a host": (getting(**CORP), getting({"resource": "site:{url}"}, **CORP), "wider"),
    "an address is no longer looked for in one argument": (
        sending({"recipients": ["*@corp.example"]}),
        sending({"recipients": ["*@corp.example"], "ignore_args": ["forward_to"]}),
        "wider",
    ),
    "nor in one field": (
        *(
            sending({"recipients": ["*@corp.example"], "args": {"properties": {"to": {}, "body": body}}})
            for body in ({}, {"properties": {"forward_to": {}}})
        ),
        "wider",
    ),
    "a move to a role": (sending(**CARDS, **CORP, **TERSE), in_role(CARDS | CORP | TERSE), "equivalent"),
    "a scope that a role withholds": (in_role(READING, **READING), in_role(READING, **WRITING), "equivalent"),
    "a new id in a session": (limited(), limited(id="other"), "equivalent"),
    "a narrower per": (limited(per="user"), limited(), "wider"),
    "per resource": (only_paying(), only_paying(per="resource"), "incomparable"),
    "another sum": (limited(sum="amount"), limited(sum="total"), "incomparable"),
    "other resources": (
        only_paying({"resource": "invoice:all"}, per="resource"),
        only_paying(per="resource"),
        "wider",
    ),
    "a count in the thousands": (limited(max=5000), limited(max=6000), "wider"),
    "a longer time to approve": (
        limited(**ASK, sum="amount"),
        limited(**ASK, sum="amount", keys={"approvals": {"ttl_seconds": 900}}),
        "wider",
    ),
    "a grant comes sooner": (limited(keys=GRANTS, **ASK), limited(keys=GRANTS, max=1, **ASK), "incomparable"),
    "a grant for one of two limits": (
        [limited(keys=GRANTS)[0] | {"limits": [{"classes": ["pay"], "sum": "x", "max": n} | ASK for n in (1, 9)]}],
        [limited(keys=GRANTS)[0] | {"limits": [{"classes": ["pay"], "sum": "x", "max": 1} | ASK]}],
        "incomparable",
    ),
    "a grant is renewed": (
        [limited(keys=GRANTS | {"rules": [{"classes": ["pay"]} | ASK]})[0] | {"limits": []}],
        limited(keys=GRANTS | {"rules": [{"classes": ["pay"]} | ASK]}, **ASK),
        "incomparable",
    ),
    "a grant that is too large to use up is renewed": (
        [limited(keys=LARGE_GRANTS | {"rules": [{"classes": ["pay"]} | ASK]})[0] | {"limits": []}],
        limited(keys=LARGE_GRANTS | {"rules": [{"classes": ["pay"]} | ASK]}, **ASK),
        "incomparable",
    ),
    "a distinct count that one fixed resource cannot fill": (
        *(only_paying({"resource": "invoice:all"}, distinct="invoice:*", max=most) for most in (1, 2)),
        "equivalent",
    ),
    "provenance asks about a text that content asks about too": (
        sending(content=CARDS["content"] | ASK, **SEND_GRANTS),
        sending(content=CARDS["content"] | ASK, provenance={}, **SEND_GRANTS),
        "incomparable",
    ),
    "a tool with no resource joins a distinct count": (
        only_paying(distinct="invoice:*", **ASK),
        limited(distinct="invoice:*", **ASK),
        "equivalent",
    ),
    "a rule asks in place of style": (
        sending(**TERSE),
        sending(**TERSE, rules=[{"tools": ["send"]} | ASK]),
        "incomparable",
    ),
    "a question moves to the policy with style": (
        in_role({"irreversible": ["send"]}, **TERSE),
        in_role({}, irreversible=["send"], **TERSE),
        "wider",
    ),
    "a role asks beside style": (in_role({}, **TERSE), in_role({"irreversible": ["send"]}, **TERSE), "narrower"),
    "a budget moves to the policy with style": (
        in_role({"session": {"max_steps": 1, "on_exceeded": "require_approval"}}, **TERSE),
        in_role({}, session={"max_steps": 1, "on_exceeded": "require_approval"}, **TERSE),
        "wider",
    ),
    "content asks in place of style": (
        sending(**TERSE),
        sending(**TERSE, content=CARDS["content"] | ASK),
        "incomparable",
    ),
    "a budget asks in place of style": (
        sending(**TERSE),
        sending(**TERSE, session={"max_steps": 1, "on_exceeded": "require_approval"}),
        "incomparable",
    ),
    "text that was invalid": (
        sending(enforcement="monitor", **TERSE),
        sending(enforcement="monitor"),
        "unknown",
    ),
    "a token outlasts a denial": (
        sending(**READING, session={"max_steps": 1}),
        sending(**READING, session={"max_steps": 1, "on_exceeded": "deny"}),
        "wider",
    ),
    "a count that another agent leaves": (sharing(["writer"]), sharing([]), "unknown"),
}
ELSEWHERE = {"class": "get", "resource": "host:*.evil.example"}
NEVER = {
    "a host": (getting(**CORP), [ELSEWHERE], "proved"),
    "a permitted host": (getting(**CORP), ["get"], "violated"),
    "a host in capitals": (
        getting({"resource": "{url}"}, egress={"allow": ["a.evil.example"]}, scope={"resources": ["HOST:A.*"]}),
        [ELSEWHERE],
        "violated",
    ),
    "any resource": (getting({"resource": "{url}"}, egress={"allow": ["a.*", "*80", "::1", "k"]}), ["get"], "violated"),
    "a count": (limited(), ["pay"] * 3, "proved"),
    "within a count": (limited(), ["pay"] * 2, "violated"),
    "a count that asks": (limited(per="user", **ASK), ["pay"] * 3, "proved"),
    "a monitored count": (limited(keys={"enforcement": "monitor"}), ["pay"] * 3, "violated"),
    "a count in a window": (limited(window_seconds=60), ["pay"] * 3, "violated"),
    "a sum": (limited(sum="items[].amount"), ["pay"] * 3, "violated"),
    "texts": (sending(**CARDS, **CORP, **TERSE), ["send"], "violated"),
}


@pytest.fixture(scope="module")
def sides(tmp_path_factory):
    home, cases = tmp_path_factory.mktemp("guards"), (LOOSENED | OTHERWISE).items()
    outcomes = {f"never {case}": stating(documents, "never", *steps) for case, (documents, steps, _) in NEVER.items()}
    before, after = ({case: versions[side] for case, versions in cases} | outcomes for side in (0, 1))
    with together(home / "old", before) as old, together(home / "new", after) as new:
        yield old, new


@pytest.fixture(scope="module")
def compared(sides):
    return compare(*sides, LIMITS)


@pytest.fixture(scope="module")
def reverse(sides):
    return Products(*sides, LIMITS)


@pytest.fixture(scope="module")
def verified(sides):
    return {each["agent"]: each for each in verify(sides[0], LIMITS).to_json()["outcomes"]}


@pytest.mark.parametrize("case", LOOSENED)
def test_a_loosening_is_played_and_its_reverse_is_proved_safe(sides, compared, reverse, case):
    change = next(change for change in compared.agents if change.agent == f"a/{case}")
    shown = next(iter(change.wider.differences.values()))
    assert [passes(side, shown.opening, shown.steps) for side in sides] == [False, True]
    assert widenings(reverse, 1, change.agent, LIMITS.afresh()) == Widenings()


@pytest.mark.parametrize("case", OTHERWISE)
def test_other_verdicts(compared, case):
    assert of_case(compared.to_json(), case)["verdict"] == OTHERWISE[case][-1]


@pytest.mark.parametrize(("terms", "keys"), [({"distinct": "invoice:*"}, {}), ({"tools": ["pay"]}, TERSE)])
def test_joining_a_shared_count_that_asks_is_not_proved_safe(report, terms, keys):
    tools = {"pay": PAY | SEND}
    same = [{"role": "r", "limits": [{"max": 1, "per": "user"} | terms | ASK]}, agent(tools, roles=["r"], **keys)]
    old, new = (folder(name, [*same, agent(tools, "b", roles=roles)]) for name, roles in (("old", []), ("new", ["r"])))
    assert report("diff", old, new)["verdict"] == "unknown"


def test_changes_are_listed_for_review_and_told_in_words(compared):
    listed = {(note.kind, note.old, note.new) for note in compared.notes}
    assert listed >= {
        ("limits", "[it: 2 calls of classes [pay] per session]", "[it: 3 calls of classes [pay] per session]"),
        ("egress", "[*.corp.example]", "[*.example]"),
        ("content", "[payment_card]", "[payment_card (require_approval)]"),
        ("credentials", "[crm: read]", None),
        ("style", "[mean_sentence_words 8 to 10]", "[mean_sentence_words 8 to 14]"),
        ("max_denials", "1", "2"),
        ("max_lifetime_spend_usd", "5", "6"),
    }
    text = as_text(compared, lambda words, _role: words)
    assert "ask for a token for crm with write  ->  allow" in text
    assert "depends on what was counted before this session" in text


@pytest.mark.parametrize("case", NEVER)
def test_verify(sides, verified, case):
    result = verified[f"a/never {case}"]
    assert result["status"] == NEVER[case][-1]
    assert result["status"] != "violated" or passes(sides[0], result["opening"], result["witness"])


def test_a_resource_is_permitted_exactly_where_opa_permits_it(sides):
    hosts = [
        "a.b",
        "A.B.",
        "a.b..",
        "a.",
        "a",
        "a.b:80",
        "a.b.:80/x",
        "a.b:",
        "a.b:x",
        "a.b?c",
        "x:80",
        "x80",
        "::1",
        "",
    ]
    resources = [*(f"host:{host}" for host in [*hosts, "::2", "\u212a", "c/a.b"]), "HOST:c", "hosts:c", "ho"]
    regexes = permitted_resources(globs.permitting_hosts(NEVER["any resource"][0][0]["egress"]["allow"]))
    with closing(Recorder(sides[0], {})) as recorder:
        recorder.propose({"open": {"agent": "a/never any resource"}}, 0)
        admitted = [each for each in resources if recorder.propose({"call": "get", "args": {"url": each}}, 0)]
    assert admitted == [each for each in resources if all(matches(regex, each) for regex in regexes)]
    assert {"host:a.b.:80/x", "host:::1", "ho"} <= set(admitted) < set(resources)


def test_lint_and_graph_follow_what_is_always_denied(report):
    tools = {"get": {"props": [C], "resource": "host:evil.example"}, "pay": PAY, "send": SEND}
    documents = [agent(tools, limits=[{"tools": ["pay"], "max": 0}], **CORP, **CARDS, **TERSE)]
    found = report("lint", folder("m", documents), "--ignore=no-budget")["findings"]
    assert [each["message"] for each in found if each["rule"] == "tool-never-admitted"] == [
        f"no call of `{tool}` is ever admitted" for tool in ("get", "pay")
    ]
    assert {tool for tool, _, effect, *_ in arrows(report, documents, []) if effect == "allow"} == {"send"}
