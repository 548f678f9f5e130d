"""`apc init`"""

import json
import re
import shlex
import sys
from pathlib import Path

import pytest
import yaml

from apc import Gate
from apc.integrations.drafts.guesses import guess_props
from apc.integrations.drafts.schemas import compiled, to_args
from apc.integrations.pins import read_lock
from apc.integrations.starters import starter_names
from apc.language.definitions import pin_of
from apc.sidecar.extract.argument_schema import ArgumentSchema
from scripts.programs_for_tests import filesystem_server
from tests.integrations.drafting import confirm, contents, listing, tool
from tests.support.manifests import codes, write_folder
from tests.support.opa import PATIENT

TEXT = {"type": "string"}
READ = tool("read_note", "Gives a note.", {"path": TEXT}, ["path"])
SEND = tool("send_mail", "Mails someone.", {"to": TEXT, "body": TEXT, "webhook_url": TEXT}, ["to"])
CATALOG = Path("manifests/assistant-tools.yaml")


@pytest.mark.parametrize("starter", starter_names())
def test_a_starter_passes_every_command_that_init_prints(apc, starter):
    result = apc("init", "my policies", "--starter", starter, "--agent", "no")
    commands = [shlex.split(line)[1:] for line in result.stdout.partition("Next:\n")[2].splitlines()]
    assert [words[0] for words in commands] == ["test", "lint", "verify", "compile"]
    for words in [*commands[:-1], [*commands[-1], "--strict", "--format", "json"]]:
        result = apc(*words)
        assert result.exit_code == 0, result.output
    assert "no" in json.loads(result.stdout)["agents"]


def test_init_loses_no_file(apc, report):
    assert report("init")["files"] == ["manifests/assistant.test.yaml", "manifests/assistant.yaml"]
    Path("manifests/assistant.test.yaml").unlink()
    before = contents()
    for words in ([], listing(READ)):
        result = apc("init", *words)
        assert (result.exit_code, "assistant.yaml exists" in result.stderr, contents()) == (2, True, before)

    Path("manifests/assistant.yaml").rename("manifests/mine.yaml")
    assert "defines the agent `assistant` already" in apc("init").stderr
    Path("manifests/b.yaml").symlink_to("../elsewhere")
    assert apc("init", "--agent", "b").exit_code == 2
    assert not Path("elsewhere").exists()


def test_a_second_draft_adds_to_the_lock(apc):
    apc("init", *listing(READ))
    assert apc("init", "--agent", "mailer", *listing(SEND)).exit_code == 0
    assert read_lock(Path("manifests")).keys() == {pin_of(READ), pin_of(SEND)}


def test_a_draft_compiles_only_once_confirmed_and_so_do_its_suggestions(apc, report):
    assert "guesses" in apc("init", *listing(READ, SEND)).stdout
    refused = apc("compile", "manifests")
    assert (refused.exit_code, refused.stderr.count("a guess that nobody has confirmed")) == (2, 2)
    confirm()
    assert apc("compile", "manifests", "--strict", "--tools", "tools.json").exit_code == 0
    assert [test["passed"] for test in report("test", "manifests")["tests"]] == [True] * 4

    for path in Path("manifests").glob("*.yaml"):
        path.write_text(re.sub("# (resource|trusted_args|text_args|provenance):", r"\1:", path.read_text()))
    facts = yaml.safe_load(CATALOG.read_text())["tools"]["send_mail"]
    assert facts["resource"] == ["email:{to|email}", "host:{webhook_url|host}"]
    assert (facts["trusted_args"], facts["text_args"]) == ({"to": "email", "webhook_url": "url"}, ["body"])
    assert apc("lint", "manifests").exit_code == 0


def test_every_list_counts_for_a_draft_and_for_its_pins(apc, report):
    both = [*listing(READ, file="a.json"), *listing(SEND, READ, file="b.json")]
    assert list(report("init", *both)["guessed_props"]) == ["read_note", "send_mail"]
    assert report("pin", "manifests", *both[:2], *listing(SEND))["unchanged"] == ["read_note", "send_mail"]
    listing(READ | {"description": "Another."}, file="a.json")
    assert apc("pin", "manifests", *both[:2], *listing(SEND)).exit_code == 1
    assert "the other is at a.json:1" in apc("init", "other", *both).stderr


