"""What other products' patterns say, and a glob takes as plain text."""

import re
import string
from typing import NamedTuple

from apc.language.globs import has_escapes
from apc.language.text import shortened

COLON_AND_ANYTHING = "ends in `:*`, which here is a colon and then anything"
_MOST_SHOWN = 6

_ESCAPED = re.compile(r"\\[][{}]")
_ALTERNATIVES = re.compile(r"\{([^{}]*,[^{}]*)\}|[@+]?\(([^()]*\|[^()]*)\)")
_NUMBER_RANGE = re.compile(r"\{\w+\.\.\w+\}")
_PLACEHOLDER = re.compile(r"\$\{[^{}]+\}|\$?\{\{[^{}]+\}\}|\{\s*[A-Za-z_][\w.|=\[\] -]*\}")
_BRACKETS = re.compile(r"\[\[:\w+:\]\]|\[([^\[\]]+)\]")
_CHARACTER_RANGE = re.compile(r"(?:[a-z]-[a-z]|[A-Z]-[A-Z]|[0-9]-[0-9]|[_.])+-?")
# A folder of a web framework such as [id] or [...slug], a tag such as [DRAFT], or an IPv6 address.
_NAME_IN_BRACKETS = re.compile(r"(?:\.\.\.)?(?:id|[A-Za-z][\w -]{2,})| .* |[0-9a-fA-F*]*:[0-9a-fA-F:*]*:[0-9a-fA-F*]*")
_NEGATION = re.compile(r"\A(?:[\w-]+:)?!|!\(")
_REGEX = re.compile(r"\A(?:[\w-]+:)?\^|(?:\.[*+]|\\\.).*\$\Z|\.[*+].*\\\.|\\[dw][+*{]|\.\+\Z|(?:\A|:)\.\*\w+\.\*\Z")


class Mistake(NamedTuple):
    """`message` is said of a glob, as in "`a{b,c}` has braces"."""

    message: str
    advice: str


def foreign_syntax(glob: str) -> Mistake | None:
    # Two characters for two, so that positions stay.
    bare = _ESCAPED.sub("__", glob) if has_escapes(glob) else glob
    if found := _ALTERNATIVES.search(bare):
        spelled = ", ".join(f"`{each}`" for each in _expanded(glob, found)[:_MOST_SHOWN])
        return Mistake("has alternatives, which globs lack", f"list each, as in {spelled}{_as_text(glob, found)}")
    if found := _NUMBER_RANGE.search(bare):
        advice = f"list each, or write `{_replaced(glob, found, '*')}`{_as_text(glob, found)}"
        return Mistake("has a range, which globs lack", advice)
    if found := _PLACEHOLDER.search(bare):
        advice = (
            f"write the value or `{_replaced(glob, found, '*')}`, or compare with a condition, "
            f"as in `when: owner == session.owner`{_as_text(glob, found)}"
        )
        return Mistake(f"has `{shortened(found[0], 60)}`, but nothing is filled into a glob", advice)
    if found := next((each for each in _BRACKETS.finditer(bare) if _is_a_class(each)), None):
        advice = f"list each, or write `{_replaced(glob, found, '?')}` for any one character{_as_text(glob, found)}"
        return Mistake("has a character class, which globs lack", advice)
    if _NEGATION.search(bare):
        return Mistake("has a `!`, but a glob cannot be negated", "list what is meant; for a `!` in a name, write `?`")
    if _REGEX.search(bare):
        spelled = re.sub(r"\A([\w-]+:)?\^|\$\Z", r"\1", re.sub(r"(?:\.|\\[dw])[*+]", "*", glob)).replace("\\.", ".")
        return Mistake("is a regular expression", f"write the glob `{spelled}`")
    return None


def foreign_syntax_in_text(glob: str) -> Mistake | None:
    """Of `matches()`. A text may well hold a `|`, so only one between whole words counts."""
    if re.fullmatch(r"[^\W\d]+(?:\|[^\W\d]+)+", glob):
        return Mistake("has alternatives, which globs lack", f"write `x in {glob.split('|')}`")
    if re.fullmatch(r"[\w-]+(?: [\w-]+)+:\*+", glob):
        start = glob.rpartition(":")[0]
        return Mistake(COLON_AND_ANYTHING, f"write `{start}*`; if the colon is part of the text, write `{start}:?*`")
    return foreign_syntax(glob)


def _is_a_class(found: re.Match[str]) -> bool:
    inside, before, after = found[1], found.string[: found.start()][-1:], found.string[found.end() :][:1]
    if inside is None or _CHARACTER_RANGE.fullmatch(inside) or inside.lower() in string.ascii_lowercase:
        return True
    stands_alone = before in "/:* [(" and after in "/.* ]):"
    return not (stands_alone and _NAME_IN_BRACKETS.fullmatch(inside))


def _expanded(glob: str, found: re.Match[str]) -> list[str]:
    choices = found[1].split(",") if found[1] is not None else found[2].split("|")
    return [_replaced(glob, found, choice.strip()) for choice in choices]


def _replaced(glob: str, found: re.Match[str], text: str) -> str:
    return glob[: found.start()] + text + glob[found.end() :]


def _as_text(glob: str, found: re.Match[str]) -> str:
    written = glob[found.start() : found.end()]
    if found[0].endswith(")"):
        return f"; for this very text, write `{_replaced(glob, found, written.replace('|', '?'))}`"
    escaped = _replaced(glob, found, re.sub(r"(?<!\\)[][{}]", r"\\\g<0>", written))
    return f"; for this very text, write `{escaped}` in single quotes"
