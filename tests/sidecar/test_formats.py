"""`format` in `args`: what each admits, what the compiler says of others, and what the analysis makes of them."""

import pytest
import yaml
from jsonschema import Draft202012Validator

from apc import ManifestError
from apc.analysis.witnesses import schema_examples
from apc.integrations.drafts.schemas import compiled
from apc.language.canonical import canonical_json
from apc.language.schema_formats import CHECKED_FORMATS
from apc.sidecar.extract.schema_formats import fits
from tests.support.manifests import codes, compile_text, write_folder

UUID = "3f2b8c1e-9d4a-4c6b-8f1e-2a7d5b9c0e13"
# Values that fit, and values that do not.
VALUES = {
    "date-time": (
        ["2024-02-29t23:00:00.5+01:00"],
        ["2026-02-29T00:00:00Z", "2026-03-02T09:30:00", "२026-03-02T09:30:00Z"],
    ),
    "date": (["2024-02-29"], ["2026-02-29", "20260302", "2026-W10-1"]),
    "time": (["23:59:59-08:00"], ["09:30", "24:00:00Z"]),
    "duration": (["P2W", "PT1H30S", "PT0.5S", "P1Y2M3DT4H"], ["P", "PT", "P1DT", "P1H", "P1D2Y", "1D", "P٣D"]),
    "email": (
        ["o'neil+x@mail.corp.test", '"Lee, Ann"@corp.example', "a@[192.0.2.1]", "a@[IPv6:::1]"],
        ["@", "a@", "@b.example", "a b@c.example", "a@b.example,e@evil.example", "Kim <a@b.example>", "a..b@c.example"],
    ),
    "idn-email": (["用户@例子.example"], ["a\u2028@b.example", "a@b@c.example", "a@b.example/x"]),
    "hostname": (["localhost", "xn--mller-kva.example"], ["", "-a.example", "a b", "a/b", "müller.example", "a" * 64]),
    "idn-hostname": (["Müller.example"], ["", "a/b", "a..b", "\u302e실례.example"]),
    "ipv4": (["10.0.0.1"], ["010.0.0.1", "1.2.3", "256.0.0.1", "1.2.3.4/8"]),
    "ipv6": (["::ffff:10.0.0.1"], ["fe80::1%eth0", "1.2.3.4", ":::"]),
    "uri": (
        ["urn:a:b", "data:text/plain," + "a" * 100_000],
        ["corp.example", "https://a b/", "https://a/é", "http://a\\b"],
    ),
    "uri-reference": (["", "#a", "//a/b"], ["\\\\a\\b", "a b", "%zz"]),
    "iri": (["https://例子.example/é"], ["/é", "é://a", "https://a/\x85"]),
    "iri-reference": (["/é"], ["é é"]),
    "uri-template": (["/a{?b,c*}{/d:3}"], ["/{a", "{}", "a b", "{,a}", "{a:0}"]),
    "uuid": (
        [UUID.upper()],
        ["../../admin", UUID.replace("-", ""), UUID + "-", UUID[:-2] + "_3", f"{UUID}}}", UUID + "urn:"],
    ),
    "json-pointer": (["", "/a~1b/0"], ["a", "/~2"]),
    "relative-json-pointer": (["100/a", "0#", "1"], ["", "/a", "01/a", "٣/a", "0##"]),
    "regex": ([r"(?<name>\p{L})(?=b)"], ["(", "[b-a]", "a{99999999999999999999}", "(" * 2000]),
    "byte": (["", "+/8=", "-_8"], ["a", "a b", "=AAA"]),
    "int32": ([-(2**31), 7.0, "-7"], [2**31, 0.5, "2147483648", "x", "٣"]),
    "uint64": ([0, str(2**64 - 1)], [-1, str(2**64), "1" * 5000]),
}
HOLD_LINE_BREAKS = {"json-pointer", "relative-json-pointer", "regex"}


def manifest(schema):
    tool = {"props": [], "args": {"required": ["v"], "properties": {"v": schema}}}
    return yaml.safe_dump({"agent": "a", "tools": {"get": tool}})


