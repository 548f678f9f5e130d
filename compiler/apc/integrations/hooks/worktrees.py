"""The other working trees of a project's git repository."""

import os
from pathlib import Path

from apc.integrations.commands.files import content_of


def same_place_in(project: str, path: str) -> str | None:
    """For a path in another worktree of the project, the one that it would have in the project's own folder."""
    top = Path(project).resolve()
    if repository := _repository_of(top):
        for folder in (Path(path), *Path(path).parents):
            # Some people keep their home folder in git.
            if Path.home().is_relative_to(folder) or Path.home().resolve().is_relative_to(folder):
                break
            if _repository_of(folder) == repository:
                # The model could write both files for a temporary folder that holds the project and its neighbours.
                real, is_main = Path(os.path.realpath(folder)), os.path.isdir(folder / ".git")
                if top == real or (top.is_relative_to(real) and not is_main):
                    break
                return os.path.normpath(os.path.join(project, os.path.relpath(path, folder)))
    return None


def _repository_of(folder: Path) -> str | None:
    """A linked worktree and its repository name each other. Either file alone could be the model's."""
    marker = os.path.join(os.path.realpath(folder), ".git")
    if os.path.isdir(marker):
        return marker
    record = _named_by(marker)
    if record and _named_by(os.path.join(record, "gitdir")) == marker:
        return os.path.dirname(os.path.dirname(record))
    return None


def _named_by(file: str) -> str | None:
    name = os.fsdecode(content_of(file) or b"").removeprefix("gitdir:").strip()
    return os.path.realpath(os.path.join(os.path.dirname(file), name)) if name and "\0" not in name else None
