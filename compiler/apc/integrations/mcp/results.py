"""The value of a result that a manifest's `vouches` look at."""

from collections.abc import Sequence
from typing import Any

from mcp import types

from apc.sidecar.extract.strict_json import Unreadable, read_object


def value_of(result: object) -> Any:
    """None vouches for nothing."""
    if isinstance(result, types.ReadResourceResult):
        return _of_blocks(result.contents)
    if not isinstance(result, types.CallToolResult) or result.is_error:
        return None
    value = result.structured_content
    if value is None:
        return _of_blocks(result.content)
    # The Python SDK wraps whatever is not an object.
    if isinstance(value, dict) and value.keys() == {"result"}:
        value = value["result"]
    return _parsed(value) if isinstance(value, str) else value


def _of_blocks(blocks: Sequence[object]) -> Any:
    values = [
        _parsed(block.text) for block in blocks if isinstance(block, types.TextContent | types.TextResourceContents)
    ]
    return values[0] if len(values) == 1 else values


def _parsed(text: str) -> Any:
    """A bare number stays text, so that its digits do not change."""
    if not text.lstrip().startswith(("{", "[", '"')):
        return text
    try:
        wrapped = read_object(f'{{"value": {text}}}')
    except Unreadable:
        return text
    return wrapped["value"] if len(wrapped) == 1 else text