@pytest.mark.parametrize("name", VALUES)
def test_a_format_admits_only_its_values(name):
    good, bad = VALUES[name]
    assert [value for value in good if not fits(name, value)] == []
    assert [value for value in bad if fits(name, value)] == []


@pytest.mark.parametrize("name", CHECKED_FORMATS)
def test_each_format_has_examples_and_ends_where_the_text_does(name):
    for text in CHECKED_FORMATS[name]:
        assert fits(name, text)
        assert fits(name, text + "\n") == (name in HOLD_LINE_BREAKS)
    assert all(fits(name, other) for other in (None, True, [], {}))
    schema = {"type": "string", "format": name}
    assert not schema_examples.fits(schema, list(schema_examples.examples(schema, schema))[-1])
    assert schema_examples.fits(schema, schema_examples.example(schema, schema))


def test_every_format_that_the_library_could_check_is_checked():
    assert set(Draft202012Validator.FORMAT_CHECKER.checkers) <= set(CHECKED_FORMATS)


def test_a_call_is_denied_for_a_format_at_any_depth(gate_for):
    session = gate_for(manifest({"items": {"anyOf": [{"type": "string", "format": "uuid"}]}})).open_session("a")
    assert session.decide("get", {"v": [UUID]})
    denied = session.decide("get", {"v": [UUID, "../../admin"]})
    assert codes(denied) == ["invalid_arguments"]
    assert '`v.1` must meet `format: "uuid"`' in denied.reasons[0].message


@pytest.mark.parametrize(
    ("schema", "advice"),
    [
        ({"format": "datetime"}, "`date-time`"),
        ({"format": "url"}, "`uri`"),
        ({"type": "string", "format": "float"}, "`pattern`"),
    ],
)
def test_a_format_that_cannot_be_checked_is_reported(tmp_path, schema, advice):
    text = manifest(schema)
    with pytest.raises(ManifestError) as raised:
        compile_text(tmp_path, text, strict=True)
    line, column = next((n, s.index(schema["format"]) + 1) for n, s in enumerate(text.split("\n"), 1) if "format:" in s)
    assert f"agent.yaml:{line}:{column}:" in str(raised.value)
    assert f"the format `{schema['format']}` cannot be checked" in str(raised.value)
    assert advice in str(raised.value)
    assert compile_text(tmp_path, text).digests == compile_text(tmp_path, manifest(without(schema))).digests


def without(schema):
    return {key: value for key, value in schema.items() if key != "format"}


def test_a_hint_is_no_part_of_the_schema():
    hinted = compiled({"properties": {"v": {"type": "string", "format": "password"}}})
    assert hinted.schema["properties"] == {"v": {"type": "string"}}


def test_only_the_keyword_is_left_out_of_a_schema_without_formats():
    def schema(**keyword):
        data = {"enum": [{"format": "uri"}], "const": {"format": "uri"}, "dependentRequired": {"format": ["a"]}}
        parts = {"format": keyword, "a": data, "b": {"items": keyword, "oneOf": [True, {"not": keyword}]}}
        return {"properties": parts, "$defs": {"format": keyword}, "additionalProperties": False}

    checked = compiled(schema(format="uuid"))
    assert checked.json_text == canonical_json(schema(format="uuid"))
    assert checked.without_formats().json_text == canonical_json(schema())


@pytest.mark.parametrize(
    ("kind", "old", "new", "verdict"),
    [
        ("string", "uuid", None, "wider"),
        ("string", "regex", None, "wider"),
        ("string", "hostname", None, "wider"),
        ("string", None, "email", "narrower"),
        ("string", "uuid", "email", "incomparable"),
        ("string", "uri", "uri-reference", "wider"),
        ("integer", "int32", None, "wider"),
        ("string", "date", "date", "equivalent"),
    ],
)
def test_diff_sees_a_change_of_format(report, tmp_path, kind, old, new, verdict):
    sides = [
        write_folder(tmp_path / side, manifest({"type": kind} | ({"format": name} if name else {})))
        for side, name in (("old", old), ("new", new))
    ]
    assert report("diff", *sides)["verdict"] == verdict
