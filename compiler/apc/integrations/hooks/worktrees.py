"""The other working trees of a project's git repository."""

import os
from pathlib import Path

from apc.integrations.commands.files import content_of


def same_place_in(project: str, path: str) -> str | None:
    """For a path in another worktree of the project, the one that it would have in the project's own folder."""
    for folder in (Path(path), *Path(path).parents):
        if os.path.lexists(folder / ".git") and _is_another_worktree(folder, project):
            return os.path.normpath(os.path.join(project, os.path.relpath(path, folder)))
    return None


def _is_another_worktree(folder: Path, project: str) -> bool:
    real, own = Path(os.path.realpath(folder)), Path(os.path.realpath(project))
    # Some people keep their home folder in git.
    if real == own or Path.home().is_relative_to(folder) or Path.home().resolve().is_relative_to(real):
        return False
    # The model could write both files for a temporary folder that holds the project and its neighbours.
    if own.is_relative_to(real) and not os.path.isdir(real / ".git"):
        return False
    repository = _repository_of(own)
    return repository is not None and _repository_of(real) == repository


def _repository_of(folder: Path) -> str | None:
    """A linked worktree and its repository name each other. Either file alone could be the model's."""
    marker = str(folder / ".git")
    if os.path.isdir(marker):
        return marker
    record = _named_by(marker)
    if record and _named_by(os.path.join(record, "gitdir")) == marker:
        return os.path.dirname(os.path.dirname(record))
    return None


def _named_by(file: str) -> str | None:
    name = os.fsdecode(content_of(file) or b"").removeprefix("gitdir:").strip()
    return os.path.realpath(os.path.join(os.path.dirname(file), name)) if name and "\0" not in name else None
