"""Giving a JSON text another value, while all that does not change keeps its layout and its comments."""

import json
import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import zip_longest
from typing import Any, NamedTuple

from apc.manifest.json_text import comments_in, without_comments

_INDENT = re.compile(r'\n([ \t]+)"')
_BETWEEN_VALUES = re.compile(r"[\s,:]*")
_read = json.JSONDecoder().raw_decode

# A member of an object with its key, or an item of a list with None.
_Member = tuple[str | None, Any]


class _Written(NamedTuple):
    key: str | None
    value: Any
    # What stands between it and the member before, without the comma.
    gap: str
    start: int
    value_start: int
    end: int


def spliced(text: str, value: Any) -> str:
    """`text` must be valid JSON, but for its comments."""
    splicer = _Splicer(text)
    start = splicer.next_value(0)
    old, end = _read(splicer.bare, start)
    return text[:start] + splicer.changed(_Written(None, old, "", start, start, end), value, 0) + text[end:]


class _Splicer:
    def __init__(self, text: str) -> None:
        self._text, self.bare = text, without_comments(text)
        self._indent = found[1] if (found := _INDENT.search(self.bare)) else "  "
        self._newline = "\r\n" if "\r\n" in text else "\n"

    def next_value(self, place: int) -> int:
        return next(_BETWEEN_VALUES.finditer(self.bare, place)).end()

    def changed(self, old: _Written, new: Any, depth: int) -> str:
        if old.value == new:
            return self._text[old.start : old.end]
        if type(old.value) is not type(new) or not isinstance(new, dict | list):
            kept = self._after(self._comments(old.value_start, old.end, depth), "")
            return self._text[old.start : old.value_start] + kept + self._spelled((None, new), depth)
        written = list(self._members(old))
        tail = self._text[written[-1].end if written else old.value_start + 1 : old.end - 1]
        is_inline = bool(written) and "\n" not in self.bare[old.value_start : old.end]
        parts, left, unseen = list[str](), "", len(written)
        for before, member in _paired(written, new):
            unseen -= before is not None
            if before and member:
                parts.append(self._after(left, before.gap) + self.changed(before, member[1], depth + 1))
                left = ""
            elif before:
                left = self._after(left, before.gap).rstrip() + self._comments(before.start, before.end, depth + 1)
            elif member:
                # A comment at the end of the last line stays on that line.
                if not unseen:
                    left = self._after(left, tail).rstrip()
                    tail = tail[len(tail.rstrip()) :] or self._line(depth) * (not is_inline)
                gap = " " if is_inline else self._line(depth + 1)
                parts.append(self._after(left, gap) + self._spelled(member, None if is_inline else depth + 1))
                left = ""
        inside = ",".join(parts) + self._after(left, tail)
        opening = self._text[old.start : old.value_start + 1]
        return opening + (inside if inside.strip() else "") + self._text[old.end - 1]

    def _members(self, holder: _Written) -> Iterator[_Written]:
        end = holder.value_start + 1
        for _ in holder.value:
            start = value_start = self.next_value(end)
            key = None
            if isinstance(holder.value, dict):
                key, key_end = _read(self.bare, start)
                value_start = self.next_value(key_end)
            gap = "".join(self._text[n] for n in range(end, start) if self.bare[n] != ",")
            value, end = _read(self.bare, value_start)
            yield _Written(key, value, gap, start, value_start, end)

    def _comments(self, start: int, end: int, depth: int) -> str:
        """Those of a part that goes."""
        return "".join(self._line(depth) + comment for comment in comments_in(self._text[start:end]))

    def _after(self, comments: str, gap: str) -> str:
        """The last of the comments may run to the end of its line."""
        return comments + self._newline * bool(comments and not gap.startswith(self._newline)) + gap

    def _line(self, depth: int) -> str:
        return self._newline + self._indent * depth

    def _spelled(self, member: _Member, depth: int | None) -> str:
        """On one line, if it has no depth."""
        key, value = member
        text = json.dumps(value, indent=None if depth is None else self._indent, ensure_ascii=False)
        return ("" if key is None else f"{json.dumps(key)}: ") + text.replace("\n", self._line(depth or 0))


def _paired(written: Sequence[_Written], new: Any) -> Iterator[tuple[_Written | None, _Member | None]]:
    """Each old member with what becomes of it, and each new one with None."""
    if isinstance(new, dict):
        yield from ((each, (each.key, new[each.key]) if each.key in new else None) for each in written)
        yield from ((None, item) for item in new.items() if item[0] not in {each.key for each in written})
        return
    matcher = SequenceMatcher(None, [repr(each.value) for each in written], list(map(repr, new)), autojunk=False)
    for _, start, end, new_start, new_end in matcher.get_opcodes():
        yield from zip_longest(written[start:end], [(None, item) for item in new[new_start:new_end]])
