"""Paths into JSON values: field names from the top down, where None stands for each item of a list."""

from typing import Any

Path = tuple[str | None, ...]

# In a path into a result, this step stands for each value of an object.
EACH_VALUE = "*"


def value_at(value: Any, *path: str | None) -> Any:
    """None where a step finds no such field."""
    for step in path:
        value = value.get(step) if isinstance(value, dict) else None
    return value


def names_a_field(path: Path) -> bool:
    return any(step not in (None, EACH_VALUE) for step in path)


def record_and_field(path: Path) -> tuple[Path, Path]:
    """The way to the innermost item or value that has the field, and the way on from there."""
    starts = (index + 1 for index, step in enumerate(path) if step in (None, EACH_VALUE))
    split = max((start for start in starts if names_a_field(path[start:])), default=0)
    return path[:split], path[split:]
