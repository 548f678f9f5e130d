"""Whether a command would let out a secret file that git stores, in a form that its result might not give away."""

import os
import re
import subprocess
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass

from apc.integrations.commands.arguments import Command
from apc.integrations.commands.checkouts import Checkouts
from apc.integrations.commands.effects import Effects
from apc.integrations.commands.files import Files, Search
from apc.integrations.commands.git_words import HASH, GitWords
from apc.integrations.commands.repositories import NO_ANSWER, Repository
from apc.integrations.commands.values import SOME, spellings

_OPENS_NO_OBJECT = ("ls-tree", "push", "fetch", "pull", "ls-remote", "remote", "config")
_OBJECT_FILE = re.compile(rf"(.*)/\.git(?:/(?:objects|modules)(?:/.*)?|/{SOME})?")
_WILDCARD = re.compile(r"[\w./-]*\*[\w./*-]*")
_UNREAD = "git's history, which could not be read in time"


@dataclass
class StoredSecrets:
    files: Files
    checkouts: Checkouts
    effects: Effects
    # Whether what the command under way prints, or its start, goes into the call's result as it is.
    is_shown: bool = True

    def take_git(self, command: Command, cwd: str, search: Search) -> None:
        words = GitWords([word.text for word in command.rest], command.name.removeprefix("git "))
        if words.object_names and words.subcommand not in _OPENS_NO_OBJECT and command.behaviour.stored != "checkout":
            self._add(cwd, lambda repository: self._in_objects(repository, words))
        # Such options as `-c` and `--git-dir` change what git prints, and from where.
        is_usual = command.is_as_listed
        match stored := command.behaviour.stored:
            case "any":
                self._add_any(cwd)
            case "changes" if not (self.is_shown and is_usual):
                self._add_any(cwd)
            case "matches" if _searches_old_versions(command, words, cwd, may_be_gone=self.checkouts.may_have_changed):
                self._add_any(cwd, words.only_paths, search)
            case "lines" if names := [each for each in words.operands if self.files.has_a_secret_name(f"/{each}")]:
                self._add_any(cwd, names)
            case "packed":
                self._add_chosen(words, cwd, is_usual=is_usual)
            case "patches" | "patches if asked":
                prints_them = not words.ask_for_a_summary if stored == "patches" else words.ask_for_a_patch
                # The result would have each line under its file's name, and is searched.
                if prints_them and not (self.is_shown and is_usual and words.leave_lines_whole):
                    self._add_chosen(words, cwd, is_usual=is_usual)
                # Which commits `-S` lists tells what a file holds, as with `grep -l`.
                for dialect, pattern in words.pickaxes:
                    self._add_any(cwd, words.only_paths, Search((pattern,), (dialect, "-i", "-l")))
        self._take_changes(command, words, cwd)

    def on_their_way(self, path: str) -> list[tuple[str, bytes]]:
        """The versions of secret files that git may have put at or under this path by the time that it is read."""
        with suppress(*NO_ANSWER):
            versions = self.checkouts.secrets_within(path)
            if self.is_shown or not self.checkouts.has_an_unread_history:
                return versions
        self.effects.add_secret(_UNREAD)
        return []

    def take_file(self, path: str) -> None:
        """Git's own files hold every version, compressed."""
        if found := _OBJECT_FILE.fullmatch(path):
            self._add_any(found[1])

    def _take_changes(self, command: Command, words: GitWords, cwd: str) -> None:
        checkouts, copies = self.checkouts, command.values("write", "download")
        changes = bool(command.behaviour.writes) or command.behaviour.effect != "local"
        checkouts.has_moved |= changes
        if command.behaviour.stored == "checkout" and copies:
            source = os.path.join(cwd, *(each.text.removeprefix("file://") for each in command.values("url")))
            # What comes from another machine is seen only with the line's result.
            is_here = os.path.isdir(source) and (command.values("url") or command.behaviour.effect == "local")
            checkouts.made |= {(os.path.realpath(source), spellings(cwd, copy.text)[-1]) for copy in copies if is_here}
        elif changes and not (command.is_as_listed and words.leave_the_files_alone):
            checkouts.made.add((spellings(cwd, ".")[-1], None))

    def _add_chosen(self, words: GitWords, cwd: str, *, is_usual: bool) -> None:
        if is_usual and words.name_their_files and not any(map(self._ends_in_a_secret_name, words.operands)):
            return
        is_disturbed = self.checkouts.may_have_changed or any(map(self._may_change_a_secret, self.effects.written))

        def find(repository: Repository) -> str | None:
            if not is_usual or repository.folder != cwd:
                return self._in_any(repository)
            if words.can_be_followed and not is_disturbed and not repository.prints_submodules():
                with suppress(*NO_ANSWER):
                    return _in_chosen_files(repository, words)
            return self._in_any(repository, words.only_paths)

        self._add(cwd, find)

    def _ends_in_a_secret_name(self, version: str) -> bool:
        return self.files.has_a_secret_name(f"/{version.rpartition(':')[2]}")

    def _may_change_a_secret(self, written: str) -> bool:
        has_one_inside = written in self.effects.removed and bool(self.files.secrets_under(written))
        return "/.git/" in written or self.files.has_a_secret_name(written) or has_one_inside

    def _in_objects(self, repository: Repository, words: GitWords) -> str | None:
        """A hash hides a file's name, and a folder's tree hides the start of it."""
        try:
            objects = list(repository.objects(words.object_names))
        except subprocess.CalledProcessError:
            # Git stops at a name such as `@{u}:a` where there is no upstream.
            return self._in_any(repository)
        for name, blob, kind in objects:
            if kind == "blob":
                found = repository.secret_in_a_blob(blob, None if HASH.fullmatch(name) else name.rpartition(":")[2])
            else:
                is_only_listed = words.subcommand in ("show", "cat-file") and name in words.operands
                found = self._in_any(repository) if kind == "tree" and not is_only_listed else None
            if found:
                return found
        return None

    def _in_any(self, repository: Repository, paths: Sequence[str] = (), search: Search | None = None) -> str | None:
        in_submodules = (self._in_any(each, (), search) for each in repository.submodules(paths))
        if found := repository.any_secret(paths, search or Search()) or next(filter(None, in_submodules), None):
            return found
        # In a very large repository, every search of the history would count.
        return _UNREAD if repository.history.is_behind and not (search and self.is_shown) else None

    def _add_any(self, cwd: str, paths: Sequence[str] = (), search: Search | None = None) -> None:
        self._add(cwd, lambda repository: self._in_any(repository, paths if repository.folder == cwd else (), search))

    def _add(self, cwd: str, find: Callable[[Repository], str | None]) -> None:
        try:
            repository = self.checkouts.repository(cwd)
            found = find(repository) if repository else None
        except NO_ANSWER:
            found = _UNREAD
        if found:
            self.effects.add_secret(found)


