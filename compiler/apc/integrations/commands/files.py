"""Which files hold secrets or instructions, and whether a search would reach one."""

import copy
import os
import re
import subprocess
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from apc.integrations.commands.entries import Catalog, matches
from apc.integrations.commands.guessed_paths import without_braces
from apc.integrations.commands.values import SOME, UNKNOWN

MOST_ENTRIES = 100_000
PROBE_SECONDS = 2
LARGEST_FILE = 1 << 20

_DIALECTS = ("-G", "-E", "-F", "-P")
_ASSIGNMENT = re.compile(rb"^([^=:\n]{0,80}[=:])?.*", re.MULTILINE)


@dataclass(frozen=True)
class Search:
    """What a command looks at under a folder. With no patterns, it shows all of each file."""

    patterns: tuple[str, ...] = ()
    # As grep has them.
    options: tuple[str, ...] = ()
    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    skips: tuple[str, ...] = ()

    def reaches(self, folder: str, path: str) -> bool:
        names = os.path.relpath(path, folder).split("/")
        if any(name in self.exclude or matches(name, _plain(self.exclude)) for name in names):
            return False
        if self.include:
            return any(UNKNOWN in glob for glob in self.include) or any(
                matches(name, _last_parts(self.include)) for name in names
            )
        is_hidden = "hidden" in self.skips and any(name.startswith(".") for name in names)
        return not is_hidden and not ("ignored" in self.skips and _is_ignored(path))

    def first_shown(self, folder: str, paths: Sequence[str]) -> str | None:
        return self.first_shown_of([(path, content_of(path)) for path in paths], partial(self.reaches, folder))

    def first_shown_of(self, files: Sequence[tuple[str, bytes | None]], reaches: Callable[[str], bool]) -> str | None:
        contents = [content for _, content in files]
        # One try for all, since most searches match none.
        if not files or (None not in contents and not self._matches(b"\n".join(filter(None, contents)))):
            return None
        return next((path for path, content in files if reaches(path) and self._depends_on(content)), None)

    def finds(self, path: str) -> bool:
        return self._matches(content_of(path))

    def shows(self, path: str) -> bool:
        return self._depends_on(content_of(path))

    def _depends_on(self, content: bytes | None) -> bool:
        """Whether the output depends on what a file holds. That it has a variable's name is no secret."""
        if "-l" in self.options and content and self._matches(_ASSIGNMENT.sub(rb"\1", content)):
            return "-v" in self.options
        return self._matches(content)

    def _matches(self, content: bytes | None) -> bool:
        if content is None or not self.patterns or "-v" in self.options or UNKNOWN in "".join(self.patterns):
            return True
        dialect = [option for option in self.options if option in _DIALECTS][-1:]
        others = [option for option in self.options if option in ("-i", "-z")]
        # Over a whole file, ripgrep's anchors still stand for the ends of lines.
        prefix = "(?ms)" if dialect == ["-P"] and "-z" in others else ""
        patterns = [word for pattern in self.patterns for word in ("-e", prefix + pattern)]
        return _status(["grep", "-qa", *dialect, *others, *patterns], content) != 1


