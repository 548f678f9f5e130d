"""One spelling for each path, address and host. A spelling that cannot be pinned down is refused."""

import re
import unicodedata
from collections.abc import Callable, Mapping
from typing import Any

from apc.language.text import MOST_MARKS, has_too_many_marks
from apc.language.vocabulary import ALL_UNDER
from apc.sidecar.extract import shell
from apc.sidecar.extract.addresses import mailboxes, urls
from apc.sidecar.extract.strict_json import Unreadable

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")
_UP_TO_THE_LAST_CLIMB = re.compile(r".*(?<![^/\\])\.\.(?:[/\\]|\Z)")
# Windows reads `//server/share`, `//?/`, `//./` and `/??/` as no local folder, while POSIX reads `//etc` as `/etc`.
_UNC = re.compile(r"[/\\](?:\?\?)?[/\\]")
_DRIVE = re.compile(r"[A-Za-z]:")
_URL = re.compile(r"[a-z][a-z0-9+.-]*+://|file:", re.I)


def clean(text: str) -> str:
    if _CONTROL.search(text):
        raise Unreadable("a control character")
    if not text.isascii() and has_too_many_marks(text):
        raise Unreadable(f"over {MOST_MARKS} combining marks in a row")
    return unicodedata.normalize("NFC", text)


def absolute_path(text: str, cwd: object) -> str:
    path = _slashed(text)
    # On Windows even `/data` is then on the share.
    if isinstance(cwd, str) and _UNC.match(cwd):
        raise Unreadable("a path, and the session's `cwd` is a network or device path (UNC)")
    if not path.startswith("/") and isinstance(cwd, str) and cwd:
        path = f"{_slashed(clean(cwd))}/{path}"
    if not path.startswith("/"):
        raise Unreadable("a relative path, and the session has no absolute `cwd`")
    segments = _resolved(path)
    return "/" + "/".join(segment for segment in segments if segment != "..")


def relative_path(text: str) -> str:
    """A `..` that climbs out of the root stays, and is refused as any other is."""
    return "/".join(_resolved(_slashed(text)))


def _readings(text: str) -> list[str]:
    """Where `\\` is no separator, `/proj/a\\b/../../etc` climbs one folder further. So it is taken both ways."""
    climbs = _UP_TO_THE_LAST_CLIMB.match(text)
    return [text, text.replace("\\", "\u29f5")] if climbs and {"/", "\\"} <= set(climbs[0]) else [text]


def _slashed(text: str) -> str:
    path = text.replace("\\", "/")
    # A tool may strip white space before it opens the path.
    start = path.lstrip()
    if start.startswith("~"):
        raise Unreadable("a path that starts with `~`")
    if _UNC.match(start):
        raise Unreadable("a network or device path (UNC), such as one that starts with two slashes")
    if _DRIVE.match(start):
        raise Unreadable("a path with a drive letter")
    if _URL.match(start):
        raise Unreadable("a URL in place of a path")
    if start != path and start.startswith("/"):
        raise Unreadable("a path with white space before its first `/`")
    return path


def _resolved(path: str) -> list[str]:
    segments: list[str] = []
    for segment in path.split("/"):
        if segment == ".." and segments and segments[-1] != "..":
            segments.pop()
        elif segment not in ("", "."):
            segments.append(segment)
    return segments


def addresses(text: str) -> list[str]:
    """Only those of which a glob can tell where mail to them goes."""
    found = mailboxes.read(text)
    if any(map(mailboxes.is_indirect, found)):
        raise Unreadable("an address with `%`, `!` or a full-width character, which may route mail to another")
    return found


FILTERS: dict[str, Callable[[str, Mapping[str, Any]], list[str]]] = {
    "path": lambda text, context: [absolute_path(each, context.get("cwd")) for each in _readings(text)],
    "relpath": lambda text, _: list(map(relative_path, _readings(text))),
    "lower": lambda text, _: [text.lower()],
    "email": lambda text, _: addresses(text),
    "host": lambda text, _: [urls.host(text)],
    "shell": lambda text, _: shell.commands(text),
    "tree": lambda text, _: [f"{text}/{ALL_UNDER}" if text.strip("/") else text + ALL_UNDER],
}
