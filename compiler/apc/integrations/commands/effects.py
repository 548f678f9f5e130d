"""What a call would do."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from apc.integrations.commands.entries import Effect
from apc.integrations.commands.values import SOME, UNKNOWN
from apc.language.text import printable, shortened
from apc.sidecar.extract import shell

# A local command's words decide nothing, and may hold a whole file.
_LONGEST_LOCAL_COMMAND = 300


@dataclass
class Effects:
    # Each simple command, in order, with wrappers left out.
    commands: dict[tuple[Effect, str], None] = field(default_factory=dict)
    hosts: set[str] = field(default_factory=set)
    # Absolute paths, as written and with links resolved.
    named: set[str] = field(default_factory=set)
    searched: set[str] = field(default_factory=set)
    written: set[str] = field(default_factory=set)
    # Those of `written` that are changed with all that is under them.
    removed: set[str] = field(default_factory=set)
    # Files that come with a folder which is copied, moved or linked, and that a policy would tell from others.
    carried: set[str] = field(default_factory=set)
    # Folders that get files which cannot be listed beforehand, as from a clone.
    downloaded: set[str] = field(default_factory=set)
    # Those that an unknown command seems to name, and might do anything with.
    guessed: set[str] = field(default_factory=set)
    # The files, variables and commands that would show a secret.
    secrets: set[str] = field(default_factory=set)
    brings_outside_text: bool = False
    # It waits for commands, which a client may then type unseen.
    takes_commands: bool = False

    def add_command(self, effect: Effect, words: Iterable[str]) -> None:
        line = " ".join(shell.shown(word.replace(UNKNOWN, "${?}")) for word in words)
        self.commands[effect, shortened(line, _LONGEST_LOCAL_COMMAND) if effect == "local" else line] = None

    def add_secret(self, source: str) -> None:
        self.secrets.add(printable(source.replace(UNKNOWN, "${?}")))

    def is_downloaded(self, path: str) -> bool:
        """A clone that is given no name may be any folder beside its stand-in."""
        return any(f"{path}/".startswith(f"{folder}/".removesuffix(f"{SOME}/")) for folder in self.downloaded)

    def commands_that_are(self, effect: Effect) -> list[str]:
        return [line for found, line in self.commands if found == effect]
