"""The value of a result that a manifest's `vouches` and `remembers` look at."""

from typing import Any

from mcp import types

from apc.integrations.results import value_in


def value_of(result: object) -> Any:
    """None if it has none."""
    if isinstance(result, types.ReadResourceResult):
        return value_in(None, [each.text for each in result.contents if isinstance(each, types.TextResourceContents)])
    if isinstance(result, types.CallToolResult):
        texts = [each.text for each in result.content if isinstance(each, types.TextContent)]
        return value_in(result.structured_content, texts)
    return None
