"""apc diff"""

import tempfile
import tomllib
from pathlib import Path

import click

from apc.cli import options
from apc.cli.output import paint, print_json
from apc.errors import InvalidInput
from apc.integrations.hooks.flags import OWN_COMMANDS


@click.command("diff")
@click.argument("old")
@click.argument("new")
@click.option("--path", help="The manifest folder within a revision. Default: the other side's, or manifests.")
@click.option("--fail-on-widening", is_flag=True, help="Exit 1 unless NEW is shown to be equivalent or narrower.")
@options.max_states
@options.timeout
@click.option(
    "--format", "form", type=click.Choice(["text", "json", "markdown"]), default="text", help="How to print it."
)
def command(
    old: str, new: str, path: str | None, fail_on_widening: bool, max_states: int, timeout: float, form: str
) -> None:
    """Say whether NEW admits more than OLD, and show a session for each way in which it does.

    Each is a folder, a git revision, or REVISION:PATH.
    """
    from apc.analysis.diff import rendering, revisions
    from apc.analysis.diff.comparison import EQUIVALENT, NARROWER, compare
    from apc.analysis.limits import Limits
    from apc.analysis.subject import Subject

    with tempfile.TemporaryDirectory(prefix="apc-revision-") as scratch:
        old_folder, new_folder = revisions.folders([old, new], path, Path(scratch))
        is_same = _own_commands(old_folder) == _own_commands(new_folder)
        doubts = [] if is_same else [f"{OWN_COMMANDS} has changed, and the analysis does not model the command catalog"]
        with Subject(old_folder) as before, Subject(new_folder) as after:
            comparison = compare(before, after, Limits(max_states, timeout), doubts)
    if form == "json":
        print_json(comparison.to_json())
    else:
        click.echo(rendering.as_markdown(comparison) if form == "markdown" else rendering.as_text(comparison, paint))
    if fail_on_widening and comparison.verdict not in (EQUIVALENT, NARROWER):
        raise SystemExit(1)


def _own_commands(folder: Path | None) -> dict[Path, object]:
    """An entry there can make a hook take any command for a local one. A hook may be given any folder below."""
    files = {file.relative_to(folder): file for file in folder.rglob(OWN_COMMANDS)} if folder else {}
    shown = (path for path in files if not any(part.startswith(".") for part in path.parts))
    return {path: entries for path in shown if (entries := _entries(files[path]))}


def _entries(file: Path) -> dict[str, object]:
    try:
        return tomllib.loads(file.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise InvalidInput(f"the command catalog {file} cannot be used: {error}") from None
