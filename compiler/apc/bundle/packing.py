"""Lowered manifests as OPA gets them: with what makes a decision quick, and with equal parts kept once.

OPA needs some hundred bytes for each object, and agents that share a catalog would repeat most of theirs.
"""

from apc.bundle.routine import lower_routine
from apc.language.canonical import Json, canonical_json, sha256_hex


def pack(compiled: Json) -> Json:
    readings: Json = {}
    calls: Json = {}
    agents = {
        name: agent | {"tools": {key: _sharing(tool, readings) for key, tool in agent["tools"].items()}}
        for name, agent in compiled["agents"].items()
    }
    routine = {
        name: agent | {"tools": {key: _kept_in(calls, call) for key, call in agent["tools"].items()}}
        for name, agent in lower_routine(compiled).items()
    }
    # No class moves a cursor past the last step, so an approved last step asks again.
    awaited = {key: [*(step["class"] for step in steps[:-1]), ""] for key, steps in compiled["sequences"].items()}
    tables = {"readings": readings, "routine": routine, "routine_calls": calls, "awaited": awaited}
    return compiled | tables | {"agents": agents}


def unpack(packed: Json) -> Json:
    """With each tool's reading back in its place."""

    def whole(tools: Json) -> Json:
        return {name: tool | {"reading": packed["readings"][tool["reading"]]} for name, tool in tools.items()}

    return packed | {
        "agents": {name: each | {"tools": whole(each["tools"])} for name, each in packed["agents"].items()}
    }


def _sharing(tool: Json, readings: Json) -> Json:
    return tool | {"reading": _kept_in(readings, tool["reading"])}


def _kept_in(table: Json, value: Json) -> str:
    key = sha256_hex(canonical_json(value))[:24]
    table[key] = value
    return key
