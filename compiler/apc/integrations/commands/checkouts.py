"""The repositories that a line works in, and the secret files that it may check out before it reads."""

import os
from dataclasses import dataclass, field

from apc.integrations.commands.files import Files
from apc.integrations.commands.repositories import Repository, repository_at
from apc.integrations.commands.values import is_within


@dataclass
class Checkouts:
    files: Files
    project: str
    # By the time that the command under way starts, a revision, the index or the files may not be what they are now.
    may_have_changed: bool = False
    # Each folder in which git has changed something, with the new folder that it has filled, if any.
    _changed: set[tuple[str, str | None]] = field(default_factory=set)
    _repositories: dict[str, Repository | None] = field(default_factory=dict)

    @property
    def has_an_unread_history(self) -> bool:
        """Among the repositories that git has changed. Raises NO_ANSWER."""
        return any(each and each.history.is_behind for each in (self.repository(cwd) for cwd, _ in self._changed))

    def add(self, cwd: str, copy: str | None = None) -> None:
        self.may_have_changed = True
        self._changed.add((cwd, copy))

    def repository(self, path: str) -> Repository | None:
        """A folder that is no repository yet may become a copy of the project's. Raises NO_ANSWER."""
        return self._around(path) or self._around(self.project)

    def _around(self, path: str) -> Repository | None:
        while not os.path.isdir(path) and path != os.path.dirname(path):
            path = os.path.dirname(path)
        if path not in self._repositories:
            self._repositories[path] = repository_at(path, self.files)
        return self._repositories[path]

    def secrets_within(self, path: str) -> list[tuple[str, bytes]]:
        """Each that this path's repository may put there, or one that git has changed. Raises NO_ANSWER."""
        places = {(path, None), *self._changed} if self.may_have_changed else set()
        sources = {(self.repository(folder), copy) for folder, copy in places}
        versions = (version for repository, copy in sources if repository for version in repository.versions_at(copy))
        return [version for version in versions if is_within(version[0], path)]
