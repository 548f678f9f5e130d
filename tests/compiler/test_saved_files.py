"""Each kind of file, as people save and type it: it means the same, or a message names the cause."""

import json
import unicodedata
from pathlib import Path

import pytest

from apc import InvalidInput
from apc.analysis.calibration import tables
from apc.analysis.calibration.records import read_records
from apc.bundle.build import compile_folder
from apc.integrations.drafts.offers import from_file
from apc.integrations.mcp.servers import read_config
from apc.manifest import tree
from apc.manifest.diagnostics import Report
from apc.scenarios.grammar import read_scenarios
from tests.support.manifests import compile_text

MANIFEST = """\
agent: café
session: {max_spend_usd: 0.50, max_steps: 1000}
tools:
  读:
    props: []
    resource: "{unit}"
    scope: unit != "résumé" and amount in [1, 50]
    args: {properties: {unit: {enum: [é, EUR]}, amount: {enum: [1, 50], maximum: 1000}}}
  lösche: {props: []}
scope:
  deny: ["*.pem", key]
rules:
  - {tools: [lösche], effect: deny, reason: "No, never"}
"""
SCENARIO = """\
tests:
  - name: 读
    agent: café
    steps:
      - {call: pay, args: {amount: 0.50, unit: EUR, count: 1000}, expect: deny}
      - call: pay
        args:
          amount: 1.50
        expect: allow
"""
TOOLS = '{"tools": [\n  {"name": "读", "description": "café", "inputSchema": {"maximum": 1000, "minimum": 0.50}}\n]}\n'
SERVERS = '{"mcpServers": {\n  "café": {"command": "npx", "args": ["读", "//a/*", ",]"], "timeout": 0.50}\n}}\n'
TABLE = "action,irreversibility,blast,sensitivity,rank\n" + "".join(f"café读{n},0.50,0.{n},1,{n}\n" for n in range(5))
RECORDS = "".join(
    f"- {{action: café{n}, irreversibility: 0.50, blast: 0.{n}, sensitivity: 1, rank: {n}}}\n" for n in range(5)
)


def manifest(path):
    return compile_folder(path.parent, strict=True).digests


def scenarios(path):
    report = Report(strict=True)
    steps = [(step.action, step.values) for scenario in read_scenarios(path, report) for step in scenario.steps]
    report.raise_errors()
    return steps


KINDS = {
    "manifest": ("agent.yaml", MANIFEST, manifest),
    "JSON manifest": ("agent.json", '{"agent": "café",\n  "session": {"max_spend_usd": 0.50}}', manifest),
    "scenario": ("a.test.yaml", SCENARIO, scenarios),
    "registry": ("tools.json", TOOLS, from_file),
    "YAML registry": ("tools.yaml", "- {name: 读, description: café, parameters: {minimum: 0.50}}\n", from_file),
    "servers": ("servers.json", SERVERS, read_config),
    "table": ("actions.csv", TABLE, read_records),
    "records": ("actions.yaml", RECORDS, read_records),
}
JSON_KINDS = [kind for kind, (name, _, _) in KINDS.items() if name.endswith(".json")]
YAML_KINDS = [kind for kind, (name, _, _) in KINDS.items() if name.endswith(".yaml")]


def read(kind, change=str):
    name, text, reader = KINDS[kind]
    content = change(text)
    assert change is str or content != text
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return reader(Path(name))


def typed(old, new):
    return lambda text: text.replace(old, new, 1)


@pytest.mark.parametrize("kind", KINDS)
def test_encodings_and_line_ends_change_nothing(kind):
    clean = read(kind)
    for encoding in ("utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"):
        assert read(kind, lambda text, encoding=encoding: text.replace("\n", "\r\n").encode(encoding)) == clean


@pytest.mark.parametrize("kind", ["manifest", "JSON manifest", "scenario", "table", "records"])
def test_separate_accents_change_nothing(kind):
    assert read(kind, lambda text: unicodedata.normalize("NFD", text)) == read(kind)


def test_a_tool_list_keeps_its_accents_and_says_how_to_name_them(tmp_path):
    registry = tmp_path / "tools.json"
    registry.write_text('[{"name": "cafe\u0301"}]', "utf-8")
    with pytest.raises(InvalidInput, match=r'NFD.*"cafe\\u0301"'):
        compile_text(tmp_path / "m", "agent: a\ntools: {café: {props: []}}", registries=[registry])
    assert compile_text(tmp_path / "m", 'agent: a\ntools: {"cafe\\u0301": {props: []}}', registries=[registry]).digests


