"""The effects of one simple command."""

import fnmatch
import glob
import os
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from apc.integrations.commands import addresses, environments, guessed_paths
from apc.integrations.commands.arguments import Argument, Command
from apc.integrations.commands.effects import Effects
from apc.integrations.commands.entries import Catalog, Effect, matches
from apc.integrations.commands.files import Search
from apc.integrations.commands.paths import Paths
from apc.integrations.commands.values import (
    SOME,
    UNKNOWN,
    UNKNOWN_OUTPUT,
    Listing,
    Output,
    Value,
    known_text,
    spellings,
)

_FILE_IN_DATA = re.compile(r"(?:[\w\[\].-]*=?@|[\w\[\].-]*=<)([^;]+)")
_VARIABLE = re.compile(r"""(?:\$\{?|\benv\.|(?:environ|env|ENV|getenv|environ\.get)[\[(]['"])([A-Za-z_]\w*)""")
_ALL_VARIABLES = re.compile(r"\b(?:os\.environ|process\.env)(?:\.items\(\))?\s*(?:[):]|\Z)|\$\{!")
# File types of ripgrep that take in files of many names.
_WIDE_TYPES = ("all", "config", "sh", "bash", "zsh", "yaml", "tf", "txt", "xml")


@dataclass
class Programs:
    catalog: Catalog
    paths: Paths
    project: str
    effects: Effects
    # Follows a command line that a command is given, from a folder.
    run_script: Callable[[str, str], None]
    # The folders in which the line may look for a program, besides the usual ones.
    _search_path: list[str] = field(default_factory=os.get_exec_path)

    def run(self, words: Sequence[Value], cwd: str, stdin: Output, *, is_piped: bool = False) -> Output:
        program = self.catalog.program(words[0].text, cwd, self.project)
        if program is None or self._is_replaced(words[0].text, cwd):
            self.add_unknown([word.text for word in words], cwd, stdin)
            return UNKNOWN_OUTPUT
        command = Command(self.catalog, program, words[1:], is_piped=is_piped)
        behaviour, search, start = command.behaviour, _search_of(command), cwd
        for folder in command.values("folder"):
            cwd = os.path.normpath(os.path.join(cwd, folder.text))
        # It may be one such as `uv run`.
        if behaviour.operands == "command":
            self._search_path += environments.usual_folders(cwd)
        for argument in command.arguments:
            self._take_path(argument, command, cwd, search)
            self._take_text(argument, cwd)
        if program == "git" or behaviour.stored:
            self.paths.stored.take_git(command, cwd, search)
        self.paths.stored.checkouts.has_waited |= bool(behaviour.waits)
        if behaviour.secret:
            self.effects.add_secret(command.name)
        for source in (behaviour.reads or "").split():
            self._read_settings(source)
        self.paths.write(behaviour.writes or "", cwd)
        self.paths.write(behaviour.removes or "", cwd, is_whole=True)
        if (effect := self._effect_of(command, cwd, stdin)) == "unknown":
            self.add_unknown([word.text for word in words], start, stdin)
        elif effect != "local" or not command.inner or command.entry.single_dash:
            self.effects.add_command(effect, _words_that_matter(command, effect))
        outputs = [self._run_inner(command, inner, cwd, stdin, search) for inner in command.inner]
        return outputs[0] if behaviour.operands == "command" and outputs else self._output(command, cwd, stdin)

    def add_unknown(self, words: Sequence[str], cwd: str, stdin: Output = UNKNOWN_OUTPUT) -> None:
        """Nothing says which of its words are files, addresses or code, so each is taken for what it looks like."""
        # Outside the project, the same words run other scripts.
        elsewhere = [] if f"{cwd}/".startswith(f"{self.project}/") else ["cd", cwd, "&&"]
        self.effects.add_command("unknown", [*elsewhere, *words])
        texts = [text.replace(UNKNOWN, " ") for text in (*words, known_text(stdin) or "")]
        start = cwd if UNKNOWN not in cwd else self.project
        for path in guessed_paths.in_words(texts, start):
            self.effects.guessed.add(path)
            if self.paths.files.is_secret(path) and (self.paths.may_be_there(path) or "/." in path.removeprefix(start)):
                self.effects.add_secret(path)
        for text in texts:
            self.effects.brings_outside_text |= addresses.seems_to_fetch(text)
            for name in [*_VARIABLE.findall(text), *[UNKNOWN] * bool(_ALL_VARIABLES.search(text))]:
                self.read_variable(name)

    def read_variable(self, name: str) -> None:
        is_secret = UNKNOWN in name or self.catalog.names.is_a_secret_variable(name)
        if is_secret or addresses.CREDENTIAL.search(os.environ.get(name, "")):
            self.effects.add_secret(f"${name}")

    def export(self, name: str, value: str, cwd: str) -> None:
        """A variable can make an everyday program load other code, or talk to another host."""
        if not self.catalog.names.is_safe_to_set(name, value):
            self.effects.add_command("unknown", [f"{name}={value}"])
        if name == "PATH":
            self._search_path += [os.path.join(cwd, folder) for folder in value.split(":")]
        self._write_output(name, value, cwd)

    def _write_output(self, variable: str, value: str, cwd: str) -> None:
        if matches(variable, self.catalog.names.output_variables):
            self.paths.write(value, cwd)

    def _is_replaced(self, word: str, cwd: str) -> bool:
        """Whether the name may lead to another program than the one that was installed under it."""
        effects = self.effects
        # No earlier call has activated an environment that is only now downloaded.
        tops = {self.project} if effects.is_downloaded(cwd) else {self.project, cwd}
        folders = [cwd] if "/" in word else [*self._search_path, *environments.usual_folders(*tops)]
        for path in {os.path.normpath(os.path.join(folder, word)) for folder in folders if UNKNOWN not in folder}:
            if self.catalog.is_taken_for_a_program(path) and (path in effects.written or path in effects.carried):
                return True
            if self.catalog.names.is_an_environment(os.path.dirname(path)) and (
                effects.is_downloaded(path) or environments.is_foreign(path)
            ):
                return True
        return False

    def _read_settings(self, source: str) -> None:
        """A glob of variables after a `$`, or else of files."""
        if source.startswith("$") and "/" not in source:
            for name in fnmatch.filter(os.environ, source[1:]):
                self.read_variable(name)
            return
        for file in glob.iglob(os.path.expanduser(os.path.expandvars(source)), root_dir=self.project):
            self.paths.may_read(file, self.project)

    def _take_path(self, argument: Argument, command: Command, cwd: str, search: Search) -> None:
        role, value, paths = argument.role, argument.value, self.paths
        if role in ("name", "read", "search") and self._is_no_path(value.text, command, cwd):
            return
        # A linter or a compiler quotes the lines that it cannot read.
        if role == "revision" or (role in ("name", "write") and not argument.option and not command.reads_nothing):
            paths.may_read(value.text.removeprefix("@"), cwd, may_be_gone=role == "revision")
        match role:
            case "name" | "folder":
                paths.name(value.text, cwd)
            case "read":
                paths.read(value, cwd, search)
            case "revision" if ":" in value.text or not value.is_known:
                paths.read(Value(value.text.rpartition(":")[2]), cwd)
            case "search" | "move" | "link":
                paths.search(value, cwd, search)
            case "delete":
                for found in paths.listing(paths.name(value.text, cwd), search):
                    paths.write(found.text, cwd)
            case "into" | "onto":
                paths.copy(command.values("search", "move", "link"), value, cwd, may_go_inside=role == "into")
            case "download":
                paths.download(value.text, cwd)
        if role in ("write", "remove", "move", "link"):
            paths.write(value.text, cwd, is_whole=role != "write")

    def _is_no_path(self, word: str, command: Command, cwd: str) -> bool:
        """An option that is passed on, or an unknown command's plain word, is a path only if such a file is there."""
        is_plain = command.behaviour.effect == "unknown" and re.fullmatch(r"[\w=:-]+", word)
        path = os.path.join(cwd, word)
        if not (is_plain or re.match(r"-[^/]*(?:=|\Z)", word)) or UNKNOWN in path or "/../" in word:
            return False
        return not self.paths.may_be_there(path) and not self.paths.files.has_a_secret_name(path)

    def _take_text(self, argument: Argument, cwd: str) -> None:
        text = argument.value.text
        match argument.role:
            case "data" if file := _FILE_IN_DATA.match(text):
                self.paths.read(Value(file[1]), cwd)
            case "url" if text.lower().startswith("file:"):
                self.paths.read(Value(re.sub(r"(?i)\Afile:(//[^/]*)?|[?#].*", "", text)), cwd)
            case "url" if host := addresses.host_of(text):
                self.effects.hosts.add(host)
            case "read" if text.endswith("/activate"):
                self._search_path.append(os.path.join(cwd, os.path.dirname(text)))
            case "variable":
                self.read_variable(text)
            case "assignment":
                self.export(*text.partition("=")[::2], cwd)
            case "task":
                self._write_output(*text.partition("=")[::2], cwd)
            case "script":
                self.run_script(text, cwd)

    def _effect_of(self, command: Command, cwd: str, stdin: Output) -> Effect:
        effect: Effect = command.behaviour.effect or "unknown"
        urls = [value.text for value in command.values("url")]
        if urls and all(map(addresses.is_loopback, urls)) and effect != "unknown":
            effect = "sync"
        else:
            self.effects.brings_outside_text |= bool(command.behaviour.outside_text)
        if effect in ("local", "sync") and _is_handed_an_address(command):
            return "unknown"
        if not all(self.catalog.is_a_local_task(task.text) for task in command.values("task")):
            return "unknown"
        return self._interpret(command, cwd, stdin) or effect if command.entry.interprets else effect

    def _interpret(self, command: Command, cwd: str, stdin: Output) -> Effect | None:
        script = known_text(stdin)
        if script is not None and command.entry.interprets == "shell" and not command.rest:
            self.run_script(script, cwd)
            return "local"
        work = [value for value in command.values("read", "code", "script", "command") if value.text != "-"]
        has_no_work = not work or any(each.option == "-i" for each in command.arguments)
        self.effects.takes_commands |= script is None and has_no_work and command.behaviour.effect != "local"
        return None

    def _run_inner(self, command: Command, words: list[Value], cwd: str, stdin: Output, search: Search) -> Output:
        """`find` and `xargs` add the names that they find or read."""
        if "placeholder" in command.entry.options:
            given = stdin if isinstance(stdin, Listing) else _split(stdin)
            marks = [value.text for value in command.values("placeholder")]
        elif command.entry.single_dash:
            given, marks = self.paths.listing(self._folders(command, cwd), search), ["{}"]
        else:
            return self.run(words, cwd, stdin)
        if not marks:
            return self.run([*words, *given], cwd, UNKNOWN_OUTPUT)
        for value in given:
            self.run([_filled(word, marks[-1], value) for word in words], cwd, UNKNOWN_OUTPUT)
        return UNKNOWN_OUTPUT

    def _folders(self, command: Command, cwd: str) -> list[str]:
        operands = (each.value for each in command.arguments if not each.option and each.role != "pattern")
        paths = [spellings(cwd, value.text)[-1] for value in operands]
        return [path for path in paths if UNKNOWN in path or SOME in path or self.paths.may_be_there(path)] or [cwd]

    def _output(self, command: Command, cwd: str, stdin: Output) -> Output:
        files = [value for value in command.values("read", "search") if value.text != "-"]
        match command.behaviour.prints:
            case "names":
                return self.paths.listing(self._folders(command, cwd), _search_of(command))
            case "input" if not files:
                return stdin
            case "lines" if not command.is_given_a_file and (isinstance(stdin, Listing) or stdin[0].text == SOME):
                return stdin
            case "arguments" if not any("\\" in word.text for word in command.rest):
                return [Value(" ".join(word.text for word in command.rest))]
        places = {"word": SOME, "cwd": cwd, "project": self.project, "temporary": f"/tmp/{SOME}"}
        return [Value(places.get(command.behaviour.prints or "", UNKNOWN))]


