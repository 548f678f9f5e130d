"""No schema and no value can keep the check of a call busy, and a busy machine denies nothing."""

import hashlib
import random
import re
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import regex
from jsonschema import Draft202012Validator

from apc import ManifestError
from apc.integrations.drafts.schemas import compiled
from apc.language import globs, schema_patterns, time_budget
from apc.language.time_budget import TimeBudget
from apc.sidecar.extract import argument_schema
from apc.sidecar.extract.argument_schema import TOO_SLOW, ArgumentSchema
from tests.support.manifests import codes, compile_text
from tests.support.waiting import eventually

SLOW, TEXT = "^(a|aa)+$", "a" * 80 + "!"
MANIFEST = f"agent: a\ntools: {{note: {{props: [], args: {{properties: {{title: {{pattern: '{SLOW}'}}}}}}}}}}\n"
AGAIN = {"items": {"$ref": "#"}}


def nested(depth):
    return [nested(depth - 1)] if depth else 1


SLOW_CHECKS = {
    "pattern": ({"pattern": SLOW}, TEXT),
    "not": ({"not": {"pattern": SLOW}}, TEXT),
    "oneOf": ({"oneOf": [{"pattern": SLOW}, True]}, TEXT),
    "if": ({"if": {"pattern": SLOW}, "then": False}, TEXT),
    "look-ahead": ({"not": {"pattern": f"(?={SLOW})"}}, TEXT),
    "propertyNames": ({"propertyNames": {"pattern": SLOW}}, {TEXT: 1}),
    "patternProperties": ({"patternProperties": {SLOW: False}}, {TEXT: 1}),
    "additionalProperties": ({"additionalProperties": {}, "patternProperties": {SLOW: True}}, {TEXT: 1}),
    "unevaluatedProperties": ({"unevaluatedProperties": {}, "allOf": [{"patternProperties": {SLOW: True}}]}, {TEXT: 1}),
    "many texts": ({"items": {"not": {"pattern": SLOW}}}, ["a" * 18 + "!"] * 40_000),
    "recursive anyOf": ({"type": "array", "anyOf": [AGAIN, AGAIN, AGAIN]}, nested(30)),
    "recursive allOf": ({"allOf": [AGAIN, AGAIN, AGAIN]}, nested(30)),
    "recursive unevaluatedItems": ({"anyOf": [AGAIN, AGAIN], "unevaluatedItems": False}, nested(30)),
    "many formats": ({"items": {"format": "regex"}}, [f"{n}" + "[a-\uffff]" * 20 for n in range(3000)]),
}


@pytest.fixture
def little_time(monkeypatch):
    monkeypatch.setattr(time_budget, "_SECONDS_FOR_PATTERNS", 0.05)
    monkeypatch.setattr(argument_schema, "TimeBudget", lambda _seconds: TimeBudget(0.2))


@pytest.mark.usefixtures("little_time")
@pytest.mark.parametrize(("schema", "value"), SLOW_CHECKS.values(), ids=SLOW_CHECKS)
def test_a_check_that_would_not_end_is_a_problem(schema, value):
    assert ArgumentSchema(schema).problem(value) == TOO_SLOW


@pytest.mark.parametrize(
    ("schema", "value"),
    [
        ({"pattern": "^([a-z]+ ?)*$"}, "word " * 200_000),
        ({"pattern": r"^(?=.*\d)(?!.*\.\.).+$"}, "a" * 1_000_000 + "1"),
        ({"items": {"type": "string", "pattern": "^[a-z]+$"}}, ["ab"] * 30_000),
        ({"patternProperties": {"^k": True}, "unevaluatedProperties": False}, {f"k{n}": 1 for n in range(40_000)}),
        ({"allOf": [{"items": True}], "unevaluatedItems": False}, [1] * 400_000),
    ],
    ids=["words", "look-ahead", "many texts", "many names", "many items"],
)
def test_large_honest_arguments_pass(schema, value):
    assert ArgumentSchema(schema).problem(value) is None


def test_the_work_of_other_threads_uses_up_no_time():
    """The engine's own time-out counts their work, so it can come early."""
    search, timeouts = regex.compile("a").search, []

    def crowded_out(text, timeout, concurrent):
        timeouts.append(timeout)
        if len(timeouts) > 3:
            return search(text, timeout=timeout, concurrent=concurrent)
        other = threading.Thread(target=hashlib.pbkdf2_hmac, args=("sha256", b"", b"", 100_000))
        other.start()
        other.join()
        raise TimeoutError

    assert TimeBudget(0.02).matches(crowded_out, "a")
    assert timeouts == sorted(timeouts)


@pytest.mark.usefixtures("little_time")
def test_a_slow_glob_permits_nothing():
    glob, budget = globs.permitting(["*a" * 12 + "*b?"]), TimeBudget()
    assert time_budget.permits(glob, "a" * 12 + "bc", budget)
    assert not time_budget.permits(glob, "a" * 12 + "bc\n", budget)
    assert not time_budget.permits(SLOW, TEXT, budget)
    assert not time_budget.permits(glob, "a" * 12 + "bc", budget)


