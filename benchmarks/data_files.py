"""Reads a benchmark's JSON files, and says what is wrong with one that cannot be used."""

import json
from pathlib import Path
from typing import Any

from jsonschema import Draft202012Validator
from jsonschema.exceptions import best_match

from apc import InvalidInput

Schema = dict[str, Any]
TEXT: Schema = {"type": "string", "minLength": 1}


def record_of(fields: dict[str, Schema]) -> Schema:
    return {"type": "object", "required": list(fields), "properties": fields}


def list_of(item: Schema, at_least: int = 1) -> Schema:
    return {"type": "array", "items": item, "minItems": at_least}


def read_json(path: Path, schema: Schema) -> Any:
    return _parsed(_text(path), schema, str(path))


def read_json_lines(path: Path, schema: Schema) -> list[Any]:
    lines = enumerate(_text(path).split("\n"), 1)
    records = [_parsed(line, schema, f"{path}:{number}") for number, line in lines if line.strip()]
    if not records:
        raise InvalidInput(f"{path} holds no records")
    return records


def _text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InvalidInput(f"cannot read {path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise InvalidInput(f"{path} is not UTF-8") from error


def _parsed(text: str, schema: Schema, place: str) -> Any:
    try:
        value = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InvalidInput(f"{place} is not JSON: {error}") from error
    if fault := best_match(Draft202012Validator(schema).iter_errors(value)):
        raise InvalidInput(f"{place}: at {fault.json_path}, {fault.message[-200:]}")
    return value
