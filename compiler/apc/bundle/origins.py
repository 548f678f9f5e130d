"""The note on each compiled entry that says where it came from. Rego copies it into findings."""

from apc.language.canonical import Json
from apc.manifest.diagnostics import Span
from apc.manifest.meaning import fingerprint
from apc.manifest.model import Document, Entry


def origin(policy: Document, entry: str, span: Span) -> Json:
    return {"policy": policy.label, "entry": entry, "source": f"{span.file.name}:{span.line}:{span.column}"}


def entry_origin(policy: Document, entry: Entry) -> Json:
    """An entry is known by its meaning, so reordering a list cannot move an approval to another entry."""
    labels = {key: text for key, text in (("id", entry.id), ("reason", entry.reason)) if text}
    return origin(policy, fingerprint(entry)[:32], entry.span) | labels