def _searches_old_versions(command: Command, words: GitWords, cwd: str, *, may_be_gone: bool) -> bool:
    """What is on the disk has counted already, as for any search."""
    places = [value.text for value in command.values("search")]
    if any(option.startswith("--cac") for option in words.options):
        return True
    # Git takes a word before `--` for a revision, even if a file has that name.
    if "--" in words.operands:
        return len(places) > len(words.paths)
    others = [each for each in places if each != "." and not _WILDCARD.fullmatch(each)]
    return any(may_be_gone or not os.path.lexists(os.path.join(cwd, each)) for each in others)


def _in_chosen_files(repository: Repository, words: GitWords) -> str | None:
    """Raises NO_ANSWER, also for a subcommand that is not followed."""
    options, operands = words.choosing, words.operands
    match words.subcommand, operands:
        # The catalog has counted these files.
        case "diff", _ if words.options[:1] == ["--no-index"]:
            return None
        case "diff", _:
            return repository.secret_in_a_diff(options, operands)
        case "archive", _:
            return repository.secret_in_a_tree(operands)
        case "log" | "whatchanged", _:
            return repository.secret_in_commits("log", [*options, *operands])
        case "show", _:
            return repository.secret_in_commits("show", [*options, *operands])
        # Without a count, it takes a lone revision for the commits since then.
        case "format-patch", [since] | [since, "--", *_] if not options and ".." not in since:
            return repository.secret_in_commits("log", [f"{since}..", *operands[1:]])
        case "format-patch", _ if ".." in "".join(operands[:1]) or any(each[1:].isdigit() for each in options):
            return repository.secret_in_commits("log", [*options, *operands])
        case "stash", ["show", *stash] if words.options == ["-p"] and not "".join(stash).isdigit():
            return repository.secret_in_commits("show", stash or ["stash"])
    raise ValueError(words.subcommand)
