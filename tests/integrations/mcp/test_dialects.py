"""Each client's settings file, as that client's manual has people write it."""

import json
from pathlib import Path

import pytest

from apc.errors import InvalidInput
from apc.integrations.mcp.servers import read_config

URL = "https://wiki.example/mcp"
DB = {"command": "db", "args": ["--port", "80"], "env": {"KEY": "k-1"}}
NO_DROP = {"disabledTools": ["drop"]}
BEARER = {"Authorization": "Bearer k-1"}
WIKI = {"url": URL, "headers": BEARER}
CODEX = f"""
approval_policy = "on-request"
sandbox_mode = "workspace-write"
[sandbox_workspace_write]
network_access = false
[tools]
web_search = true
[projects."/src"]
trust_level = "trusted"
[mcp_servers.db]
command = "db"
args = ["--port", "80"]
env_vars = ["KEY", "UNSET"]
disabled_tools = ["drop"]
startup_timeout_sec = 20
tool_input_schema_max_bytes = 9000
[mcp_servers.db.tools.query]
approval_mode = "approve"
output_token_limit = 3000
[mcp_servers.wiki]
url = "{URL}"
bearer_token_env_var = "KEY"
env_http_headers = {{ "X-Other" = "UNSET" }}
[mcp_servers.off]
command = "off"
enabled = false
"""
CONTINUE = f"""
name: mine
schema: v1
mcpServers:
  - name: db
    command: db
    args: [--port, 80]
    env:
      KEY: ${{{{ secrets.KEY }}}}
    disabledTools: [drop]
  - {{name: wiki, type: streamable-http, url: "{URL}", requestOptions: {{headers: {{Authorization: Bearer k-1}}}}}}
"""
# Each has the same two servers, and hides the tool `drop`.
FILES = {
    "claude_desktop_config.json": {
        "mcpServers": {"db": DB | NO_DROP | {"cwd": None}, "wiki": WIKI},
        "globalShortcut": "",
        "preferences": {"menuBarEnabled": True},
    },
    ".mcp.json": {
        "mcpServers": {"db": DB | {"type": "stdio"}, "wiki": WIKI | {"type": "sse"}},
        "permissions": {"deny": ["mcp__db__drop"], "ask": ["Bash(git push:*)"], "additionalDirectories": []},
    },
    "plugin/.mcp.json": {"db": DB | NO_DROP, "wiki": WIKI},
    ".vscode/mcp.json": {
        "inputs": [{"id": "port", "type": "promptString", "default": "80"}, {"id": "key", "password": True}],
        "servers": {
            "db": NO_DROP
            | {"command": "db", "args": ["--port", "${input:port}"], "envFile": "${workspaceFolder}/.env"},
            "wiki": {"type": "http", "url": URL, "headers": {"Authorization": "Bearer ${input:key}"}},
        },
    },
    "User/settings.json": {
        "files.readonlyInclude": {"dist/**": True},
        "chat.mcp.discovery.enabled": True,
        "mcp": {"inputs": [], "servers": {"db": DB | NO_DROP | {"args": ["--port", 80]}, "wiki": WIKI}},
    },
    "a.code-workspace": {"folders": [], "settings": {"mcp.servers": {"db": DB | NO_DROP, "wiki": WIKI}}},
    ".devcontainer/devcontainer.json": {
        "customizations": {"vscode": {"settings": {"mcp": {"servers": {"db": DB | NO_DROP, "wiki": WIKI}}}}}
    },
    ".cursor/mcp.json": {"mcpServers": {"db": DB | NO_DROP | {"env": {"KEY": "${env:KEY}", "NO": None}}, "wiki": WIKI}},
    "mcp_config.json": {
        "mcpServers": {
            "db": DB | NO_DROP,
            "wiki": {"serverUrl": URL, "headers": {"Authorization": "Bearer ${file:key}"}},
        }
    },
    "cline_mcp_settings.json": {
        "mcpServers": {
            "db": DB | NO_DROP | {"disabled": False, "autoApprove": [], "timeout": 60, "transportType": "stdio"},
            "wiki": {"transport": WIKI | {"type": "streamableHttp"}},
        }
    },
    ".gemini/settings.json": {
        "security": {
            "auth": {"selectedType": "oauth-personal"},
            "folderTrust": {"enabled": True},
            "toolSandboxing": False,
        },
        "admin": {"mcp": {"enabled": True}},
        "mcpServers": {
            "db": DB | {"env": {"KEY": "$KEY"}, "trust": True, "excludeTools": ["drop"]},
            "wiki": {
                "httpUrl": URL,
                "headers": {"Authorization": "Bearer $KEY"},
                "authProviderType": "dynamic_discovery",
            },
        },
    },
    "zed/settings.json": {
        "network_proxy": None,
        "agent": {
            "default_profile": "mine",
            "profiles": {"mine": {"context_servers": {"db": {"tools": {"query": True, "wipe": True}}}}},
            "tool_permissions": {"tools": {"mcp:db:wipe": {"default": "deny"}}},
        },
        "context_servers": {
            "db": {"command": {"path": "db", "args": DB["args"], "env": DB["env"]}, "settings": {}},
            "wiki": WIKI | {"source": "custom"},
            "theirs": {"source": "extension", "settings": {"token": "t"}},
        },
    },
    "opencode.json": {
        "tools": {"db_dr*": False, "bash": False},
        "mcp": {
            "db": {"type": "local", "command": ["db", "--port", "80"], "environment": {"KEY": "{env:KEY}"}},
            "wiki": {
                "type": "remote",
                "url": URL,
                "headers": {"Authorization": "Bearer {file:./key}"},
                "enabled": True,
            },
        },
    },
    ".codex/config.toml": CODEX,
    "config.yaml": CONTINUE,
}


