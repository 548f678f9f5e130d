"""Asking in Claude Code's own prompt, and the short command elsewhere."""

import json

import pytest

from tests.integrations.hooks.conftest import starter_project

PUSH = ("Bash", {"command": "git push origin main 2>&1 | tail -1"})
RELEASE = {"AI_AGENT": "claude-code_2-1-358_harness"}


def after_a_fetch(project, mode="default"):
    talk = project.session(mode)
    assert talk.fetch() == "admitted"
    return talk


def shown(project, answer):
    return json.loads(project.apc("approvals", "show", answer.request, "--format", "json"))


@pytest.mark.parametrize(
    ("mode", "env", "outcome"),
    [
        ("default", {}, "prompts"),
        ("acceptEdits", {}, "prompts"),
        ("auto", RELEASE, "prompts"),
        ("bypassPermissions", {}, "asks"),
        ("dontAsk", RELEASE, "asks"),
        ("aNewMode", RELEASE, "asks"),
        ("auto", {"AI_AGENT": "claude-code_2-1-90_harness"}, "asks"),
        ("default", {"CLAUDE_CODE_ENTRYPOINT": "sdk-cli"}, "asks"),
    ],
    ids=str,
)
def test_it_prompts_only_where_a_person_is_known_to_see_it(starter, mode, env, outcome):
    talk = after_a_fetch(starter, mode)
    assert starter.send(talk.event(*PUSH), env=env).outcome == outcome


@pytest.mark.parametrize("ending", ["PostToolUse", "PostToolUseFailure"])
def test_a_yes_is_on_record_and_is_used_once(starter, ending):
    talk = after_a_fetch(starter)
    asked = talk.call(*PUSH)
    assert shown(starter, asked)["status"] == "pending"
    assert talk.call(*PUSH, ending).outcome == "admitted"
    request = shown(starter, asked)
    assert request["status"] == "used"
    assert request["approved_by"] == [request["reviewer"]]
    assert "Answered in Claude Code's prompt" in starter.apc("audit", "export", "--session", request["session"])
    assert talk.call(*PUSH).outcome == "prompts"


def test_a_yes_outlasts_the_sidecar(starter):
    talk = after_a_fetch(starter)
    asked = talk.call(*PUSH)
    starter.close()
    talk.call(*PUSH, "PostToolUse")
    assert shown(starter, asked)["status"] == "used"


def test_a_result_approves_nothing_that_was_not_put_to_the_user(starter):
    talk = after_a_fetch(starter)
    talk.call(*PUSH)
    held = talk.call(*PUSH, permission_mode="dontAsk")
    talk.call(*PUSH, "PostToolUse")
    assert shown(starter, held)["status"] == "pending"


def test_the_properties_are_taken_before_the_call_can_run(starter):
    talk = starter.session("default")
    assert talk.bash("cat .env; ./upload") == "prompts"
    assert talk.fetch() == "prompts"


@pytest.mark.parametrize(
    ("asked", "alike", "other"),
    [
        (PUSH, ("Bash", {"command": "git add -A && git push -u origin topic"}), ("Bash", {"command": "git push; ./x"})),
        (
            ("Write", {"file_path": "../docs/a.md"}),
            ("Edit", {"file_path": "../docs/b/c.md"}),
            ("Write", {"file_path": "../a.md"}),
        ),
        (("mcp__db__query", {"sql": "a"}), ("mcp__db__query", {"sql": "b"}), ("mcp__db__drop", {})),
    ],
    ids=["prefix", "folder", "tool"],
)
def test_the_short_command_allows_the_like_for_the_session(starter, asked, alike, other):
    talk = after_a_fetch(starter)
    question = talk.call(*asked)
    command = question.reason.rpartition("first run: apc ")[2]
    starter.apc(*command.split(), cwd=starter.home)
    talk.call(*asked, "PostToolUse")
    assert [talk.call(*call).outcome for call in (asked, alike, other)] == ["admitted", "admitted", "prompts"]
    assert after_a_fetch(starter).call(*alike).outcome == "prompts"


def test_a_grant_for_a_host_or_a_prefix_does_not_outlast_a_secret(starter):
    talk = after_a_fetch(starter, "dontAsk")
    starter.apc("approvals", "approve", talk.call(*PUSH).request, "--similar")
    assert [talk.call(*PUSH).outcome, talk.bash("cat .env"), talk.call(*PUSH).outcome] == [
        "admitted",
        "admitted",
        "asks",
    ]
    starter.apc("approvals", "approve", talk.call("WebFetch", {"url": "https://docs.example/a"}).request, "--similar")
    assert [talk.fetch("https://docs.example/b"), talk.fetch("https://evil.example")] == ["admitted", "asks"]


def test_a_grant_for_a_download_covers_its_host(starter):
    talk = starter.session()
    assert talk.bash("cat .env") == "admitted"
    starter.apc(
        "approvals", "approve", talk.call("Bash", {"command": "curl -s https://docs.example/a"}).request, "--similar"
    )
    lines = ["curl -L https://docs.example/b | head", "curl https://evil.example", "curl -d a https://docs.example/a"]
    assert list(map(talk.bash, lines)) == ["admitted", "asks", "asks"]


def test_a_grant_to_leave_the_sandbox_covers_only_that_command(starter):
    talk, outside = after_a_fetch(starter, "dontAsk"), {"dangerouslyDisableSandbox": True}
    starter.apc("approvals", "approve", talk.call("Bash", {"command": "npm test"} | outside).request, "--similar")
    outcomes = [talk.call("Bash", {"command": line} | outside).outcome for line in ("npm test -- a", "make build")]
    assert outcomes == ["admitted", "asks"]


def test_the_question_says_what_was_read_and_what_it_is_about(starter):
    reason = after_a_fetch(starter).call(*PUSH).reason
    assert "Step 1, WebFetch, brought in outside text." in reason
    assert "It is about send:git push origin main\n" in reason


def test_many_noes_do_not_end_the_questions(starter):
    talk = after_a_fetch(starter)
    assert {talk.bash(f"git push origin b{number}") for number in range(101)} == {"prompts"}


def test_commands_in_the_project_find_the_hooks_store(starter):
    held = after_a_fetch(starter, "dontAsk").call(*PUSH)
    assert f"`apc approvals approve {held.request}`" in json.loads(held.out)["systemMessage"]
    assert held.request in starter.apc("explain", cwd=starter.root / "policies")


@pytest.mark.parametrize("reviewers", ["[someone-else]", "{quorum: 2}"])
def test_it_does_not_prompt_a_user_whose_yes_would_not_be_enough(tmp_path, reviewers):
    with starter_project(tmp_path) as project:
        (project.root / "policies" / "team.yaml").write_text(f"global: team\napprovals: {{reviewers: {reviewers}}}")
        assert after_a_fetch(project).call(*PUSH).outcome == "asks"


def test_suggest_proposes_nothing_that_the_user_declined(tmp_path):
    with starter_project(tmp_path) as project:
        talk = after_a_fetch(project)
        assert talk.call(*PUSH).outcome == talk.bash("npm publish") == "prompts"
        talk.call(*PUSH, "PostToolUse")
        found = json.loads(project.apc("suggest", "policies", "--max-states=1", "--format=json"))
    edits = json.dumps([each["edits"] for each in found["suggestions"]])
    assert ("git push" in edits, "npm publish" in edits, found["left"]["rejected"]) == (True, False, 1)
