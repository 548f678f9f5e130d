"""Where the hook's own parts are, so that a manifest can protect them wherever the flags put them."""

import fnmatch
import itertools
import os
import site
import sys
import sysconfig
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import apc
from apc.integrations.commands.guessed_paths import MOST_PATHS, without_braces
from apc.integrations.hooks import sockets
from apc.integrations.hooks.clients import CLIENTS
from apc.integrations.hooks.flags import OWN_COMMANDS, Flags
from apc.opa.binary import installed_opa
from apc.sidecar.stores import state_folder

_TEMPORARY = ("/tmp", "/var/tmp")
_STORE_ENDINGS = ("", "-wal", "-shm", "-journal", ".key")


class Guarded:
    def __init__(self, flags: Flags, manifest_files: Sequence[Path]) -> None:
        self.project = flags.project
        self._project_spellings = _spellings(flags.project)
        places = {
            (kind, spelling)
            for kind, paths in _places(flags, manifest_files).items()
            for path in paths
            if path
            for spelling in _spellings(path)
        }
        self._places = {(kind, _folded(path)) for kind, path in places}
        self.files = [
            path for kind, path in places if kind in ("manifests", "settings", "store") and os.path.isfile(path)
        ]
        self._temporary = {each for folder in (*_TEMPORARY, tempfile.gettempdir()) for each in _spellings(folder)}
        # A project or a home that is itself in such a folder has neighbours there that are no scratch files.
        self._neighbours = {os.path.dirname(each) for own in (flags.project, Path.home()) for each in _spellings(own)}
        self._client_folders = {
            each for client in CLIENTS.values() for each in _spellings(client.settings_file("user", Path()).parent)
        }

    def is_in_a_clients_folder(self, path: str) -> bool:
        """Such as `~/.claude`."""
        return _is_under(path, self._client_folders)

    def is_in_project(self, path: str) -> bool:
        return _is_under(path, self._project_spellings)

    def is_temporary(self, path: str) -> bool:
        neighbours = [folder for folder in self._neighbours if _is_under(folder, self._temporary)]
        return _is_under(os.path.dirname(path), self._temporary) and not _is_under(path, neighbours)

    def at(self, paths: Iterable[str]) -> set[str]:
        """The kinds of part that these paths are, or are inside."""
        return {kind for path in map(_folded, paths) for kind, place in self._places if path.startswith(place)}

    def below(self, paths: Iterable[str]) -> set[str]:
        return {kind for path in map(_folded, paths) for kind, place in self._places if place.startswith(path)}

    def searched(self, paths: Sequence[str], globs: object) -> set[str]:
        """`store`, if a search is aimed at it: by a folder that is not the whole project, or by a glob."""
        names = [name.casefold().rpartition("/")[2] for name in _each_glob(globs)]
        for path in paths:
            held = [place for kind, place in self._places if kind == "store" and place.startswith(_folded(path))]
            is_aimed = any(fnmatch.fnmatchcase(Path(place).name, name) for place in held for name in names)
            if held and (is_aimed or path not in self._project_spellings):
                return {"store"}
        return set()


def _places(flags: Flags, manifest_files: Sequence[Path]) -> dict[str, list[str | Path | None]]:
    own_commands = os.path.join(flags.manifests, OWN_COMMANDS) if flags.manifests else None
    stores = _spellings(flags.store_file) if flags.store_file else ()
    return {
        # Files and folders in there may be links to elsewhere.
        "manifests": [
            flags.manifests,
            *flags.opa_bundle,
            own_commands,
            *flags.commands,
            *manifest_files,
            *(file.parent for file in manifest_files),
        ],
        "store": [
            *(store + ending for store in stores for ending in _STORE_ENDINGS),
            *(Path(store).parent for store in stores if Path(store).parent.name == ".apc"),
            state_folder(),
            flags.token_file,
        ],
        "sidecar": [sockets.private_folder()],
        "settings": [
            *(file for client in CLIENTS.values() for file in client.guarded_settings(Path(flags.project))),
            *flags.protect,
            flags.ca_file,
        ],
        "program": [
            Path(apc.__file__).parent,
            Path(sysconfig.get_path("scripts"), "apc"),
            installed_opa() if flags.manifests else None,
        ],
        "python": [sys.executable, *site.getsitepackages(), site.getusersitepackages()],
    }


def _each_glob(globs: object) -> Iterator[str]:
    for word in globs.split() if isinstance(globs, str) else ():
        for choice in itertools.islice(without_braces(word), MOST_PATHS):
            yield from choice.split(",")


def _is_under(path: str, folders: Iterable[str]) -> bool:
    return any(f"{path}/".startswith(f"{folder.rstrip('/')}/") for folder in folders)


def _spellings(path: str | Path) -> set[str]:
    return {os.path.abspath(path), os.path.realpath(path)}


def _folded(path: str) -> str:
    """Some file systems ignore letter case."""
    return f"/{path.casefold().strip('/')}/".replace("//", "/")
