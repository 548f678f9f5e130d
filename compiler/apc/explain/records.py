"""The records that a decision read."""

import json
from collections.abc import Iterator

from apc.explain.explanation import RecordRead
from apc.language.canonical import Json
from apc.sidecar.clock import show_time

_MOST_OF_A_LOOP = 20


def records_read(payload: Json) -> Iterator[RecordRead]:
    for read in payload.get("records", ()):
        name, found = _name(read), read["found"]
        if not read["is_complete"]:
            yield RecordRead(name, None, "it is past a limit on records, so the condition is undetermined")
        elif read["operator"] != "record":
            values = [each["value"] for each in found[-_MOST_OF_A_LOOP:]] or None
            shown = f", of which these are the newest {_MOST_OF_A_LOOP}" if len(found) > _MOST_OF_A_LOOP else ""
            yield RecordRead(name, values, f"the session has {read['count']} of them{shown}")
        elif not found:
            yield RecordRead(name, None, "the session has none")
        for each in found if read["operator"] == "record" else ():
            text = f"from the result of {each['call']}, which was admitted at {show_time(each['at'])}"
            yield RecordRead(name, None if _is_event(read) else each["value"], text, each["call"])


def _name(read: Json) -> str:
    key = ", ".join(json.dumps(part, ensure_ascii=False) for part in read["key"])
    if _is_event(read):
        return "the earlier call" + (f" with {key}" if key else "")
    return f"seen.{read['kind']}" + (f"[{key}]" if key else "")


def _is_event(read: Json) -> bool:
    """The kind of a prerequisite is no name that a manifest could write."""
    return not read["kind"].isidentifier()
