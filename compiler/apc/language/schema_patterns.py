"""JSON Schema's patterns are ECMAScript's. Python's `re` reads the same text more loosely."""

import re
from functools import lru_cache

_SPACE = r"\t-\r \xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000\ufeff"
_REPLACEMENTS = {"$": r"\Z", ".": r"[^\n\r\u2028\u2029]", r"\s": f"[{_SPACE}]", r"\S": f"[^{_SPACE}]", "(?<": "(?P<"}
_TOKEN = re.compile(r"\\.|\[(?:\\.|[^\]\\])*\]|\(\?<(?![=!])|[$.]", re.DOTALL)
_ESCAPE = re.compile(r"\\.", re.DOTALL)
_LEADING_FLAG = "(?i)"


@lru_cache(maxsize=1024)
def to_python(pattern: str) -> str:
    """In Python, `$` would allow a final line break, and `\\d` the digits of any script."""
    flags = "ai" if pattern.startswith(_LEADING_FLAG) else "a"
    return f"(?{flags}:{_TOKEN.sub(_replace, pattern.removeprefix(_LEADING_FLAG))})"


def _replace(token: re.Match[str]) -> str:
    if token[0].startswith("["):
        return _ESCAPE.sub(lambda escape: _SPACE if escape[0] == r"\s" else escape[0], token[0])
    return _REPLACEMENTS.get(token[0], token[0])
