"""The secret files that a repository has ever had, which `git log -p` and `git show` can still print."""

import io
import itertools
import math
import os
import subprocess
import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from apc.integrations.commands.files import LARGEST_FILE, PROBE_SECONDS, Files

_MOST_COMMITS = 5000
_MOST_REPOSITORIES = 16
_MOST_BYTES_AT_ONCE = 4 * LARGEST_FILE
# So that a repository which is too large for git's time does not slow every command.
_PAUSE_SECONDS = 30


class _Version(NamedTuple):
    blob: str
    path: str
    size: int


class History:
    def __init__(self, files: Files, project: str) -> None:
        self._files, self._project = files, project
        self._lock = threading.Lock()
        self._versions: list[tuple[str, bytes]] = []
        self._seen: set[str] = set()
        self._unread: list[_Version] = []
        self._failed_at = -math.inf

    @property
    def is_behind(self) -> bool:
        """Whether the last call may have left out a version. A later one will bring it."""
        return bool(self._unread) or self._failed_at > -math.inf

    def versions(self) -> list[tuple[str, bytes]]:
        """The path and the content of each that has been read so far, in the order of their reading."""
        with self._lock:
            if time.monotonic() - self._failed_at >= _PAUSE_SECONDS:
                try:
                    self._list_new_commits()
                    self._versions += self._read_some()
                    self._failed_at = -math.inf
                except (OSError, subprocess.SubprocessError):
                    self._failed_at = time.monotonic()
            return list(self._versions)

    def _list_new_commits(self) -> None:
        try:
            # A commit that was amended to take a secret out is only in the reflog.
            rows = git(self._project, "rev-list", "--no-walk", "--ignore-missing", "--all", "--reflog")
        except (FileNotFoundError, subprocess.CalledProcessError):
            # There is no git, or no repository.
            return
        if (tips := set(rows.decode().split())) <= self._seen:
            return
        # A partial clone would download what it lacks.
        options = ["--objects", "--missing=allow-any", "--ignore-missing", f"--max-count={_MOST_COMMITS}", "--stdin"]
        new = [*(tips - self._seen), *(f"^{tip}" for tip in self._seen)]
        listed = os.fsdecode(git(self._project, "rev-list", *options, given=new))
        objects = (row.partition(" ") for row in listed.split("\n"))
        paths = {blob: name for blob, _, name in objects if self._files.has_a_secret_name(f"/{name}")}
        for row in git(self._project, "cat-file", "--batch-check", given=paths).decode().splitlines():
            match row.split():
                case [blob, "blob", size] if int(size) <= LARGEST_FILE:
                    self._unread.append(_Version(blob, os.path.join(self._project, paths[blob]), int(size)))
        self._seen = tips

    def _read_some(self) -> list[tuple[str, bytes]]:
        sizes = itertools.accumulate(version.size for version in self._unread)
        batch = self._unread[: sum(size <= _MOST_BYTES_AT_ONCE for size in sizes)]
        found = zip(batch, [*contents_of(self._project, [version.blob for version in batch])], strict=True)
        del self._unread[: len(batch)]
        contents = [(version.path, text) for version, text in found if text and text.strip()]
        return [(path, text) for path, text in contents if self._files.holds_a_secret(path, text)]


history_of = lru_cache(maxsize=_MOST_REPOSITORIES)(History)


def is_a_git_folder(folder: str) -> bool:
    """As `.git` and a bare repository are."""
    head, objects, inner = (os.path.exists(os.path.join(folder, name)) for name in ("HEAD", "objects", ".git"))
    return head and objects and not inner


def contents_of(folder: str, blobs: Sequence[str]) -> Iterator[bytes | None]:
    """None for one that git has pruned, or that a partial clone lacks so far."""
    output = io.BytesIO(git(folder, "cat-file", "--batch", given=blobs) if blobs else b"")
    for _ in blobs:
        size = output.readline().split()[-1]
        yield None if size == b"missing" else output.read(int(size) + 1)


def git(folder: str, *words: str, given: Iterable[str] = ()) -> bytes:
    """A model may have chosen the folder, so git starts no monitor there and fetches nothing that it lacks."""
    # A submodule's own settings may name a working tree that is gone.
    place = ["--git-dir=.", "--work-tree=."] if is_a_git_folder(folder) else []
    command = ["git", "-C", folder, *place, "-c", "core.fsmonitor=", *words]
    lines = "".join(f"{line}\n" for line in given).encode()
    env = os.environ | {"GIT_ALLOW_PROTOCOL": "none", "GIT_NO_LAZY_FETCH": "1", "GIT_OPTIONAL_LOCKS": "0"}
    return subprocess.run(command, input=lines, env=env, capture_output=True, timeout=PROBE_SECONDS, check=True).stdout
