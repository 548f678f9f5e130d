"""Asking git which secret files are among the versions that a command chooses."""

import hashlib
import os
import re
import subprocess
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property

from apc.integrations.commands.files import Files, Search, content_of
from apc.integrations.commands.history import contents_of, git, history_of, is_a_git_folder
from apc.integrations.commands.values import is_within

# What `git` raises if it is missing, fails or is too slow.
NO_ANSWER = (OSError, ValueError, subprocess.SubprocessError)

_RAW = ("--raw", "-z", "--no-abbrev", "--no-renames", "--no-relative", "--no-ext-diff", "--no-textconv")
_LOG = (*_RAW, "--format=", "--root", "--diff-merges=first-parent", "--no-show-signature")
_CHANGE = re.compile(r":\d+ \d+ (\w+) (\w+) \w+\0([^\0]*)\0")
_SUBMODULE = re.compile(r"(?:\A|\0)160000 \w+ \d\t([^\0]*)")
_DECLARED = re.compile(r"submodule\.([^\0\n]*)\.path\n([^\0]*)")
# The tag of a file that git is told not to look at, as in a sparse checkout, is `S` or in lower case.
_INDEXED = re.compile(r"(\S) \d+ (\w+) \d\t([^\0]*)\0(?:  ctime: (\d+):(\d+)[^\0]*?size: (\d+))?")