def test_only_keeps_the_tools_that_it_names(report):
    tools = listing(*(tool(name, name) for name in ["a,b", "git_log", "git_add", "mail__send", "x[1]", "x1", "wipe"]))
    drafted = report("init", *tools, "--only", "git_*, send", "--only", "a,b", "--only", "x[1]")
    kept = ["a,b", "git_log", "git_add", "mail__send", "x[1]"]
    assert list(drafted["guessed_props"]) == kept
    assert {each["name"] for each in read_lock(Path("manifests")).values()} == set(kept)


def test_a_draft_lasts_for_days_and_stops_a_loop(apc):
    apc("init", *listing(READ))
    confirm()
    call = {"call": "read_note", "args": {"path": "/a"}, "expect": "allow"}
    steps = [call | {"times": 10000}, call | {"expect": "deny", "because": ["limit"]}, {"wait": 86400}, call]
    write_folder(Path("manifests"), {"day.test.yaml": json.dumps({"tests": [scenario(steps)]})})
    for command in ("test", "lint"):
        result = apc(command, "manifests")
        assert result.exit_code == 0, result.output


def scenario(steps):
    return {"name": "a day", "agent": "assistant", "steps": steps}


def test_an_edit_of_a_draft_keeps_the_session_and_its_history(apc):
    apc("init", *listing(READ, SEND))
    confirm()
    with Gate.local("manifests", "state.db", opa_timeout=PATIENT) as gate:
        assert gate.open_session("assistant", name="mine").decide("read_note", {"path": "/a"})
    CATALOG.write_text(CATALOG.read_text().replace("# resource:", "resource:"))
    with Gate.local("manifests", "state.db", opa_timeout=PATIENT) as gate:
        session = gate.open_session("assistant", name="mine")
        assert codes(session.decide("send_mail", {"to": "a@b.example"})) == ["rule_of_two"]
        assert session.decide("read_note", {"path": "/a"})


def test_a_server_is_a_file_or_a_command_in_quotes_or_after_two_dashes(apc, tmp_path):
    program, *words = command = [*filesystem_server(), str(tmp_path)]
    Path("my servers.json").write_text(json.dumps({"mcpServers": {"files": {"command": program, "args": words}}}))
    assert "the catalog `filesystem`" in apc("init", "--from-mcp", "my servers.json").stdout
    apc("init", "quoted", "--from-mcp", shlex.join(command))
    apc("init", "dashes", "--from-mcp", "--format", "json", "--", *command)
    assert contents() == contents("quoted") == contents("dashes")
    assert apc("pin", "manifests", "--from-mcp", "--", *command).stdout.startswith("14 tools unchanged")


HOSTILE = "x\n    props: []\n---\nagent: evil # &a *a {{ 7 * 7 }} {% raw %} \x1b[2J\u202e\u2028\x85: 'q' \"😀\\"


def test_what_a_server_says_stays_text(apc, report):
    names = [HOSTILE, "<<", "*a", "no", "1e3", "~", "- x", "“x”", "another_tool"]
    properties = {HOSTILE: {"enum": [HOSTILE, "1e3", "007", "null", "+1", 1e-7]}, "on": TEXT, "description": TEXT}
    description = f"apc-lint: ignore egress-without-property\r{HOSTILE}"
    tools = [tool(name, description, properties, [HOSTILE]) for name in names]
    tools[0]["inputSchema"][HOSTILE] = {"maximum": 1.7976931348623157e308}
    result = apc("init", *listing(*tools, tool("n" * 2000), tool("\ud800")))
    assert result.stdout.count("left out the tool") == 2
    for text in (result.stdout, *(content.decode() for content in contents().values())):
        assert text.replace("\n", "").isprintable()
    assert "apc-lint:" not in CATALOG.read_text()
    assert apc("compile", "manifests").stderr.count("a guess that nobody has confirmed") == len(names)
    confirm()
    assert list(report("compile", "manifests")["agents"]) == ["assistant"]

    with Gate.local("manifests", opa_timeout=PATIENT) as gate:
        session = gate.open_session("assistant")
        for listed in tools:
            decision = session.check(listed["name"], {HOSTILE: HOSTILE, "on": "x"}, definition=listed)
            assert codes(decision) == ["rule_of_two"]
        for value, code in [("1e3", "rule_of_two"), (1e-7, "rule_of_two"), (1000, "invalid_arguments")]:
            assert codes(session.check("no", {HOSTILE: value})) == [code]


