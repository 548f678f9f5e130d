"""What reading, searching, writing or listing a path adds to a line's effects."""

import glob
import itertools
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase

from apc.integrations.commands import environments
from apc.integrations.commands.effects import Effects
from apc.integrations.commands.files import Files, Search
from apc.integrations.commands.guessed_paths import STREAM, can_exist
from apc.integrations.commands.stored_secrets import StoredSecrets
from apc.integrations.commands.values import SOME, UNKNOWN, Listing, Value, is_within, spellings

# As Bash and gawk name a connection.
_SOCKET = re.compile(rf"/dev/(?:tcp/|udp/|{UNKNOWN})|/inet[46]?/")
_PACKAGES = re.compile("/(?:node_modules|site-packages)/")


@dataclass
class Paths:
    files: Files
    effects: Effects
    stored: StoredSecrets

    def name(self, name: str, cwd: str) -> list[str]:
        if name in ("", "-") or STREAM.fullmatch(name) or not can_exist(name.replace(UNKNOWN, "")):
            return []
        paths = spellings("/" if name.startswith(UNKNOWN) else cwd, name)
        self.effects.named.update(path for path in paths if UNKNOWN not in path)
        return paths

    def read(self, value: Value, cwd: str, search: Search | None = None) -> None:
        for path in self.name(value.text, cwd):
            if _SOCKET.match(path):
                self.effects.add_command("send", [path])
                self.effects.brings_outside_text = True
            self.stored.take_file(path)
            # A file that cannot be named could be any.
            may_be_any = UNKNOWN in os.path.basename(path) and not re.search(r"\.\w+\Z", path)
            tried = search if search and (value.is_listed or "-l" in search.options) else Search()
            is_to_come = self.files.has_a_secret_name(path) and bool(self.stored.on_their_way(path))
            is_there = os.path.lexists(path) or not (is_to_come and value.is_listed)
            if may_be_any or (is_there and self.files.is_secret(path) and tried.shows(path)):
                self.effects.add_secret(path)
            elif is_to_come:
                self._search_later(path, tried)

    def may_read(self, name: str, cwd: str, *, may_be_gone: bool = False) -> None:
        """For a word that need not be a file at all, such as a branch."""
        for path in self.name(name, cwd):
            is_named_like_a_file = re.search(r"\.[^/]*\Z" if may_be_gone else r"/\.[^/]*\Z", path)
            if self.files.is_secret(path) and (self.may_be_there(path) or is_named_like_a_file):
                self.effects.add_secret(path)

    def may_be_there(self, path: str) -> bool:
        """Now, or as a secret that git may check out first, or a folder with one."""
        return os.path.lexists(path) or bool(self.stored.on_their_way(path))

    def search(self, value: Value, cwd: str, search: Search) -> None:
        self.read(value, cwd, search)
        for folder in self.name(value.text, cwd):
            if UNKNOWN not in folder and os.path.isfile(folder):
                continue
            if UNKNOWN not in folder and os.path.isdir(folder):
                self.effects.searched.add(folder)
            if shown := search.first_shown(folder, self.files.secrets_under(folder)):
                self.effects.add_secret(shown)
            self._search_later(folder, search)

    def _search_later(self, place: str, search: Search) -> None:
        if shown := self._shown_later(place, search):
            self.effects.add_secret(shown)

    def _shown_later(self, place: str, search: Search) -> str | None:
        """A secret file that git may put there first. Its commit may have another `.gitignore`."""
        versions = self.stored.on_their_way(place)
        search = replace(search, skips=tuple({*search.skips} - {"ignored"}))
        return search.first_shown_of(versions, lambda path: path == place or search.reaches(place, path))

    def matches_on_their_way(self, pattern: str, cwd: str) -> Iterator[str]:
        """The secret files that git may put where a wildcard matches, or the folders of theirs that it matches."""
        parts = os.path.normpath(pattern).split("/")
        fixed = [*itertools.takewhile(lambda part: not glob.has_magic(part), parts)]
        folder = os.path.realpath(os.path.join(cwd, "/".join([*fixed, ""])))
        wild = parts[len(fixed) :]
        for path, _ in self.stored.on_their_way(folder):
            names = os.path.relpath(path, folder).split("/")[: len(wild)]
            if len(names) == len(wild) and all(map(_matches_a_wildcard, names, wild)):
                yield os.path.join(folder, *names)

    def write(self, name: str, cwd: str, *, is_whole: bool = False) -> None:
        for path in self.name(name, cwd):
            if _SOCKET.match(path):
                self.effects.add_command("send", [path])
            elif UNKNOWN in path:
                self.effects.add_command("unknown", ["writing", path])
            else:
                self.effects.written.add(path)
                self.effects.removed.update([path] if is_whole else ())

    def copy(self, sources: Sequence[Value], target: Value, cwd: str, *, may_go_inside: bool) -> None:
        path = os.path.join(cwd, target.text)
        is_a_folder = may_go_inside and UNKNOWN not in path and os.path.isdir(path)
        # The line itself may make the folder first.
        may_be_a_folder = is_a_folder or (may_go_inside and (target.text.endswith("/") or self._is_made(path)))
        if not is_a_folder:
            self.write(target.text, cwd, is_whole=True)
        for source in sources:
            # With a final slash, some systems copy a folder and others what it holds.
            names = {os.path.basename(source.text), os.path.basename(source.text.rstrip("/"))}
            for name in names if may_be_a_folder else ():
                self.write(os.path.join(target.text, name), cwd, is_whole=True)
                self._carry(source.text, os.path.join(target.text, name), cwd)
            if not is_a_folder:
                self._carry(source.text, target.text, cwd)

    def _carry(self, source: str, target: str, cwd: str) -> None:
        """What is under the source, or will be by then, arrives under the target."""
        if UNKNOWN in os.path.join(cwd, source) + os.path.join(cwd, target):
            return
        for old, new in itertools.product(self.name(source, cwd), spellings(cwd, target)):
            if self.effects.is_downloaded(old):
                self.effects.downloaded.add(new)
            self.effects.downloaded |= {new + rest for rest in _under(old, self.effects.downloaded)}
            made = _under(old, self.effects.written | self.effects.carried)
            there = _under(old, (entry.path for entry in self.files.all_under(old)))
            self.effects.carried.update(
                new + rest for rest in made | there if self._gains_a_meaning(old, new, rest, is_made=rest in made)
            )
            self.effects.carried.update([f"{new}/{SOME}"] if made or there else ())

    def _gains_a_meaning(self, old: str, new: str, rest: str, *, is_made: bool) -> bool:
        """An environment that moves stays what it was, and what its packages tell a model is not the project's."""
        if self.files.is_taken_for_a_program(new + rest):
            return is_made or not self.files.is_taken_for_a_program(old + rest) or environments.is_foreign(old + rest)
        return self.files.holds_instructions(new + rest) and not all(map(_PACKAGES.search, (old + rest, new + rest)))

    def _is_made(self, folder: str) -> bool:
        return any(is_within(path, os.path.normpath(folder)) for path in self.effects.written)

    def download(self, name: str, cwd: str) -> None:
        self.write(name, cwd, is_whole=True)
        self.effects.downloaded.update(path for path in self.name(name, cwd) if UNKNOWN not in path)

    def listing(self, folders: Iterable[str], search: Search) -> Listing:
        """One stand-in for the ordinary files of each folder, and each file that a policy would tell from those."""

        def names() -> Iterator[str]:
            for folder in folders:
                yield from filter(None, [self._shown_later(folder, search)])
                if UNKNOWN in folder or not os.path.isdir(folder):
                    path = os.path.join(folder, UNKNOWN) if UNKNOWN in folder else folder
                    yield path if search.finds(path) else os.path.join(os.path.dirname(path), SOME)
                    continue
                yield os.path.join(folder, SOME)
                reached = (path for path in self.files.notable_under(folder) if search.reaches(folder, path))
                yield from filter(search.finds, reached)

        return Listing(names)


def _matches_a_wildcard(name: str, pattern: str) -> bool:
    return fnmatchcase(name, pattern) and (pattern.startswith(".") or not name.startswith("."))


def _under(folder: str, paths: Iterable[str]) -> set[str]:
    """What follows the folder in each of the paths that are inside it."""
    return {path.removeprefix(folder) for path in paths if path.startswith(f"{folder}/")}
