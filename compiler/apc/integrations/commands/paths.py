"""What reading, searching, writing or listing a path adds to a line's effects."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from apc.integrations.commands.effects import Effects
from apc.integrations.commands.files import Files, Search
from apc.integrations.commands.guessed_paths import STREAM, can_exist
from apc.integrations.commands.values import SOME, UNKNOWN, Listing, Value, spellings

# As Bash and gawk name a connection.
_SOCKET = re.compile(rf"/dev/(?:tcp/|udp/|{UNKNOWN})|/inet[46]?/")


@dataclass
class Paths:
    files: Files
    effects: Effects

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
            # A file that cannot be named could be any.
            may_be_any = UNKNOWN in os.path.basename(path) and not re.search(r"\.\w+\Z", path)
            is_tried = search and (value.is_listed or "-l" in search.options)
            if may_be_any or (self.files.is_secret(path) and (not (search and is_tried) or search.shows(path))):
                self.effects.add_secret(path)

    def may_read(self, name: str, cwd: str) -> None:
        """For a word that need not be a file at all, such as a branch."""
        for path in self.name(name, cwd):
            if self.files.is_secret(path) and (os.path.exists(path) or os.path.basename(path).startswith(".")):
                self.effects.add_secret(path)

    def search(self, value: Value, cwd: str, search: Search) -> None:
        self.read(value, cwd, search)
        for folder in self.name(value.text, cwd):
            if UNKNOWN not in folder and os.path.isfile(folder):
                continue
            if UNKNOWN not in folder and os.path.isdir(folder):
                self.effects.searched.add(folder)
            if shown := search.first_shown(folder, self.files.secrets_under(folder)):
                self.effects.add_secret(shown)

    def write(self, name: str, cwd: str, *, is_whole: bool = False) -> None:
        for path in self.name(name, cwd):
            if _SOCKET.match(path):
                self.effects.add_command("send", [path])
            elif UNKNOWN in path:
                self.effects.add_command("unknown", ["writing", path])
            else:
                self.effects.written.add(path)
                self.effects.removed.update([path] if is_whole else ())

    def copy_into(self, target: Value, sources: Sequence[Value], cwd: str) -> None:
        path = os.path.join(cwd, target.text)
        is_a_folder = UNKNOWN not in path and os.path.isdir(path)
        if not is_a_folder:
            self.write(target.text, cwd, is_whole=True)
        for source in sources if is_a_folder or target.text.endswith("/") else ():
            # With a final slash, some systems copy a folder and others what it holds.
            for name in {os.path.basename(source.text), os.path.basename(source.text.rstrip("/"))}:
                self.write(os.path.join(target.text, name), cwd, is_whole=True)

    def listing(self, folders: Iterable[str], search: Search) -> Listing:
        """One stand-in for the ordinary files of each folder, and each file that a policy would tell from those."""

        def names() -> Iterator[str]:
            for folder in folders:
                if UNKNOWN in folder or not os.path.isdir(folder):
                    path = os.path.join(folder, UNKNOWN) if UNKNOWN in folder else folder
                    yield path if search.finds(path) else os.path.join(os.path.dirname(path), SOME)
                    continue
                yield os.path.join(folder, SOME)
                reached = (path for path in self.files.notable_under(folder) if search.reaches(folder, path))
                yield from filter(search.finds, reached)

        return Listing(names)
