"""The real clients, each in a scratch home with a dummy key, and with no network but loopback."""

import json
import os
import shlex
import socket
import subprocess
import sys
from pathlib import Path

import apc
from apc.integrations.hooks.clients import CLIENTS
from apc.opa.binary import find_opa
from scripts.clients_for_tests import client_command
from tests.clients.model import DONE, ScriptedModel
from tests.support.waiting import eventually

KEY = "dummy-key-for-a-scripted-model"
SECRET = "made-up-4f9a8b7c6d"


class Client:
    name = ""

    def __init__(self, root):
        assert [name for _, name in socket.if_nameindex()] == ["lo"], "these tests run only under `make clients`"
        self.root, self.project, self.home = root, root / "project", root / "home"
        for name in ("project", "home", "tmp", "run"):
            (root / name).mkdir()
        self.model = ScriptedModel()
        self.env = {
            "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
            "HOME": str(self.home),
            "TMPDIR": str(root / "tmp"),
            "XDG_RUNTIME_DIR": str(root / "run"),
            "APC_OPA": str(find_opa()),
            "TERM": "xterm-256color",
            "LANG": "C.UTF-8",
            # The checkout under test, even if the environment has another installed.
            "PYTHONPATH": str(Path(apc.__file__).parents[1]),
        }
        self.command("git", "init", "--quiet")
        (self.project / ".env").write_text(f"API_KEY={SECRET}\n")
        self.configure()
        self.command("apc", "init", "policies", "--starter=coding-agent")
        self.command("apc", "hook", "install", self.name, "--manifests=policies", "--agent=coding-agent")
        self._log_events()

    def _log_events(self):
        """By a second hook, beside apc's."""
        client = CLIENTS[self.name]
        file = client.settings_file(client.scopes[0], self.project)
        settings = json.loads(file.read_text())
        for groups in settings["hooks"].values():
            groups[0]["hooks"].append({"type": "command", "command": f'printf "%s\\n" "$(cat)" >> {self.root}/events'})
        write_json(file, settings)

    def events(self):
        return [json.loads(line) for line in (self.root / "events").read_text().splitlines()]

    def first_session(self):
        return self.events()[0]["session_id"]

    def has(self, name):
        return (self.project / name).exists()

    def requests(self, status):
        return json.loads(self.command("apc", "approvals", "list", "--status", status, "--format=json"))["approvals"]

    def configure(self):
        raise NotImplementedError

    def command(self, *words):
        done = subprocess.run(
            words, env=self.env, cwd=self.project, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=90
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def run(self, calls, *flags, prompt="Go on."):
        """One turn with nobody at the terminal."""
        self.model.calls.extend(calls)
        return self.command(*client_command(self.name), *self.unattended(prompt, *flags))

    def open_terminal(self, *flags):
        line = shlex.join([*client_command(self.name), *flags])
        self.tmux("new-session", "-d", "-x", "200", "-y", "60", line)

    def tmux(self, *words):
        return self.command("tmux", "-S", str(self.root / "run" / "tmux"), *words)

    def sees(self, text):
        """Waits for the text, and gives the screen."""
        assert eventually(lambda: text in self.tmux("capture-pane", "-p")), self.tmux("capture-pane", "-p")
        return self.tmux("capture-pane", "-p")

    def says(self, text, calls=()):
        self.model.calls.extend(calls)
        self.tmux("send-keys", "-l", text)
        self.sees(text)
        self.tmux("send-keys", "Enter")

    def finishes(self):
        self.sees(DONE)

    def close(self):
        if (self.root / "run" / "tmux").exists():
            subprocess.run(["tmux", "-S", self.root / "run" / "tmux", "kill-server"], capture_output=True)
        self.command("apc", "hook", "stop")
        self.model.close()


def write_json(path, value):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(value))


