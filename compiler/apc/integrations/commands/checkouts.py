"""The repositories that a line works in, and the secret files that it may check out before it reads."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from apc.integrations.commands.files import Files
from apc.integrations.commands.history import is_a_git_folder
from apc.integrations.commands.repositories import Repository, repository_at
from apc.integrations.commands.values import is_within


@dataclass
class Checkouts:
    """The methods raise NO_ANSWER."""

    files: Files
    project: str
    # Other calls may run before the command under way does, and check out anything.
    has_waited: bool = False
    # An earlier command of the line may have changed what a revision or the index stands for.
    has_moved: bool = False
    # Each folder in which the line has git check files out, with the new folder that gets them, if any.
    made: set[tuple[str, str | None]] = field(default_factory=set)
    _repositories: dict[str, Repository | None] = field(default_factory=dict)

    @property
    def may_have_changed(self) -> bool:
        return self.has_waited or self.has_moved

    @property
    def has_an_unread_history(self) -> bool:
        return any(each.history.is_behind for folder, _ in self.made if (each := self._around(folder)))

    def repository(self, folder: str) -> Repository | None:
        """A folder that is no repository yet may become a copy of the project's."""
        return self._at(folder) or self._at(self.project)

    def secrets_within(self, path: str) -> list[tuple[str, bytes]]:
        """Each that the line may check out there, or another call meanwhile."""
        places = self.made | {(path, None)} if self.has_waited else self.made
        sources = {(each, copy) for folder, copy in places if (each := self._around(folder))}
        versions = (version for repository, copy in sources for version in repository.versions_at(copy))
        return [version for version in versions if is_within(version[0], path)]

    def _around(self, path: str) -> Repository | None:
        """From its top folder, so that git is not asked again for each path of a line."""
        folders = (each for each in (Path(path), *Path(path).parents) if os.path.lexists(each / ".git"))
        top = path if is_a_git_folder(path) else next(folders, None)
        return self._at(str(top)) if top else None

    def _at(self, folder: str) -> Repository | None:
        if folder not in self._repositories:
            self._repositories[folder] = repository_at(folder, self.files)
        return self._repositories[folder]