@pytest.mark.parametrize(
    ("kind", "old", "new"),
    [
        *((kind, "1000", "1e3") for kind in ("manifest", "scenario", "registry")),
        *((kind, "0.50", "5e-1") for kind in ("table", "records")),
        *((kind, "\n  ", "\n\t") for kind in JSON_KINDS),
        *((kind, "\n  ", ' // "a" note\n/* and\nanother */') for kind in JSON_KINDS),
        *((kind, "}}", ",},}") for kind in ("JSON manifest", "registry")),
        ("registry", '"tools"', f'"{"k" * 1500}": 1, "tools"'),
        ("servers", '"timeout"', f'"_{"k" * 1500}"'),
        ("JSON manifest", '"session"', f'"x-{"k" * 1500}"\n: "\\ud83d\\ude00\u2028", "session"'),
        ("table", "0.50", '"0,50"'),
        ("records", "0.50", '"0,50"'),
    ],
    ids=lambda value: value[:20],
)
def test_another_spelling_means_the_same(kind, old, new):
    assert read(kind, typed(old, new)) == read(kind)


def test_what_looks_like_a_comment_in_a_json_string_stays():
    assert read("servers")[0].command == ("npx", "读", "//a/*", ",]")


@pytest.mark.parametrize("word", ["no", "on"])
def test_no_and_on_are_names(word):
    assert list(read("manifest", typed("café", word))) == [word]
    assert read("scenario", typed("café", word))[0][1]["open"]["agent"] == word
    assert read("YAML registry", typed("读", word))[0][0].name == word
    assert read("records", typed("café0", word)).rows[0].name == word


SLIPS = [
    *((kind, "0.50", "0,50", "with a point and no comma") for kind in JSON_KINDS + YAML_KINDS),
    *((kind, '"café"', "“café”", "straight quotes") for kind in JSON_KINDS),
    *((kind, ": ", ":\xa0", "no-break space") for kind in JSON_KINDS),
    *((kind, "café", "C:\\Users", "backslash twice") for kind in JSON_KINDS),
    *((kind, "café", "a\tb", "write a tab") for kind in JSON_KINDS),
    *((kind, "\n  ", "\n\t", "not tabs") for kind in ("manifest", "scenario")),
    *((kind, ": 0.50", ":0.50", "space after the colon") for kind in YAML_KINDS),
    *((kind, ": 0.50", ":\xa00.50", "space after the colon") for kind in YAML_KINDS),
    *((kind, "café", "*.pem", "in quotes") for kind in YAML_KINDS),
    ("JSON manifest", "0.50", "NaN", "finite"),
    ("manifest", "1000", '"40"', "no quotes"),
    ("manifest", "maximum: 1000", "maximum: 1,000", "the comma splits `1,000`"),
    ("manifest", "maximum: 1000", 'maximum: "40"', "'40' is not of type 'number'"),
    ("manifest", "enum: [1, 50]", "enum: [0,50]", "`0,50` is read as two values"),
    ("manifest", "enum: [1, 50]", "enum: [0,5, 1,5]", "`0,5` is read as two values"),
    ("manifest", "enum: [1, 50]", "enum: [1,000,000]", "`1,000` is read as two values"),
    ("manifest", "in [1, 50]", "in [0,50]", "a comma splits this number"),
    ("manifest", "in [1, 50]", "<= 0,50", "with a point and no comma"),
    ("manifest", "in [1, 50]", "<= 0,50 and has(unit)", "with a point and no comma"),
    ("manifest", '"résumé"', "“résumé”", "straight quotes"),
    ("manifest", '!= "résumé"', 'not in ["a”, “b"]', "curly quote ” is part of this text"),
    ("manifest", '"résumé"', '"a\xa0b"', "no-break space"),
    ("manifest", "unit !=", "nº !=", "would be read as `no`"),
    ("manifest", "EUR", "“EUR”", "curly quotes do not quote"),
    ("manifest", '"*.pem"', "«*.pem»", "curly quotes do not quote"),
    ("manifest", '"*.pem"', '"“*.pem”"', "curly quote “ is part of this text"),
    ("manifest", '"*.pem", key', '"*.pem”, key', "straight quotes"),
    ("manifest", ", key", ",\xa0key", "starts with U\\+00A0"),
    ("manifest", "lösche", "lösche\u200b", "ends with U\\+200B"),
    ("manifest", "lösche", "lö\xadsche", "soft hyphen"),
    ("manifest", "\n  deny", "\n\xa0\xa0deny", "no-break space"),
    ("manifest", '["*.pem", key]', "\n    - a\n      - b", "read as the one text `a - b`"),
    ("manifest", '["*.pem", key]', "\n    - >\n      key", "read as the one text"),
    ("manifest", "\nrules:", " # note\u2028rules:", "line separator"),
    ("manifest", "effect: deny", "effect: Deny", "did you mean `deny`"),
    ("scenario", "expect: deny", "expect: Deny", "did you mean `deny`"),
    ("scenario", "1.50", "1,50", "`1,50` is read as text"),
    ("scenario", "amount: 1.50", "amount:1.50", "read as one text"),
    ("scenario", "EUR", "“EUR”", "curly quotes do not quote"),
    ("scenario", "unit", "“unit”", "curly quotes do not quote"),
    ("scenario", "EUR", "Hello, world", "text that holds a comma"),
    ("YAML registry", "读", "“读”", "curly quotes do not quote"),
    ("table", "0.50", "0,50", "has 6 cells"),
    ("table", "0.50", "“0.50”", "is not a number"),
]


