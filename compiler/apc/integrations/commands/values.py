"""What a word comes to, as far as that can be known before the line runs."""

import os
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

# Stands for text that is not known. No command line can hold it.
UNKNOWN = "\0"
# Stands for a name or a number that is not known, but is harmless: a commit's hash, or any ordinary file of a folder.
SOME = "\u2026"


class Value(NamedTuple):
    text: str
    # It is one of the files that a wildcard or a listing gave, and was not singled out.
    is_listed: bool = False

    @property
    def is_known(self) -> bool:
        return UNKNOWN not in self.text

    @property
    def may_be_an_option(self) -> bool:
        return not self.is_known and self.text.startswith((UNKNOWN, "-")) and "=" not in self.text.split(UNKNOWN)[0]


# What a command prints, or a variable holds: one text, or a Listing.
Output = Sequence[Value]
UNKNOWN_OUTPUT: Output = (Value(UNKNOWN),)


class Listing(Sequence[Value]):
    """The names that a command such as `find` prints. Most listings are only shown, so the disk is read late."""

    def __init__(self, find: Callable[[], Iterable[str]]) -> None:
        self._find = find

    @cached_property
    def _values(self) -> list[Value]:
        return [Value(name, is_listed=True) for name in self._find()]

    def __getitem__(self, index: Any) -> Any:
        return self._values[index]

    def __len__(self) -> int:
        return len(self._values)


def known_text(output: Output) -> str | None:
    return None if isinstance(output, Listing) or not output[0].is_known else output[0].text


def is_within(path: str, folder: str) -> bool:
    """A folder is within itself."""
    return f"{path}/".startswith(f"{folder.rstrip('/')}/")


def spellings(cwd: str, name: str) -> list[str]:
    """The absolute path as written, and then where links lead."""
    path = os.path.join(cwd, name)
    written = "/" + os.path.normpath(path).lstrip("/")
    if UNKNOWN in path:
        return [os.path.normpath(path)]
    # `link/..` is one place if the dots are resolved as text first, and another if they are not.
    return list(dict.fromkeys([written, os.path.realpath(path), os.path.realpath(written)]))