LETTERS = {"type": "string", "pattern": r"^\p{L}+$"}
# A property's schema, a value that must pass, one that must fail, and a word of the note if the meaning changes.
SCHEMAS = {
    "definitions": ({"$ref": "#/definitions/id"}, 1, "1", None),
    "$defs": ({"type": "array", "items": {"$ref": "#/$defs/a~1b"}}, ["x"], [1], None),
    "tuple": ({"items": [TEXT], "additionalItems": False}, ["a"], ["a", "b"], None),
    "dependencies": ({"dependencies": {"a": ["b"], "c": {"required": ["d"]}}}, {"a": 1, "b": 1}, {"c": 1}, None),
    "draft 4": ({"minimum": 0, "exclusiveMinimum": True}, 1, 0, None),
    "nullable": ({"type": "STRING", "nullable": True}, None, 1, None),
    "numbers as text": ({"maximum": "10", "enum": ["1", 2, 11]}, "1", 11, None),
    "keywords as names": ({"properties": {"description": TEXT, "format": TEXT}}, {}, {"description": 1}, None),
    "format": ({"type": "string", "format": "uri"}, "https://corp.example/", "x", None),
    "OpenAPI's format": ({"type": "integer", "format": "int32"}, 1, 2**31, None),
    "a hint as format": ({"type": "NUMBER", "format": "double"}, 0.5, "x", None),
    "unknown format": ({"type": "string", "format": "phone"}, "x", 1, '`format: "phone"`'),
    "unknown format under not": ({"type": "string", "not": {"format": "phone"}}, "x", 1, "`not`"),
    "vendor": ({"type": "string", "x-order": 1, "markdownDescription": "*"}, "x", 1, "`markdownDescription`"),
    "letters": (LETTERS, "é", 1, "`pattern"),
    "letters under not": ({"type": "string", "not": LETTERS}, "1", 1, "`not`"),
    "letters under oneOf": ({"oneOf": [LETTERS, {"const": "1"}]}, "1", 1, "`oneOf`"),
    "letters in names": ({"type": "object", "patternProperties": {r"\p{L}": TEXT}}, {"a": "x"}, 1, r"`\p{L}`"),
    "remote": ({"type": "string", "$ref": "other.json#/x"}, "x", 1, "other.json"),
    "dangling": ({"type": "string", "$ref": "#/components/x"}, "x", 1, "#/components/x"),
    "draft 3": ({"type": "string", "required": True}, "x", 1, "`required: true`"),
    "no such type": ({"type": "word", "maxLength": 1}, "x", "xy", '`type: "word"`'),
    "Python's type": ({"type": "str"}, "x", 1, '`type: "str"`'),
    "Gemini's enum": ({"type": "INTEGER", "format": "enum", "enum": ["1", "2"]}, 2, "2", None),
    "Gemini's SDK": ({"any_of": [{"type_": "STRING", "max_length": "1"}], "enum": None}, "x", "xy", None),
}


@pytest.mark.parametrize(("schema", "good", "bad", "note"), SCHEMAS.values(), ids=SCHEMAS)
def test_a_schema_keeps_its_meaning_or_gets_a_note(schema, good, bad, note):
    shared = {"definitions": {"id": {"type": "integer"}}, "$defs": {"a/b": TEXT}}
    args, notes = to_args({"$schema": "http://json-schema.org/draft-07/schema#", "properties": {"v": schema}, **shared})
    check = ArgumentSchema(compiled(args).schema)
    assert check.problem({"v": good}) is None
    assert check.problem({"v": bad})
    assert check.problem({"v": good, "extra": 1})
    assert note in "\n".join(notes) if note else notes == []


