"""Compiling manifests into files. The same manifests always give the same bytes."""

import gzip
import io
import json
import tarfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import jinja2

from apc.bundle.conditions import ConditionRules, RegoRule
from apc.bundle.data import data_of
from apc.bundle.schemas import schemas
from apc.ir.program import Program
from apc.language.canonical import canonical_json, sha256_hex
from apc.lowering.program import lower
from apc.manifest.diagnostics import Diagnostic, Report
from apc.manifest.loader import collector_paused, load_manifests

_CONDITIONS = "apc/conditions/conditions.rego"
# Regal's default limits, which generated conditions may have to pass.
_LONGEST_STATEMENT = 110
_LONGEST_RULE = 26
_LONGEST_FILE = 480
_WIDEST_JSON = 110


@dataclass(frozen=True)
class Bundle:
    files: Mapping[str, bytes]
    revision: str
    digests: Mapping[str, str]
    warnings: Sequence[Diagnostic]

    def archive(self) -> bytes:
        buffer = io.BytesIO()
        with (
            gzip.GzipFile(fileobj=buffer, mode="wb", compresslevel=6, mtime=0) as compressed,
            tarfile.open(fileobj=compressed, mode="w", format=tarfile.USTAR_FORMAT) as archive,
        ):
            for name, readable in sorted(self.files.items()):
                # While it loads a bundle, OPA holds several copies of the text.
                content = readable.translate(None, b"\n\t") if name == "data.json" else readable
                member = tarfile.TarInfo(name)
                member.size = len(content)
                archive.addfile(member, io.BytesIO(content))
        return buffer.getvalue()


@collector_paused()
def compile_folder(folder: Path, *, strict: bool = False, registries: Sequence[Path] = ()) -> Bundle:
    """Raises ManifestError with every error that the folder has."""
    report = Report(strict=strict)
    return bundle_of(lower(load_manifests(folder, report, registries)), report.diagnostics)


def bundle_of(program: Program, warnings: Sequence[Diagnostic] = ()) -> Bundle:
    conditions, library = ConditionRules(program.conditions), _library_folder()
    compiled = data_of(program, conditions.texts)
    sources = (path for path in library.rglob("*.rego") if not path.stem.endswith("_test"))
    texts = {path.relative_to(library).as_posix(): path.read_text("utf-8") for path in sources}
    texts[_CONDITIONS] = _render_conditions(library, conditions.rules)
    revision = sha256_hex(canonical_json([texts, compiled]))
    texts["data.json"] = _readable_json({"apc": {"compiled": compiled | {"revision": revision}}})
    texts[".manifest"] = _readable_json({"revision": revision, "roots": ["apc"], "rego_version": 1})
    return Bundle(
        files={name: text.encode() for name, text in sorted(texts.items())},
        revision=revision,
        digests={name: agent.digest for name, agent in program.agents.items()},
        warnings=warnings,
    )


@cache
def schema_files() -> Mapping[str, bytes]:
    header = {"$schema": "http://json-schema.org/draft-07/schema#"}
    return {f"{name}.schema.json": _readable_json(header | schema).encode() for name, schema in schemas().items()}


def _library_folder() -> Path:
    packaged = Path(__file__).parent / "rego_templates"
    return packaged if packaged.is_dir() else Path(__file__).parents[3] / "rego_templates"


@cache
def _template(source: str) -> jinja2.Template:
    environment = jinja2.Environment(undefined=jinja2.StrictUndefined, trim_blocks=True, keep_trailing_newline=True)
    return environment.from_string(source)


def _render_conditions(library: Path, rules: Sequence[RegoRule]) -> str:
    template = _template((library / f"{_CONDITIONS}.j2").read_text("utf-8"))
    oversized = sum(5 + len(rule.statements) for rule in rules) > _LONGEST_FILE
    return template.render(
        rules=rules, oversized=oversized, longest_rule=_LONGEST_RULE, longest_statement=_LONGEST_STATEMENT
    )


def _readable_json(value: Any) -> str:
    """Small values stay on one line, so that a change to a manifest is a short diff."""
    encode = json.JSONEncoder(sort_keys=True).encode

    def layout(value: Any, indent: str) -> str:
        line = encode(value)
        if len(line) <= _WIDEST_JSON or not isinstance(value, dict | list | tuple):
            return line
        inner = indent + "\t"
        if not isinstance(value, dict):
            return "[\n" + ",\n".join(inner + layout(item, inner) for item in value) + f"\n{indent}]"
        members = (f"{inner}{encode(key)}: {layout(value[key], inner)}" for key in sorted(value))
        return "{\n" + ",\n".join(members) + f"\n{indent}}}"

    return layout(value, "") + "\n"
