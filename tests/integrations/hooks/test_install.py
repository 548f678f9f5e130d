import codecs
import json
import shlex
import shutil
from contextlib import closing
from pathlib import Path

import pytest

from apc.manifest.json_text import comments_in, without_comments
from apc.opa.binary import find_opa
from tests.integrations.hooks.support import Project
from tests.support.manifests import write_folder

EVENTS = ("PreToolUse", "PostToolUse", "PostToolUseFailure", "UserPromptSubmit", "SessionStart")
LOCAL = Path(".claude/settings.local.json")
THEIRS = {"type": "command", "command": "echo 'apc hook claude-code is next'"}
SETTINGS = {
    "zeta": "ü \ud800",
    "hooks": {"Stop": [{"hooks": [THEIRS]}], "PreToolUse": [{"matcher": "Bash", "hooks": [THEIRS], "x": 1}]},
    "alpha": {"unknown": [1.5, None]},
}


@pytest.fixture
def install(apc, tmp_path, monkeypatch):
    monkeypatch.setenv("APC_OPA", str(find_opa()))
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.delenv("CLAUDE_CONFIG_DIR", raising=False)
    write_folder(Path("it's a $policy"), "agent: coder\ntools: {Read: {props: []}}")
    LOCAL.parent.mkdir()
    return lambda *words: apc("hook", "install", "claude-code", "--manifests=it's a $policy", "--agent=coder", *words)


def ours(path=LOCAL, event="PreToolUse"):
    hooks = [hook for group in json.loads(path.read_bytes())["hooks"][event] for hook in group["hooks"]]
    [hook] = [hook for hook in hooks if hook != THEIRS]
    return hook


def test_the_installed_command_decides_from_any_folder_and_blocks_if_apc_is_gone(install, tmp_path):
    assert install("--wait=100").exit_code == 0
    hook = ours()
    assert [ours(event=event) for event in EVENTS] == [hook] * 5
    assert (hook["onFailure"], hook["timeout"]) == ("block", 130)
    with closing(Project(tmp_path)) as project:
        event = project.session().event("Write", {})
        assert project.send(event, command=["sh", "-c", hook["command"]]).outcome == "denied"
        gone = hook["command"].replace(shlex.split(hook["command"])[0], "/no/python", 1)
        assert project.send(event, command=["sh", "-c", gone]).status == 2
    assert (tmp_path / "state" / "apc" / "claude-code.db").exists()


def test_nothing_is_lost_and_uninstalling_gives_the_file_back(install, apc):
    target = Path("dotfiles.json")
    text = (json.dumps(SETTINGS, indent="\t", ensure_ascii=False) + "\n").replace("\n", "\r\n")
    target.write_bytes(before := codecs.BOM_UTF8 + text.encode(errors="backslashreplace"))
    target.chmod(0o640)
    LOCAL.symlink_to(target.absolute())
    assert install().exit_code == 0
    assert "hook claude-code" in ours(target)["command"]
    assert (LOCAL.is_symlink(), target.stat().st_mode & 0o777) == (True, 0o640)
    assert apc("hook", "uninstall", "claude-code").exit_code == 0
    assert target.read_bytes() == before


def test_installing_again_changes_nothing_or_replaces_the_entry(install):
    install()
    first = LOCAL.stat().st_ino
    assert "already" in install().stdout
    assert LOCAL.stat().st_ino == first
    settings = json.loads(LOCAL.read_text())
    settings["hooks"]["PreToolUse"][0] |= {"matcher": "Bash", "hooks": [ours(), THEIRS]}
    LOCAL.write_text(json.dumps(settings))
    install("--wait=5")
    assert json.loads(LOCAL.read_text())["hooks"]["PreToolUse"] == [
        {"matcher": "Bash", "hooks": [THEIRS]},
        {"matcher": "*", "hooks": [ours()]},
    ]
    assert "--wait 5" in ours(event="PostToolUse")["command"]


def test_the_script_is_named_by_its_path_and_known_again(install, monkeypatch):
    (script := Path("my bin/apc").absolute()).parent.mkdir()
    script.touch()
    monkeypatch.setattr("sys.argv", ["my bin/apc"])
    install()
    install("--wait=1")
    assert shlex.split(ours()["command"])[:3] == [str(script), "hook", "claude-code"]


