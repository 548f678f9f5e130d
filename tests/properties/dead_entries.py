"""Random manifests have globs that can match nothing, which do not compile. These are taken out as they are written.

The model still reads them. So it would disagree with OPA if the compiler took a live glob for a dead one.
"""

import functools
import json
import operator
from contextlib import suppress

from apc import ManifestError
from apc.manifest.diagnostics import Report
from apc.manifest.loader import load_manifests
from tests.support.manifests import write_folder

_DEAD = ("can match no", "matches none of", "misses the tools with")


def write_without_dead_entries(folder, files):
    """`files` maps each name to a list of documents."""
    # Documents may share parts, which a deep copy would leave shared.
    files = json.loads(json.dumps(files))
    while True:
        write_folder(folder, {name: json.dumps(documents, indent=1) for name, documents in files.items()})
        report = Report()
        with suppress(ManifestError):
            load_manifests(folder, report)
        errors = [each for each in report.diagnostics if each.severity == "error"]
        dead = {(each.span.file.name, each.span.line) for each in errors if any(text in each.message for text in _DEAD)}
        if not dead:
            return folder
        # From the end, so that each removal leaves the earlier paths as they are.
        entries = {(name, _entry(list(_paths(files[name]))[line - 1])) for name, line in dead}
        for name, path in sorted(entries, reverse=True):
            _remove(files[name], path)
        for document in (document for documents in files.values() for document in documents):
            _drop_empty_selectors(document)


def _paths(value, path=()):
    """The path of each line, in JSON with an indent."""
    yield path
    if isinstance(value, dict | list) and value:
        for key in value if isinstance(value, dict) else range(len(value)):
            yield from _paths(value[key], (*path, key))
        yield path


def _entry(path):
    """A step takes its whole sequence with it, and `distinct` its limit."""
    if path[1] == "outcomes":
        return path[:4]
    return path[:3] if path[1] == "prohibited_sequences" or path[-1] == "distinct" else path


def _remove(documents, path):
    del functools.reduce(operator.getitem, path[:-1], documents)[path[-1]]


def _drop_empty_selectors(document):
    for key in document.keys() & {"rules", "limits"}:
        document[key] = [entry for entry in document[key] if [] not in (entry.get("tools"), entry.get("resources"))]
