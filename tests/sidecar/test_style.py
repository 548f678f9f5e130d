"""Style acts only far outside its band, or over a limit, and says where."""

import pytest

from apc.protocol.questions import Metric
from apc.sidecar.extract.style import measure
from tests.support.manifests import codes

AGENT = """
agent: a
session: {max_denials: 0}
style: {profile: {bands: {mean_sentence_words: [10, 14], long_word_share: [0, 0.2]}, limits: {sentence_words: 35}}}
tools:
  reply: {props: [], text_args: [body]}
  post: {props: [], text_args: [body]}
"""


def text(*paragraphs, word="word"):
    return "\n\n".join(" ".join(" ".join([word] * length) + "." for length in lengths) for lengths in paragraphs)


def test_sentences_end_at_stops_and_list_items_and_not_at_titles_or_numbers():
    found = measure(
        "body", 'Dr. J. Lee paid 1.50, e.g. today. "Why?" Steps:\n- go home\n- rest\r\n\r\n***\n\nWonderful!'
    )
    assert found.words == 13
    assert found.metrics["sentence_words"] == Metric(value=7 * 10**6, lowest_in=2, highest_in=1)
    assert found.metrics["mean_sentence_words"].value == 13 * 10**6 // 6


@pytest.mark.parametrize(
    ("body", "told"),
    [
        (text([17] * 4), None),
        (text([7] * 9), None),
        (text([59]), None),
        (f"<p>{text([12])}</p>" * 3 + f"**{text([12])}** " * 3, None),
        (text([35, 5], [10, 10, 10]), None),
        (text([16, 16], [20, 20]), "mean_sentence_words is 18 and its band is 10 to 14; see paragraph 2"),
        (text([5] * 6, [7] * 6), "mean_sentence_words is 6 and its band is 10 to 14; see paragraph 1"),
        (text([10, 10], [5, 5], [36]), "sentence_words is 36 and its limit is 35; see paragraph 3"),
        (text([12] * 5, word="notwithstanding"), "long_word_share is 1 and its band is 0 to 0.2; see paragraph 1"),
    ],
)
def test_what_is_stopped(gate_for, body, told):
    decision = gate_for(AGENT).open_session("a").decide("reply", {"body": body})
    assert [reason.message for reason in decision.reasons] == ([f"in body, {told}"] if told else [])
    assert bool(decision) == (told is None)
    assert (told or "") in decision.message


@pytest.mark.every_store
def test_denials_are_counted_for_one_tool_in_one_session_and_are_no_probing(gate_for):
    gate, wordy = gate_for(AGENT), {"body": text([70])}
    session = gate.open_session("a")
    assert session.check("reply", wordy).effect == "deny"
    effects = [session.decide(tool, wordy).effect for tool in ("reply", "post", "reply", "reply", "post")]
    assert effects == ["deny", "deny", "deny", "require_approval", "deny"]
    assert gate.open_session("a").decide("reply", wordy).effect == "deny"


def test_a_layers_denials_do_not_use_up_the_agents(gate_for):
    agent = "agent: a\nstyle: {profile: {limits: {sentence_words: 35}}}\ntools: {reply: {props: [], text_args: [body]}}"
    session = gate_for(agent + "\n---\nglobal: g\nstyle: {profile: {limits: {sentence_words: 10}}}").open_session("a")
    effects = [session.decide("reply", {"body": text(lengths)}).effect for lengths in (*[[20] * 4] * 3, [70])]
    assert effects == ["deny", "deny", "require_approval", "deny"]


def test_without_a_profile_it_records_that_it_did_not_apply(gate_for):
    gate = gate_for("agent: a\nstyle: {}\ntools: {reply: {props: [], text_args: [body]}, think: {props: []}}")
    session = gate.open_session("a")
    decision = session.decide("reply", {"body": text([70])})
    assert (decision.effect, codes(session.decide("think"))) == ("allow", [])
    assert "style noted: style did not apply" in str(gate.explain(decision.id))


@pytest.mark.parametrize("args", ["{", {"body": "Hello", "BODY": "Hello"}])
def test_a_call_that_cannot_be_read_is_denied_for_that(gate_for, args):
    assert "invalid_arguments" in codes(gate_for(AGENT).open_session("a").check("reply", args))
