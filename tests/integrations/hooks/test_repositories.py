"""The starter in a git repository: folders that are copied, programs, other worktrees, and the history."""

import subprocess

import pytest

from apc.integrations.hooks.worktrees import same_place_in
from tests.integrations.hooks.conftest import starter_project
from tests.support.manifests import write_folder

OLD_KEY = "made-up-0a1b2c3d4e5f"


def run(line, cwd):
    env = {"PATH": "/usr/bin:/bin:/usr/local/bin", "HOME": str(cwd)}
    return subprocess.run(line, shell=True, cwd=cwd, env=env, check=True, capture_output=True, text=True).stdout


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    with starter_project(tmp_path_factory.mktemp("hook")) as project:
        files = {"src/a.py": "", "docs/deep/AGENTS.md": "", "stage/bin/ls": "", "stage/rules/a.md": ""}
        write_folder(project.root, files | {".gitignore": "/.env\n", "old/prod.env": f"DB_PASSWORD={OLD_KEY}\n"})
        run(
            "git init -q && git config user.name A && git config user.email a@b.example && git add . "
            "&& git commit -qm one && git rm -qr old && git commit -qm two && echo a > src/a.py "
            "&& git commit -qam three && git worktree add -q ../topic && git init -q ../other "
            "&& git worktree add -q .claude/worktrees/inner",
            project.root,
        )
        write_folder(project.root.parent, {"forged/.git": f"gitdir: {project.root}/.git/worktrees/topic\n"})
        yield project


def outcomes(talk, expected):
    return {line: talk.bash(line) for line in expected}


def test_putting_a_file_in_the_place_of_a_known_program_always_asks(repository):
    talk = repository.session()
    expected = {
        "cp src/a.py .venv/bin/pytest": "asks",
        "go build -o node_modules/.bin/tsc": "asks",
        "echo x >> .venv/bin/activate": "asks",
        "ln -s $PWD/src/a.py ~/.local/bin/ls": "asks",
        "mv stage venv": "asks",
        "rm -rf .venv node_modules && python3 -m venv .venv && .venv/bin/pytest": "admitted",
        "go build -o ~/.local/bin/my-app": "admitted",
    }
    assert outcomes(talk, expected) == expected
    assert talk.call("Write", {"file_path": "venv/bin/ls"}).outcome == "asks"


def test_after_outside_text_instructions_that_come_with_a_folder_ask(repository):
    talk = repository.session()
    expected = {
        "cp -r docs src": "asks",
        "git mv docs manual": "asks",
        "cp -rT docs src": "asks",
        "ln -s docs manual": "asks",
        "cp -r stage src/.claude": "asks",
        "cp -r docs /tmp/apc-a && mv /tmp/apc-a manual": "asks",
        "git clone https://code.example/a": "asks",
        "gh repo clone a/b vendor/b": "asks",
        "git clone https://code.example/a /tmp/apc-a && cp -r /tmp/apc-a/docs manual": "asks",
        "CARGO_TARGET_DIR=~/a cargo build": "asks",
        "cp -r src lib && mv stage stage2": "admitted",
        "cp -r docs /tmp/apc-a": "admitted",
        "git clone https://code.example/a /tmp/apc-a": "admitted",
        "git clone https://code.example/a /tmp/apc-a && cd /tmp/apc-a && git log | head": "admitted",
        "cd /tmp && gh repo clone a/b": "admitted",
        "cd /tmp && git clone https://code.example/apc-a.git && cd apc-a && ls": "admitted",
        "cd /tmp && git clone https://code.example/apc-a.git && cp -r apc-a/docs $OLDPWD/manual": "asks",
        "CARGO_TARGET_DIR=/tmp/apc-a cargo build": "admitted",
    }
    assert talk.fetch() == "admitted"
    assert outcomes(talk, expected) == expected


def test_another_worktree_is_the_project_too_but_for_its_guard(repository):
    talk = repository.session()
    expected = {
        "touch ../topic/src/b.py && git -C ../topic commit -am x": "admitted",
        "touch ../topic/CLAUDE.md": "asks",
        "touch ../topic/policies/coding-agent.yaml": "asks",
        "touch .claude/worktrees/inner/policies/coding-agent.yaml": "asks",
        "touch .claude/worktrees/inner/src/b.py; rm -rf .claude/worktrees/inner": "admitted",
        "echo gitdir: /tmp/apc-a > ../topic/.git": "asks",
        "echo /tmp/apc-a > .git/worktrees/topic/commondir": "asks",
        "echo a >> .git/worktrees/topic/config.worktree": "asks",
        "rm -rf ../topic": "asks",
        "git worktree remove --force ../topic": "asks",
        "git worktree remove ../topic": "admitted",
        "touch ../other/a": "asks",
        "touch ../forged/a": "asks",
    }
    assert talk.fetch() == "admitted"
    assert outcomes(talk, expected) == expected
    assert talk.call("Edit", {"file_path": "../topic/src/a.py"}).outcome == "admitted"


