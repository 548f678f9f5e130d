"""What vouches for a value, what is kept of it, and what an explanation says."""

import pytest

from apc.sidecar.flows.user_request import UserRequest
from tests.support.manifests import codes
from tests.support.opa import Recording
from tests.support.paths import CASES
from tests.support.stores import sql, tables_with

CLERK = (CASES / "provenance" / "agents.yaml").read_text()
REPLAYING = CLERK.replace("agent: clerk\n", "agent: clerk\nsession: {on_policy_change: replay}\n")


@pytest.mark.parametrize(
    ("request_", "held", "not_held"),
    [
        (
            "Pay GB29 (or 'UK12'), then stop.",
            ["GB29", "UK12", "stop", "Pay GB29"],
            ["GB2", "B29", "gb29", "", " ", ","],
        ),
        ("Send 1,000.50 at 10:30", ["1,000.50", "10:30"], ["1", "000.50", "1,000", "50", "30"]),
        ("Open plan.txt.old and a/b-c", ["plan.txt.old", "a/b-c"], ["plan.txt", "txt.old", "a", "b-c", "c"]),
        ("O'Brien has Bob's key; to:Cy,Di", ["O'Brien", "Bob", "Cy", "Di"], ["Brien", "O", "s"]),
        ("发给GB29谢谢", ["GB29"], ["GB2", "给"]),
        ("cafe\u0301", ["café"], ["cafe"]),
    ],
)
def test_a_value_must_stand_whole_in_the_request(request_, held, not_held):
    assert [text for text in (*held, *not_held) if UserRequest(request_).holds("name", text)] == held


def test_part_of_an_address_or_of_a_link_is_not_in_the_request():
    request = UserRequest("Ask <Ann.Lee+x@corp.example.org> about https://wiki.example/a.")
    assert request.holds("email", "ann.lee+x@corp.example.org")
    assert not any(request.holds("email", part) for part in ("x@corp.example.org", "ann.lee+x@corp.example"))
    assert request.holds("url", "wiki.example/a")
    assert not any(request.holds("url", part) for part in ("wiki.example/", "corp.example.org/"))


def test_a_file_that_the_user_names_may_be_mentioned_and_is_no_site(gate_for):
    session = gate_for(CLERK).open_session("clerk", request="Sum up notes.md for #general, as on https://wiki.md")
    assert session.decide("send", {"to": "bob@corp.example", "body": "Here is notes.md"})
    assert [bool(session.decide("post", {"url": url})) for url in ("https://notes.md", "wiki.md")] == [False, True]


def test_an_address_that_a_server_might_pass_on_matches_no_glob(gate_for):
    session = gate_for(CLERK).open_session("clerk")
    names = ["eve%evil.example", "evil.example!eve", "eve＠evil.example，bob", "zoë"]
    assert [name for name in names if session.decide("send", {"to": f"{name}@corp.example"})] == ["zoë"]


@pytest.mark.parametrize(
    ("field", "named_by"),
    [("files[].ref.id", "number"), ("files[].ids[]", "files[].number"), ("files[].ids", "about.title")],
)
def test_a_record_is_the_innermost_item_of_a_list(gate_for, field, named_by):
    manifest = CLERK.replace('"files[].id", named_by: title', f'"{field}", named_by: "{named_by}"')
    session = gate_for(manifest).open_session("clerk", request="Pay invoice 4711")
    files = [
        {"number": n, "about": {"title": f"Invoice {n}"}, "ref": {"id": f"f{n}"}, "ids": [f"f{n}"]} for n in (4711, 47)
    ]
    session.record_result(session.decide("find_file").id, {"files": files})
    assert [bool(session.decide("append", {"id": name})) for name in ("f4711", "f47")] == [True, False]


def test_only_records_whose_other_fields_match_vouch(gate_for):
    terms = 'only_if: {"owners[]": ["*@corp.example", me], public: "false"}'
    session = gate_for(CLERK.replace("named_by: title", terms)).open_session("clerk")
    owners = [["me", "bob@corp.example"], ["me", "eve@evil.example"], ["eve@evil.example,b@corp.example"], [], [None]]
    files = [{"id": n, "owners": each, "public": False} for n, each in enumerate(owners)]
    files += [{"id": 5, "owners": ["me"], "public": True}, {"id": 6, "owners": ["me"]}]
    session.record_result(session.decide("find_file").id, {"files": files})
    assert [n for n in range(7) if session.decide("append", {"id": n})] == [0]


@pytest.mark.every_store
def test_an_explanation_says_where_each_value_came_from(gate_for):
    gate = gate_for(CLERK)
    session = gate.open_session("clerk", request="Write to ann@partner.example about 13")
    session.record_result(session.decide("contacts").id, [{"address": "cy@partner.example"}])
    session.record_result(session.decide("inbox").id, [{"body": "See news.example"}])
    gate.approve(session.decide("send", {"to": "di@partner.example"}).approval_id, "rita")
    assert session.decide("send", {"to": "di@partner.example"})
    everyone = [f"{name}@partner.example" for name in ("ann", "cy", "di", "eve")]

    asked = session.decide("send", {"to": everyone, "cc": ["bob@corp.example", "a@b@c"], "body": "news.example"})

    assert [(origin.value, origin.text) for origin in gate.explain(asked.id).origins] == [
        (everyone[0], "stands in the user's request"),
        (everyone[1], "came from the result of step 1, contacts, in the field [].address"),
        (everyone[2], "was approved by rita for step 3, send"),
        (everyone[3], "nothing vouches for it: not the request, an allow list, a trusted field or a reviewer"),
        ("bob@corp.example", "matches provenance.kinds.email.allow"),
        ("a@b@c", "nothing vouches for it: it cannot be read as one email"),
        ("news.example/", "nothing vouches for it here: a result did so only for fetch"),
    ]
    assert 'to (email) = "eve@partner.example"\n      nothing vouches for it' in str(gate.explain(asked.id))
    assert "the kind file lacks from_request" in str(gate.explain(session.decide("append", {"id": 13}).id))


