"""Filling in the variables of a settings file, as its own client would. A mistake is a ValueError."""

import json
import os
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from apc.language.text import printable, shortened

_VARIABLE = re.compile(
    r"\$\{(?:env:)?(?P<name>\w+|/)(?::-(?P<default>[^}]*))?\}"
    r"|\$\{(?P<kind>input|file|config|command|workspaceFolder):(?P<subject>[^}]*)\}"
    r"|\$\{\{ *secrets\.(?P<secret>\w+) *\}\}"  # Continue
    r"|\{env:(?P<braced>\w+)\}|\{file:(?P<file>[\w~./][^}]*)\}"  # opencode
    r"|\$(?P<bare>[A-Za-z_]\w*)"  # Gemini CLI
)
_ENDS_IN_BARE = re.compile(r"(\w+ )?\$\w+")
_PROJECT_FOLDERS = {".vscode", ".cursor", ".gemini", ".codex", ".zed", ".roo", ".kiro", ".devcontainer"}


def _folder_of(path: Path) -> Path:
    """The file may be a link into a collection of dotfiles, which says nothing about its project."""
    return path.parent.resolve()


def project_of(path: Path) -> Path | None:
    """The folder that a client would work in, if this is a project's own settings file."""
    folder = _folder_of(path)
    if folder.name in _PROJECT_FOLDERS:
        folder = folder.parent
    elif path.name != ".mcp.json" and path.suffix != ".code-workspace":
        return None
    return None if folder == Path.home().resolve() else folder


@dataclass(frozen=True)
class Variables:
    # This process's, without apc's credentials.
    shared: Mapping[str, str]
    workspace: Path
    # The defaults of VS Code's `inputs`.
    inputs: Mapping[str, str]
    is_for_gemini: bool

    @classmethod
    def of_file(cls, path: Path, shared: Mapping[str, str], inputs: object) -> Self:
        folder = _folder_of(path)
        # A user's own settings serve whichever folder the client has open.
        is_the_users = folder.name in (*_PROJECT_FOLDERS, "User") or folder == Path.home().resolve()
        workspace = project_of(path) or (Path.cwd() if is_the_users else folder)
        listed = [each for each in inputs if isinstance(each, dict)] if isinstance(inputs, list) else []
        defaults = {str(each.get("id")): each["default"] for each in listed if isinstance(each.get("default"), str)}
        return cls(shared, workspace, defaults, folder.name == ".gemini")

    def text(self, value: object, what: str, *, is_setting: bool = False, own: Collection[str] = ()) -> str:
        """`is_setting` is for a value of `env` or `headers`. `own` names the variables of the server's own `env`."""
        if isinstance(value, bool | int | float):
            return json.dumps(value)
        if not isinstance(value, str):
            raise ValueError(f"{what} must be text, in quotes")
        # Anywhere else, $NAME is more likely part of a password or a script.
        fills_bare = self.is_for_gemini or (is_setting and _ENDS_IN_BARE.fullmatch(value))

        def filled(found: re.Match[str]) -> str:
            if found["kind"]:
                return self._special(found["kind"], found["subject"], what)
            if found["file"]:
                return self._special("file", found["file"], what)
            if found["bare"] and not (fills_bare and found["bare"] in os.environ):
                return found[0]
            name = found["name"] or found["secret"] or found["braced"] or found["bare"]
            if (known := self._value_of(name, found["default"])) is not None:
                return known
            if name in own:  # A launcher such as mcp-remote fills it in, and so keeps it off the command line.
                return found[0]
            raise ValueError(f"the variable {name} is not set")

        return _VARIABLE.sub(filled, value)

    def path(self, value: object, what: str) -> str:
        return os.path.expanduser(self.text(value, what))  # noqa: PTH111 (a Path would lose a leading ./)

    def _value_of(self, name: str, default: str | None) -> str | None:
        if name in os.environ and name not in self.shared:
            raise ValueError(
                f"the variable {name} may hold apc's own credentials, and no server gets it; "
                "keep the server's own value in a variable of another name"
            )
        predefined = {
            **dict.fromkeys(("workspaceFolder", "workspaceRoot", "cwd", "CLAUDE_PROJECT_DIR"), self.workspace),
            **dict.fromkeys(("/", "pathSeparator"), os.sep),
            "workspaceFolderBasename": self.workspace.name,
            "userHome": Path.home(),
        }
        if name not in self.shared and default is None and name in predefined:
            return str(predefined[name])
        return self.shared.get(name, default)

    def _special(self, kind: str, subject: str, what: str) -> str:
        shown = shortened(printable(subject), 80)
        if kind == "input":
            name = re.sub(r"\W", "_", subject, flags=re.ASCII).upper()
            if (value := self._value_of(name, self.inputs.get(subject))) is None:
                raise ValueError(f"{what} has ${{input:{shown}}}, which only an editor can ask for; set {name} instead")
            return value
        if kind == "file":  # Windsurf and opencode
            try:
                return (self.workspace / os.path.expanduser(subject)).read_text("utf-8-sig").strip()  # noqa: PTH111
            except (OSError, ValueError):
                raise ValueError(f"{what} names the file {shown}, which cannot be read as text") from None
        if kind == "workspaceFolder" and subject == self.workspace.name:
            return str(self.workspace)
        raise ValueError(f"{what} has ${{{kind}:{shown}}}, which only the editor knows; write its value instead")