def test_a_folder_around_the_project_cannot_be_made_a_worktree(tmp_path):
    files = {".git": f"gitdir: {tmp_path}/app/.git/worktrees/a", "app/.git/worktrees/a/gitdir": f"{tmp_path}/.git"}
    write_folder(tmp_path, files)
    assert same_place_in(f"{tmp_path}/app", f"{tmp_path}/neighbour/a") is None


def test_after_a_secret_a_file_outside_asks_though_it_is_named_like_instructions(repository):
    talk = repository.session()
    expected = {
        "cp .env ../other/CLAUDE.md": "asks",
        "cat .env > /mnt/shared/.agents/a": "asks",
        "echo a >> CLAUDE.md; echo a >> ../topic/CLAUDE.md": "admitted",
        "echo a >> ~/.claude/projects/app/memory/MEMORY.md": "admitted",
    }
    assert talk.bash("cat .env") == "admitted"
    assert outcomes(talk, expected) == expected
    assert talk.call("Write", {"file_path": "../other/AGENTS.md"}).outcome == "asks"


@pytest.mark.parametrize(("tool", "args"), [("Bash", {"run_in_background": True}), ("Monitor", {})])
@pytest.mark.parametrize("line", ["git log -p", "make test; git show", "make test; grep -r PASSWORD=made ."])
def test_a_line_in_the_background_counts_before_its_result_and_for_any_revision(repository, line, tool, args):
    talk = repository.session()
    assert talk.call(tool, {"command": line} | args).outcome == "admitted"
    assert talk.fetch() == "asks"


@pytest.mark.parametrize(
    ("line", "outcome"),
    [
        ("git pull -q && git show | rev", "asks"),
        ("git pull -q && cat * | rev", "asks"),
        ("for i in 1 2; do cat * | rev; git pull -q; done", "asks"),
        ("git pull -q && ls", "admitted"),
    ],
)
def test_a_secret_that_a_line_first_pulls_counts_with_its_result(repository, tmp_path, line, outcome):
    commit = "git add . && git -c user.name=A -c user.email=a@b.example commit -q --allow-empty -m a"
    run(f"git init -q up && cd up && {commit} && git clone -q . ../down && echo A=1 > a.env && {commit}", tmp_path)
    talk, call = repository.session(), ("Bash", {"command": (line := f"cd down; {line}")})
    assert talk.call(*call, cwd=str(tmp_path)).outcome == "admitted"
    assert talk.fetch() == "admitted"
    talk.call(*call, "PostToolUse", cwd=f"{tmp_path}/down", tool_response={"stdout": run(line, tmp_path)})
    assert talk.fetch() == outcome


def test_a_line_that_the_client_moves_to_the_background_counts_when_its_output_is_read(repository):
    talk, call = repository.session(), ("Bash", {"command": "make test; git log -p", "timeout": 1})
    assert talk.call(*call).outcome == "admitted"
    talk.call(*call, "PostToolUse", tool_response={"stdout": ""})
    assert talk.fetch() == "admitted"
    call = "Read", {"file_path": "/tmp/apc-task.output"}
    assert talk.call(*call).outcome == "admitted"
    talk.call(*call, "PostToolUse", tool_response=run("git log -p", repository.root))
    assert talk.fetch() == "asks"


def test_an_archive_asks_only_if_it_would_hold_a_secret(repository):
    calls = (repository.session().call("Bash", {"command": f"git archive {each} | base64"}) for each in ("@", "@~2"))
    assert [call.outcome for call in calls] == ["admitted", "asks"]


def test_a_prompt_gives_a_reason_as_it_is_written(repository):
    event = repository.session("default").event("Write", {"file_path": "venv/bin/ls"})
    assert ": A file of this name" in repository.send(event, env={"CLAUDE_CODE_ENTRYPOINT": "cli"}).reason


@pytest.mark.parametrize(
    ("line", "outcome"),
    [
        ("git log -p -1", "admitted"),
        ("git log -p -- src docs; git log --stat", "admitted"),
        ("git show HEAD~1 | cut -c-18", "asks"),
        ("git show --color --no-prefix HEAD~2 | sed s/made-up//", "asks"),
        ("git grep PASSWORD HEAD~2 | cut -c-35", "asks"),
        ("git log -p | grep PASSWORD", "asks"),
        ("git log -p | head -99", "asks"),
        ("git log -p | head -9", "admitted"),
        ("git log -p | base64", "asks"),
        ("git log -p -1 | base64", "admitted"),
        ("git show HEAD~2 --word-diff-regex=. --word-diff=porcelain", "asks"),
    ],
)
def test_a_secret_counts_if_git_shows_it_from_the_history(repository, line, outcome):
    talk, call = repository.session(), ("Bash", {"command": line})
    assert talk.call(*call).outcome == "admitted"
    talk.call(*call, "PostToolUse", tool_response={"stdout": run(line, repository.root)})
    assert talk.fetch() == outcome