class Files:
    def __init__(self, catalog: Catalog, guarded: Iterable[str] = ()) -> None:
        names = catalog.names
        self.is_taken_for_a_program = catalog.is_taken_for_a_program
        self._secret, self._ordinary = _regex(names.secret_files), _regex(names.ordinary_files)
        self._instructions = _regex(names.instruction_files)
        self._only_with = [
            (_regex(globs.split("|")), re.compile(text.encode())) for globs, text in catalog.secret_only_with.items()
        ]
        self._unsearched = frozenset(names.unsearched_folders)
        self._guarded = sorted(guarded)
        self._walked: dict[str, list[str]] | None = None

    def for_one_call(self) -> "Files":
        """A line may search a folder many times, and it is walked once."""
        fresh = copy.copy(self)
        fresh._walked = {}
        return fresh

    def is_secret(self, path: str) -> bool:
        if not self.has_a_secret_name(path):
            return False
        if UNKNOWN in path:
            return True
        if any(name.search(path) for name, _ in self._only_with) and (content := content_of(path)) is not None:
            return self.holds_a_secret(path, content)
        return not os.path.isdir(path)

    def has_a_secret_name(self, path: str) -> bool:
        return bool(self._secret.search(path)) and not self._ordinary.search(path)

    def holds_a_secret(self, path: str, content: bytes) -> bool:
        """For a file with a secret's name."""
        needed = [text for name, text in self._only_with if name.search(path)]
        return not needed or any(text.search(content) for text in needed)

    def holds_instructions(self, path: str) -> bool:
        return bool(self._instructions.search(path))

    def secrets_under(self, folder: str) -> list[str]:
        return [path for path in self._notable_under(folder) if self.is_secret(os.path.realpath(path))]

    def notable_under(self, folder: str) -> list[str]:
        """The files that a policy would tell from all others."""
        guarded = [path for path in self._guarded if path.startswith(f"{folder.rstrip('/')}/") and os.path.exists(path)]
        return [*self._notable_under(folder), *guarded]

    def _notable_under(self, folder: str) -> list[str]:
        walked = {} if self._walked is None else self._walked
        if folder not in walked:
            walked[folder] = list(self._walk(folder))
        return walked[folder]

    def _walk(self, folder: str) -> Iterator[str]:
        if UNKNOWN in folder or not os.path.isdir(folder):
            yield from filter(self.is_secret, [f"{folder}/{SOME}"])
            return
        for entry in self.all_under(folder):
            if self._is_notable(os.path.realpath(entry.path) if entry.is_symlink() else entry.path):
                yield entry.path

    def all_under(self, folder: str) -> Iterator[os.DirEntry[str]]:
        """Breadth first, so that the limit cuts off only the deepest files."""
        waiting, count = deque([folder]), 0
        while waiting and count < MOST_ENTRIES:
            with suppress(OSError), os.scandir(waiting.popleft()) as found:
                for entry in found:
                    count += 1
                    if entry.is_dir(follow_symlinks=False):
                        waiting += [entry.path] * (entry.name not in self._unsearched)
                    else:
                        yield entry

    def _is_notable(self, path: str) -> bool:
        return self.is_secret(path) or self.holds_instructions(path) or self.is_taken_for_a_program(path)


def content_of(path: str) -> bytes | None:
    """None unless it is an ordinary file of a size that is quick to read."""
    with suppress(OSError, ValueError):
        if os.path.isfile(path) and os.path.getsize(path) <= LARGEST_FILE:
            with open(path, "rb") as file:
                return file.read(LARGEST_FILE)
    return None


def _regex(globs: Iterable[str]) -> re.Pattern[str]:
    """A glob is held against the end of a path, from any `/` on. `*` stops at `/`, and `**` does not."""
    pieces = {"**": ".*", "*": "[^/]*", "?": "[^/]"}
    each = ("".join(pieces.get(part, re.escape(part)) for part in re.split(r"(\*\*?|\?)", glob)) for glob in globs)
    return re.compile(rf"/(?:{'|'.join(each) or '(?!)'})\Z", re.IGNORECASE | re.DOTALL)


def _plain(globs: Iterable[str]) -> list[str]:
    return [glob for glob in globs if "/" not in glob and glob.islower()]


def _last_parts(globs: Iterable[str]) -> list[str]:
    return [choice.rstrip("/").rpartition("/")[2] for glob in globs for choice in without_braces(glob[:200])]


def _is_ignored(path: str) -> bool:
    folder, name = os.path.split(path)
    return _status(["git", "-C", folder, "-c", "core.fsmonitor=", "check-ignore", "-q", "--", f"./{name}"], b"") == 0


def _status(command: Sequence[str], given: bytes) -> int | None:
    try:
        return subprocess.run(command, input=given, capture_output=True, timeout=PROBE_SECONDS).returncode
    except (OSError, ValueError, subprocess.TimeoutExpired):
        return None
