"""The secret files that a repository has ever had, which `git log -p` and `git show` can still print."""

import os
import subprocess
from collections.abc import Iterator
from contextlib import suppress

from apc.integrations.commands.files import PROBE_SECONDS, Files

_MOST_COMMITS = 5000
_MOST_VERSIONS = 50


class History:
    def __init__(self, files: Files, project: str) -> None:
        self._files, self._project = files, project
        self._seen: list[str] = []

    def new_versions(self) -> Iterator[tuple[str, str]]:
        """The path and the text of each version that the commits since the last call have brought."""
        tips = self._git("rev-parse", "--all").split()
        if tips == self._seen:
            return
        wanted, self._seen = [*tips, *(f"^{tip}" for tip in self._seen)], tips
        # A partial clone would download what it lacks.
        options = ["--objects", "--missing=allow-any", "--ignore-missing", f"--max-count={_MOST_COMMITS}", "--stdin"]
        rows = (row.partition(" ") for row in self._git("rev-list", *options, given="\n".join(wanted)).splitlines())
        named = ((blob, os.path.join(self._project, name)) for blob, _, name in rows if name)
        for blob, path in [(blob, path) for blob, path in named if self._files.is_secret(path)][:_MOST_VERSIONS]:
            yield path, self._git("cat-file", "blob", blob)

    def _git(self, *words: str, given: str = "") -> str:
        with suppress(OSError, subprocess.TimeoutExpired):
            command = ["git", "-C", self._project, *words]
            done = subprocess.run(command, input=given.encode(), capture_output=True, timeout=PROBE_SECONDS)
            return done.stdout.decode(errors="replace")
        return ""
