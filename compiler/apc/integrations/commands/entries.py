"""The command catalog: the files that come with apc, and then the user's."""

import os
import re
import tomllib
from collections.abc import Iterable, Iterator, Mapping
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, Self, get_args

import msgspec
from msgspec import Struct, field

from apc.errors import InvalidInput
from apc.integrations.commands.addresses import has_an_outside_address, has_an_outside_url, stays_on_this_machine
from apc.integrations.commands.values import SOME, UNKNOWN
from apc.language.text import with_suggestion

SHIPPED = Path(__file__).parent / "catalog"
# As in `python3.12`.
_VERSION = "0123456789."

# From the least reach to the most.
Effect = Literal["local", "sync", "fetch", "send", "unknown"]
EFFECTS: tuple[Effect, ...] = get_args(Effect)
Role = Literal[
    "text", "code", "pattern", "task", "variable", "assignment", "placeholder", "include", "exclude", "type",
    "name", "read", "revision", "search", "data", "write", "remove", "delete", "move", "link", "into", "folder",
    "onto", "download", "url", "command", "script",
]  # fmt: skip
ROLES: tuple[Role, ...] = get_args(Role)
Prints = Literal["word", "cwd", "project", "temporary", "arguments", "input", "lines", "names", "nothing known"]
Stored = Literal["patches", "patches if asked", "packed", "changes", "matches", "lines", "any", "checkout"]


class Behaviour(Struct, frozen=True, forbid_unknown_fields=True, kw_only=True, dict=True):
    """What a case can change. None leaves it as it is."""

    effect: Effect | None = None
    operands: str | None = None
    default: str | None = None
    secret: bool | None = None
    outside_text: bool | None = None
    prints: Prints | None = None
    reads: str | None = None
    writes: str | None = None
    removes: str | None = None
    skips: str | None = None
    grep: str | None = None
    stored: Stored | None = None
    waits: bool | None = None


class Case(Behaviour, frozen=True):
    given: str | None = None
    not_given: str = ""
    except_values: str | None = None


class Entry(Behaviour, frozen=True):
    like: str | None = None
    options: Mapping[Role, str] = field(default_factory=dict)
    switches: str = ""
    # Options that take a value only if it is in the same word, as `sed -i.bak` does.
    attached: str = ""
    # It shows nothing of the files that it names or writes.
    reads_nothing: bool = False
    cases: tuple[Case, ...] = ()
    # As in `go test -run X`, where `-run` is not `-r -u -n`.
    single_dash: bool = False
    # As in `git -C x commit` and `python -u x.py`, where later options are another's.
    options_first: bool = False
    # With no operand, it runs what it reads.
    interprets: Literal["shell", "code"] | None = None

    @cached_property
    def roles(self) -> dict[str, Role]:
        return {option: role for role, options in self.options.items() for option in options.split()}

    @cached_property
    def tested(self) -> frozenset[str]:
        """The options that its cases look at."""
        words = (word for case in self.cases for word in f"{case.given or ''} {case.not_given}".split())
        return frozenset(word for word in words if word.startswith("-"))

    @cached_property
    def listed(self) -> frozenset[str]:
        return self.tested.union(self.roles, self.switches.split(), self.attached.split())

    @cached_property
    def has_risky_options(self) -> bool:
        risky = (case for case in self.cases if case.effect or re.search("write|remove|delete", case.operands or ""))
        return "write" in self.options or any((case.given or "").startswith("-") for case in risky)


