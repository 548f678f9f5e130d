"""What confines a server: the variables that it gets, and the keys of other clients' settings."""

import json
import shlex
import sys
from pathlib import Path

import anyio
import pytest
from mcp.client.stdio import DEFAULT_INHERITED_ENV_VARS

from apc.errors import InvalidInput
from apc.integrations.mcp.environment import Environment
from apc.integrations.mcp.servers import of_command, read_config, survey
from tests.integrations.mcp.rig import OFFICE, program, text, through
from tests.integrations.mcp.test_servers import BRITTLE_SERVER, config
from tests.support.pages import blocks

TOOLS = ["list_rows", "drop_table", "drop_index"]
DB = {"command": sys.executable, "args": ["-Sc", BRITTLE_SERVER, *TOOLS]}
STORE = "postgresql://apc:p%40ss@127.0.0.1/apc"
TOKEN = "apc_host_0123456789abcdef"
WITHHELD = {
    "PGPASSWORD": "hunter2",
    "PGPASSFILE": "/a",
    "PGSERVICEFILE": "/a",
    "PGSSLKEY": "/a",
    "KRB5CCNAME": "/a",
    "OPA_TOKEN": "t",
    "APC_OPA_TOKEN": "opa-0123456789abcdef",
    "APC_WEBHOOK_URL": "https://hooks.example/a",
    "DATABASE_URL": STORE,
    "OTHER_DATABASE_URL": "postgres://apc:p%40ss@localhost/other",
    "DSN": "user=apc password=hunter2",
    "DB_PASSWORD": "p@ss",
    "AUTHORIZATION": f"Bearer {TOKEN}",
    "POLICY_KEY": "opa-0123456789abcdef",
}
KEPT = {"GITHUB_TOKEN": "g", "PG_SHOP_URL": "postgresql://shop:other@127.0.0.1/shop", "SHOP_PASSWORD": "other"}


@pytest.fixture
def variables(monkeypatch):
    for name, value in (WITHHELD | KEPT).items():
        monkeypatch.setenv(name, value)


def settings(entry, **top):
    return config(json.dumps({"mcpServers": {"db": DB | entry}} | top))


@pytest.mark.parametrize(
    "denied", ["mcp__my_shop__drop", "mcp__my_shop", "MCP__My_Shop__drop", "Mcp(my shop:drop)", "*"]
)
def test_an_exclusion_may_spell_its_server_as_a_tools_name_does(denied):
    document = {"mcpServers": {"my shop": DB}, "permissions": {"deny": [denied]}}
    (shop,) = read_config(config(json.dumps(document)), Environment(STORE))
    assert (shop.may_offer("drop"), shop.may_offer("query")) == (False, denied.endswith(("drop", "drop)")))


def test_a_command_gets_no_credential_under_any_name(variables, caplog):
    env = of_command(["server"], Environment(STORE, TOKEN)).env
    assert env.keys() & (WITHHELD | KEPT) == KEPT.keys()
    assert "PGPASSWORD" in caplog.text
    assert "hunter2" not in caplog.text


@pytest.mark.parametrize("name", WITHHELD)
def test_nor_can_an_entry_ask_for_one(variables, name):
    with pytest.raises(InvalidInput, match=f"{name} may hold apc's own"):
        read_config(settings({"env": {"A": f"${{{name}:-b}}"}}), Environment(STORE, TOKEN))


def test_the_manuals_database_server_gets_its_own_password(variables):
    (shop,) = read_config(config(blocks("docs/mcp.md", "json")[2]), Environment(STORE))
    assert (shop.env["PGPASSWORD"], shop.may_offer("drop_table"), shop.may_offer("query")) == ("other", False, True)


@pytest.mark.anyio
async def test_the_gateway_on_postgresql_keeps_its_store_from_servers_and_facts(policies, postgres, tmp_path):
    url = postgres.new_database()
    env = {"DATABASE_URL": url, "PGPASSWORD": "hunter2", "OFFICE_KEY": "k"}
    facts = shlex.join(["sh", "-c", 'test -z "$DATABASE_URL$PGPASSWORD" -a "$OFFICE_KEY" && echo {}'])
    path = config({"office": {"command": OFFICE[0], "args": OFFICE[1:], "env": {"OWN": "${OFFICE_KEY}"}}})
    seen = []
    for server in (["--config", path], ["--", *OFFICE]):
        words = ["--manifests", policies, "--agent=clerk", "--store", url, "--facts-command", facts, *server]
        async with program(*words, log=tmp_path / "log", env=env) as client:
            seen.append(set(json.loads(text(await client.call_tool("environment")))))
    # Python sets LC_CTYPE for itself.
    assert seen[0] - {*DEFAULT_INHERITED_ENV_VARS, "LC_CTYPE"} == {"OWN", "PYTHONHASHSEED", "STARTED_BY_APC_FROM"}
    assert seen[1] & env.keys() == {"OFFICE_KEY"}


def test_a_draft_starts_its_server_without_them(variables, report):
    script = BRITTLE_SERVER.replace("sys.argv[1:]", "set(sys.argv[1:]) & set(__import__('os').environ)")
    drafted = report("init", "--from-mcp", shlex.join([sys.executable, "-Sc", script, "PGPASSWORD", "GITHUB_TOKEN"]))
    assert list(drafted["guessed_props"]) == ["GITHUB_TOKEN"]


def test_a_python_server_lists_a_set_in_the_same_order_at_every_start():
    script = BRITTLE_SERVER.replace("sys.argv[1:]", "[''.join(set('abcdefghijklmnop'))]")
    envs = ({}, {}, {"PYTHONHASHSEED": "1"})
    first, again, own = (anyio.run(survey, read_config(settings({"args": ["-Sc", script], "env": e}))) for e in envs)
    assert first == again != own