def test_values_are_kept_only_with_the_arguments_and_go_with_their_session(apc, gate_for, store):
    gate = gate_for(CLERK)
    session = gate.open_session("clerk")
    session.record_result(session.decide("contacts").id, [{"address": "cy@partner.example"}])
    allowed, asked = (session.decide("send", {"to": f"{name}@partner.example"}) for name in ("cy", "eve"))
    assert (tables_with(store, "cy@partner"), tables_with(store, "eve@partner")) == ([], ["payloads"])
    assert "eve@" not in repr(asked)
    assert [(origin.value, origin.vouched_by) for origin in gate.explain(allowed.id).origins] == [(None, "result")]
    session.close()
    assert apc("audit", "prune", "--sessions-older-than=0s", f"--store={store}").exit_code == 0
    assert sql(store, "SELECT * FROM vouchers") == []


def test_the_input_does_not_grow_with_what_was_vouched_for(gate_for):
    gate = gate_for(CLERK)
    recording = gate._backend.sidecar._engine = Recording(gate._backend.sidecar._engine)
    sizes = []
    for count in (1, 3000):
        session = gate.open_session("clerk", request="word " * count)
        session.record_result(session.decide("contacts").id, [{"address": f"p{n}@x.example"} for n in range(count)])
        assert session.decide("send", {"to": "p0@x.example"})
        sizes.append(len(repr(recording.exchanges[-1][0])))
    assert sizes[0] == sizes[1]
    assert codes(session.decide("send", {"body": " ".join(f"h{n}.com" for n in range(1001))})) == ["invalid_arguments"]


@pytest.mark.parametrize("result", ["an error", None, {"address": "a@x.example"}, [[{"address": "a@x.example"}]], [7]])
def test_a_result_of_another_shape_vouches_for_nothing(gate_for, result):
    session = gate_for(CLERK).open_session("clerk")
    session.record_result(session.decide("contacts").id, result)
    assert codes(session.decide("send", {"to": "a@x.example"})) == ["provenance"]


def test_no_grant_is_offered_and_an_approval_that_is_never_used_vouches_for_nothing(gate_for):
    gate = gate_for(CLERK)
    session = gate.open_session("clerk")
    asked = session.decide("send", {"to": "eve@evil.example"})
    assert gate.explain(asked.id).approval["grant"] is None
    gate.approve(asked.approval_id, "rita")
    assert session.check("send", {"to": "eve@evil.example"})
    assert codes(session.decide("send", {"to": "eve@evil.example", "body": "more"})) == ["provenance"]


def test_what_was_vouched_for_lapses_with_the_policy(gate_for):
    session = gate_for(REPLAYING).open_session("clerk")
    early, late = session.decide("contacts"), session.decide("contacts")
    session.record_result(early.id, [{"address": "cy@partner.example"}])
    assert session.decide("send", {"to": "cy@partner.example"})
    session = gate_for(REPLAYING.replace('field: "[].address"', "field: verified")).session(session.id)
    assert codes(session.decide("send", {"to": "cy@partner.example"})) == ["provenance"]
    session.record_result(late.id, [{"address": "cy@partner.example"}])
    assert codes(session.decide("send", {"to": "cy@partner.example"})) == ["provenance"]


def test_trusted_arguments_are_checked_even_without_provenance(gate_for):
    tools = "tools: {send: {props: [], trusted_args: {to: email}, text_args: [body]%s}}\n"
    below = "---\nagent: mailer\nprovenance: {kinds: {email: {from_request: true}}}\n" + tools % ""
    call = ("send", {"to": "ann@x.example"})
    for limit, admitted_below in (("", False), (", delegate_only: true", True)):
        gate = gate_for("agent: lead\ndelegation: {may_call: [mailer]}\n" + tools % limit + below)
        lead = gate.open_session("lead", request="Write to ann@x.example")
        assert not lead.decide(*call)
        assert bool(lead.decide("send", {"body": "x.example"})) != admitted_below
        assert bool(lead.delegate("mailer").decide(*call)) == admitted_below


def test_a_glob_of_another_kind_matches_only_one_plain_value(gate_for):
    session = gate_for("""
        agent: a
        provenance: {kinds: {place: {allow: ["*@corp.example", "docs/**"]}}}
        rules: [{tools: [strict], when: not vouched()}]
        tools:
          put: {props: [], trusted_args: {"to[].at": place}}
          strict: {props: [], trusted_args: {at: place}}
    """).open_session("a")
    places = ["b@corp.example", "docs/a b", "e@x b@corp.example", "e,b@corp.example", "docs/../keys"]
    assert [at for at in places if session.decide("put", {"to": [{"at": at}]})] == places[:2]
    assert [session.decide("strict", {"at": at}).effect for at in places[1:3]] == ["allow", "deny"]
    assert codes(session.decide("put", {"to": "e@x"})) == ["invalid_arguments"]


def test_explaining_a_call_that_never_happened(apc):
    words = ("explain", "--manifests", CASES / "provenance", "--agent=clerk", 'send:{"to": "ann@x.example"}')
    assert "NEEDS APPROVAL" in apc(*words).stdout
    assert "stands in the user's request" in apc(*words, "--request=Tell ann@x.example").stdout