class Names(Struct, frozen=True, forbid_unknown_fields=True):
    """Globs. A user's lists are added to those that come with apc."""

    secret_files: tuple[str, ...] = ()
    ordinary_files: tuple[str, ...] = ()
    secret_variables: tuple[str, ...] = ()
    ordinary_variables: tuple[str, ...] = ()
    unsearched_folders: tuple[str, ...] = ()
    instruction_files: tuple[str, ...] = ()
    program_folders: tuple[str, ...] = ()
    environment_folders: tuple[str, ...] = ()
    unsafe_assignments: tuple[str, ...] = ()
    safe_assignments: tuple[str, ...] = ()
    address_variables: tuple[str, ...] = ()
    no_address_variables: tuple[str, ...] = ()
    unsafe_options: tuple[str, ...] = ()
    output_options: tuple[str, ...] = ()
    output_variables: tuple[str, ...] = ()
    local_tasks: tuple[str, ...] = ()
    local_task_words: tuple[str, ...] = ()
    other_task_words: tuple[str, ...] = ()

    def is_a_secret_variable(self, name: str) -> bool:
        return matches(name, self.secret_variables) and not matches(name, self.ordinary_variables)

    def is_an_environment(self, folder: str) -> bool:
        return matches(f"/{folder}", self.environment_folders)

    def holds_programs(self, folder: str) -> bool:
        return self.is_an_environment(folder) or matches(folder, map(os.path.expanduser, self.program_folders))

    def is_safe_to_set(self, name: str, value: str) -> bool:
        if UNKNOWN not in value and any(fnmatchcase(f"{name}={value}", glob) for glob in self.safe_assignments):
            return True
        if name == "PATH" and value.endswith(f":{SOME}"):
            return all(UNKNOWN not in each and self.holds_programs(each) for each in value.split(":")[:-1])
        is_unsafe = any(fnmatchcase(name, glob) for glob in self.unsafe_assignments)
        return name.isidentifier() and not is_unsafe and not self._may_name_another_machine(name, value)

    def _may_name_another_machine(self, name: str, value: str) -> bool:
        if matches(name, self.address_variables):
            return not stays_on_this_machine(value) or has_an_outside_url(value)
        if matches(name, (*self.no_address_variables, *self.secret_variables, *self.output_variables)):
            return has_an_outside_address(value)
        return UNKNOWN in value or has_an_outside_address(value, in_any_form=True)


def matches(text: str, globs: Iterable[str]) -> bool:
    return any(fnmatchcase(text.lower(), glob.lower()) for glob in globs)


class Catalog(Struct, frozen=True):
    names: Names
    # For a glob of secret files, a regex that is found in every file of that name which does hold a secret.
    secret_only_with: Mapping[str, str]
    entries: Mapping[str, Entry]

    @classmethod
    def load(cls, own: Iterable[Path] = ()) -> Self:
        """Raises InvalidInput."""
        names: dict[str, tuple[str, ...]] = {}
        only_with: dict[str, str] = {}
        entries: dict[str, Entry] = {}
        for path in [*sorted(SHIPPED.glob("*.toml")), *own]:
            try:
                data = tomllib.loads(path.read_text(encoding="utf-8-sig"))
                for key, globs in msgspec.structs.asdict(_typed(data.pop("names", {}), Names, "names")).items():
                    names[key] = (*names.get(key, ()), *globs)
                only_with |= _typed(data.pop("secret_only_with", {}), dict[str, str], "secret_only_with")
                for regex in only_with.values():
                    re.compile(regex)
                for key, stated in data.items():
                    _add(entries, key, _typed(stated, Entry, key))
            except (OSError, ValueError, re.error) as error:
                raise InvalidInput(f"the command catalog {path} cannot be used: {error}") from None
        return cls(Names(**names), only_with, entries)

    def program(self, word: str, cwd: str, project: str) -> str | None:
        """The entry's name. A path counts only in the project or a folder of installed programs."""
        name = os.path.basename(word)
        names = [name, name.rstrip(_VERSION)]
        if "/" in word:
            path = os.path.normpath(os.path.join(cwd, word))
            own = [f"./{os.path.relpath(path, project)}", f"./{os.path.normpath(word)}"]
            # After a link, `..` leads elsewhere than it seems to.
            is_plain = ".." not in re.sub(r"\A(?:\.\./)+", "", word) and UNKNOWN not in path
            is_installed = is_plain and self.names.holds_programs(os.path.dirname(path))
            names = [*own * path.startswith(f"{project}/"), *[path] * word.startswith("/"), *names * is_installed]
        return next((each for each in names if each in self.entries), None)

    def is_taken_for_a_program(self, path: str) -> bool:
        """Whether a file there would be run as a command that has an entry, or to activate an environment."""
        folder, _, name = path.rpartition("/")
        is_known = any(each in self.entries for each in (name.lower(), name.lower().rstrip(_VERSION)))
        return (is_known or name.lower() == "activate") and self.names.holds_programs(folder)

    def is_a_local_task(self, task: str) -> bool:
        """By its name. A variable for it must be plain, and name no program, since a shell will expand it."""
        names, words = self.names, re.findall(r"[a-z0-9]+|[A-Z][a-z0-9]*", task)
        if assignment := re.fullmatch(r"(\w+)=([\w./,:@ =-]*)", task):
            name, value = assignment.groups()
            return names.is_safe_to_set(name, value) and value.split(" ")[0] not in self.entries
        # A number is the value of an option such as `-j`.
        if task.isdigit() or task == SOME or matches(task, names.local_tasks):
            return True
        if not re.fullmatch(r"[\w./:@-]+", task) or any(matches(word, names.other_task_words) for word in words):
            return False
        return any(matches(word, names.local_task_words) for word in words)


