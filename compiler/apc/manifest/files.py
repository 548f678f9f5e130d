"""Finding and decoding the files of a manifest folder."""

import json
import unicodedata
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from apc.errors import InvalidInput
from apc.language.text import MOST_MARKS, has_too_many_marks
from apc.manifest.diagnostics import Report, SourceFile

LARGEST_FILE = 16 * 1024 * 1024
# `apc compile` leaves this list of its own files in the output folder.
OUTPUT_LEDGER = ".apc-output"

_OUTPUT_FOLDERS = ("bundle", "schemas")
SUFFIXES = (".yaml", ".yml", ".json")
_SCENARIO_SUFFIXES = (".test.yaml", ".test.yml")


def manifest_files(folder: Path) -> list[Path]:
    return [path for path in _documents(folder) if not _is_scenario(path)]


def scenario_files(folder: Path) -> list[Path]:
    return [path for path in _documents(folder) if _is_scenario(path)]


def shipped_catalogs() -> dict[str, Path]:
    return {path.stem: path for path in (Path(__file__).parent / "catalogs").glob("*.yaml")}


def generated_files(out: Path) -> list[str]:
    """What a compile wrote into folders under `out`. The ledger is committed, so anyone may have edited it."""
    try:
        lines = (out / OUTPUT_LEDGER).read_text("utf-8", "replace").splitlines()
    except OSError:
        return []
    return [line for line in lines if _is_in_output_folder(line, out)]


def _is_in_output_folder(name: str, out: Path) -> bool:
    parts = PurePosixPath(name).parts
    if len(parts) < 2 or parts[0] not in _OUTPUT_FOLDERS or not name.isprintable():
        return False
    return (out / name).parent.resolve().is_relative_to(out.resolve() / parts[0])


def read_source(
    path: Path, name: str, report: Report, *, exact: bool = False, code_page: str | None = None
) -> SourceFile | None:
    """The file's text with plain line ends, or None once the reason is reported.

    Accents are composed (NFC), unless the text must stay `exact`. `code_page` reads a file that is not Unicode.
    """
    empty = SourceFile(str(path), name)

    def refuse(message: str, advice: str, line: int = 1) -> None:
        report.error(empty.span(line), message, advice)
        report.unreadable.append(empty)

    try:
        with path.open("rb") as stream:
            content = stream.read(LARGEST_FILE + 1)
    except OSError as error:
        refuse(f"cannot read this file: {error.strerror}", "check its name and permissions")
        return None
    if len(content) > LARGEST_FILE:
        refuse("this file is larger than 16 MiB", "split it into several files")
        return None
    # YAML tells UTF-8, UTF-16 and UTF-32 apart as JSON does, with a byte-order mark or without.
    encoding = json.detect_encoding(content)
    try:
        text = content.decode(encoding)
    except UnicodeDecodeError as error:
        if code_page is None or encoding != "utf-8":
            line = content[: error.start].decode(encoding, "replace").count("\n") + 1
            advice = "save it as UTF-8, and not in a code page such as Windows-1252"
            refuse("this file is not valid UTF-8 or UTF-16", advice, line)
            return None
        text = content.decode(code_page, "replace")
    if not (exact or text.isascii()):
        if has_too_many_marks(text):
            refuse(f"this file has over {MOST_MARKS} combining marks in a row", "remove them")
            return None
        text = unicodedata.normalize("NFC", text)
    return SourceFile(str(path), name, text.replace("\r\n", "\n").replace("\r", "\n"))


def _is_scenario(path: Path) -> bool:
    return path.name.lower().endswith(_SCENARIO_SUFFIXES)


def _documents(folder: Path) -> Iterator[Path]:
    if not folder.is_dir():
        problem = "is not a folder" if folder.exists() else "does not exist"
        raise InvalidInput(f"{folder} {problem}; give the folder that holds the manifests")
    return _walk(folder, set(), frozenset())


def _walk(folder: Path, visited: set[Path], generated: frozenset[Path]) -> Iterator[Path]:
    # Links are followed and unreadable folders are errors: a global layer must never be passed over.
    if folder.resolve() in visited:
        return
    visited.add(folder.resolve())
    try:
        entries = sorted(folder.iterdir(), key=lambda entry: entry.name)
    except OSError as error:
        raise InvalidInput(f"cannot read the folder {folder}: {error.strerror}") from error
    generated = generated.union(folder / name for name in generated_files(folder))
    for entry in entries:
        if entry.name.startswith(".") or entry in generated:
            continue
        if entry.is_dir():
            yield from _walk(entry, visited, generated)
        elif not entry.exists():
            raise InvalidInput(f"{entry} is a link to nothing; mend or remove it")
        elif entry.name.lower().endswith(SUFFIXES):
            if not entry.is_file():
                raise InvalidInput(f"{entry} is not a regular file; move it out of the manifest folder")
            yield entry