def saved(name, content, encoding="utf-8"):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content, indent=2), encoding, newline="\r\n")
    return path


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
@pytest.mark.parametrize("name", FILES)
def test_they_all_mean_the_same(name, encoding, monkeypatch):
    monkeypatch.setenv("KEY", "k-1")
    saved(".env", '# mine\nexport KEY="k-1"\nAPC_TOKEN=secret\n', encoding)
    saved("key", "k-1\n", encoding)
    db, wiki = read_config(saved(name, FILES[name], encoding))
    assert (db.name, db.command, db.env.keys() - {"STARTED_BY_APC_FROM"}) == ("db", ("db", "--port", "80"), {"KEY"})
    assert (db.env["KEY"], db.may_offer("query"), db.may_offer("drop")) == ("k-1", True, False)
    assert db.may_offer("wipe") == (name != "zed/settings.json")
    assert (wiki.name, wiki.url, wiki.headers) == ("wiki", URL, BEARER)


def offered(document):
    (db,) = read_config(saved("settings.json", document))
    return " ".join(filter(db.may_offer, ["query", "drop"]))


def rule(action, effect, resource="*"):
    return {"action": action, "resource": resource, "effect": effect}


@pytest.mark.parametrize(
    ("tables", "left"),
    [
        ({"tools": {"my*": False}}, ""),
        ({"tools": {"my.db": False}}, ""),
        ({"tools": {"*_Drop": False, "query": False}}, "query"),
        ({"tools": {"my_db_*": False, "my_db_query": True}}, "query"),
        ({"tools": {"my_db_drop": False}, "permission": "allow"}, "query"),
        ({"permission": "deny"}, ""),
        ({"permission": {"*": "deny", "my_db_*": "ask", "my_db_drop": {"*": "deny"}}}, "query"),
        ({"permission": {"my_db_query": "allow", "*": "deny"}}, ""),
        ({"permission": {"bash": "deny", "*": {"*.env": "deny"}}}, "query drop"),
        ({"permissions": [rule("my_db_*", "deny"), rule("*_query", "allow"), rule("*", "allow", "*.md")]}, "query"),
        ({"agent": {"build": {"tools": {"my_db_drop": False}}, "plan": {"permission": "deny"}}}, "query"),
        ({"tools": {"my*": False}, "default_agent": "dba", "agent": {"dba": {"tools": {"*query": True}}}}, "query"),
        ({"agents": {"build": {"permissions": [rule("*_drop", "deny")]}}}, "query"),
    ],
)
def test_opencodes_last_rule_for_a_tool_counts(tables, left, caplog):
    assert (offered({"mcp": {"my.db": DB}} | tables), caplog.text) == (left, "")


