"""apc suggest, for a developer whose coding agent asks too often."""

import pytest
from click.testing import CliRunner

from apc.analysis.suggest.splicing import stated
from apc.cli import main
from apc.language.definitions import pin_of
from tests.analysis.recording import erase_arguments
from tests.analysis.suggesting import accepting, summary
from tests.support.stores import dump, sql

CODER = """\
agent: desk  # mine
roles: [careful]
tools:
  browse: {props: [untrusted_input, sensitive_data], resource: []}
  shell: {props: [state_change_or_egress], class: run, resource: "{effects}"}
properties:
  check: egress
  exempt:
    - {classes: [run], resources: ["sync:**"]}
    - {classes: [run], resources: ["local:**", "file:**", "write:**"]}  # everyday
---
role: careful
properties:
  check: egress
  exempt:
    - classes: [run]
      resources:
        - "local:**"  # everyday
        - "file:**"
"""
OWN, ROLES = "properties.exempt[1].resources", "properties.exempt[0].resources"
PUSH, PUBLISH = "send:git push origin main", "send:npm publish"


def both(*globs):
    return [("append", key, glob) for key in (OWN, ROLES) for glob in globs]


def work(desk, *lines, answer="approve"):
    desk.open().call("browse")
    for line in lines:
        desk.call("shell", answer, effects=line if isinstance(line, list) else [line])
    return desk


def test_one_glob_joins_the_exemption_of_each_policy_and_the_questions_end(desk_for, store, gate_for):
    desk = work(desk_for(CODER), ["local:go test ./...", PUSH], "send:git push", "local:ls", "unknown:./go.sh -n")
    work(desk, "send:git push fork a/b", answer=None)
    before = dump(store)

    result = desk.suggest()

    assert summary(result) == [(3, *both("send:git push", "send:git push **")), (1, *both("unknown:./go.sh **"))]
    first = result["suggestions"][0]
    assert first["answers"] == {"approved": 2, "pending": 1}
    [widening] = first["diff"][0]["widenings"][:1]
    assert (widening["subject"], widening["old"], widening["new"]) == ("shell", "require_approval", "allow")
    assert (desk.content, dump(store)) == (CODER.encode(), before)

    assert "removes 3 questions" in desk.run(*accepting(first)).stdout
    added = CODER.replace('"write:**"', '"write:**", "send:git push", "send:git push **"')
    assert desk.content.decode() == f'{added}        - "send:git push"\n        - "send:git push **"\n'
    assert summary(desk.suggest()) == summary(result)[1:]
    session = gate_for(desk.content.decode()).open_session("desk")
    assert session.decide("browse")
    assert [bool(session.decide("shell", {"effects": [line]})) for line in (PUSH, PUBLISH)] == [True, False]
    assert "no suggestion has the id" in desk.run(*accepting(first)).stderr


@pytest.mark.parametrize("reason", ["Nothing leaves.", "Nothing leaves  # why", ">-\n        Nothing\n        leaves."])
def test_a_reason_says_once_which_globs_it_is_not_for(desk_for, reason):
    text = CODER.replace("    - classes: [run]\n", f"    - classes: [run]\n      reason: {reason}\n")
    desk = work(desk_for(text), PUSH, PUSH, PUBLISH)
    true = "Nothing leaves. Each resource after `file:**` was added by apc suggest, and not for this reason."

    result = desk.suggest()
    assert ("set", "properties.exempt[0].reason", true) in summary(result)[0]
    desk.run(*accepting(result["suggestions"][0]))
    later = desk.suggest()
    assert summary(later) == [(1, *both(PUBLISH))]
    desk.run(*accepting(*later["suggestions"]))

    [exemption] = stated(desk.content, "agent.yaml")["role:careful"]["properties"]["exempt"]
    assert (exemption["reason"], exemption["resources"][2:]) == (true, ["send:git push **", PUBLISH])


def test_a_reason_beside_a_raised_number_is_shown(desk_for):
    rule = "{tools: [pay], when: amount > 100, effect: require_approval, reason: Over 100 is much.}"
    desk = desk_for(f"agent: desk\ntools: {{pay: {{props: [state_change_or_egress]}}}}\nrules: [{rule}]")
    desk.call("pay", amount=150)
    assert "check that its reason still holds: Over 100 is much." in desk.run().stdout


def test_a_rejected_call_is_never_covered_even_from_a_session_that_is_not_chosen(desk_for):
    desk = work(desk_for(CODER), ["local:ls", "send:git push --force"], [PUBLISH, "send:curl x"], answer="reject")
    work(desk, PUSH, PUSH, PUBLISH)
    assert desk.suggest()["left"] == {"rejected": 2, "like_rejected": 1, "no_edit": 0, "further": 0}
    for words in ([], ["--session", desk.session.id]):
        assert summary(desk.suggest(*words)) == [(2, *both(PUSH))]