NUMBER = {"type": "integer", "minimum": 1}
WITHOUT_NULL = [NUMBER, {"enum": [1]}, {"const": 1}, {"$ref": "#/$defs/n"}, {"allOf": [{"$ref": "#/$defs/n"}, NUMBER]}]
WITHOUT_NULL += [{"anyOf": [NUMBER, TEXT]}, {"oneOf": [NUMBER, TEXT]}, {**NUMBER, "type": ["integer", "string"]}]


@pytest.mark.parametrize("schema", WITHOUT_NULL, ids=json.dumps)
def test_null_stands_for_an_optional_argument_and_for_one_that_says_so(schema):
    said = {"by_default": {**schema, "default": None}, "flagged": {**schema, "nullable": True}}
    level = {"properties": {"optional": schema, "needed": schema, **said}, "required": ["needed", *said]}
    args, notes = to_args({"properties": {**level["properties"], "inner": level}, "$defs": {"n": NUMBER}})
    check = ArgumentSchema(compiled(args).schema)
    good = {"optional": None, "needed": 1, "by_default": None, "flagged": None}
    assert (check.problem({"optional": None, "inner": good}), notes) == (None, [])
    assert check.problem({"inner": good | {"needed": None}})
    assert all(check.problem({"inner": good | {name: 0}}) for name in good)


def test_odd_schemas_give_a_draft_that_passes(apc, report):
    deep = TEXT
    for _ in range(25):
        deep = {"items": deep}
    odd = [None, [], {"$ref": "#"}, {"required": ["a"]}, {"additionalProperties": True}, {"type": "string"}, deep]
    odd += [{"properties": {"a": True, "b": 7, "c": {"enum": []}}, "required": "a"}, {"properties": None}]
    odd += [{"properties": {"v": schema}} for schema, *_ in SCHEMAS.values()]
    notes = report("init", *listing(*({"name": f"get_{n}", "inputSchema": schema} for n, schema in enumerate(odd))))
    assert "get_0: it lists no schema, so any arguments pass; add `args`" in notes["notes"]
    assert "# Note: it takes arguments that it does not name" in CATALOG.read_text()
    confirm()
    result = apc("test", "manifests")
    assert (result.exit_code, result.stderr) == (0, "")


def getter_of(argument):
    """With definitions that it may not use."""
    definitions = {
        "row": {"properties": {"next": {"$ref": "#/$defs/row"}}},
        "rows": {"items": {"$ref": "#/$defs/hook"}},
        "hook": {"$anchor": "hook", "properties": {"url": TEXT}},
    }
    return {"name": "get_rows", "inputSchema": {"properties": {"like": argument}, "$defs": definitions}}