class Repository:
    """As it is seen from one of its folders. The methods raise NO_ANSWER.

    None has git open a file of the working tree, which would run the filters that the repository's settings name.
    """

    def __init__(self, files: Files, top: str, folder: str) -> None:
        self._files, self._top, self.folder, self._is_bare = files, top, folder, is_a_git_folder(top)
        self.history = history_of(files, top)

    def any_secret(self, under: Sequence[str], search: Search) -> str | None:
        """Among the versions that were committed and the files that `git add` would take. With no paths, all count."""
        versions = [*self._versions, *self._addable]
        places = [*map(self._absolute, under)] or ["/"]
        return search.first_shown_of(versions, lambda path: any(is_within(path, place) for place in places))

    def submodules(self, under: Sequence[str]) -> Iterator["Repository"]:
        """With no paths, all of them. Nothing says any more where one that was removed used to be."""
        places = [*map(self._absolute, under)] or ["/"]
        for folder, repository in self._submodules.items():
            is_removed = repository._is_bare and folder not in self._declared.values()
            if is_removed or any(is_within(folder, each) or is_within(each, folder) for each in places):
                yield repository

    def versions_at(self, place: str | None = None) -> Iterator[tuple[str, bytes]]:
        """Each committed version of a secret file, where a checkout here or into another place would put it."""
        place = place or self._top
        yield from ((place + path.removeprefix(self._top), content) for path, content in self._versions)
        for folder, repository in self._submodules.items():
            yield from repository.versions_at(place + folder.removeprefix(self._top))

    @cached_property
    def _versions(self) -> list[tuple[str, bytes]]:
        return self.history.versions()

    @cached_property
    def _addable(self) -> list[tuple[str, bytes | None]]:
        listing = ("ls-files", "-zt", "--full-name", "--cached", "--others", "--exclude-standard", ":/")
        rows = [] if self._is_bare else self._text(*listing).split("\0")
        paths = filter(self._files.is_secret, (os.path.join(self._top, row[2:]) for row in rows if row[:1] != "S"))
        return [(path, content_of(path)) for path in paths]

    @cached_property
    def _declared(self) -> dict[str, str]:
        """The folder of each submodule, by its name."""
        with suppress(subprocess.CalledProcessError):
            rows = self._text("config", "-z", "--file", os.path.join(self._top, ".gitmodules"), "--list")
            return {name: os.path.join(self._top, path) for name, path in _DECLARED.findall(rows)}
        return {}

    @cached_property
    def _submodules(self) -> dict[str, "Repository"]:
        """Git keeps the history of one that was removed or deinitialised, under its name."""
        rows = "" if self._is_bare else self._text("ls-files", "-z", "--stage", "--full-name", ":/")
        folders = [os.path.join(self._top, name) for name in _SUBMODULE.findall(rows)]
        there = {each: repository_at(each, self._files) for each in folders}
        found = {folder: each for folder, each in there.items() if each and each._top.startswith(f"{self._top}/")}
        in_use = {each._git_folder for each in found.values()}
        modules = os.path.join(self._git_folder, "modules")
        for folder, inside, _ in () if os.path.islink(modules) else os.walk(modules):
            if is_a_git_folder(folder):
                inside.clear()
                name = os.path.relpath(folder, modules)
                if folder not in in_use:
                    place = self._declared.get(name, os.path.join(self._top, name))
                    found[place] = Repository(self._files, folder, folder)
        return found

    @cached_property
    def _git_folder(self) -> str:
        return self._text("rev-parse", "--absolute-git-dir").removesuffix("\n")

    def prints_submodules(self) -> bool:
        """Whether its settings put their files into its patches."""
        return self._text("config", "--default=", "--get", "diff.submodule").strip() == "diff"

    def secret_in_commits(self, subcommand: str, words: Sequence[str]) -> str | None:
        """`subcommand` is `log` or `show`."""
        return self._first_secret(_changes(self._text(subcommand, *_LOG, *words)))

    def secret_in_a_tree(self, words: Sequence[str]) -> str | None:
        return self._first_secret(_changes(self._text("diff-tree", "-r", *_RAW, self._empty_tree, *words)))

    def secret_in_a_diff(self, options: Sequence[str], operands: Sequence[str]) -> str | None:
        revisions = self._text("rev-parse", "--revs-only", *operands).split()
        staged = [] if revisions[1:] else ["--cached"]
        found = self._first_secret(_changes(self._text("diff", *_RAW, *staged, *options, *operands)))
        if found or revisions[1:] or {"--cached", "--staged"} & {*options}:
            return found
        paths = [each for each in operands[len(revisions) :] if each != "--"] or [":/"]
        rows = _INDEXED.findall(self._text("ls-files", "-zv", "--stage", "--debug", "--full-name", "--", *paths))
        edited = [
            (blob, name)
            for tag, blob, name, *indexed in rows
            if tag in "HM" and self._has_a_secret_name(name) and self._differs(blob, name, indexed)
        ]
        on_disk = filter(self._files.is_secret, (os.path.join(self._top, name) for _, name in edited))
        return next(on_disk, None) or self._first_secret(edited)

    def objects(self, names: Sequence[str]) -> Iterator[tuple[str, str, str]]:
        """Each name that an object has, with its hash and its type. The empty tree is left out."""
        rows = git(self.folder, "cat-file", "--batch-check", given=names).splitlines()
        for name, row in zip(names, rows, strict=True):
            found = re.fullmatch(r"(\w+) (\w+) \d+", os.fsdecode(row))
            if found and not (found[2] == "tree" and found[1] == self._empty_tree):
                yield name, found[1], found[2]

    def secret_in_a_blob(self, blob: str, path: str | None) -> str | None:
        """`path` is as in `REV:path`. One with no path that is in no commit could be any file that was once staged."""
        if path is not None:
            return self._first_secret([(blob, self._absolute(path) if re.match(r"\.\.?/", path) else path)])
        listed = self._text("log", *_LOG, "--all", "--reflog", "-1", f"--find-object={blob}")
        places = [(each, name) for each, name in _changes(listed) if each == blob]
        return self._first_secret(places) if places else f"git's object {blob}"

    def _first_secret(self, versions: Iterable[tuple[str, str]]) -> str | None:
        named = [(blob, name) for blob, name in dict.fromkeys(versions) if self._has_a_secret_name(name)]
        for (_, name), content in zip(named, contents_of(self._top, [blob for blob, _ in named]), strict=True):
            path = os.path.join(self._top, name)
            if content is None or (content.strip() and self._files.holds_a_secret(path, content)):
                return path
        return None

    def _has_a_secret_name(self, name: str) -> bool:
        return self._files.has_a_secret_name(f"/{name}")

    @cached_property
    def _empty_tree(self) -> str:
        return self._text("hash-object", "-t", "tree", "--stdin").strip()

    def _differs(self, blob: str, name: str, indexed: Sequence[str]) -> bool:
        """The time and size in the index come first: a link or a converted file never hashes to its blob."""
        path = os.path.join(self._top, name)
        with suppress(OSError):
            now = os.lstat(path)
            if [*map(int, filter(None, indexed))] == [*divmod(now.st_ctime_ns, 10**9), now.st_size]:
                return False
        content = content_of(path) or b""
        stored = b"blob %d\0%s" % (len(content), content)
        return blob not in (hashlib.new(kind, stored, usedforsecurity=False).hexdigest() for kind in ("sha1", "sha256"))

    def _absolute(self, path: str) -> str:
        return os.path.normpath(os.path.join(os.path.realpath(self.folder), path))

    def _text(self, *words: str) -> str:
        return os.fsdecode(git(self.folder, *words))


def repository_at(folder: str, files: Files) -> Repository | None:
    try:
        top = git(folder, "rev-parse", "--show-toplevel")
    except (OSError, ValueError, subprocess.CalledProcessError):
        return None
    return Repository(files, os.fsdecode(top).removesuffix("\n"), folder)


def _changes(raw: str) -> list[tuple[str, str]]:
    """Each blob before and after, with its path."""
    return [(blob, name) for *blobs, name in _CHANGE.findall(raw) for blob in blobs if blob.strip("0")]