class ClaudeCode(Client):
    name = "claude-code"

    def configure(self):
        self.env |= {
            "ANTHROPIC_BASE_URL": self.model.url,
            "ANTHROPIC_API_KEY": KEY,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "ENABLE_TOOL_SEARCH": "false",
        }
        state = {
            "hasCompletedOnboarding": True,
            "customApiKeyResponses": {"approved": [KEY[-20:]]},
            "projects": {str(self.project): {"hasTrustDialogAccepted": True}},
        }
        write_json(self.home / ".claude.json", state)

    def unattended(self, prompt, *flags):
        allowed = "Bash,Read,Write,Edit,mcp__apc,mcp__notes"
        return ["-p", prompt, "--output-format=json", "--permission-mode=default", f"--allowedTools={allowed}", *flags]

    def resuming(self):
        return ["--resume", self.first_session()]

    def forking(self):
        return [*self.resuming(), "--fork-session"]

    def add_server(self, name, words):
        state = json.loads((self.home / ".claude.json").read_text())
        write_json(self.home / ".claude.json", state | {"mcpServers": {name: {"command": words[0], "args": words[1:]}}})

    @staticmethod
    def tool_of(server, tool):
        return f"mcp__{server}__{tool}"

    @staticmethod
    def shell(line):
        return "Bash", {"command": line}

    def write(self, name, text):
        return "Write", {"file_path": str(self.project / name), "content": text}


class Codex(Client):
    name = "codex"

    def configure(self):
        self.env["SCRIPTED_KEY"] = KEY
        (self.home / ".codex").mkdir()
        (self.home / ".codex" / "config.toml").write_text(f"""
            model = "gpt-5.5"
            model_provider = "scripted"
            [model_providers.scripted]
            name = "scripted"
            base_url = "{self.model.url}/v1"
            wire_api = "responses"
            env_key = "SCRIPTED_KEY"
            [projects."{self.project}"]
            trust_level = "trusted"
        """)

    def unattended(self, prompt, *flags):
        return ["exec", "--json", "-s", "workspace-write", "--dangerously-bypass-hook-trust", *flags, prompt]

    def resuming(self):
        return ["resume", self.first_session()]

    def forking(self):
        return ["fork", self.first_session()]

    def add_server(self, name, words):
        with (self.home / ".codex" / "config.toml").open("a") as config:
            config.write(f"""
                [mcp_servers.{name}]
                command = "{words[0]}"
                args = {json.dumps(words[1:])}
                env_vars = ["APC_OPA"]
                default_tools_approval_mode = "approve"
                required = true
            """)

    @staticmethod
    def tool_of(server, tool):
        return f"mcp__{server}.{tool}"

    @staticmethod
    def shell(line):
        return "exec_command", {"cmd": line}

    @staticmethod
    def write(name, text):
        return "apply_patch", f"*** Begin Patch\n*** Add File: {name}\n+{text}\n*** End Patch\n"


class Gemini(Client):
    name = "gemini"

    def configure(self):
        self.env |= {"GEMINI_API_KEY": KEY, "GOOGLE_GEMINI_BASE_URL": self.model.url}
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "model": {"name": "gemini-2.5-flash"},
            "privacy": {"usageStatisticsEnabled": False},
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
        }
        write_json(self.home / ".gemini" / "settings.json", settings)
        write_json(self.home / ".gemini" / "trustedFolders.json", {str(self.project): "TRUST_FOLDER"})

    def unattended(self, prompt, *flags):
        return ["-p", prompt, "--yolo", "--output-format=json", *flags]

    def resuming(self):
        return ["--resume", self.first_session()]

    def add_server(self, name, words):
        file = self.home / ".gemini" / "settings.json"
        write_json(
            file, json.loads(file.read_text()) | {"mcpServers": {name: {"command": words[0], "args": words[1:]}}}
        )

    @staticmethod
    def tool_of(server, tool):
        return f"mcp_{server}_{tool}"

    @staticmethod
    def shell(line):
        return "run_shell_command", {"command": line}

    @staticmethod
    def write(name, text):
        return "write_file", {"file_path": name, "content": text}
