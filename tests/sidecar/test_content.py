"""What `content` finds, and that what it finds is kept nowhere."""

import logging
import random
import sys
from datetime import datetime, timedelta

import pytest

from apc.sidecar.extract.content import Scanner
from apc.sidecar.extract.detectors import BUILT_IN, of_pattern
from tests.support.manifests import codes
from tests.support.stores import tables_with

CARD = "4111 1111 1111 1111"
# Put together here, so that no scanner takes this file for a leak.
AWS, GITHUB, OPENAI = "AKIA" + "Q7" * 8, "ghp" + "_" + "aB3" * 12, "sk-" + "proj-" + "Zx9" * 10
PEM = "-----BEGIN EC " + "PRIVATE KEY-----\nMHcCAQEE\n-----END EC " + "PRIVATE KEY-----"

FOUND = {
    "payment_card": [CARD, "4111-1111-1111-1111", "378282246310005", "3782 822463 10005", "5555555555554444"],
    "iban": ["DE89370400440532013000", "GB29 NWBK 6016 1331 9268 19", "nl91abna0417164300"],
    "us_ssn": ["123-45-6789", "078 05 1120"],
    "email": ["ann.lee+x@mail.corp.example", "zoë@bücher.example"],
    "phone": ["+44 20 7946 0958", "(415) 555-0132", "555-123-4567"],
    "secret_key": [AWS, GITHUB, OPENAI, PEM, "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxMjMifQ.c2ln"],
}
HARMLESS = """Order 4111 1111 1111 1112 of 2026-03-14 at 1773480000000, for DE89370400440532013001: 1,250.00 on
invoice 1234567. See 000-12-3456, @ann, risk-assessment-for-the-quarter, sk-learn-is-a-library-for-models,
commit 9fceb02d0ae598e95dc970b74767f19372d61af8 and https://wiki.example:8443/a. Id 4155550132 at 44.37887593650572,
{"url":"http://localhost:3000","owner":"@ann"}, postgres://app:${PASSWORD}@db, pypi-publish-release-workflow-v2."""


@pytest.mark.parametrize(("kind", "sample"), [(kind, sample) for kind, samples in FOUND.items() for sample in samples])
def test_each_kind_is_found_whole_amid_other_text(kind, sample):
    text = f"No. 12: {sample}, 1225 and so on"
    assert [text[start:end] for start, end in BUILT_IN[kind](text)] == [sample]


def test_a_card_is_found_before_its_expiry_date_and_a_password_in_a_url():
    assert list(BUILT_IN["payment_card"](f"2024 {CARD} 123")) == [(5, 24)]
    assert list(BUILT_IN["secret_key"]("postgres://ann:hunter2@db")) == [(11, 22)]


def test_a_key_is_found_after_an_escape_and_a_pattern_gives_up_counting():
    assert list(BUILT_IN["secret_key"](rf"key:\n{AWS}")) == [(6, 26)]
    assert list(of_pattern("key.*secret|key")("key " * 1000))[100:] == [(400, 4000)]


# Test numbers that networks and payment services publish.
TEST_CARDS = """4222222222222 4012888888881881 4111141011111111116 2223003122003222 2720990000000015 371449635398431
30569309025904 38520000023237 36700102000000 3056930009020004 6011000990139424 6445644564456445 3530111333300000
3088000000000017 6200000000000005 6205500000000000004 8171999927660000 6759649826438453 6799990100000000019
6703444444444449 5019555544445555 5066991111111118 6062828888666688 5610591081018250 2200000000000004
6578273608972788730 3528434261079536596 2200408228006520661"""


@pytest.mark.parametrize("number", TEST_CARDS.split())
def test_a_card_of_each_network_is_found_whole_and_in_groups(number):
    for text in (number, " ".join(number[start : start + 4] for start in range(0, len(number), 4))):
        assert list(BUILT_IN["payment_card"](text)) == [(0, len(text))]


@pytest.mark.parametrize("text", ["４１１１\u3000１１１１\u3000１１１１\u3000１１１１", CARD.replace(" ", "\u2011")])
def test_a_card_is_found_in_other_digits_and_dashes(text):
    assert list(BUILT_IN["payment_card"](f"卡号{text}。")) == [(2, 21)]


def test_a_match_is_hidden_in_a_host_that_spells_it_in_punycode():
    scanner = Scanner(["pattern:project"], {"pattern:project": "Möwe"})
    resources = ["host:xn--mwe-sna.example", "host:xn--bcher-kva.example"]
    assert scanner.hidden_in_derived(resources, {"url": "https://Möwe.example"}) == ["[hidden]", resources[1]]


def test_an_airline_card_is_found_only_in_groups():
    assert list(BUILT_IN["payment_card"]("1354 1001 4004 955, 135410014004955")) == [(0, 18)]


def test_no_time_stamp_is_a_card():
    dice, stamps = random.Random(3), []
    for _ in range(1000):
        moment = datetime(1000, 1, 1) + timedelta(days=dice.uniform(0, 730_000))
        stamps += [f"{moment:%Y%m%d%H%M%S}", f"{moment:%Y%m%d%H%M%S%f}"[:17]]
        stamps += [str(int(dice.uniform(1e9, 2.19e9) * 10**digits)) for digits in (3, 6, 9)]
        # A snowflake id is milliseconds since 2010 or 2015, and then 22 bits.
        stamps.append(str(dice.randrange(8 * 365 * 86_400_000 << 22, 25 * 365 * 86_400_000 << 22)))
    assert [stamp for stamp in stamps if list(BUILT_IN["payment_card"](stamp))] == []


