"""Lowered manifests as OPA gets them: with what makes a decision quick, and with equal parts kept once.

OPA needs some hundred bytes for each object, and agents that share a catalog would repeat most of theirs.
"""

from apc.bundle.routine import lower_routine
from apc.language.canonical import Json, canonical_json, sha256_hex


def pack(compiled: Json) -> Json:
    readings: Json = {}
    calls: Json = {}
    holdings: Json = {}

    def kept(call: Json) -> str:
        return _kept_in(calls, call | {"holding": _kept_in(holdings, call["holding"])})

    agents = {
        name: agent | {"tools": {key: _sharing(tool, readings) for key, tool in agent["tools"].items()}}
        for name, agent in compiled["agents"].items()
    }
    routine = {
        name: agent | {"tools": {key: kept(call) for key, call in agent["tools"].items()}}
        for name, agent in lower_routine(compiled).items()
    }
    # No class moves a cursor past the last step, so an approved last step asks again.
    awaited = {key: [*(step["class"] for step in steps[:-1]), ""] for key, steps in compiled["sequences"].items()}
    tables = {"readings": readings, "routine_calls": calls, "holdings": holdings, "awaited": awaited}
    return compiled | tables | {"agents": agents, "routine": routine}


def unpack(packed: Json) -> Json:
    """With each tool's reading and basis back in their places."""

    def whole(tools: Json) -> Json:
        return {name: _unshared(tool, packed["readings"]) for name, tool in tools.items()}

    return packed | {
        "agents": {name: each | {"tools": whole(each["tools"])} for name, each in packed["agents"].items()}
    }


def _sharing(tool: Json, readings: Json) -> Json:
    own, reading = _with_basis_moved(tool, tool["reading"])
    return own | {"reading": _kept_in(readings, reading)}


def _unshared(tool: Json, readings: Json) -> Json:
    reading, own = _with_basis_moved(readings[tool["reading"]], tool)
    return own | {"reading": reading}


def _with_basis_moved(source: Json, target: Json) -> tuple[Json, Json]:
    rest = dict(source)
    moved = {"basis": rest.pop("basis")} if "basis" in rest else {}
    return rest, target | moved


def _kept_in(table: Json, value: object) -> str:
    key = sha256_hex(canonical_json(value))[:24]
    table[key] = value
    return key
