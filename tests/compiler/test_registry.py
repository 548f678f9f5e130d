"""`apc compile --tools`"""

import json
from pathlib import Path

import pytest

from tests.support.manifests import write_folder

MANIFESTS = "agent: a\ntools: {read: {props: []}}\n---\ncatalog: c\ntools: {send: {props: []}}\n"


def mcp(names):
    return {"tools": [{"name": name, "inputSchema": {"type": "object"}} for name in names]}


FORMS = {
    "MCP result": mcp,
    "MCP response": lambda names: {"jsonrpc": "2.0", "id": 1, "result": mcp(names)},
    "chat completions": lambda names: [{"type": "function", "function": {"name": name}} for name in names],
    "responses": lambda names: {"tools": [{"type": "function", "name": name, "parameters": {}} for name in names]},
    "bare functions": lambda names: [{"name": name, "parameters": {}} for name in names],
    "hosted tools": lambda names: [{"type": name} for name in names],
}


def compile_with(apc, registry):
    write_folder(Path("m"), MANIFESTS)
    Path("tools.json").write_text(registry)
    return apc("compile", "m", "--tools", "tools.json")


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_every_unclassified_tool_is_named(apc, form):
    result = compile_with(apc, json.dumps(form(["read", "Send", "wipe"]), indent=2))
    assert result.exit_code == 2
    assert "classifies the tool `Send`" in result.stderr
    assert "classifies the tool `wipe`" in result.stderr
    assert "`read`" not in result.stderr
    assert not Path("generated").exists()
    assert compile_with(apc, json.dumps(form(["read", "send"]))).exit_code == 0


@pytest.mark.parametrize("registry", ["", "{", "{}", '{"error": {"code": -1}}', '{"tools": [{"title": "x"}]}', "7"])
def test_a_file_that_is_no_registry_does_not_pass(apc, registry):
    result = compile_with(apc, registry)
    assert (result.exit_code, "tools.json:" in result.stderr) == (2, True)


def test_one_page_of_many_is_a_warning(apc):
    result = compile_with(apc, json.dumps(mcp(["read"]) | {"nextCursor": "2"}))
    assert (result.exit_code, "only one page" in result.stderr) == (0, True)
