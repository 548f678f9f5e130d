"""A company's own bundles, for an OPA that apc starts."""

import codecs
import io
import json
import os
import re
import tarfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path, PurePosixPath

import yaml

from apc.errors import InvalidInput
from apc.language.canonical import Json

_MANIFEST = ".manifest"
_DATA_FILES = ("data.json", "data.yaml", "data.yml")
_PACKAGE = re.compile(rb"^\s*package\s+(\w+)", re.MULTILINE)
# A rule in `system` could answer in apc's place.
_RESERVED = ("apc", "system", "")


def read_bundles(paths: Sequence[str | os.PathLike[str]]) -> list[bytes]:
    """Each is a folder or an archive. Raises InvalidInput."""
    if isinstance(paths, str | os.PathLike):
        raise InvalidInput("give the bundles as a list of paths")
    archives = []
    for path in map(Path, paths):
        try:
            archives.append(_archive({name: text.removeprefix(codecs.BOM_UTF8) for name, text in _files(path)}))
        except (OSError, tarfile.TarError, EOFError, ValueError, yaml.YAMLError) as error:
            raise InvalidInput(f"cannot use {path} as an OPA bundle: {error}") from None
    return archives


def bundle_of_data(data: Json) -> bytes:
    """Raises ValueError."""
    return _archive({"data.json": json.dumps(data, allow_nan=False).encode()})


def bundle_files(path: Path) -> list[Path]:
    """The archive, or those files of the folder that OPA reads."""
    return [each for each in sorted(path.rglob("*")) if each.is_file() and _is_read(each)] if path.is_dir() else [path]


def _is_read(name: PurePosixPath | Path) -> bool:
    return name.name in (_MANIFEST, *_DATA_FILES) or name.suffix == ".rego"


def _files(path: Path) -> Iterator[tuple[str, bytes]]:
    if path.is_dir():
        yield from ((each.relative_to(path).as_posix(), each.read_bytes()) for each in bundle_files(path))
        return
    with tarfile.open(path) as archive:
        for member in archive:
            if member.isfile() and _is_read(name := PurePosixPath(member.name.lstrip("/"))):
                yield str(name), (archive.extractfile(member) or io.BytesIO()).read()


def _archive(files: Mapping[str, bytes]) -> bytes:
    """A bundle that states no roots would claim all of OPA's data, and apc's with it."""
    stated = json.loads(files.get(_MANIFEST, b"{}"))
    if not isinstance(stated, dict):
        raise ValueError(f"its {_MANIFEST} is not an object")
    listed = stated.get("roots") or [""]
    roots = sorted(set(_roots(files))) if "" in listed else listed
    if not roots:
        raise ValueError(f"it has no .rego file, and none of {', '.join(_DATA_FILES)}")
    for root in (root for root in roots if str(root).strip("/").partition("/")[0] in _RESERVED):
        raise ValueError(f"`{root}` is not a root that it may have")
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz", compresslevel=1) as archive:
        for name, content in {**files, _MANIFEST: json.dumps(stated | {"roots": roots}).encode()}.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return buffer.getvalue()


def _roots(files: Mapping[str, bytes]) -> Iterator[str]:
    for name, content in files.items():
        first, *below = PurePosixPath(name).parts
        if name.endswith(".rego"):
            yield from (root.decode() for root in _PACKAGE.findall(content)[:1])
        elif below and below[-1] in _DATA_FILES:
            yield first
        elif first in _DATA_FILES:
            data = json.loads(content) if first.endswith(".json") else yaml.safe_load(content)
            yield from map(str, data) if isinstance(data, dict) else ()