def _is_handed_an_address(command: Command) -> bool:
    """Many programs open a URL where they expect a file, and a task passes its operands on to any program."""
    as_files = (value.text for value in command.values("read", "name", "search", "write") if not value.is_listed)
    operands = (each.value.text for each in command.arguments if each.role == "text" and not each.option)
    return any(map(addresses.URL.search, as_files)) or (
        not command.reads_nothing and any(map(addresses.has_an_outside_address, operands))
    )


def _words_that_matter(command: Command, effect: Effect) -> list[str]:
    """A download is told by its host, so that a grant for one page can cover the next."""
    urls = [value.text for value in command.values("url")]
    if effect == "fetch" and " " not in command.name and urls and all(map(addresses.host_of, urls)):
        return [command.name]
    return [*command.name.split(), *(word.text for word in command.rest)]


def _search_of(command: Command) -> Search:
    include, exclude = ([value.text for value in command.values(role)] for role in ("include", "exclude"))
    types = ["*" if each.text in _WIDE_TYPES else f"*.{each.text}*" for each in command.values("type")]
    search = Search(
        patterns=tuple(value.text for value in command.values("pattern")),
        options=tuple((command.behaviour.grep or "").split()),
        include=(*types, *(glob for glob in include if not glob.startswith("!"))),
        exclude=(*exclude, *(glob[1:] for glob in include if glob.startswith("!"))),
        skips=tuple((command.behaviour.skips or "").split()),
    )
    if command.entry.single_dash and not _names_narrow_it(" ".join(word.text for word in command.rest)):
        return replace(search, include=())
    # Which of the two wins depends on their order.
    return replace(search, exclude=()) if search.include else search


def _names_narrow_it(expression: str) -> bool:
    """Whether `find` acts only on files that match one of its `-name` tests."""
    loosening = r"(?:-not|!) (?:\(|-i?name)|-(?:o|or) (?!-i?name)| , |-(?:exec|ok|delete|print).* -i?name"
    alternatives = re.findall(r"(\S+) \S+ -(?:o|or) ", expression)
    return not re.search(loosening, expression) and set(alternatives) <= {"-name", "-iname"}


def _filled(word: Value, mark: str, value: Value) -> Value:
    return Value(word.text.replace(mark, value.text), value.is_listed) if mark in word.text else word


def _split(output: Output) -> list[Value]:
    text = known_text(output)
    return [Value(UNKNOWN)] if text is None or re.search(r"""['"\\]""", text) else list(map(Value, text.split()))
