"""Options that several commands share."""

import getpass
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from apc.sidecar.stores.base import Reader, Writer

FOLDER = click.Path(path_type=Path)

as_json = click.option(
    "--format",
    "as_json",
    type=click.Choice(["text", "json"]),
    default="text",
    callback=lambda _context, _parameter, value: value == "json",
    help="How to print the result.",
)
store = click.option("--store", metavar="PATH", help="The SQLite store. Default: APC_STORE, or .apc/state.db.")


def login_name() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):
        return "unknown"


@contextmanager
def reading(location: str | None) -> Iterator["Reader"]:
    from apc.sidecar.stores import open_store

    with closing(open_store(location, create=False)) as opened, opened.read() as reader:
        yield reader


@contextmanager
def writing(location: str | None) -> Iterator["Writer"]:
    from apc.sidecar.stores import open_store

    with closing(open_store(location, create=False)) as opened, opened.write() as writer:
        yield writer
