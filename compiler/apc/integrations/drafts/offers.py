"""The tools that are on offer now, from running servers or from a file."""

import os
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from apc.errors import InvalidInput, Unavailable
from apc.language.canonical import Json
from apc.language.definitions import pin_of
from apc.manifest.diagnostics import Diagnostic, Report
from apc.manifest.registry import read_registry
from apc.manifest.scalars import to_json
from apc.sidecar.extract.strict_json import Unreadable, read_object


@dataclass(frozen=True)
class Offer:
    name: str
    definition: Json
    pin: str
    # Why it cannot be pinned.
    problem: str | None = None


def from_file(path: Path) -> tuple[list[Offer], list[Diagnostic]]:
    report = Report()
    offers: dict[str, Offer] = {}
    for name, node in read_registry(path, report):
        offer = _offer(str(name), to_json(node))
        if offers.setdefault(offer.name, offer).pin != offer.pin:
            report.error(name.span, f"`{name}` is listed twice, in two ways", "keep the one that your host offers")
    report.raise_errors()
    return list(offers.values()), report.diagnostics


def from_servers(given: str | Sequence[str]) -> list[Offer]:
    """`given` is a command's words, or else text that is an `mcpServers` file or a command line."""
    try:
        import anyio

        from apc.integrations.mcp import logs, servers
    except ImportError as error:
        raise Unavailable(f'--from-mcp needs the `mcp` extra, as in pip install ".[mcp]" ({error})') from None
    with logs.to_standard_error():
        if isinstance(given, str) and _is_a_file(given):
            named = servers.read_config(Path(given))
        else:
            named = [servers.of_command(_words(given) if isinstance(given, str) else given)]
        return [_offer(name, definition) for name, definition in anyio.run(servers.survey, named).items()]


def _is_a_file(text: str) -> bool:
    is_json = text.lower().endswith(".json")
    if os.path.isfile(text):  # noqa: PTH113 (a long command line is no error here)
        return is_json or not os.access(text, os.X_OK)
    return is_json and len(text.split()) == 1


def _words(line: str) -> list[str]:
    if line.lower().startswith(("http://", "https://")):
        raise InvalidInput('put a URL in a file: {"mcpServers": {"NAME": {"url": "URL"}}}')
    try:
        words = shlex.split(line)
    except ValueError as error:
        raise InvalidInput(f"cannot read the command of --from-mcp: {error}") from None
    if not words:
        raise InvalidInput("--from-mcp is empty; give an mcpServers file or a command")
    return words


def _offer(name: str, listed: Json) -> Offer:
    # Read as the sidecar will read it, or the two could hash a number such as 1e308 differently.
    try:
        definition = read_object(listed)
    except Unreadable as error:
        return Offer(name, {}, pin="", problem=f"its definition holds {error}")
    return Offer(name, definition, pin_of(definition))