@pytest.mark.parametrize(
    "text",
    [
        *("icon@2x.png", "clip@2x.mov", "lodash@4.17.21", "pkg@latest", "tool@v1.2.0-rc.dev", "git@github.com:a/b.git"),
        *("2021 2022 2023 2026", "4111.111 1111.11111", "9fceb02d0ae5a4111111111111111f19372d61af8"),
        *("+1234567", "100 200 3000", "0.123 45 6789", "sk-learn-tutorial-notes-2024", "ASIAPACIFICREGIONSALES2024"),
    ],
)
def test_what_has_only_the_shape_is_not_found(text):
    assert [kind for kind, find in BUILT_IN.items() if list(find(text))] == []


@pytest.mark.parametrize(
    "text",
    ["a@b.test", "a@163.com", "a@b.co.za", "a@пример.рф", "A@B.XN--P1AI", "a@hq.corp", "给a@b.com谢谢", "a@b.com.pdf"],
)
def test_an_address_at_a_real_domain_is_found(text):
    assert list(BUILT_IN["email"](text)) == [(0, len(text))]


def test_look_alikes_are_not():
    assert [kind for kind, find in BUILT_IN.items() if list(find(HARMLESS))] == []


AGENT = """
agent: a
provenance: {kinds: {note: {}}}
content:
  deny: [payment_card, secret_key, {name: badge, pattern: '(?i)emp-\\d{6}'}]
resources: {"note:public/**": {props: [state_change_or_egress]}}
scope: {deny: ["note:x*"]}
tools:
  send: {props: [state_change_or_egress], resource: "note:{title=none|lower}", trusted_args: {title: note}}
  save: {props: [], resource: "note:{path}", args: {properties: {path: {}, text: {}}}}
"""


@pytest.mark.every_store
def test_a_finding_names_the_field_and_the_kind_and_nothing_keeps_the_text(gate_for, store, caplog):
    caplog.set_level(logging.DEBUG)
    gate = gate_for(AGENT)
    session = gate.open_session("a")
    decisions = [
        session.decide("send", {"rows": [{"note": f"é Use {CARD} today"}], "EMP-123456": {"key": AWS}}),
        session.decide("send", {"title": f"x {AWS}"}),
        session.decide("save", {"path": "a", AWS: 1}),
        session.decide("save", f'{{"text": "{CARD}"'),
        session.decide(AWS, {"number": int(CARD.replace(" ", ""))}),
        session.decide("save", {"path": "public/a", "text": "é emp-123456"}),
    ]
    assert not any(decisions)
    assert {reason.message for reason in decisions[0].reasons} == {
        "the field rows[0].note holds content of the kind payment_card",
        "the field [pattern] holds content of the kind badge",
        "the field [pattern].key holds content of the kind secret_key",
    }
    assert "rows[0].note" in decisions[0].message
    assert gate.explain(decisions[0].id).args["rows"] == [{"note": "é Use [payment_card] today"}]
    assert gate.explain(decisions[-1].id).args["text"] == "é [pattern]"
    said = caplog.text + "".join(f"{each.to_json()} {gate.explain(each.id)}" for each in decisions)
    for secret in (AWS, AWS.lower(), CARD, CARD.replace(" ", ""), "-123456"):
        assert (secret in said, tables_with(store, secret)) == (False, [])
    assert session.decide("save", {"path": "private/a", "text": CARD})


def test_nothing_is_kept_once_the_policy_that_said_what_to_hide_is_gone(gate_for, store):
    session = gate_for(AGENT).open_session("a")
    decision = gate_for(AGENT + "irreversible: [save]").session(session.id).decide("send", {"text": CARD})
    assert (codes(decision), tables_with(store, CARD)) == (["policy_changed"], [])


def test_without_the_extra_a_call_is_denied_and_its_arguments_are_not_kept(gate_for, store, monkeypatch):
    gate = gate_for(AGENT)
    monkeypatch.setitem(sys.modules, "stdnum", None)
    decision = gate.open_session("a").decide("send", {"text": CARD})
    assert (codes(decision), tables_with(store, CARD)) == (["invalid_arguments"], [])
    assert "`content` extra" in str(gate.explain().reasons[0].message)


def test_a_later_policy_takes_a_hidden_resource_for_any(gate_for):
    manifest = """
    agent: a
    session: {on_policy_change: replay}
    content: {deny: [email], effect: require_approval}
    tools:
      post: {props: [state_change_or_egress], resource: "to:{name}"}
      export: {props: []}
    """
    gate = gate_for(manifest)
    hidden, plain = gate.open_session("a"), gate.open_session("a")
    gate.approve(hidden.decide("post", {"name": "eve@evil.example"}).approval_id, "rita")
    assert all([hidden.decide("post", {"name": "eve@evil.example"}), plain.decide("post", {"name": "ann"})])
    later = gate_for(
        manifest + "prohibited_sequences: [{sequence: [{class: post, resource: 'to:*@evil.example'}, export]}]"
    )
    assert [bool(later.session(each.id).decide("export")) for each in (hidden, plain)] == [False, True]
