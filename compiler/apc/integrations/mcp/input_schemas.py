"""Servers that list `inputSchema: {}`, though the protocol asks for `type: object` and the SDK insists on it."""

from typing import Any

from apc.language.canonical import Json

# Carries through the SDK's models that the type is ours, since a pin is of what the server listed.
_ADDED = "x-apc-added-type"


async def add_missing_types(message: Any, call_next: Any) -> Any:
    """Middleware for a client. It runs before the SDK checks the result."""
    result = await call_next(message)
    tools = result.get("tools") if message.method == "tools/list" and isinstance(result, dict) else None
    for tool in tools if isinstance(tools, list) else ():
        schema = tool.get("inputSchema") if isinstance(tool, dict) else None
        if isinstance(schema, dict) and "type" not in schema:
            tool["inputSchema"] = schema | {"type": "object", _ADDED: True}
    return result


def as_listed(tool: Json) -> Json:
    if _ADDED not in tool["inputSchema"]:
        return tool
    return tool | {"inputSchema": {k: v for k, v in tool["inputSchema"].items() if k not in ("type", _ADDED)}}


def with_type(tool: Json) -> Json:
    """As the gateway's own clients need it."""
    return tool | {"inputSchema": {"type": "object"} | tool["inputSchema"]}
