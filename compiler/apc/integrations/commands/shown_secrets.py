"""Finding a secret in what a model has been shown, whichever call showed it."""

import glob
import os
import re
import threading
import time
from collections.abc import Iterator
from pathlib import Path

from apc.integrations.commands.addresses import CREDENTIAL
from apc.integrations.commands.entries import Names
from apc.integrations.commands.files import Files, content_of
from apc.integrations.commands.history import history_of

_FRESH_SECONDS = 30
_SETTING = re.compile(r"""(?<![\w.-])([\w.-]+)["']?[ \t]*[=:][ \t]*["']?([^\s"',]+)""")
_KEY_LINE = re.compile(r"^[A-Za-z0-9+/]{60,}$", re.MULTILINE)
# Short or wordy values, such as `postgres`, turn up in honest text.
_DISTINCTIVE = re.compile(r"(?=.*[0-9])(?=.*[A-Za-z]).{12,}|[^a-z]{20,}|(?=.*[A-Z].*[A-Z]).{20,}")
# As grep, git diff and Gemini CLI's search name the file that a line is from.
_QUOTED_FILE = re.compile(
    r"""^(?: (?:[^\s:]{1,300}:)?? ([^\s:]{1,300}) : (?:[0-9]+:)? (?:export[ ])? [\w.-]+ [ ]?=
           | (?:\+\+\+|---) [ ] "? (?:[abciow]/)? ([^\t\n"]{1,300}) "? (?:\t.*)? $ (?=\n(?:\+\+\+|@@)|\Z)
           | File:[ ] (\S{1,300}) \nL )""",
    re.MULTILINE | re.VERBOSE,
)
_COLOUR = re.compile(r"\x1b\[[0-9;]*[mK]")


class ShownSecrets:
    def __init__(self, names: Names, files: Files, project: str) -> None:
        self._names, self._files, self._project = names, files, project
        self._lock = threading.Lock()
        self._values: dict[str, str] = {}
        self._read_at = -float("inf")
        self._history = history_of(files, project)
        self._versions_taken = 0
        self._committed: dict[str, str] = {}

    def value_in(self, text: str) -> str | None:
        """The file or the variable whose secret the text holds. What git prints may come in a later call's result."""
        with self._lock:
            if time.monotonic() - self._read_at > _FRESH_SECONDS:
                self._values, self._read_at = dict(self._known_values()), time.monotonic()
            known = self._committed | self._values
        return next((source for value, source in known.items() if value in text), None)

    def committed_value_in(self, text: str) -> str | None:
        """The same, after reading the versions of a file that only git still has."""
        with self._lock:
            for path, version in self._history.versions()[self._versions_taken :]:
                self._committed |= dict.fromkeys(self._values_of(path, version.decode(errors="replace")), path)
                self._versions_taken += 1
            if source := next((source for value, source in self._committed.items() if value in text), None):
                return source
            if self._history.is_behind and self._settings_in(text):
                return "what looks like a secret, before all of git's history could be read"
            return None

    def line_in(self, text: str, cwd: str) -> str | None:
        """The secret file from which the output of a search or a diff quotes a line."""
        names = {name for found in _QUOTED_FILE.findall(_COLOUR.sub("", text)) for name in found if name}
        return next(filter(self._files.is_secret, (os.path.join(cwd, name) for name in sorted(names))), None)

    def _known_values(self) -> Iterator[tuple[str, str]]:
        for name, value in os.environ.items():
            yield from ((each, f"${name}") for each in [*[value] * self._is_secret(name, value), *_passwords(value)])
        for path in self._files.secrets_under(self._project):
            yield from ((value, path) for value in self._values_of(path, _text_of(path)))

    def _values_of(self, path: str, text: str) -> list[str]:
        # A value that was copied from the file's example is public.
        examples = (each for each in Path(path).parent.glob(f"{glob.escape(Path(path).name)}*") if each.is_file())
        public = "".join(_text_of(str(each)) for each in examples if not self._files.is_secret(str(each.resolve())))
        return [value for value in (*self._settings_in(text), *_KEY_LINE.findall(text)[1:3]) if value not in public]

    def _settings_in(self, text: str) -> list[str]:
        return [*(value for name, value in _SETTING.findall(text) if self._is_secret(name, value)), *_passwords(text)]

    def _is_secret(self, name: str, value: str) -> bool:
        return self._names.is_a_secret_variable(name) and bool(_DISTINCTIVE.fullmatch(value))


def _passwords(text: str) -> list[str]:
    return [*filter(_DISTINCTIVE.fullmatch, map("".join, CREDENTIAL.findall(text)))]


def _text_of(path: str) -> str:
    return (content_of(path) or b"").decode(errors="replace")
