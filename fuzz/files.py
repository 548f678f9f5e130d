"""The file readers: a damaged file is read or refused with a message, and JSON is read as `json` reads it."""

import json
from collections import Counter
from collections.abc import Callable
from functools import cache
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import yaml

from apc.analysis.calibration.records import read_records
from apc.bundle.build import compile_folder
from apc.errors import InvalidInput
from apc.integrations.drafts.offers import from_file
from apc.integrations.mcp.servers import read_config
from apc.manifest.diagnostics import Report, SourceFile
from apc.manifest.scalars import to_json
from apc.manifest.tree import parse_json
from apc.scenarios.grammar import read_scenarios
from fuzz.rounds import mutated, require, trying

_FILES = 20
_CASES = Path(__file__).parents[1] / "tests" / "cases"
_PIECES = (
    *("\n", "\n  ", "\n---\n", "- ", ": ", ", ", "? ", "&a ", "*a", "<<: ", "!!str ", "|\n", "%YAML 1.1\n", '""', "{}"),
    *("null", "no", "0,50", "1e3", "1e999", ".nan", "-1", "9" * 30, "//", "/*", "*/", "\\ud800", "\\UFFFFFFFF", "[]"),
)
_ENCODINGS = (*["utf-8"] * 6, "utf-8-sig", "utf-16", "utf-16-be", "cp1252")
_TOOLS = {"tools": [{"name": "é😀", "description": 'a\\"\n', "inputSchema": {"enum": [1.5, -2, True, None, "//"]}}]}
_SERVERS = {"mcpServers": {"a": {"command": "x", "args": ["${A:-b}"], "env": {"A": "b"}, "disabled": False}}}
_TABLE = "action,irreversibility,blast,sensitivity,rank,calls\n" + "".join(f"a{n},1,0.{n},0,{n},9\n" for n in range(6))


def _scenarios(path: Path) -> None:
    report = Report()
    list(read_scenarios(path, report))
    report.raise_errors()


@cache
def _kinds() -> dict[str, tuple[list[str], Callable[[Path], object]]]:
    """By file name: samples, and their reader."""
    texts = {path: path.read_text("utf-8") for path in sorted(_CASES.rglob("*.yaml"))}
    manifests = [text for path, text in texts.items() if ".test" not in path.suffixes]
    scenarios = [text for path, text in texts.items() if ".test" in path.suffixes]
    as_json = [json.dumps(list(yaml.safe_load_all(text)), indent=1) for text in manifests]
    return {
        "agent.yaml": (manifests, lambda path: compile_folder(path.parent)),
        "agent.json": (as_json, lambda path: compile_folder(path.parent)),
        "a.test.yaml": (scenarios, _scenarios),
        "tools.json": ([json.dumps(_TOOLS), json.dumps(_TOOLS, ensure_ascii=False, indent="\t")], from_file),
        "servers.json": ([json.dumps(_SERVERS)], read_config),
        "actions.csv": ([_TABLE], read_records),
    }


def play(draw: Random, counts: Counter[str]) -> None:
    for name, (samples, read) in _kinds().items():
        with TemporaryDirectory() as folder:
            path = Path(folder) / name
            for _ in range(_FILES):
                text = mutated(draw, draw.choice(samples), _PIECES)
                path.write_bytes(text.encode(draw.choice(_ENCODINGS), "replace"))
                with trying(name, text):
                    counts[_outcome(read, path)] += 1
                    if path.suffix == ".json":
                        _compare_with_json(text)


def _outcome(read: Callable[[Path], object], path: Path) -> str:
    try:
        read(path)
    except InvalidInput as error:
        require(str(path.parent) in str(error), f"the message names no file: {error}")
        return "refused"
    return "read"


def _compare_with_json(text: str) -> None:
    try:
        expected = json.loads(text, parse_int=float)
    except ValueError:
        return
    report = Report()
    documents = parse_json(SourceFile("fuzz", "fuzz", text), report)
    if report.diagnostics:
        require(all("repeated key" in found.message for found in report.diagnostics), "valid JSON is refused")
    else:
        require(json.loads(json.dumps(to_json(documents[0])), parse_int=float) == expected, "JSON is misread")