@pytest.mark.parametrize(
    ("words", "path"),
    [
        (["--scope=project"], ".claude/settings.json"),
        (["--scope=user"], "home/.claude/settings.json"),
        (["--settings=a/b.json"], "a/b.json"),
    ],
)
def test_scopes(install, apc, words, path):
    assert install(*words).exit_code == 0
    assert ("--protect" in ours(Path(path))["command"]) == (path == "a/b.json")
    apc("hook", "uninstall", "claude-code", *words)
    assert (Path(path).read_text(), LOCAL.exists()) == ("{}\n", False)


@pytest.mark.parametrize(
    "text", ['{"a": 1,}', '{"a": 1, "a": 2}', '{"a": 1e999}', "[]", '{"hooks": []}', '{"hooks": {"PreToolUse": [1]}}']
)
def test_a_file_that_cannot_be_understood_is_left_alone(install, text):
    LOCAL.write_text(text)
    result = install()
    assert (result.exit_code, LOCAL.read_text()) == (2, text)
    assert "left as it is" in result.stderr


def test_a_write_that_fails_leaves_the_old_file(install, monkeypatch):
    def full(_descriptor):
        raise OSError("no space left")

    LOCAL.write_text("{}")
    monkeypatch.setattr("os.fsync", full)
    assert install().exit_code == 3
    assert (LOCAL.read_text(), list(LOCAL.parent.iterdir())) == ("{}", [LOCAL])


def test_no_secret_is_written(install, apc, monkeypatch):
    monkeypatch.setenv("APC_TOKEN", "apc_made_up")
    assert "no place for a password" in install("--store=postgresql://me:made-up@db.example/apc").stderr
    assert apc("hook", "install", "claude-code", "--url=https://apc.example", "--agent=coder").exit_code == 0
    assert "made" not in LOCAL.read_text()


def test_a_hook_that_could_only_block_is_not_installed(install):
    assert "did you mean" in install("--agent=codr").stderr.lower()
    shutil.rmtree("it's a $policy")
    assert (install().exit_code, LOCAL.exists()) == (2, False)


def test_it_warns_when_hooks_are_off(install):
    LOCAL.write_text('{"disableAllHooks": true}')
    assert "disableAllHooks" in install().stderr


def test_paths_are_made_whole_and_a_second_install_replaces_the_flags(install):
    write_folder(Path("company"), {"data.json": '{"idp": {}}', "own.toml": ""})
    assert install("--user-turns", "--opa-bundle=company", "--commands=company/own.toml").exit_code == 0
    words = shlex.split(ours(event="UserPromptSubmit")["command"])
    assert {"--user-turns", str(Path("company").absolute()), str(Path("company/own.toml").absolute())} <= set(words)
    assert install().exit_code == 0
    assert "--user-turns" not in LOCAL.read_text()


@pytest.mark.parametrize(
    ("client", "file", "event", "timeout"),
    [("codex", ".codex/hooks.json", "PreToolUse", 30), ("gemini", ".gemini/settings.json", "BeforeTool", 30_000)],
)
def test_each_client_has_its_own_file(install, apc, client, file, event, timeout):
    flags = ["--manifests=it's a $policy", "--agent=coder"]
    assert apc("hook", "install", client, *flags).exit_code == 0
    assert f" hook {client} " in ours(Path(file), event)["command"]
    assert ours(Path(file), event)["timeout"] == timeout
    assert "has no local settings" in apc("hook", "install", client, "--scope=local", *flags).stderr
    assert apc("hook", "uninstall", client).exit_code == 0
    assert json.loads(Path(file).read_text()) == {}


@pytest.mark.parametrize(
    "text",
    [
        '// Mine\n{\n    "ui": {"theme": "a//b"}, /* dark */\n    "model": 1.50 // for now\n}\n',
        '{\r\n\t"hooks": {\r\n\t\t// Off for now\r\n\t\t"BeforeTool": [{"hooks": []}] // a stub\r\n\t}\r\n}',
        '{"ui": {}}',
    ],
)
def test_geminis_settings_keep_their_comments_and_layout(install, apc, text):
    (path := Path(".gemini/settings.json")).parent.mkdir()
    path.write_bytes(text.encode())
    assert apc("hook", "install", "gemini", "--manifests=it's a $policy", "--agent=coder").exit_code == 0
    installed = path.read_bytes().decode()
    assert comments_in(installed) == comments_in(text)
    assert " hook gemini " in json.loads(without_comments(installed))["hooks"]["BeforeTool"][-1]["hooks"][-1]["command"]
    assert apc("hook", "uninstall", "gemini").exit_code == 0
    assert path.read_bytes().decode() == text