@pytest.mark.parametrize(
    ("agent", "left"),
    [
        ({"default_profile": "mine", "profiles": {"mine": {"enable_all_context_servers": False}}}, ""),
        ({"default_profile": "mine", "profiles": {"mine": {"tools": {"grep": False}}}}, "query drop"),
        ({"tool_permissions": {"default": "deny", "tools": {"mcp:db:query": {"default": "confirm"}}}}, "query"),
        ({"tool_permissions": {"default": "deny", "tools": {"mcp:db:query": {}}}}, ""),
    ],
)
def test_zeds_defaults_count(agent, left):
    assert offered({"context_servers": {"db": DB}, "agent": agent}) == left


def test_claude_codes_own_file_gives_the_servers_of_this_folder(tmp_path):
    here = {"mcpServers": {"db": DB}, "disabledMcpServers": ["off"], "enabledMcpjsonServers": [], "allowedTools": []}
    projects = {str(tmp_path): here, "/other": {"mcpServers": {"theirs": DB}}}
    document = {"numStartups": 3, "mcpServers": {"wiki": WIKI, "off": DB}, "projects": projects}
    assert [server.name for server in read_config(saved(".claude.json", document))] == ["wiki", "db"]
    with pytest.raises(InvalidInput, match="run this in one of /other"):
        read_config(saved(".claude.json", {"projects": {"/other": projects["/other"]}}))


@pytest.mark.parametrize(
    ("name", "workspace", "cwd"),
    [("app/.vscode/mcp.json", "app", "app"), ("app/servers.json", "app", None), ("home/.cursor/mcp.json", "", None)],
)
def test_the_workspace_is_the_files_project_and_never_all_of_home(tmp_path, monkeypatch, name, workspace, cwd):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    [db] = read_config(saved(name, {"servers": {"db": {"command": "~/db", "args": ["${workspaceFolder}${/}a"]}}}))
    assert db.command == (f"{tmp_path}/home/db", str(tmp_path / workspace / "a"))
    assert db.cwd == (cwd and str(tmp_path / cwd))


@pytest.mark.parametrize(
    ("entry", "command"),
    [
        ({"command": "sh -c 'a b'"}, ("sh", "-c", "a b")),
        ({"command": "/opt/My Tools/db"}, ("/opt/My Tools/db",)),
        ({"command": "sh", "args": ["echo $HOME", "pa$HOME", True]}, ("sh", "echo $HOME", "pa$HOME", "true")),
        ({"command": "proxy", "args": ["Auth:${OWN}"], "env": {"OWN": "s"}}, ("proxy", "Auth:${OWN}")),
    ],
)
def test_a_command_is_taken_as_it_was_meant(entry, command):
    assert read_config(saved("servers.json", {"mcpServers": {"db": entry}}))[0].command == command


@pytest.mark.parametrize(
    ("name", "content", "complaint"),
    [
        ("config.toml", "[mcp_servers.db\n", "not valid TOML.*line 1"),
        ("config.toml", 'model = "o3"', "no `mcpServers` object"),
        ("config.yaml", "mcpServers: [{command: a}]", "needs a `name`"),
        ("config.yaml", "mcpServers: [{name: a, command: a}, {uses: b/c}]", "what `uses` names"),
        ("settings.json", {"security": {"toolSandboxing": True}, "mcpServers": {"db": DB}}, "asks for a sandbox"),
        ("settings.json", {"chat.mcp.enabled": False, "mcp": {"servers": {"db": DB}}}, "key `chat.mcp.enabled`"),
        ("settings.json", {"amp.tools.disable": ["drop"], "amp.mcpServers": {"db": DB}}, "key `amp.tools.disable`"),
    ],
)
def test_a_mistake_is_named(name, content, complaint):
    with pytest.raises(InvalidInput, match=complaint):
        read_config(saved(name, content))