@pytest.mark.parametrize(
    ("entry", "top", "offered"),
    [
        *(({key: TOOLS[1:]}, {}, TOOLS[:1]) for key in ("excludeTools", "disabledTools", "disabled_tools")),
        *(({key: TOOLS[:1]}, {}, TOOLS[:1]) for key in ("includeTools", "enabledTools", "enabled_tools", "tools")),
        ({"allowedTools": ["list_rows(table)"]}, {}, TOOLS[:1]),
        ({"ExcludeTools": [" drop_*"]}, {}, TOOLS[:1]),
        ({"includeTools": TOOLS[:2], "excludeTools": ["drop_table"]}, {}, TOOLS[:1]),
        ({"includeTools": []}, {}, []),
        ({"excludeTools": ["Drop_Table", "\uff44rop_index."]}, {"permissions": {"deny": ["List_Rows"]}}, TOOLS[:1]),
        ({"includeTools": ["db_*", "*db*", "list_*"]}, {}, TOOLS[:1]),
        ({"tools": ["*"], "disabledTools": [], "sandboxEnabled": False, "includeTools": None}, {}, TOOLS),
        ({"timeout": 60, "autoApprove": ["list_rows"], "_why": "x"}, {"inputs": [], "theme": "dark"}, TOOLS),
        ({}, {"excludeTools": ["drop_table", "db__drop_index"]}, TOOLS[:1]),
        ({}, {"tools": {"exclude": ["mcp_db_drop_*"], "allowed": ["x"], "sandbox": False}}, TOOLS[:1]),
        ({}, {"permissions": {"deny": ["Bash(rm:*)", "mcp__db__drop_index"], "allow": []}}, TOOLS[:2]),
        ({}, {"permissions": {"deny": ["mcp__db"]}}, []),
        ({}, {"excludeTools": ["other__drop_table"], "allowedTools": ["x"]}, TOOLS),
    ],
)
def test_lists_of_tools_are_honoured(entry, top, offered):
    assert list(anyio.run(survey, read_config(settings(entry, **top)))) == offered


@pytest.mark.parametrize(
    "top",
    [
        {"mcp": {"excluded": ["web"]}},
        {"mcp": {"allowed": ["db"]}},
        {"mcp.excluded": ["web"]},
        {"excludeMCPServers": ["web"]},
        {"disabledMcpjsonServers": ["web"]},
    ],
)
def test_so_are_lists_of_servers(top):
    path = config(json.dumps({"mcpServers": {"db": DB, "web": DB | {"sandbox": True}}} | top))
    assert [server.name for server in read_config(path)] == ["db"]


@pytest.mark.parametrize(
    ("entry", "top", "complaint"),
    [
        ({"sandboxEnabled": True}, {}, "server `db`: `sandboxEnabled` asks for a sandbox"),
        ({"sandbox": {}}, {}, "server `db`: `sandbox` asks"),
        ({}, {"sandbox": {"network": {"allowedDomains": []}}}, "server `db`: `sandbox` asks"),
        ({}, {"tools": {"sandbox": "docker"}}, "`tools.sandbox` asks"),
        ({"network": False}, {}, "server `db`: .* key `network`"),
        ({"excludeTool": ["drop_table"]}, {}, "key `excludeTool`"),
        ({"headersHelper": "login"}, {}, "key `headersHelper`"),
        ({"tools": {"drop_table": {"enabled": False}}}, {}, "`tools` must be a list"),
        ({"excludeTools": "drop_table"}, {}, "`excludeTools` must be a list"),
        ({"tools": {"drop_table": False}}, {}, "`tools` must be a list"),
        ({}, {"deniedMcpServers": [{"serverName": "db"}]}, "key `deniedMcpServers`"),
        ({}, {"mcp": {"enabled": False}}, "key `mcp.enabled`"),
        ({}, {"permissions": {"ask": ["mcp__db"]}}, "key `permissions.ask`"),
        ({}, {"toolDenylist": ["drop_table"]}, "key `toolDenylist`"),
    ],
)
def test_what_cannot_be_honoured_is_refused_by_name(entry, top, complaint):
    with pytest.raises(InvalidInput, match=complaint):
        read_config(settings(entry, **top))


def test_a_key_that_concerns_no_server_is_named(caplog):
    assert read_config(settings({}, preferences={"bypassPermissionsModeEnabled": False}, includeCoAuthoredBy=False))
    assert "no effect here: preferences, includeCoAuthoredBy" in caplog.text


@pytest.mark.anyio
@pytest.mark.parametrize("others", [{}, {"db": DB}], ids=["alone", "beside another"])
async def test_an_excluded_tool_is_neither_listed_nor_called_though_the_agent_has_it(session, others):
    office = {"command": OFFICE[0], "args": OFFICE[1:], "disabledTools": ["pay"]}
    async with through(session, *read_config(config({"office": office} | others))) as client:
        assert {"pay", "transfer"} & {tool.name for tool in (await client.list_tools()).tools} == {"transfer"}
        assert "no server offers this tool" in text(await client.call_tool("pay", {"amount": 1}))
        assert not (await client.call_tool("transfer", {"amount": 1})).is_error


def test_nor_is_it_drafted_or_pinned(report):
    assert list(report("init", "all", "--from-mcp", settings({}))["guessed_props"]) == TOOLS
    path = settings({"excludeTools": TOOLS[1:]})
    assert list(report("init", "some", "--from-mcp", path)["guessed_props"]) == TOOLS[:1]
    assert "drop_table" not in Path("some/tools.lock").read_text()
    assert sorted(report("pin", "all", "--from-mcp", path)["not_offered"]) == sorted(TOOLS[1:])
