"""Asking git which secret files are among the versions that a command chooses."""

import hashlib
import io
import os
import re
import subprocess
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property

from apc.integrations.commands.files import Files, Search, content_of
from apc.integrations.commands.history import git, history_of

# What `git` raises if it is missing, fails or is too slow.
NO_ANSWER = (OSError, ValueError, subprocess.SubprocessError)

_RAW = ("--raw", "-z", "--no-abbrev", "--no-renames", "--no-relative", "--no-ext-diff", "--no-textconv")
_LOG = (*_RAW, "--format=", "--root", "--diff-merges=first-parent", "--no-show-signature")
_CHANGE = re.compile(r":\d+ \d+ (\w+) (\w+) \w+\0([^\0]*)\0")
_SUBMODULE = re.compile(r"(?:\A|\0)160000 \w+ \d\t([^\0]*)")
# The tag of a file that git is told not to look at, as in a sparse checkout, is `S` or in lower case.
_INDEXED = re.compile(r"(\S) \d+ (\w+) \d\t([^\0]*)\0(?:  ctime: (\d+):(\d+)[^\0]*?size: (\d+))?")


class Repository:
    """As it is seen from one of its folders. The methods raise NO_ANSWER.

    None has git open a file of the working tree, which would run the filters that the repository's settings name.
    """

    def __init__(self, files: Files, top: str, folder: str, *, is_bare: bool = False) -> None:
        self._files, self._top, self.folder, self._is_bare = files, top, folder, is_bare
        self.history = history_of(files, top)

    def any_secret(self, under: Sequence[str], search: Search) -> str | None:
        """Among the versions that were committed and the files that `git add` would take. With no paths, all count."""
        listing = ("ls-files", "-zt", "--full-name", "--cached", "--others", "--exclude-standard", ":/")
        rows = [] if self._is_bare else self._text(*listing).split("\0")
        paths = filter(self._files.is_secret, (os.path.join(self._top, row[2:]) for row in rows if row[:1] != "S"))
        versions = [*self.history.versions(), *((path, content_of(path)) for path in paths)]
        starts = tuple(f"{self._absolute(path)}/" for path in under) or "/"
        return search.first_shown_of(versions, lambda path: f"{path}/".startswith(starts))

    def submodules(self, under: Sequence[str]) -> Iterator["Repository"]:
        """Those that are checked out. With no paths, all of them."""
        rows = "" if self._is_bare else self._text("ls-files", "-z", "--stage", "--full-name", ":/")
        places = [f"{self._absolute(path)}/" for path in under] or ["/"]
        for folder in (os.path.join(self._top, name, "") for name in _SUBMODULE.findall(rows)):
            is_chosen = any(folder.startswith(place) or place.startswith(folder) for place in places)
            if is_chosen and (found := repository_at(folder, self._files)) and found._top.startswith(f"{self._top}/"):
                yield found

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
        output = io.BytesIO(git(self._top, "cat-file", "--batch", given=(blob for blob, _ in named)) if named else b"")
        for _, name in named:
            path, header = os.path.join(self._top, name), output.readline().split()
            # A partial clone lacks it so far.
            if header[-1] == b"missing":
                return path
            if (content := output.read(int(header[-1]) + 1)).strip() and self._files.holds_a_secret(path, content):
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
        is_bare = git(folder, "rev-parse", "--is-bare-repository") == b"true\n"
        top = git(folder, "rev-parse", "--absolute-git-dir" if is_bare else "--show-toplevel")
    except (OSError, ValueError, subprocess.CalledProcessError):
        return None
    return Repository(files, os.fsdecode(top).removesuffix("\n"), folder, is_bare=is_bare)


def _changes(raw: str) -> list[tuple[str, str]]:
    """Each blob before and after, with its path."""
    return [(blob, name) for *blobs, name in _CHANGE.findall(raw) for blob in blobs if blob.strip("0")]
