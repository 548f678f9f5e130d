"""From a word as it is written to the values that a program is given."""

import glob
import itertools
import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from apc.integrations.commands.guessed_paths import without_braces
from apc.integrations.commands.syntax import Arithmetic, Part, Substitution, Text, Unsupported, Variable, Word
from apc.integrations.commands.values import SOME, UNKNOWN, UNKNOWN_OUTPUT, Listing, Output, Value

_MOST_VALUES = 200
# While a word is expanded, these stand for the marks that its quotes have made plain.
_MARKS = "*?[]{},~ \t\n"
_HIDDEN = "".join(chr(0xF0000 + number) for number in range(len(_MARKS)))
_HIDE, _SHOW = str.maketrans(_MARKS, _HIDDEN), str.maketrans(_HIDDEN, _MARKS)
# What a variable gives is split and matched against files, but has no braces or tilde.
_HIDE_IN_A_VALUE = str.maketrans("{},~", "{},~".translate(_HIDE))
_SEQUENCE = re.compile(r"\{(-?[0-9]+)\.\.-?[0-9]+\}")
_WILDCARD = re.compile(r"[*?]|\[.+\]")


@dataclass
class Expansion:
    cwd: str
    variable: Callable[[str], Output]
    substitution: Callable[[Substitution], Output]
    # Stands in for a folder's files of this name, where they are too many to name.
    listing: Callable[[str, str], Listing]
    # The files that a pattern, from a folder, may match by the time that the command runs.
    later_matches: Callable[[str, str], Iterable[str]]

    def values(self, word: Word) -> list[Value]:
        found = [
            value
            for text, is_listed in self._texts(word)
            for choice in self._choices(text)
            for piece in re.findall(r"[^ \t\n]+", choice) or [""] * any(map(_is_quoted, word))
            for value in self._matches(self._at_home(piece), is_listed)
        ]
        # Where it is split, text that is not known may start another word.
        is_split = any(UNKNOWN in text for part in word if not _is_quoted(part) for text, _ in self._texts([part]))
        return [*found, Value(UNKNOWN)] if is_split and found[:1] and not found[0].text.startswith(UNKNOWN) else found

    def unsplit(self, word: Word) -> Output:
        """As in an assignment or a here-document."""
        texts = [(self._at_home(text).translate(_SHOW), is_listed) for text, is_listed in self._texts(word)]
        return Listing(lambda: [text for text, _ in texts]) if texts[0][1] else [Value(texts[0][0])]

    def content(self, word: Word) -> Output:
        """What the file of this name holds, which is known only for `<(...)`."""
        match word:
            case [Substitution(is_file=True) as part]:
                return self.substitution(part)
        return UNKNOWN_OUTPUT

    def _texts(self, word: Word) -> list[tuple[str, bool]]:
        outputs = [self._output(part) for part in word]
        if sum(isinstance(output, Listing) for output in outputs) > 1:
            outputs = [UNKNOWN_OUTPUT if isinstance(output, Listing) else output for output in outputs]
        return [
            ("".join(map(_marked, word, values)), any(value.is_listed for value in values))
            for values in itertools.product(*outputs)
        ]

    def _output(self, part: Part) -> Output:
        match part:
            case Text():
                return [Value(part.text)]
            case Variable():
                output = self.variable(part.name)
                return UNKNOWN_OUTPUT if part.is_altered else output
            case Substitution():
                output = self.substitution(part)
                if part.is_file:
                    return [Value("/dev/fd/63")]
                return output if isinstance(output, Listing) else [Value(output[0].text.rstrip("\n"))]
            case Arithmetic():
                # Bash evaluates what a variable holds, and that can run a command.
                values = [value.text for operand in part.operands for value in self._output(operand)]
                if not all(re.fullmatch(rf"-?[0-9]*|{SOME}", text) for text in values):
                    raise Unsupported
                return [Value(SOME)]

    def _choices(self, text: str) -> list[str]:
        choices = list(itertools.islice(without_braces(_SEQUENCE.sub(r"\1", text)), _MOST_VALUES + 1))
        if len(choices) > _MOST_VALUES or re.search(r"\{[^{}]*\.\.[^{}]*\}", choices[0]):
            raise Unsupported
        return choices[::-1]

    def _at_home(self, text: str) -> str:
        start, slash, rest = text.partition("/")
        if not start.startswith("~"):
            return text
        return (self.variable("HOME")[0].text.translate(_HIDE) if start == "~" else UNKNOWN) + slash + rest

    def _matches(self, text: str, is_listed: bool) -> Sequence[Value]:
        plain = text.translate(_SHOW)
        if not _WILDCARD.search(text):
            return [Value(plain, is_listed)]
        if UNKNOWN in os.path.join(self.cwd, text):
            return [Value(_WILDCARD.sub(UNKNOWN if UNKNOWN in text else SOME + UNKNOWN, text).translate(_SHOW))]
        if "[[:" in text:
            raise Unsupported
        pattern = "".join(_escaped(text.replace("[^", "[!")))
        found = list(itertools.islice(glob.iglob(pattern, root_dir=self.cwd), _MOST_VALUES + 1))
        if len(found) > _MOST_VALUES:
            folder = os.path.dirname(_WILDCARD.split(text)[0]).translate(_SHOW)
            return self.listing(os.path.join(self.cwd, folder), os.path.basename(pattern))
        names = sorted({*found, *self.later_matches(pattern, self.cwd)})
        return [Value(name, is_listed=True) for name in names] or [Value(plain, is_listed=True)]


def _is_quoted(part: Part) -> bool:
    return isinstance(part, Arithmetic) or part.is_quoted


def _marked(part: Part, value: Value) -> str:
    if _is_quoted(part) or value.is_listed:
        return value.text.translate(_HIDE)
    return value.text if isinstance(part, Text) else value.text.translate(_HIDE_IN_A_VALUE)


def _escaped(text: str) -> Iterator[str]:
    return (glob.escape(char.translate(_SHOW)) if char in _HIDDEN else char for char in text)
