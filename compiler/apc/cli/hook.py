"""apc hook"""

import os
import re
import sys
from pathlib import Path
from typing import Any

import click

from apc.cli import options
from apc.cli.output import counted, print_json, print_table, say
from apc.errors import InvalidInput
from apc.integrations.claude_code.flags import DEADLINE_SECONDS, IDLE_SECONDS, Flags

_PATH_FLAGS = ("manifests", "store", "token_file", "ca_file", "protect", "opa_bundle")
_PASSWORD = re.compile(r"://[^/]*:[^/]*@|password=")
_HOOK_FLAGS = (
    click.option("--manifests", metavar="DIR", help="The manifest folder."),
    click.option("--agent", metavar="NAME", required=True, help="The agent that Claude Code is."),
    click.option("--store", metavar="PATH|URL", help="A SQLite file or a postgresql:// URL."),
    click.option("--opa-bundle", metavar="PATH", multiple=True, help="What conditions read as `opa`."),
    click.option("--url", metavar="URL", help="An `apc serve` to ask, in place of --manifests."),
    click.option("--token-file", metavar="FILE", help="Holds a host's token for --url. Default: APC_TOKEN."),
    click.option("--ca-file", metavar="FILE", help="The authorities to trust for --url."),
    click.option("--user", metavar="NAME", help="On whose behalf sessions are opened."),
    click.option("--context", metavar="JSON", help="What conditions read as session.x."),
    click.option("--user-turns", is_flag=True, help="Let every prompt vouch for the values in it."),
    click.option("--protect", metavar="PATH", multiple=True, help="One more path that counts as settings."),
    click.option("--wait", metavar="SECONDS", help="How long a call waits for a reviewer. Default: 0."),
    click.option("--deadline", metavar="SECONDS", help=f"When to give up and block. Default: {DEADLINE_SECONDS}."),
    click.option("--idle", metavar="SECONDS", help=f"When an unused sidecar ends. Default: {IDLE_SECONDS}."),
)
_SETTINGS_FLAGS = (
    click.argument("_host", metavar="claude-code", type=click.Choice(["claude-code"])),
    click.option(
        "--scope",
        type=click.Choice(["local", "project", "user"]),
        help="Whose settings: yours in this project (the default), the project's, or yours everywhere.",
    ),
    click.option("--settings", "file", type=click.Path(dir_okay=False, path_type=Path), help="This file instead."),
)


@click.group("hook")
def group() -> None:
    """Decide the tool calls of a coding agent."""


@group.command("claude-code")
@options.together(*_HOOK_FLAGS)
def claude_code(**given: Any) -> None:
    """Answer one hook event on standard input.

    The status is 0, or 2 on any error, which blocks the call. Relative paths start at CLAUDE_PROJECT_DIR.
    The default store is APC_STORE, or .apc/state.db.
    """
    from apc.integrations.claude_code.client import run

    sys.exit(run(_words(given)))


@group.command()
@options.together(*_SETTINGS_FLAGS, *_HOOK_FLAGS)
@options.as_json
def install(_host: str, scope: str | None, file: Path | None, as_json: bool, **given: Any) -> None:
    """Add the hook to Claude Code's settings, or bring it up to date.

    The default store is APC_STORE, or apc/claude-code.db in your state folder, where no search of a project finds it.
    """
    from apc.integrations.claude_code import settings
    from apc.integrations.claude_code.guarded import state_folder

    path = _chosen_file(scope, file)
    if given["manifests"]:
        given["store"] = given["store"] or os.environ.get("APC_STORE") or str(state_folder() / "claude-code.db")
    if file:
        given["protect"] = (*given["protect"], str(path))
    flags = Flags(_words(given), str(Path.cwd()))
    _check(flags)
    words = _words(given | {name: getattr(flags, name) for name in _PATH_FLAGS})
    entry = settings.hook_entry([*_program(), "hook", "claude-code", *words], flags.deadline + flags.wait)
    changed = settings.install(path, entry, with_prompts=flags.user_turns)
    if as_json:
        print_json({"settings": str(path), "changed": changed, "store": flags.store or None})
    else:
        say(f"installed the hook in {path}" if changed else f"{path} has the hook already")
        if flags.store:
            say(f"its store, for `apc approvals` and `apc explain`, is {flags.store}")
    if settings.turns_hooks_off(path):
        say("warning: `disableAllHooks` is set there, so Claude Code will not run it", err=True)


@group.command()
@options.together(*_SETTINGS_FLAGS)
@options.as_json
def uninstall(_host: str, scope: str | None, file: Path | None, as_json: bool) -> None:
    """Take the hook out of Claude Code's settings."""
    from apc.integrations.claude_code import settings

    path = _chosen_file(scope, file)
    changed = settings.uninstall(path)
    if as_json:
        print_json({"settings": str(path), "changed": changed})
    else:
        say(f"removed the hook from {path}" if changed else f"{path} does not have the hook")


@group.command()
@options.as_json
def status(as_json: bool) -> None:
    """List your background sidecars."""
    from apc.integrations.claude_code import sidecars

    found = sidecars.running()
    if as_json:
        print_json({"sidecars": found})
    else:
        print_table(("PID", "AGENT", "PROJECT"), ((each["pid"], each["agent"], each["project"]) for each in found))


@group.command()
@options.as_json
def stop(as_json: bool) -> None:
    """Stop your background sidecars. Sessions stay in the store, and the next call starts one again."""
    from apc.integrations.claude_code import sidecars

    stopped = sidecars.stop()
    if as_json:
        print_json({"stopped": stopped})
    else:
        say(f"stopped {counted(len(stopped), 'sidecar')}")


def _words(given: dict[str, Any]) -> list[str]:
    words = []
    # click gives them in the order of the command line, and installing must not depend on that.
    for name, values in sorted(given.items()):
        for value in filter(None, values if isinstance(values, tuple | list) else [values]):
            words += [f"--{name.replace('_', '-')}", *[value] * (value is not True)]
    return words


def _chosen_file(scope: str | None, file: Path | None) -> Path:
    from apc.integrations.claude_code.settings import settings_file

    if scope and file:
        raise click.UsageError("give either --scope or --settings")
    return (file or settings_file(scope or "local", Path.cwd())).absolute()


def _check(flags: Flags) -> None:
    """A hook that cannot work would block every call. This also fetches OPA, which may outlast a hook's deadline."""
    from apc.bundle.build import compile_folder
    from apc.language.text import with_suggestion
    from apc.opa.binary import find_opa
    from apc.opa.bundles import read_bundles
    from apc.sidecar.host_input import read_mapping

    if _PASSWORD.search(flags.store) or "@" in flags.url:
        raise InvalidInput("a settings file is no place for a password; use a .pgpass file, or --token-file")
    read_mapping(flags.context, "--context")
    if flags.manifests:
        agents = compile_folder(Path(flags.manifests)).digests
        if flags.agent not in agents:
            raise InvalidInput(with_suggestion(f"no manifest defines the agent {flags.agent!r}", flags.agent, agents))
        read_bundles(flags.opa_bundle)
        find_opa()


def _program() -> list[str]:
    script = Path(sys.argv[0]).absolute()
    # Without -P, a folder `apc` that the model wrote into the project would be run in its place.
    return [str(script)] if script.name == "apc" and script.is_file() else [sys.executable, "-P", "-m", "apc"]