@pytest.mark.parametrize(("kind", "old", "new", "cause"), SLIPS)
def test_a_slip_is_named(kind, old, new, cause):
    with pytest.raises(InvalidInput, match=cause):
        read(kind, typed(old, new))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("enum: [1, 50]", "enum: [1,2,3]"),
        ("in [1, 50]", "in [1,2,3]"),
        ('"résumé"', '"0,50 nº"'),
        ("EUR", '"“EUR”"'),
        ("key", '"\\u00a0\\u201ckey"'),
        ("key", "Bob’s می\u200cخواهم 日\u3000本"),
        ("\nrules:", "\nx-set: {a, b}\nrules:"),
    ],
)
def test_what_is_plainly_meant_gets_no_warning(old, new):
    assert list(read("manifest", typed(old, new))) == ["café"]


@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind != "table"])
def test_a_windows_code_page_is_named(kind):
    with pytest.raises(InvalidInput, match="Windows-1252"):
        read(kind, lambda text: text.encode("cp1252", "replace"))


@pytest.mark.parametrize("kind", KINDS)
def test_an_empty_or_oversized_file_is_refused(kind):
    with pytest.raises(InvalidInput, match="is empty"):
        read(kind, lambda _: "")
    with pytest.raises(InvalidInput, match="larger than 16 MiB") as raised:
        read(kind, lambda _: bytes(16 * 2**20 + 1))
    assert "defines no agent" not in str(raised.value)


@pytest.mark.parametrize("kind", JSON_KINDS + YAML_KINDS)
def test_too_deep_or_too_many_is_refused(kind, monkeypatch):
    for depth in (66, 100_000):
        with pytest.raises(InvalidInput, match="over 64 levels"):
            read(kind, lambda _, depth=depth: "[" * depth + "]" * depth)
    monkeypatch.setattr(tree, "MOST_VALUES", 100)
    with pytest.raises(InvalidInput, match="holds over two million values"):
        read(kind, lambda _: json.dumps([0] * 100))


DOUBLING = "x-0: &a0 [TEXT]\n" + "".join(f"x-{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 16))


@pytest.mark.parametrize("kind", YAML_KINDS)
@pytest.mark.parametrize("text", ["x, " * 100, "x" * 10_000], ids=["many values", "a long text"])
def test_aliases_that_multiply_are_refused(kind, text):
    with pytest.raises(InvalidInput, match="aliases expand"):
        read(kind, lambda _: DOUBLING.replace("TEXT", text))


@pytest.mark.parametrize(
    ("kind", "old", "new", "cause"),
    [
        ("table", "rank", "rank" + "".join(f",c{n}" for n in range(300)), "over 256 columns"),
        ("table", "\n", "\n" * 20, "over 10 rows"),
        ("records", "\n", "\n" + "- {}\n" * 20, "over 10 rows"),
        ("manifest", "key", "a" + "\u0301\u0316" * 200, "over 256 combining marks"),
    ],
    ids=lambda value: value[:20],
)
def test_another_limit_is_named(kind, old, new, cause, monkeypatch):
    monkeypatch.setattr(tables, "MOST_ROWS", 10)
    with pytest.raises(InvalidInput, match=cause):
        read(kind, typed(old, new))
