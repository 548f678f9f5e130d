"""An MCP tool's result as one JSON value."""

from collections.abc import Sequence
from typing import Any

from apc.sidecar.extract.strict_json import Unreadable, read_object


def value_in(structured: Any, texts: Sequence[str]) -> Any:
    if structured is None:
        return _parsed(texts[0]) if len(texts) == 1 else list(map(_parsed, texts))
    # The Python SDK wraps whatever is not an object.
    value = structured["result"] if isinstance(structured, dict) and structured.keys() == {"result"} else structured
    return _parsed(value) if isinstance(value, str) else value


def _parsed(text: str) -> Any:
    """A bare number stays text, so that its digits do not change."""
    if not text.lstrip().startswith(("{", "[", '"')):
        return text
    try:
        wrapped = read_object(f'{{"value": {text}}}')
    except Unreadable:
        return text
    return wrapped["value"] if len(wrapped) == 1 else text