@pytest.mark.usefixtures("little_time")
def test_the_compiler_gives_up_on_a_slow_pattern_of_names():
    schema = compiled({"patternProperties": {SLOW: {}}})
    assert schema.declares("aaa")
    assert not schema.declares(TEXT)


@pytest.mark.parametrize("pattern", ["a{999999999}", "((a{1000}){1000}){1000}", "(" * 30 + "a" + ")+" * 30])
def test_a_pattern_that_would_fill_the_memory_does_not_compile(tmp_path, pattern):
    with pytest.raises(ManifestError, match="repeats too much"):
        compile_text(tmp_path, MANIFEST.replace(SLOW, pattern))


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_the_engine_reads_patterns_as_the_compiler_does():
    pieces = [*"ak.^$|*+?", *(f"\\{letter}" for letter in "dwWbsS"), "{2}", "{,2}", "{e}", "{i<=1}"]
    pieces += ["[[:alpha:]]", r"[^a\s]", "(a|b)", "(?=a)", "(?<!b)"]
    chance, compared = random.Random(1), 0
    for _ in range(1500):
        pattern = chance.choice(["", "(?i)"]) + "".join(chance.choices(pieces, k=chance.randint(1, 4)))
        for _ in range(10 if schema_patterns.is_pattern(pattern) else 0):
            text = "".join(chance.choices([*"aAbk1 \n]é٣\u212a\xa0", "{e}"], k=chance.randint(0, 4)))
            expected = re.search(schema_patterns.to_python(pattern), text, re.ASCII) is not None
            assert schema_patterns.search(pattern, text, TimeBudget()) == expected, (pattern, text)
            compared += 1
    assert compared > 5000


def random_schema(chance, depth):
    if depth == 0:
        return chance.choice([True, True, False, {"type": "integer"}, {"required": ["a"]}, {"minItems": 2}])

    def part():
        return random_schema(chance, chance.randrange(depth))

    one = ("additionalProperties", "items", "contains", "if", "then", "else", "not")
    makers = {
        **dict.fromkeys(one, part),
        **dict.fromkeys(("allOf", "anyOf", "oneOf", "prefixItems"), lambda: [part(), part()]),
        **dict.fromkeys(("properties", "patternProperties", "dependentSchemas"), lambda: {chance.choice("ab"): part()}),
    }
    schema = {key: makers[key]() for key in chance.sample(sorted(makers), 2)}
    return schema | {key: part() for key in ("unevaluatedItems", "unevaluatedProperties") if chance.random() < 0.4}


def test_the_replaced_keywords_agree_with_the_library():
    chance, verdicts = random.Random(1), []
    values = [1, {}, {"a": 1}, {"b": "x"}, {"a": 1, "ab": 2}, {"a": "x", "c": 1}, [], [1], ["x", 1], [1, 1, "x"]]
    for _ in range(600):
        schema = random_schema(chance, 3) | {"$defs": {"d": random_schema(chance, 2)}}
        schema |= {"$ref": "#/$defs/d"} if chance.random() < 0.3 else {}
        ours, theirs = ArgumentSchema(schema), Draft202012Validator(schema)
        for value in values:
            verdicts.append(theirs.is_valid(value))
            assert (ours.problem(value) is None) == verdicts[-1], (schema, value)
    assert 0.2 < sum(verdicts) / len(verdicts) < 0.8


def test_the_service_records_a_denial_and_goes_on(serve):
    server = serve(MANIFEST)
    with server.gate("host") as gate:
        session = gate.open_session("a")
        denied = session.decide("note", {"title": TEXT})
        assert codes(denied) == ["invalid_arguments"]
        assert "take too long" in server.client("operator").get(f"/v1/decisions/{denied.id}").text
        assert session.decide("note", {"title": "aaa"})


def test_the_service_and_its_kill_switch_answer_while_a_pattern_runs(serve, tmp_path):
    never_ending = f"""
import pathlib
from apc.language import time_budget
real = time_budget._matches
def matches(find, text, end):
    pathlib.Path({str(tmp_path)!r}, str(len(text))).touch()
    return real(find, text, end + 3600)
time_budget._matches = matches
"""
    server = serve(MANIFEST, prelude=never_ending)
    host, operator = server.client("host"), server.client("operator")
    with ThreadPoolExecutor() as pool:
        try:
            stuck = pool.submit(host.post, host.open("a") + "/decide", tool="note", args={"title": TEXT})
            assert eventually((tmp_path / str(len(TEXT))).exists)
            honest = {"path": host.open("a") + "/decide", "tool": "note", "args": {"title": "aaa"}}
            assert host.post(**honest).json()["effect"] == "allow"
            assert operator.post("/v1/kill-switch/on", all=True).ok
            assert host.post(**honest).json()["effect"] == "deny"
            assert not stuck.done()
        finally:
            server.process.kill()
