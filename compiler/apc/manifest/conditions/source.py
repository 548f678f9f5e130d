"""A condition's text as a syntax tree, and the mistakes that Python would pass over."""

import ast
import io
import itertools
import keyword
import re
import tokenize
import unicodedata
import warnings
from functools import lru_cache

from apc.manifest import typos
from apc.manifest.expressions import Problem

LONGEST_CONDITION = 16_384

_STRING = re.compile(r""""(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'""")
_NUMBER_WITH_COMMA = re.compile(r"(?<![\w.])[0-9][0-9.]*+(?:,[0-9][0-9.]*+)+")
_KEYWORDS = ("and", "or", "not", "in", "for", "True", "False")


class Source:
    def __init__(self, text: str) -> None:
        self.text = text
        self.problems: list[Problem] = []
        self.doubts: list[Problem] = []
        self.tree = self._parsed()
        if self.tree:
            self._refuse_silent_tokens()
            self._check_outside_strings()

    def extent(self, node: ast.expr) -> tuple[int, int]:
        lines = self._source.split("\n")

        def offset(line: int, byte: int) -> int:
            earlier = sum(len(text) + 1 for text in lines[: line - 1])
            return earlier + len(lines[line - 1].encode()[:byte].decode()) - 1

        start = max(0, offset(node.lineno, node.col_offset))
        end = min(len(self.text), offset(node.end_lineno or node.lineno, node.end_col_offset or 0))
        return start, end - start

    def _parsed(self) -> ast.expr | None:
        if len(self.text) > LONGEST_CONDITION:
            self._whole(f"this condition is over {LONGEST_CONDITION} characters long", "split it into several rules")
            return None
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                return ast.parse(self._source, mode="eval").body
        except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
            cause = getattr(error, "msg", "it cannot be parsed")
            self._whole(f"this is not a condition: {cause}", self._syntax_advice())
            return None

    @property
    def _source(self) -> str:
        # The brackets let a condition run over several lines.
        return "(" + self.text.replace("\r", "\n") + "\n)"

    @property
    def _outside_strings(self) -> str:
        return _STRING.sub(lambda found: " " * len(found[0]), self.text)

    def _syntax_advice(self) -> str:
        if _NUMBER_WITH_COMMA.search(self._outside_strings):
            return typos.DECIMAL_POINT
        words = self.text.replace(".", " ").replace("(", " ").split()
        has_a_choice = "if" in words and ("else" in words or "for" in words)
        for word in words:
            if keyword.iskeyword(word) and word not in _KEYWORDS and not (word in ("if", "else") and has_a_choice):
                return f'`{word}` is a reserved word; as a name, write args["{word}"] or session["{word}"]'
        return 'write it as in Python, with ==, and, or, not and straight quotes: amount <= 200 and unit == "EUR"'

    def _refuse_silent_tokens(self) -> None:
        """Python would drop the text after `#`, and join two strings whose comma is missing."""
        tokens = [
            token for token in tokenize.generate_tokens(io.StringIO(self._source).readline) if token.type != tokenize.NL
        ]
        if any(token.type == tokenize.COMMENT for token in tokens):
            self._whole("conditions have no comments", "move the comment out of the condition")
        if any(first.type == second.type == tokenize.STRING for first, second in itertools.pairwise(tokens)):
            self._whole("two strings stand side by side", "put a comma between them")
        brackets = [1 if token.string == "(" else -1 for token in tokens if token.string in ("(", ")")]
        if 0 in itertools.accumulate(brackets[:-1]):
            self._whole("a `)` closes nothing", "balance the brackets")

    def _check_outside_strings(self) -> None:
        """Python would read `nº` as `no`, and `[0,50]` as two numbers."""
        code = self._outside_strings
        for word in () if code.isascii() else re.finditer(r"[^\s.,()\[\]<>=!]+", code):
            if (folded := unicodedata.normalize("NFKC", word[0])) != word[0]:
                advice = f'write args["{word[0]}"] or session["{word[0]}"], or else {folded}'
                self.problems.append(Problem(word.start(), len(word[0]), f"this would be read as `{folded}`", advice))
        for number in _NUMBER_WITH_COMMA.finditer(code):
            if number[0].count(",") == 1 or re.search(",0[0-9]", number[0]):
                advice = f"{typos.DECIMAL_POINT}; or put a space after the comma"
                self.doubts.append(Problem(number.start(), len(number[0]), "a comma splits this number", advice))

    def _whole(self, message: str, advice: str) -> None:
        self.problems.append(Problem(0, len(self.text), message, advice))


source_of = lru_cache(maxsize=4096)(Source)
