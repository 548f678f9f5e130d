"""An address list is read as mail programs read it, or it is refused."""

import random

import pytest

from apc.sidecar.extract.filters import addresses
from apc.sidecar.extract.strict_json import Unreadable
from apc.sidecar.extract.values import is_address_list, spelled
from apc.sidecar.flows.user_request import UserRequest
from tests.support.mail import deliverable

ANN, BO = "ann@corp.example", "bo@corp.example"
READ = {
    f'"Lee, Ann" <{ANN}>': [ANN],
    f'"Lee; Ann" <{ANN}>; "Wu, Bo" <{BO}>;': [ANN, BO],
    rf'"Ann \"Al\" Lee, Jr. \\" <{ANN}>': [ANN],
    f'"Lee, Ann @ Sales" <{ANN}>': [ANN],
    f'"Lee, Ann ({ANN})" <{ANN}>': [ANN],
    f'"{BO}" <{ANN}>': [ANN],
    f"{ANN} (Lee, Ann (Sales: EU)), (nobody), ,{BO}": [ANN, BO],
    r"Ann(a \) b) <ann(c)@(d)corp.example(e)>": [ANN],
    f'Our team: {ANN}, "Wu, Bo" <{BO}>;, Others:;': [ANN, BO],
    f'"Is x=? ok" <{ANN}>': [ANN],
    f"Team: {ANN}; {BO}": [ANN, BO],
    f"Dr. Ann B. Lee (HR) <{ANN}>": [ANN],
    f"Ann [HR] 100%! <{ANN}>": [ANN],
    f"李，安\u3000様 <{ANN}>, Zoë (é) <zoë@corp.example>": [ANN, "zoë@corp.example"],
    '"Ann"@corp.example': [ANN],
    '"Ann Lee"@corp.example': ['"ann lee"@corp.example'],
    "Jo (x) <jo@MÜLLER.example>, al@xn--mller-kva.example": ["jo@xn--mller-kva.example", "al@xn--mller-kva.example"],
}


@pytest.mark.parametrize(("text", "expected"), READ.items())
def test_a_valid_list_is_read(text, expected):
    assert addresses(text) == expected
    assert addresses(", ".join(expected)) == expected
    assert is_address_list(text)


def test_a_list_may_be_folded_between_its_entries_and_nowhere_else(gate_for):
    facts = "resource: 'email:{to|email}', trusted_args: {to: email}, recipients: ['*@corp.example']"
    manifest = "agent: a\nprovenance: {kinds: {email: {allow: ['*@corp.example']}}}\ntools: {send: {props: [], %s}}"
    session = gate_for(manifest % facts).open_session("a")
    for to in (f"{ANN},\t{BO}", f"Ann\t<{ANN}>", f"{ANN},\r\n {BO}"):
        assert session.decide("send", {"to": to})
    for to in (f"{ANN},\r\nBcc: {BO}", f'"a\r\n eve@evil.example" <{ANN}>', f"{ANN},\n {BO}"):
        assert session.decide("send", {"to": to}).effect == "deny"


ROUTED = ["eve%evil.example@corp.example", "evil.example!eve@corp.example", "eve＠evil.example，ann@corp.example"]
ENCODED = [f"=?utf-8?q?eve=40evil=2Eexample=2C?= <{ANN}>", "=?utf-8?b?ZXZl?=@corp.example", f"{ANN} (=?a?q?b?=)"]
REFUSED = {
    "route mail": [*ROUTED, 'Ann <"eve%evil.example"@corp.example>', "eve﹫evil.example@corp.example"],
    "encoded word": [*ENCODED, rf'"=\?utf-8?q?eve=40evil=2Eexample=2C?=" <{ANN}>'],
    "source route": [f"<@evil.example:{ANN}>", f"Ann <@a.example,@evil.example:{ANN}>"],
    "full-width `@`": [f"eve＠evil.example，Ann <{ANN}>"],
    "another address": [
        f'"a, eve@evil.example, b" <{ANN}>',
        f'"a，eve@evil.example，b" <{ANN}>',
        f'"<eve@evil.example>" <{ANN}>',
        f'"a, {ANN} .evil.example, b" <{ANN}>',
        f"(() eve@evil.example) {ANN}",
        rf'"a\" eve@evil.example \"" <{ANN}>',
    ],
    "special character": ['"eve@evil.example"@corp.example', '"a,b"@corp.example', '"ann "@corp.example'],
    "do not pair up": [f'"Ann <{ANN}>', f"{ANN} (a", f"a) <{ANN}>", "(" * 5000 + ")" * 5000 + ANN],
    "starts no group": [f"mailto:{ANN}", f"Team: {ANN}, {BO}"],
    "cannot be read": [f"Lee, Ann <{ANN}>", "a@evil.example (b) .corp.example", f"A: B: {ANN};", f"(a) \xa0{ANN}"],
    "disagree": ["a@straße.example"],
    "over 998": ["a " * 500 + f"<{ANN}>"],
    "over 65,536": [f"{ANN}," * 5000],
}


