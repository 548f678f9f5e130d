"""Reading a manifest folder, with all its errors in one run."""

import gc
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from apc.manifest import cautions, checks
from apc.manifest.diagnostics import Report, SourceFile
from apc.manifest.files import manifest_files, shipped_catalogs
from apc.manifest.grammar.documents import DOCUMENT
from apc.manifest.linking import Manifests, link
from apc.manifest.model import Document
from apc.manifest.registry import check_registry
from apc.manifest.tree import Items, read_documents


@contextmanager
def collector_paused() -> Iterator[None]:
    """Reading makes millions of objects and no cycles, and looking for some took over a quarter of its time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@collector_paused()
def load_manifests(folder: Path, report: Report, registries: Sequence[Path] = ()) -> Manifests:
    """Raises ManifestError if there are errors. Warnings are left in the report."""
    files = manifest_files(folder)
    documents = [document for path in files for document in _read(path, path.relative_to(folder).as_posix(), report)]
    documents += _shipped(documents, report)
    manifests = link(documents, report)
    checks.check(manifests, report)
    cautions.warn(manifests, report)
    for registry in registries:
        check_registry(registry, manifests, report)
    if not manifests.agents and not report.unreadable:
        span = documents[0].span if documents else SourceFile(str(folder), "").span()
        report.error(span, "this folder defines no agent", "add a .yaml file with `agent: NAME` and its `tools`")
    report.raise_errors()
    return manifests


def _shipped(documents: Sequence[Document], report: Report) -> list[Document]:
    """The catalogs that come with apc, where they are named and the folder has none of that name."""
    named: set[str] = {name for document in documents for name in document.catalogs}
    named -= {document.name for document in documents if document.kind == "catalog"}
    wanted = sorted(path for name, path in shipped_catalogs().items() if name in named) if named else []
    return [document for path in wanted for document in _read(path, f"<apc>/{path.name}", report)]


def _read(path: Path, name: str, report: Report) -> Iterator[Document]:
    for root in read_documents(path, name, report):
        # JSON has no `---`, so there a list holds several documents.
        for node in root.items if isinstance(root, Items) and path.suffix.lower() == ".json" else [root]:
            if document := DOCUMENT.read(node, report):
                yield document