def _typed(data: Any, kind: Any, key: str) -> Any:
    try:
        return msgspec.convert(data, kind)
    except msgspec.ValidationError as error:
        raise ValueError(f"in [{key}]: {error}") from None


def _add(entries: dict[str, Entry], key: str, entry: Entry) -> None:
    for each in (entry, *entry.cases):
        for role in (each.operands or "").replace("...", "").split():
            if role not in ROLES:
                raise ValueError(with_suggestion(f"in [{key}]: `{role}` is no role of an operand", role, ROLES))
    for case in entry.cases:
        re.compile(case.except_values or "")
    if entry.like and entry.like not in entries:
        raise ValueError(with_suggestion(f"in [{key}]: there is no entry `{entry.like}` above", entry.like, entries))
    for spelled in _spelled_out(key):
        name = f"./{spelled}" if re.match(r"\w\S*/", spelled) else spelled
        for parent in (name.rsplit(" ", depth)[0] for depth in range(1, name.count(" ") + 1)):
            entries.setdefault(parent, Entry())
        if entry.like:
            family = [each for each in entries if f"{each} ".startswith(f"{entry.like} ")]
            entries |= {name + each.removeprefix(entry.like): entries[each] for each in family}
        entries[name] = _extended(entries.get(name, Entry()), entry)


def _spelled_out(key: str) -> Iterator[str]:
    """`git add|stage` is two entries."""
    start, _, rest = key.strip().partition(" ")
    for word in start.split("|"):
        yield from (f"{word} {more}" for more in _spelled_out(rest)) if rest else [word]


def _extended(entry: Entry, more: Entry) -> Entry:
    """A second entry of one name adds options and cases, and replaces what else it states."""
    stated = {key: value for key in Behaviour.__struct_fields__ if (value := getattr(more, key)) is not None}
    options = {role: f"{entry.options.get(role, '')} {more.options.get(role, '')}" for role in ROLES}
    return msgspec.structs.replace(
        entry,
        options={role: names for role, names in options.items() if names.strip()},
        switches=f"{entry.switches} {more.switches}",
        attached=f"{entry.attached} {more.attached}",
        reads_nothing=entry.reads_nothing or more.reads_nothing,
        cases=(*entry.cases, *more.cases),
        single_dash=entry.single_dash or more.single_dash,
        options_first=entry.options_first or more.options_first,
        interprets=more.interprets or entry.interprets,
        **stated,
    )
