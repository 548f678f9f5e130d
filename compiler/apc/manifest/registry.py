"""Reading the list of tools that a host offers, and checking that the manifests classify them all."""

import json
import unicodedata
from collections.abc import Iterator
from pathlib import Path

from apc.language.text import MOST_MARKS
from apc.manifest import typos
from apc.manifest.diagnostics import Name, Report, suggestion
from apc.manifest.files import read_source
from apc.manifest.linking import Manifests
from apc.manifest.tree import Entries, Items, Node, Scalar, parse

_FORMS = "give the result of MCP `tools/list`, or a list of OpenAI or Anthropic function definitions"


def check_registry(path: Path, manifests: Manifests, report: Report) -> None:
    classified = {name for document in manifests.documents for name in document.tools}
    for name, _ in read_registry(path, report):
        if name not in classified:
            advice = suggestion(name, classified, "give it `props` in an agent or a catalog")
            if len(name) <= MOST_MARKS and unicodedata.normalize("NFC", name) in classified:
                advice = (
                    f"its accents are separate characters here (NFD); if the host's are, name it {json.dumps(name)}"
                )
            report.error(name.span, f"no manifest classifies the tool `{name}`", advice)


def read_registry(path: Path, report: Report) -> Iterator[tuple[Name, Node]]:
    """Each tool's name and definition."""
    # Pins are hashes of the very text that the host offers.
    source = read_source(path, path.name, report, exact=True)
    if source is None:
        return
    documents = parse(source, report)
    if not documents and source not in report.unreadable:
        report.error(source.span(), "this tool registry is empty", _FORMS)
    for document in documents:
        typos.check_value(document, report)
        yield from _tools(document, report)


def _tools(node: Node, report: Report) -> Iterator[tuple[Name, Node]]:
    if isinstance(node, Items):
        for item in node.items:
            yield from _tools(item, report)
        return
    fields = {str(key): value for key, value in node.entries.items()} if isinstance(node, Entries) else {}
    if isinstance(cursor := fields.get("nextCursor"), Scalar) and not cursor.is_null:
        report.warn(cursor.span, "this is only one page of the registry", "check the other pages too")
    wrapped = [fields[key] for key in ("result", "tools", "functions", "function", "custom") if key in fields]
    # A tool that the provider runs itself, such as web_search, has only a type.
    name = fields.get("name") or fields.get("type")
    if wrapped:
        for inner in wrapped:
            yield from _tools(inner, report)
    elif isinstance(name, Scalar) and not name.is_null:
        yield Name.at(name.text, name.span), node
    elif "mcpServers" in fields:
        report.error(node.span, "this lists servers, and not tools", "`apc init` and `apc pin` take it as --from-mcp")
    else:
        report.error(node.span, "this is neither a tool with a `name` nor a list of tools", _FORMS)
