"""Mistakes in `remembers`, `forgets`, `let`, `constants` and `requires`."""

import pytest

from apc import ManifestError
from tests.support.manifests import compile_text

SHOP = """
agent: a
tools:
  look: {props: [], remembers: {order: {key: id, keep: [total, "lines[].price"]}}}
"""


def tool(text):
    return f"{SHOP}  t: {{props: [], {text}}}\n"


def scope(condition):
    return tool(f"scope: '{condition}'")


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        (scope("has(seen.ordr[id])"), "no tool remembers `ordr`"),
        (scope("seen.order[id].totl > 1"), "no tool keeps `totl`"),
        (scope("all(e.cost > 1 for e in seen.order[id].lines)"), "no tool keeps `lines[].cost`"),
        (scope("all(o.totl > 1 for o in [seen.order[x], seen.order[y]])"), "no tool keeps `totl`"),
        (scope("(seen.order[x] if c else seen.order[y]).totl > 1"), "no tool keeps `totl`"),
        (scope("has(seen.order[x, y])"), "has 1 key"),
        (scope("has(seen.order)"), "a record for each key"),
        (scope("age(x) > 1"), "not used this way"),
        (scope("opa.apc.compiled == 1"), "apc's own"),
        (scope("constants.most > 1"), "unknown constant"),
        (scope("x") + "let: {x: y, y: x}", "circle"),
        (tool("scope: x, args: {properties: {x: {}}}") + "let: {x: 'true'}", "also an argument"),
        (scope("vip") + "---\nglobal: g\nlet: {vip: session.gold}", "holds only there"),
        (tool("remembers: {order: {key: [x, y]}}"), "has 2 keys here"),
        (tool("remembers: {other: {key: 'ids[]'}}"), "must be one value"),
        (tool("forgets: [ordr]"), "ordr"),
        (tool("forgets: {order: id}"), "before it has a result"),
        (SHOP + "requires: [{after: [look]}]", "no selector"),
        (SHOP + "requires: [{tools: [look], after: [lok]}]", "lok"),
        (tool("args: {}") + "requires: [{tools: [t], after: [look], same: [args.id]}]", "has no argument `id`"),
        (SHOP + "limits: [{tools: [look], max: 1, per: [user, resource]}]", "go together"),
    ],
)
def test_it_is_a_compile_error(tmp_path, text, complaint):
    with pytest.raises(ManifestError) as raised:
        compile_text(tmp_path, text)
    assert complaint in str(raised.value)


def test_an_argument_keeps_a_name_that_now_has_a_meaning(gate_for):
    gate = gate_for(tool("args: {properties: {seen: {}}}, scope: seen.order == 1 and has(seen)"))
    assert gate.open_session("a").decide("t", {"seen": {"order": 1}})
