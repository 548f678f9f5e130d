"""A command's words, sorted by its entry in the catalog into options and values with roles."""

import itertools
import re
from collections import deque
from collections.abc import Iterator, Sequence
from typing import NamedTuple, cast

import msgspec

from apc.integrations.commands.addresses import leads_only_here
from apc.integrations.commands.entries import EFFECTS, Behaviour, Case, Catalog, Entry, Role, matches
from apc.integrations.commands.values import Value

_ONLY_PRINTS = (["--help"], ["--version"])


class Argument(NamedTuple):
    # Empty for an operand.
    option: str
    # None for an option that takes no value.
    role: Role | None = None
    value: Value = Value("")


class Command:
    def __init__(self, catalog: Catalog, program: str, words: Sequence[Value], *, is_piped: bool) -> None:
        self._catalog = catalog
        # That of its last entry, as `git commit`.
        self.name = program
        self.entry = catalog.entries[program]
        # The words after that name.
        self.rest = list(words)
        # The commands that it runs.
        self.inner: list[list[Value]] = []
        self._options: list[Argument] = []
        self._operands: list[Value] = []
        # The entries above the last, each with how many options were given before its subcommand.
        self._parents: list[tuple[Entry, int]] = []
        self._is_understood, self._has_unlisted_options = True, False
        # One whose name says that it runs a command or names a host, whatever the program.
        self._has_unsafe_options = False
        self._read(deque(words))
        self.behaviour = self._settle()
        # As a filter, `rg` leaves the folder alone.
        default = None if is_piped and self.behaviour.prints == "lines" else self.behaviour.default
        self.arguments = [*self._options, *self._with_roles(self.behaviour.operands, default)]

    def values(self, *roles: Role) -> list[Value]:
        return [each.value for each in self.arguments if each.role in roles]

    @property
    def reads_nothing(self) -> bool:
        return self.entry.reads_nothing or any(entry.reads_nothing for entry, _ in self._parents)

    @property
    def is_as_listed(self) -> bool:
        """Whether no option before its subcommand has made it unknown."""
        before = ((entry, self._options[:count]) for entry, count in self._parents)
        return self._is_understood and not any(
            case.effect == "unknown" and _applies(case, options) for entry, options in before for case in entry.cases
        )

    @property
    def is_given_a_file(self) -> bool:
        """Without one, a filter reads its input."""
        operands = self._with_roles(self.behaviour.operands)
        return any(each.role in ("read", "search") and each.value.text != "-" for each in operands)

    def _read(self, rest: deque[Value]) -> None:
        while rest:
            word = rest.popleft()
            if word.may_be_an_option and any(entry.has_risky_options for entry in self._in_force):
                self._is_understood = False
            if word.text == "--" and "command" not in (self.entry.operands or ""):
                self._operands += rest
                self._read_options_passed_on(list(rest))
                return
            if re.match(r"-.", word.text, re.DOTALL):
                self._read_option(word.text, rest)
            else:
                self._read_operand(word, rest)

    @property
    def _in_force(self) -> list[Entry]:
        return [self.entry, *(entry for entry, _ in reversed(self._parents) if not entry.options_first)]

    def _read_operand(self, word: Value, rest: deque[Value]) -> None:
        is_a_subcommand = not self._operands and f"{self.name} {word.text}" in self._catalog.entries
        is_a_command = (self.entry.operands or "").split()[len(self._operands) :] == ["command"]
        # The word might be the value of an option that the catalog lacks, and the real one yet to come.
        if (is_a_subcommand or is_a_command) and self._has_unlisted_options:
            self._is_understood = False
        if is_a_subcommand:
            self._parents.append((self.entry, len(self._options)))
            self.name, self.rest = f"{self.name} {word.text}", list(rest)
            self.entry = self._catalog.entries[self.name]
        elif is_a_command and "assignment" in self.entry.options and re.match(r"\w+=", word.text):
            self._options.append(Argument("", "assignment", word))
        elif is_a_command:
            self._add("", "command", word, rest)
        else:
            self._operands += [word, *rest] if self.entry.options_first else [word]
            if self.entry.options_first:
                rest.clear()

    def _read_option(self, text: str, rest: deque[Value]) -> None:
        is_single_dash = any(entry.single_dash for entry in self._in_force)
        name, joined, value = text.partition("=")
        if not self._is_listed(name) and (_is_named(name, self._catalog.names.unsafe_options) or "://" in text):
            self._has_unsafe_options = True
        if text.startswith("--") or is_single_dash or (self._is_listed(name) and len(name) > 2):
            name = self._in_full(name.removeprefix("-") if is_single_dash and re.match("--.", name) else name)
            self._add(name, self._role_of(name), Value(value) if joined else None, rest)
            return
        for end, letter in enumerate(text[1:], start=2):
            if f"-{letter}" in self.entry.attached.split():
                self._options.append(Argument(f"-{letter}", "text", Value(text[end:])))
                return
            role = self._role_of(f"-{letter}")
            self._add(f"-{letter}", role, Value(text[end:].removeprefix("=")) if role and text[end:] else None, rest)
            if role:
                return

    def _add(self, option: str, role: Role | None, value: Value | None, rest: deque[Value]) -> None:
        self._has_unlisted_options |= not self._is_listed(option) and not re.fullmatch(r"-\d*|--|", option)
        if not self._is_listed(option) and _is_named(option, self._catalog.names.output_options):
            self._guess_output(option, value or next(iter(rest), Value("")))
        if role and value is None and rest:
            value = rest.popleft()
        self._options.append(Argument(option) if value is None else Argument(option, role or "read", value))
        if role == "command" and value:
            self.inner.append(words := [value])
            while rest and not (self.entry.single_dash and _ends_a_command(rest[0], words[-1])):
                words.append(rest.popleft())
            if rest:
                rest.popleft()

    def _guess_output(self, option: str, value: Value) -> None:
        """The option may take no value, so the word keeps its other role. A format may come first, as in `xml:a`."""
        if not self.reads_nothing and not value.text.startswith("-"):
            self._options.append(Argument(option, "write", Value(re.sub(r"\A[\w-]+[:=]", "", value.text))))

    def _read_options_passed_on(self, words: Sequence[Value]) -> None:
        """As in `npm run build -- --outDir x`."""
        for word, after in itertools.pairwise([*words, Value("")]) if "pattern" not in self.entry.options else ():
            option, joined, value = word.text.partition("=")
            if option.startswith("-") and _is_named(option, self._catalog.names.output_options):
                self._guess_output(option, Value(value) if joined else after)
            if option.startswith("-") and _is_named(option, self._catalog.names.unsafe_options):
                is_an_address = option.endswith(("host", "hostname", "url"))
                self._has_unsafe_options |= not (is_an_address and leads_only_here(value if joined else after.text))

    def _role_of(self, option: str) -> Role | None:
        stating = (entry for entry in self._in_force if option in entry.roles or option in entry.switches.split())
        return next((entry.roles.get(option) for entry in stating), None)

    def _is_listed(self, option: str) -> bool:
        return any(option in entry.listed for entry in self._in_force)

    def _in_full(self, option: str) -> str:
        """Most programs take any start of a long option for the whole."""
        if self._is_listed(option) or not re.match("--.", option):
            return option
        risky = [each for entry in self._in_force for each in entry.tested]
        risky += [
            each for entry in self._in_force for each, role in entry.roles.items() if role not in ("text", "name")
        ]
        return min((each for each in risky if each.startswith(option)), default=option)

    def _with_roles(self, operands: str | None, default: str | None = None) -> Iterator[Argument]:
        """The last role repeats, or else the one that ends in dots."""
        roles = (operands or "read").split()
        # As in `grep -e PATTERN FILE`.
        if len(roles) > 1 and roles[0] in ("pattern", "code") and any(each.role == roles[0] for each in self._options):
            roles = roles[1:]
        # As in BSD's `sed -i '' SCRIPT`.
        values = self._operands[1:] if self.entry.attached and self._operands[:1] == [Value("")] else self._operands
        if default and len(values) == len(roles) - 1:
            values = [*values, Value(self._name_of_a_clone(roles, values) or default)]
        repeating = next((index for index, role in enumerate(roles) if role.endswith("...")), len(roles) - 1)
        roles[repeating : repeating + 1] = [roles[repeating]] * max(1, len(values) - len(roles) + 1)
        for role, value in zip(roles, values, strict=False):
            yield Argument("", cast(Role, role.removesuffix("...")), value)

    def _name_of_a_clone(self, roles: Sequence[str], given: Sequence[Value]) -> str | None:
        """Only for a plain address or `OWNER/NAME`. Git has further rules for bundles and bare copies."""
        if roles[1:] != ["download"] or any(each.option.startswith(("--ba", "--mi")) for each in self._options):
            return None
        start = r".*[^/]" if roles[0] == "url" else r"[\w-]+"
        found = re.fullmatch(rf"{start}/([\w-][\w.-]*?)(?:\.git)?/?", given[0].text)
        return found[1] if found and not found[1].endswith((".git", ".bundle")) else None

    def _settle(self) -> Behaviour:
        """Where an entry has an effect, its cases can only give one with more reach.

        A parent's cases about options hold too, unless the subcommand has its own for the same options.
        """
        if [each.option for each in self._options] in _ONLY_PRINTS and not self._operands:
            return Behaviour(effect="local")
        inherited = [entry for entry, _ in self._parents if entry.options_first]
        since = self._parents[len(inherited) - 1][1] if inherited else 0
        arguments = [*self._options[since:], *self._with_roles(self.entry.operands)]
        own = [case for case in self.entry.cases if _applies(case, arguments)]
        above = [
            case
            for entry, count in self._parents
            for case in entry.cases
            if (case.given or "").startswith("-")
            and all(case.given != other.given for other in self.entry.cases)
            and _applies(case, self._options[:count] if entry.options_first else self._options)
        ]
        layers: list[Behaviour] = [self.entry, *own, *above]
        fields = {key: getattr(each, key) for each in layers for key in _FIELDS if getattr(each, key) is not None}
        effects = [each.effect for each in layers if each.effect]
        if self._has_unsafe_options and {"local", "sync"} & {*effects} and not self.reads_nothing:
            self._is_understood = False
        if not self._is_understood or not any(each.effect for each in (self.entry, *own)):
            effects.append("unknown")
        fields["effect"] = max(effects, key=EFFECTS.index)
        fields["outside_text"] = fields.get("outside_text", "fetch" in effects)
        fields["grep"] = " ".join(each.grep for each in layers if each.grep)
        # Some programs echo an option that they do not know.
        if self._has_unlisted_options and fields.get("prints") in ("word", "input", "arguments"):
            del fields["prints"]
        return msgspec.convert(fields, Behaviour)


_FIELDS = Behaviour.__struct_fields__


def _is_named(option: str, globs: Sequence[str]) -> bool:
    """Bazel and others put `_` between an option's words. `--no-server` only turns something off."""
    return not option.startswith("--no-") and matches(option.replace("_", "-"), globs)


def _ends_a_command(word: Value, before: Value) -> bool:
    """As `find -exec` has it."""
    return word.text == ";" or (before.text, word.text) == ("{}", "+")


def _applies(case: Case, arguments: Sequence[Argument]) -> bool:
    def having(names: str) -> list[Argument]:
        wanted = set(names.split())
        return [each for each in arguments if {each.option or "operands", each.role} & wanted]

    if having(case.not_given):
        return False
    if case.given is None:
        return True
    excepted = re.compile(case.except_values or "(?!)", re.DOTALL)
    # A value that is not known may hold any code. To take it for a secret too would mark the session for good.
    values = (each.value for each in having(case.given))
    return any(not ((value.is_known or case.secret) and excepted.fullmatch(value.text)) for value in values)
