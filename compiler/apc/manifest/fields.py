"""Parsing the path of an argument or of a result's field, such as `files[].path`."""

import re
from dataclasses import dataclass, field

from apc.language.paths import EACH_VALUE, Path
from apc.manifest.diagnostics import Name, Report, Span
from apc.manifest.expressions import Mention

_FIELD = r"[^.\[\]=|]+(?:\[\])*"
ARGUMENT_PATH = rf"{_FIELD}(?:\.{_FIELD})*"
_RESULT_PATH = rf"\.|{ARGUMENT_PATH}|(?:\[\])+(?:\.{_FIELD})*"
_STEPS = re.compile(r"\[\]|[^.\[\]]+")


@dataclass(frozen=True)
class Field:
    path: Path = field(metadata={"ordered": True})
    text: Name = field(compare=False)

    @property
    def mentions(self) -> tuple[Mention, ...]:
        return (Mention("args", self.path, 0, len(self.text)),)


def steps(path: str) -> Path:
    return tuple(None if step == "[]" else step.strip() for step in _STEPS.findall(path))


def read_argument_field(text: Name, span: Span, report: Report) -> Field | None:
    if re.fullmatch(ARGUMENT_PATH, text):
        check_argument_path(steps(text), span, report)
        return Field(steps(text), text)
    report.error(span, "this does not name an argument", "write to, message.body or files[].id")
    return None


def check_argument_path(path: Path, span: Span, report: Report) -> None:
    """Such a path would find nothing, so nothing would be checked."""
    if path[0] == "$" or any("*" in step for step in path if step):
        advice = "name each argument, as in message.body; files[].id is the id of each item of a list"
        report.error(span, "a path into the arguments has no `*` and no `$`", advice)


def read_result_field(text: Name, span: Span, report: Report) -> Field | None:
    path = steps(text)
    is_foreign = path[:1] == ("$",) or any("*" in step and step != EACH_VALUE for step in path if step)
    if re.fullmatch(_RESULT_PATH, text) and not is_foreign:
        return Field(path, text)
    advice = 'write id, owner.address, "[].address" for a list or "cards.*.id" for an object; "." is the whole result'
    report.error(span, "this does not name a field", advice)
    return None
