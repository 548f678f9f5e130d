"""The timeline marks where untrusted content came in, however far back that was."""

from contextlib import closing

from apc.server.page.views import timeline
from apc.sidecar.stores import open_store
from tests.support.paths import CASES

READER = """
agent: reader
session: {on_policy_change: replay}
tools:
  think: {props: [], resource: "{topic}"}
  fetch: {props: [%s], scope: "not has(forbidden)"}
"""


def last_record_and_landmarks(store, session):
    with closing(open_store(store)) as opened, opened.read() as reader:
        return timeline.ending_at(reader, session.id, reader.head(session.id).length, length=1)


def test_only_calls_that_ran_are_marked_and_it_says_when_there_are_more(gate_for, store):
    session = gate_for(READER % "untrusted_input").open_session("reader")
    assert session.decide("think", {"topic": "untrusted_input"})
    assert not session.decide("fetch", {"forbidden": True})
    assert all(session.decide("fetch") for _ in range(12))

    shown = last_record_and_landmarks(store, session)

    assert [entry.record["position"] for entry in shown.entries if entry.is_untrusted] == [*range(4, 14), 15]
    assert [entry.skipped for entry in shown.entries if entry.skipped] == [2, 1]
    assert shown.omits_untrusted


def test_a_replay_that_relabels_earlier_calls_is_the_entry_point(gate_for, store):
    session = gate_for(READER % "").open_session("reader")
    assert session.decide("fetch")
    assert gate_for(READER % "untrusted_input").session(session.id).decide("think", {"topic": "a"})

    entries = last_record_and_landmarks(store, session).entries

    assert [entry.record["kind"] for entry in entries if entry.is_untrusted] == ["replay"]
    assert entries[-1].follows_untrusted


def test_an_exposure_is_an_entry_point_too(gate_for, store):
    session = gate_for(READER % "").open_session("reader")
    session.record_exposure(["untrusted_input"], "the user pasted a page")
    assert session.decide("fetch")

    entries = last_record_and_landmarks(store, session).entries

    assert [entry.record["kind"] for entry in entries if entry.is_untrusted] == ["exposure"]
    assert entries[-1].follows_untrusted


def test_the_lists_show_a_label_that_was_written_during_a_read(serve):
    served = serve((CASES / "labels" / "agents.yaml").read_text())
    with served.gate("host") as gate:
        reader, writer = gate.open_session("sender"), gate.open_session("writer")
        read = reader.decide("load", {"key": "a"})
        assert all(writer.decide(*call) for call in (["browse"], ["secrets"], ["save", {"key": "a"}]))
        reader.record_result(read.id, "text")
        assert reader.decide("send").effect == "require_approval"
    browser, form = served.client(), {"token": served.token("reviewer")}
    cookies = browser.send("POST", "/login", data=form, headers={"Origin": served.url}).cookies
    assert "session holds untrusted input" in browser.send("GET", "/", cookies=cookies).text
    assert "sensitive_data" in browser.send("GET", "/sessions?agent=sender", cookies=cookies).text
    assert "<dt>Holds</dt>" in browser.send("GET", f"/sessions/{reader.id}", cookies=cookies).text