def test_nor_is_one_whose_resource_content_has_hidden(desk_for):
    desk = desk_for(f"{CODER}content: {{deny: [email], effect: require_approval}}")
    work(desk, "send:git push kim@corp.example", answer="reject")
    work(desk, PUSH, "unknown:./go.sh -n")
    assert summary(desk.suggest()) == [(1, *both("unknown:./go.sh **"))]


def test_a_models_text_stays_text(desk_for):
    tricky = "doc:a\"], x: ['b' # \\ &c é"
    hostile = [
        "doc:*",
        "send:git * x",
        "doc:a?",
        "unknown:sh",
        "unknown:python3 -c 1",
        "write-outside:/⋯",
        "doc:\u202e",
    ]
    desk = work(desk_for(CODER), *hostile, tricky, "send:git commit -m \u202e*")

    result = desk.suggest()

    assert summary(result) == [(1, *both(tricky)), (1, *both("send:git commit **"))]
    assert result["left"]["no_edit"] == len(hostile)
    printed = desk.run(*accepting(*result["suggestions"])).stdout
    assert ("\u202e" in printed, "\\u202e" in printed, desk.content.isascii()) == (False, True, True)
    assert desk.suggest()["questions"] == len(hostile)


def test_the_count_is_less_the_calls_that_relied_on_a_grant(desk_for):
    grants = "approvals: {grants: [{classes: [run], max_uses: 9, ttl_seconds: 900}]}\nproperties:"
    desk = work(desk_for(CODER.replace("properties:", grants)), PUSH, PUSH)
    desk.call("shell", grant=True, effects=[PUSH])
    assert desk.call("shell", None, effects=[PUBLISH])
    [found] = desk.suggest()["suggestions"]
    assert (len(found["removed"]), found["added"], found["count"]) == (3, 1, 2)


def test_and_less_those_that_ask_after_a_call_which_now_runs(desk_for, replay):
    pair = "prohibited_pairs: [{pair: [run, browse], effect: require_approval}]"
    desk = desk_for(f"{CODER}{pair}\nrules: [{{resources: ['send:*'], effect: require_approval}}]")
    for _ in range(2):
        desk.open().call("shell", effects=[PUSH])
    desk.open().call("shell", None, effects=[PUSH])
    assert desk.call("browse", None)
    [found] = desk.suggest()["suggestions"]
    assert (len(found["removed"]), found["added"], found["count"]) == (3, 1, 2)

    desk.run(*accepting(found))
    flipped = [flip for session in replay(desk.folder)["sessions"] for flip in session["flips"]]
    assert sorted(flip["decision"] for flip in flipped if flip["now"] == "allow") == sorted(found["removed"])
    assert [flip["subject"] for flip in flipped if flip["now"] != "allow"] == ["browse"]


def test_monitored_findings_count_even_once_their_arguments_are_erased(desk_for, store):
    desk = work(desk_for(CODER.replace("roles: [careful]", "enforcement: monitor")), PUSH, PUSH, "local:ls")
    for _ in range(2):
        [found] = (result := desk.suggest())["suggestions"]
        assert (summary(result), found["answers"]) == ([(2, ("append", OWN, "send:git push **"))], {"monitored": 2})
        assert found["diff"][0]["widenings"]
        erase_arguments(store)


def test_a_list_that_an_alias_shares_is_left_alone(desk_for):
    shared = """
        agent: desk
        x-safe: &safe ["local:**"]
        tools:
          browse: {props: [untrusted_input, sensitive_data], resource: []}
          shell: {props: [state_change_or_egress], resource: "{effects}"}
          post: {props: [state_change_or_egress], resource: "{effects}"}
        properties: {exempt: [{tools: [shell], resources: *safe}, {tools: [post], resources: *safe}]}
    """
    exemption = {"tools": ["shell"], "resources": ["local:go vet **", "send:git push **"]}
    result = work(desk_for(shared), ["local:go vet .", PUSH]).suggest()
    assert summary(result) == [(1, ("append", "properties.exempt", exemption))]


def test_command_lines_and_a_file_from_windows(desk_for):
    text = CODER.replace("{effects}", "cmd:{command|shell}").replace('"local:**"', '"cmd:ls"')
    text = text.replace('"sync:**"', '"cmd:pwd"').replace("file:**", "cmd:cd **").replace("write:**", "cmd:true")
    saved = f"\ufeff{text}".replace("\n", "\r\n").encode()
    desk = desk_for({"agent.yaml": saved})
    desk.call("browse")
    desk.call("shell", command="cd a && npm run build -- -w")
    desk.call("shell", command="npm run build $X")

    [found] = desk.suggest()["suggestions"]

    assert (found["count"], desk.run(*accepting(found)).exit_code) == (1, 0)
    glob = b'"cmd:npm run build **"'
    assert desk.content == saved.replace(b'"cmd:true"', b'"cmd:true", ' + glob) + b"        - " + glob + b"\r\n"