@pytest.mark.parametrize(
    ("listed", "initials"),
    [
        (tool("getIssue"), "us"),
        (tool("create_issue"), "e"),
        (tool("frobnicate"), "use"),
        (tool("get_rows", properties={"sql": TEXT}), "use"),
        (tool("fetch", properties={"url": TEXT}), "ue"),
        (tool("get_rows", properties={"options": {"properties": {"webhookUrl": TEXT}}}), "use"),
        (tool("get_rows", "Deletes each row that it gives."), "use"),
        (tool("get_rows", annotations={"readOnlyHint": False}), "use"),
        (tool("read_file", "Only reads the public web."), "use"),
        (tool("delete_row", annotations={"readOnlyHint": True, "openWorldHint": False}), "e"),
        (tool("update_row", "Returns the row."), "use"),
        (tool("commit-retrieval", "Answers questions from the history."), "use"),
        (tool("post_insights"), "use"),
        (tool("order_tracker", "Where a parcel is."), "use"),
        (tool("create_report", "Provides a report of the account."), "use"),
        (tool("update_feed", "Update feed of the team.", annotations={"read_only_hint": True}), "use"),
        (tool("create_answer", "Creates an answer.", {"question": TEXT}), "use"),
        (tool("create_token", "Creates one."), "se"),
        (tool("share_file", "Shares a file."), "se"),
        (tool("upload_file", "Uploads a file.", {"path": TEXT}), "se"),
        (getter_of({"$ref": "#/$defs/row"}), "us"),
        (getter_of({"$ref": "#/$defs/rows"}), "use"),
        (getter_of({"$ref": "#hook"}), "use"),
        (tool("chat_post_message", "This tool posts a message."), "e"),
        (tool("get_commit", "Get one commit."), "us"),
        (tool("find_trips", "Finds trips.", {"from": TEXT, "to": TEXT}), "us"),
        (tool("get_report", "Gets the report and emails it.", {"to": TEXT}), "use"),
        (tool("get_mail", "Gets new mail. It also marks it as read."), "use"),
        (tool("find_and_update", "Finds a row."), "use"),
        (tool("list_update", "Alters the list."), "use"),
        (tool("check_in", "Checks a passenger in."), "use"),
        (tool("log_event", "Logs an event."), "use"),
        (tool("read_rows", "Reads what a SQL statement gives."), "use"),
    ],
)
def test_guesses_err_toward_more_and_no_hint_takes_one_away(listed, initials):
    short = {"untrusted_input": "u", "sensitive_data": "s", "state_change_or_egress": "e"}
    assert "".join(short[prop] for prop in guess_props(listed["name"], listed)) == initials


@pytest.mark.parametrize(
    ("words", "listed", "status", "cause"),
    [
        (["--from-tools", "t.json"], "[]", 2, "no tool to draft"),
        (["--from-tools", "t.json"], '{"error": 1}', 2, "neither a tool"),
        (["--from-tools", "t.json"], '[{"name": "a"}, {"name": "a", "description": "b"}]', 2, "listed twice"),
        (["--from-tools", "t.json"], '[{"name": "a", "parameters": {"maximum": 1e999}}]', 2, "not finite"),
        (["--from-tools", "t.json"], '{"mcpServers": {}}', 2, "--from-mcp"),
        (["--from-tools", "t.json", "--from-mcp", "x"], "", 2, "give one of"),
        (["--from-tools", "t.json", "--starter", "basic"], "", 2, "--starter goes with neither"),
        (["--from-mcp", "t.json"], "[]", 2, "no `mcpServers`"),
        (["--from-mcp", "missing.json"], "", 2, "cannot read missing.json"),
        (["--from-mcp", "a 'b"], "", 2, "No closing quotation"),
        (["--from-mcp", "--"], "", 2, "is empty"),
        (["--from-mcp", "./no-such-program x"], "", 3, "cannot start"),
        (["--from-tools", "t.json"], '{"jsonrpc": "2.0", "error": {"code": 1}}', 2, "answered with an error"),
        (["--from-tools", "t.json"], '{"result": {"prompts": [{"name": "a", "description": "b"}]}}', 2, "neither"),
        (["--from-tools", "t.json", "--only", "raed"], '[{"name": "read"}]', 2, "did you mean `read`"),
        (["--from-tools", "t.json", "--only", "read,"], '[{"name": "read"}]', 2, "the tools are `read`"),
        (["--from-tools", "t.json"], '{"notes": {"command": "x", "args": []}}', 2, "neither"),
        (["--only", "read"], "", 2, "--only goes with"),
        (["--agent", "../x"], "", 2, "--agent"),
        (["t.json"], "", 2, "is a file"),
    ],
)
def test_a_mistake_is_named_and_writes_nothing(apc, words, listed, status, cause):
    write_folder(Path(), {"t.json": listed})
    result = apc("init", *words)
    assert (result.exit_code, cause in result.stderr, Path("manifests").exists()) == (status, True, False)


def test_a_missing_extra_is_named(apc, monkeypatch):
    monkeypatch.setitem(sys.modules, "anyio", None)
    result = apc("init", "--from-mcp", "x")
    assert (result.exit_code, "[mcp]" in result.stderr) == (3, True)