@pytest.mark.parametrize(
    ("cause", "text"),
    [(cause, text) for cause, texts in REFUSED.items() for text in texts],
    ids=lambda text: ascii(text[:50]),
)
def test_a_refusal_names_its_cause(cause, text):
    with pytest.raises(Unreadable, match=cause):
        addresses(text)


def test_no_mail_program_finds_a_recipient_that_is_not_reported():
    dice, read = random.Random(11), 0
    pieces = [*'""(),,;:<>@\\.[] ', ", ", "a", "eve@evil.example", "eve@evil.example", ".evil.example", ANN, "(b)"]
    forms = [
        '"{}" <%s>',
        "%s ({})",
        "({}) %s",
        "{} <%s>{}",
        "{}: %s{};",
        '"{}" <%s>, "{}" <%s>',
        "ann({})@corp.example",
    ]
    for _ in range(2000):
        noise = ("".join(dice.choices(pieces, k=dice.randint(0, 5))) for _ in "ab")
        text = dice.choice(forms).format(*noise).replace("%s", ANN)
        try:
            reported = addresses(text)
        except Unreadable:
            continue
        read += 1
        assert deliverable(text) <= set(reported), text
    assert read > 400


@pytest.mark.parametrize("kind", ["email", "", "name"])
@pytest.mark.parametrize("text", [*ROUTED, *ENCODED, f"@evil.example:{ANN}"])
def test_a_routed_or_encoded_address_is_plain_under_no_kind(kind, text):
    assert [each.is_plain for each in spelled(kind, text)] == [False]


def test_the_user_may_still_choose_a_routed_address():
    [address] = spelled("email", ROUTED[0])
    assert address.is_readable
    assert UserRequest(f"Write to {ROUTED[0]}.").holds("email", address.text)
    assert all(spelled("", text)[0].is_plain for text in ("Up 5%!", ANN))


@pytest.mark.parametrize("asked", ["Jo@Bücher.Müller.example", "jo@xn--bcher-kva.müller.example"])
@pytest.mark.parametrize("sent", ["jo@bücher.müller.example", "jo@xn--bcher-kva.xn--mller-kva.example"])
def test_a_request_vouches_for_a_domain_in_either_spelling(asked, sent):
    [address] = spelled("email", sent)
    assert UserRequest(f"发给【{asked}】").holds("email", address.text)
    assert not UserRequest(f"Write to {asked}.org or x{asked}").holds("email", address.text)


def test_a_request_does_not_vouch_for_a_sentence_as_a_domain():
    [address] = spelled("email", "bo@corp.com或者gmail.com")
    assert not UserRequest("发给bo@corp.com或者gmail.com").holds("email", address.text)


@pytest.mark.parametrize(
    "text",
    [
        *ROUTED,
        *ENCODED,
        *(f" {ANN}\n", f"{ANN} {BO}\n{ANN}", f"mailto:{ANN}?subject=a", f"{ANN}, x", f"x; {ANN}; y", f"'{ANN}'"),
        *("a@[192.0.2.1]", "a@192.0.2.1", "root@localhost", "a@hq.corp", "用户@例子.中国", "evil.example!eve"),
        *(f"<@a.example,@b.example:{ANN}>", f'["{ANN}", "{BO}"]', f"Lee, Ann B. <{ANN}>"),
        *(f"{ANN}, Ann Lee, Bob Ray", f"Lee, Ann Marie, Dr <{ANN}>", f"李明, 王伟 <{ANN}>"),
        *("=?utf-8?q?eve=40evil=2Eexample?=", "eve＠evil。example", "eve @ evil.example\u200b", "a@straße.example"),
    ],
)
def test_what_a_lenient_mail_program_takes_for_recipients(text):
    assert is_address_list(text)


@pytest.mark.parametrize(
    "text",
    [
        *("Please ask kim@client.example about it.", "Hello, please cc bob@x.example, and me"),
        *(f"Ask Ann <{ANN}> about it.", f"Thanks,\nAnn\n{ANN}", f"Write to our team: {ANN} (thanks)"),
        *(f"Contact {ANN}", f"Re: {ANN}"),
        *(f"请联系{ANN}", f"请联系{ANN}谢谢", f"请联系：{ANN}。", f"{ANN}，谢谢", f"{ANN}に送ってください"),
        *("", "Hello!", "@handle", "@ann@social.example", "lodash@4.17.21", "pkg@latest", "icon@2x.png"),
        *(f"https://a.example/?to={ANN}", "git@github.com:a/b.git", "=?utf-8?q?Hello?=", "=?utf-8?b?a?="),
    ],
)
def test_what_only_mentions_an_address_or_looks_like_one(text):
    assert not is_address_list(text)