def test_write_asks_about_each_and_writes_nothing_without_answers(desk_for, store):
    desk = work(desk_for(CODER), PUSH, PUSH, PUBLISH)

    def answering(text):
        return CliRunner().invoke(main, ["suggest", str(desk.folder), "--store", str(store), "--write"], input=text)

    unanswered = answering("y\n")
    assert (unanswered.exit_code, "nothing was written" in unanswered.stderr) == (2, True)
    assert desk.content == CODER.encode()
    assert answering("n\ny\n").exit_code == 0
    assert (b"npm publish" in desk.content, b"git push" in desk.content) == (True, False)


def test_a_file_that_is_saved_meanwhile_is_not_overwritten(desk_for, monkeypatch):
    desk, newer = work(desk_for(CODER), PUSH), f"{CODER}# newer\n"
    monkeypatch.setattr("click.confirm", lambda _: (desk.folder / "agent.yaml").write_text(newer))
    result = desk.run("--write")
    assert (result.exit_code, "changed while this ran" in result.stderr, desk.content) == (1, True, newer.encode())


OUTCOME = """
    agent: desk
    tools: {read: {props: []}, send: {props: []}}
    irreversible: [read, send]
    outcomes: {never: [{id: leak, sequence: STEPS}]}
"""


@pytest.mark.parametrize("mode", ["enforce", "monitor"])
def test_an_edit_that_breaks_an_outcome_is_refused(desk_for, mode):
    desk = desk_for(f"{OUTCOME.replace('STEPS', '[send]')}    enforcement: {mode}")
    desk.call("send")
    before, [found] = desk.content, desk.suggest()["suggestions"]
    assert [(each["was"], each["status"]) for each in found["outcomes"]] == [("proved", "violated")]
    refused = desk.run(*accepting(found))
    assert (refused.exit_code, "BREAKS never leak" in refused.stdout) == (1, True)
    assert "Not offered" in desk.run("--write").stdout
    assert desk.run(*accepting(found), "--max-states", 1).exit_code == 1
    assert desk.content == before
    assert desk.run(*accepting(found), "--break-outcomes").exit_code == 0
    assert desk.content == before.replace(b"[read, send]", b"[read]")


def test_so_are_two_that_break_one_only_together(desk_for):
    desk = desk_for(OUTCOME.replace("STEPS", "[read, send]"))
    desk.call("read")
    desk.call("send")
    found = desk.suggest()["suggestions"]
    assert [each["breaks_an_outcome"] for each in found] == [False, False]
    refused = desk.run(*accepting(*found))
    assert (refused.exit_code, "BREAKS never leak" in refused.stderr) == (1, True)
    assert "outcomes that still hold: 1 of 1" in desk.run(*accepting(found[0])).stdout


@pytest.mark.every_store
def test_bad_input(desk_for, store, apc):
    desk = work(desk_for(CODER), PUSH)
    assert [desk.run(*words).exit_code for words in (["--accept", "x"], ["--write", "--format", "json"])] == [2, 2]
    assert apc("suggest", desk.folder).exit_code == 3
    sql(store, f"DELETE FROM records WHERE session_id = '{desk.session.id}' AND position = 2")
    broken = desk.run()
    assert (broken.exit_code, broken.stdout) == (1, "0 questions in 0 sessions\n")
    assert "record 2 was removed" in broken.stderr


@pytest.mark.parametrize("unsettled", ["session: {max_lifetime_spend_usd: 5}", ""])
def test_sessions_from_before_an_edit_still_count_under_a_pin_or_a_ceiling(desk_for, unsettled):
    listed = {"description": "Posts."}
    tool = f"{{props: [], definition_sha256: '{pin_of(listed)}'}}"
    desk = desk_for(f"agent: desk\nirreversible: [a, b]\ntools: {{a: {tool}, b: {tool}}}\n{unsettled}").open()
    for name in "aab":
        desk.gate.approve(desk.session.decide(name, definition=listed).approval_id, "ann")
        assert desk.session.decide(name, definition=listed)
    desk.run(*accepting(desk.suggest()["suggestions"][0]))
    result = desk.suggest()
    assert (result["questions"], summary(result)) == (1, [(1, ("remove", "irreversible[0]", None))])
