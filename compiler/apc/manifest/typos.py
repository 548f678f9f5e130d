"""Mistakes of typing and pasting that are valid YAML, and would mean something else than their author sees."""

import itertools
import re
import unicodedata
from collections.abc import Sequence

from apc.manifest.diagnostics import Report, SourceFile, Span
from apc.manifest.nodes import Entries, Items, Node, Scalar

DECIMAL_POINT = "write a number with a point and no comma, as in 0.50"

_CURLY_QUOTES = tuple("\u201c\u201d\u201e\u201f\u2018\u2019\u201a\xab\xbb\uff02")
# The closing single quote is left out, since it is the apostrophe too.
_CURLY_INSIDE = re.compile("[\u201c\u201d\u201e\u2018]")
# Inside a word these are ordinary spelling: the joiners in Persian and in emoji, the wide space in Japanese.
_SPELLING = "\u200c\u200d\u3000"
_OTHER_LINE_BREAK = re.compile("[\x85\u2028\u2029]")
_WITH_COMMA = re.compile(r"[-+]?[0-9][0-9.]*+(?:,[0-9.]++)+")
_PROSE_KEYS = ("description", "title", "$comment")


def check_line_breaks(source: SourceFile, report: Report) -> None:
    if not source.text.isascii() and (found := _OTHER_LINE_BREAK.search(source.text)):
        message = f"YAML reads {_named(found[0])} as the end of a line, which an editor may not show"
        report.warn(source.span_at(found.start()), message, _remove_or_escape(found[0]))


def check_characters(text: str, span: Span, report: Report) -> bool:
    """For a name, a glob or a condition. False once an error is reported. What is written as an escape is meant."""
    if not _has_sound_ends(text, span, report):
        return False
    if (quote := _CURLY_INSIDE.search(text)) and _is_written(quote[0], span):
        advice = f'use straight quotes ("); if it is meant, write {_escaped(quote[0])} in double quotes'
        report.warn(span, f"the curly quote {quote[0]} is part of this text, and quotes nothing", advice)
    for char in () if text.isprintable() else dict.fromkeys(text):
        if _is_invisible(char) and char not in _SPELLING and _is_written(char, span):
            report.warn(span, f"this text holds {_named(char)}", _remove_or_escape(char))
    return True


def check_one_line(node: Scalar, report: Report) -> None:
    """A missing comma, or a dash that is indented too far, joins two entries into one."""
    written = node.span.underlined
    if (node.plain or written.startswith(("|", ">"))) and node.text not in written:
        advice = "check the commas, dashes and indentation; if it is meant, put it in quotes"
        report.warn(node.span, f"several lines are read as the one text `{node.text}`", advice)


def check_value(node: Node, report: Report) -> None:
    """For a value of any type, where whatever is not a number passes as text. Text in quotes is meant."""
    if isinstance(node, Entries):
        for key, value in node.entries.items():
            if not key.isascii() and key.span.underlined == key:
                _has_sound_ends(key, key.span, report)
            if not (key in _PROSE_KEYS and isinstance(value, Scalar)):
                check_value(value, report)
    elif isinstance(node, Items):
        for item in node.items:
            check_value(item, report)
    elif node.plain and not node.text.isascii():
        _has_sound_ends(node.text, node.span, report)
    elif node.plain and _WITH_COMMA.fullmatch(node.text):
        report.warn(node.span, f"`{node.text}` is read as text", f"{DECIMAL_POINT}; or put it in quotes")


def check_numbers_in_brackets(items: Sequence[Node], report: Report) -> None:
    """`[1,2,3]` is plain enough, but `[0,50]` and `[0,5, 1,5]` could hold decimals."""
    if not (isinstance(items[0], Scalar) and items[0].text[-1:].isdigit()):
        return
    split = [number for pair in itertools.pairwise(items) if (number := _split_number(*pair))]
    is_compact = 1 < len(split) == len(items) - 1 and not any(re.search(",0[0-9]", text) for text, _ in split)
    for text, span in () if is_compact else split[:1]:
        report.warn(span, f"`{text}` is read as two values", f"{DECIMAL_POINT}; or put a space after the comma")


def is_stray_key(key: Scalar, before: Node | None, report: Report) -> bool:
    """Between braces, text without `: ` is a key with no value. `before` is the value that it follows."""
    end = key.span.column - 1 + key.span.length
    if not key.plain or key.span.source_line[end : end + 80].lstrip().startswith(":"):
        return False
    if before and (number := _split_number(before, key)):
        report.error(number[1], f"the comma splits `{number[0]}` into a value and a key", DECIMAL_POINT)
    elif ":" in key.text:
        report.error(key.span, f"`{key.text}` is read as one key, with no value", "put a plain space after the colon")
    elif isinstance(before, Scalar) and before.plain and not before.is_null:
        advice = "put text that holds a comma in quotes, or give this key a value"
        report.error(key.span, f"after the comma, `{key.text}` is read as a key with no value", advice)
    else:
        return False
    return True


def _split_number(left: Node, right: Node) -> tuple[str, Span] | None:
    if not (isinstance(left, Scalar) and isinstance(right, Scalar) and left.plain and right.plain):
        return None
    touches = (right.span.line, right.span.column) == (left.span.line, left.span.column + left.span.length + 1)
    if touches and left.text[-1:].isdigit() and right.text[:1].isdigit():
        return f"{left.text},{right.text}", left.span._replace(length=left.span.length + 1 + right.span.length)
    return None


def _has_sound_ends(text: str, span: Span, report: Report) -> bool:
    if text.startswith(_CURLY_QUOTES) and span.underlined.startswith(_CURLY_QUOTES):
        report.error(span, "curly quotes do not quote text", 'use straight quotes (")')
        return False
    for verb, char in (("starts", text[0]), ("ends", text[-1])):
        if _is_invisible(char) and _is_written(char, span):
            report.error(span, f"this text {verb} with {_named(char)}", _remove_or_escape(char))
            return False
    return True


def _is_invisible(char: str) -> bool:
    return char != " " and unicodedata.category(char) in ("Zs", "Cf") and not "\U000e0020" <= char <= "\U000e007f"


def _is_written(char: str, span: Span) -> bool:
    return char in span.underlined or span.length > len(span.source_line)


def _named(char: str) -> str:
    return f"U+{ord(char):04X} ({unicodedata.name(char, 'next line').lower()})"


def _escaped(char: str) -> str:
    return f"\\u{ord(char):04x}" if ord(char) < 0x10000 else f"\\U{ord(char):08x}"


def _remove_or_escape(char: str) -> str:
    return f"remove it, or type a plain space; if it is meant, write {_escaped(char)} in double quotes"
