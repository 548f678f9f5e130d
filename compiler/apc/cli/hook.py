"""apc hook"""

import os
import shlex
import sys
from pathlib import Path
from typing import Any

import click

from apc.cli import options
from apc.cli.output import counted, print_json, print_table, say
from apc.errors import InvalidInput
from apc.integrations.hooks.flags import DEADLINE_SECONDS, IDLE_SECONDS, OWN_COMMANDS, PROJECT_VARIABLES, Flags

_PATH_FLAGS = ("manifests", "store", "token_file", "ca_file", "protect", "opa_bundle", "commands")
_HOOK_FLAGS = (
    click.option("--manifests", metavar="DIR", help="The manifest folder."),
    click.option("--agent", metavar="NAME", required=True, help="The agent that the client is."),
    click.option("--store", metavar="PATH|URL", help="A SQLite file or a postgresql:// URL."),
    click.option("--opa-bundle", metavar="PATH", multiple=True, help="What conditions read as `opa`."),
    click.option("--commands", metavar="FILE", multiple=True, help=f"A command catalog, besides {OWN_COMMANDS}."),
    click.option("--gateway", metavar="NAME", help="The client's name for the server `apc mcp`. Default: apc."),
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
    click.argument("name", metavar="CLIENT", type=click.Choice(list(PROJECT_VARIABLES))),
    click.option(
        "--scope",
        type=click.Choice(["local", "project", "user"]),
        help="Whose settings: yours in this project (Claude Code only), the project's, or yours everywhere.",
    ),
    click.option("--settings", "file", type=click.Path(dir_okay=False, path_type=Path), help="This file instead."),
)


@click.group("hook")
def group() -> None:
    """Decide the tool calls of a coding agent."""


def _answer(**given: Any) -> None:
    """Answer one hook event of this client on standard input.

    The status is 0, or 2 on any error, which blocks the call. Relative paths start at the project's folder.
    The default store is APC_STORE, or .apc/state.db.
    """
    from apc.integrations.hooks.invocation import run

    sys.exit(run(str(click.get_current_context().info_name), _words(given)))


for _name in PROJECT_VARIABLES:
    group.command(_name)(options.together(*_HOOK_FLAGS)(_answer))


@group.command()
@options.together(*_SETTINGS_FLAGS, *_HOOK_FLAGS)
@options.as_json
def install(name: str, scope: str | None, file: Path | None, as_json: bool, **given: Any) -> None:
    """Add the hook to the settings of claude-code, codex or gemini, or bring it up to date.

    The default store is APC_STORE, or apc/CLIENT.db in your state folder, where no search of a project finds it.
    """
    from apc.integrations.hooks import settings
    from apc.integrations.hooks.clients import CLIENTS
    from apc.sidecar.stores import state_folder

    client, path = CLIENTS[name], _chosen_file(name, scope, file)
    if given["manifests"]:
        given["store"] = given["store"] or os.environ.get("APC_STORE") or str(state_folder() / f"{name}.db")
    if file:
        given["protect"] = (*given["protect"], str(path))
    flags = Flags(name, _words(given), str(Path.cwd()))
    _check(flags)
    words = _words(given | {flag: getattr(flags, flag) for flag in _PATH_FLAGS})
    entry = client.hook_entry(shlex.join([*_program(), "hook", name, *words]), flags.deadline + flags.wait)
    changed = settings.install(client, path, entry)
    if as_json:
        print_json({"settings": str(path), "changed": changed, "store": flags.store or None})
    else:
        say(f"installed the hook in {path}" if changed else f"{path} has the hook already")
        for line in filter(None, (flags.store and f"its store is {flags.store}", client.after_installing)):
            say(line)
    if setting := client.setting_that_turns_hooks_off(settings.read(client, path)):
        say(f"warning: `{setting}` is set there, so {client.title} will not run it", err=True)


@group.command()
@options.together(*_SETTINGS_FLAGS)
@options.as_json
def uninstall(name: str, scope: str | None, file: Path | None, as_json: bool) -> None:
    """Take the hook out of a client's settings."""
    from apc.integrations.hooks import settings
    from apc.integrations.hooks.clients import CLIENTS

    path = _chosen_file(name, scope, file)
    changed = settings.uninstall(CLIENTS[name], path)
    if as_json:
        print_json({"settings": str(path), "changed": changed})
    else:
        say(f"removed the hook from {path}" if changed else f"{path} does not have the hook")


@group.command()
@click.argument("line")
@click.option(
    "--commands", type=click.Path(path_type=Path), multiple=True, help="Default: that of this project's hook."
)
@options.as_json
def effects(line: str, commands: tuple[Path, ...], as_json: bool) -> None:
    """Show what the command catalog makes of a command line in this folder. Nothing is run."""
    from apc.integrations.commands.entries import Catalog
    from apc.integrations.commands.files import Files
    from apc.integrations.commands.shell import Shell
    from apc.integrations.hooks import known_stores

    used = (Path(each.manifests, OWN_COMMANDS) for each in known_stores.all_used() if known_stores.is_here(each))
    catalog = Catalog.load(commands or [*filter(Path.exists, used)][:1])
    shell = Shell(catalog, Files(catalog), str(Path.cwd()))
    shell.follow(line, str(Path.cwd()))
    found = shell.effects
    rows = [*found.commands, *(("writes", path) for path in sorted(found.written | found.carried))]
    rows += [("secret", source) for source in sorted(found.secrets)]
    if as_json:
        listed = [{"effect": effect, "of": subject} for effect, subject in rows]
        print_json({"effects": listed, "outside_text": found.brings_outside_text})
    else:
        print_table(("EFFECT", "OF"), rows)
        if found.brings_outside_text:
            say("It brings in outside text.")


@group.command()
@options.as_json
def status(as_json: bool) -> None:
    """List your background sidecars."""
    from apc.integrations.hooks import sidecars

    found = sidecars.running()
    if as_json:
        print_json({"sidecars": found})
    else:
        print_table(("PID", "AGENT", "PROJECT"), ((each["pid"], each["agent"], each["project"]) for each in found))


@group.command()
@options.as_json
def stop(as_json: bool) -> None:
    """Stop your background sidecars. Sessions stay in the store, and the next call starts one again."""
    from apc.integrations.hooks import sidecars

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


def _chosen_file(name: str, scope: str | None, file: Path | None) -> Path:
    from apc.integrations.hooks.clients import CLIENTS

    client = CLIENTS[name]
    if scope and file:
        raise click.UsageError("give either --scope or --settings")
    if scope and scope not in client.scopes:
        raise click.UsageError(f"{client.title} has no {scope} settings; choose {' or '.join(client.scopes)}")
    return (file or client.settings_file(scope or client.scopes[0], Path.cwd())).absolute()


def _check(flags: Flags) -> None:
    """A hook that cannot work would block every call. This also fetches OPA, which may outlast a hook's deadline."""
    from apc.bundle.build import compile_folder
    from apc.integrations.commands.entries import Catalog
    from apc.integrations.hooks.gates import command_files
    from apc.integrations.hooks.known_stores import PASSWORD
    from apc.language.text import with_suggestion
    from apc.opa.binary import find_opa
    from apc.opa.bundles import read_bundles
    from apc.sidecar.host_input import read_mapping

    if PASSWORD.search(flags.store) or "@" in flags.url:
        raise InvalidInput("a settings file is no place for a password; use a .pgpass file, or --token-file")
    read_mapping(flags.context, "--context")
    Catalog.load(command_files(flags))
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
