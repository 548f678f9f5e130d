"""The files of a manifest folder as they were read, and what edits would make of them."""

import operator
import tempfile
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache, reduce
from pathlib import Path
from typing import Any

from apc.analysis.suggest.edits import Edit, changes_of
from apc.analysis.suggest.splicing import Change, changed, stated
from apc.manifest.diagnostics import Report
from apc.manifest.files import manifest_files
from apc.manifest.linking import Manifests
from apc.manifest.loader import load_manifests
from apc.manifest.model import Document


@dataclass(frozen=True)
class Draft:
    manifests: Manifests
    # The new content of each file that differs, by its name in the folder.
    files: Mapping[str, bytes]
    warnings: int


class Folder:
    def __init__(self, path: Path, report: Report) -> None:
        """Raises ManifestError."""
        self.path = path
        self.manifests = load_manifests(path, report)
        self.files = self._read()
        self.warnings = len(report.diagnostics)
        self.policies: Mapping[str, Document] = {policy.label: policy for policy in self.manifests.policies}
        self._stated = cache(lambda name: stated(self.files[name], name))

    def _read(self) -> dict[str, bytes]:
        return {each.relative_to(self.path).as_posix(): each.read_bytes() for each in manifest_files(self.path)}

    def has_changed(self) -> bool:
        return self._read() != self.files

    def changes(self, edits: Iterable[Edit]) -> list[Change]:
        return [each if each.verb == "append" else each._replace(was=self._now_at(each)) for each in changes_of(edits)]

    def reason_beside(self, change: Change) -> str | None:
        """That of the entry in which the change sets another key, such as a number that the reason may quote."""
        if change.verb != "set" or change.path[-1] == "reason":
            return None
        reason: str | None = self._now_at(change._replace(path=(*change.path[:-1], "reason")))
        return reason

    def _now_at(self, change: Change) -> Any:
        *way, last = (change.policy, *change.path)
        holder: Any = reduce(operator.getitem, way, self._stated(self.file_of(change)))
        return holder[last] if isinstance(last, int) else holder.get(last)

    def file_of(self, change: Change) -> str:
        return self.policies[change.policy].span.file.name

    def edited(self, changes: Iterable[Change]) -> dict[str, bytes]:
        """The files that differ. Raises Uneditable."""
        files: dict[str, bytes] = {}
        for change in changes:
            name = self.file_of(change)
            files[name] = changed(files.get(name, self.files[name]), name, change)
        return files

    def draft(self, changes: Iterable[Change]) -> Draft:
        """Compiled from the very bytes that would be written. Raises Uneditable and ManifestError."""
        files, report = self.edited(changes), Report()
        with tempfile.TemporaryDirectory(prefix="apc-draft-") as scratch:
            for name, content in (self.files | files).items():
                (path := Path(scratch, name)).parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(content)
            return Draft(load_manifests(Path(scratch), report), files, len(report.diagnostics))
