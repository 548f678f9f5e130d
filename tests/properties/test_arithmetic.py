"""Arithmetic and times in a real OPA, against Python's Decimal and datetime."""

import operator
from contextlib import closing
from datetime import UTC, datetime, timedelta, timezone
from decimal import Decimal, localcontext

import pytest

from tests.properties.seeds import Dice, seeds
from tests.support.manifests import compile_text
from tests.support.opa import OPA_VERSIONS, start_opa

OPERATORS = {"add": operator.add, "subtract": operator.sub, "multiply": operator.mul}
PROBE = """package apc.probe
import rego.v1
import data.apc.logic
add := [json.marshal(logic.add(json.unmarshal(a), json.unmarshal(b))) | some [a, b] in input.given]
subtract := [json.marshal(logic.subtract(json.unmarshal(a), json.unmarshal(b))) | some [a, b] in input.given]
multiply := [json.marshal(logic.multiply(json.unmarshal(a), json.unmarshal(b))) | some [a, b] in input.given]
instant := [json.marshal(logic.instant(text)) | some text in input.given]
"""


@pytest.fixture(scope="module", params=OPA_VERSIONS)
def ask(request, tmp_path_factory):
    bundle = compile_text(tmp_path_factory.mktemp("probe"), "agent: a")
    bundle.files["apc/probe/probe.rego"] = PROBE.encode()
    with closing(start_opa(bundle, request.param)) as engine:
        yield lambda rule, given: [
            None if t == "null" else Decimal(t) for t in engine.query(f"probe/{rule}", {"given": given})
        ]


def is_exact(number):
    return abs(number) <= 9 * 10**15 if number == int(number) else abs(number) < 10**12 and number == round(number, 6)


def drawn(dice):
    digits = dice.choice([1, 2, 3, 6, 9, 12, 15])
    return Decimal(dice.randrange(-(10**digits), 10**digits)).scaleb(-dice.choice([0, 0, 1, 2, 3, 6, 7]))


@pytest.mark.parametrize("seed", seeds(2))
@pytest.mark.parametrize("name", OPERATORS)
def test_a_result_is_exact_or_undetermined(ask, name, seed):
    dice = Dice(seed)
    pairs = [(drawn(dice), drawn(dice)) for _ in range(600)]
    with localcontext(prec=60):
        results = [(a, b, OPERATORS[name](a, b)) for a, b in pairs]
        expected = [each[2] if all(map(is_exact, each)) else None for each in results]
    found = ask(name, [[f"{a:f}", f"{b:f}"] for a, b in pairs])
    wrong = [(pair, got, want) for pair, got, want in zip(pairs, found, expected, strict=True) if got != want]
    # The millionths of so large a product do not fit in 64 bits.
    assert [each for each in wrong if not (name == "multiply" and each[1] is None and abs(each[2]) > 9e12)] == []


@pytest.mark.parametrize("seed", seeds(1))
def test_times_are_read_as_iso_8601(ask, seed):
    dice, epoch = Dice(seed), datetime.fromtimestamp(0, UTC)
    moments = [epoch + timedelta(microseconds=dice.randrange(-6 * 10**16, 2 * 10**17)) for _ in range(500)]
    zoned = [each.astimezone(timezone(timedelta(minutes=dice.randrange(-720, 840, 15)))) for each in moments]
    expected = [Decimal((each - epoch) // timedelta(microseconds=1)).scaleb(-6) for each in moments]
    for texts in ([each.isoformat() for each in zoned], [str(each.replace(tzinfo=None)) for each in moments]):
        assert ask("instant", texts) == expected
    assert ask("instant", ["1970-01-02", "19700101T0001Z", "1970-01-01T01"]) == [86400, 60, 3600]
    assert set(ask("instant", ["2023-02-29", "2024-13-01", "2024-05-15T25:00", "15/05/2024", "2024-05-15\n", 7])) == {
        None
    }
