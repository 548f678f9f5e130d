"""Following a command line through every way that it could go, with its folder and its variables."""

import os
import re
import shlex
import time
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from functools import cache, partial
from typing import NamedTuple

from apc.errors import Unavailable
from apc.integrations.commands import syntax
from apc.integrations.commands.checkouts import Checkouts
from apc.integrations.commands.effects import Effects
from apc.integrations.commands.entries import Catalog
from apc.integrations.commands.expansion import Expansion
from apc.integrations.commands.files import Files, Search
from apc.integrations.commands.paths import Paths
from apc.integrations.commands.programs import Programs
from apc.integrations.commands.stored_secrets import StoredSecrets
from apc.integrations.commands.syntax import Script, Statement, Substitution, Text, Unsupported
from apc.integrations.commands.values import SOME, UNKNOWN, UNKNOWN_OUTPUT, Listing, Output, Value, known_text
from apc.sidecar.extract import shell
from apc.sidecar.extract.strict_json import Unreadable

MOST_COMMANDS = 2000

_MOST_STATES = 32
_SECONDS = 5
# The shell itself goes by these, whether or not they are exported. zsh ties `path` to PATH.
_OWN_VARIABLES = re.compile(
    "PATH|CDPATH|HOME|ENV|PS4|GLOBIGNORE|BASH.*" + "|path" * os.environ.get("SHELL", "").endswith("zsh")
)
_INHERITED = ("HOME", "TMPDIR", "USER", "XDG_RUNTIME_DIR", "XDG_STATE_HOME", "XDG_CACHE_HOME", "XDG_CONFIG_HOME")
_DECLARING = ("export", "local", "declare", "typeset", "readonly")
_ARITHMETIC_TEST = re.compile(r"-(?:eq|ne|lt|le|gt|ge|v|R)")


class State(NamedTuple):
    cwd: str
    previous: str = UNKNOWN
    pushed: tuple[str, ...] = ()
    variables: frozenset[tuple[str, Output]] = frozenset()

    def with_variable(self, name: str, value: Output) -> "State":
        others = {each for each in self.variables if each[0] != name}
        return self._replace(variables=frozenset({*others, (name, value if isinstance(value, Listing) else (*value,))}))


class Ending(NamedTuple):
    """The states in which the shell can be afterwards."""

    succeeded: frozenset[State]
    failed: frozenset[State]
    output: Output = UNKNOWN_OUTPUT

    @classmethod
    def either(cls, states: Collection[State], output: Output = UNKNOWN_OUTPUT) -> "Ending":
        return cls(frozenset(states), frozenset(states), output)

    @property
    def states(self) -> frozenset[State]:
        return self.succeeded | self.failed


class Shell:
    def __init__(self, catalog: Catalog, files: Files, project: str) -> None:
        self.effects = Effects()
        files = files.for_one_call()
        self._checkouts = Checkouts(files, project)
        self.stored = StoredSecrets(files, self._checkouts, self.effects)
        self.paths = Paths(files, self.effects, self.stored)
        self.programs = Programs(catalog, self.paths, project, self.effects, self.follow)
        self._deadline = time.monotonic() + _SECONDS
        self._commands = 0
        self._is_diverted_for_good = False
        self._exported: set[str] = set()
        # The states at each `break` and `continue` of the loop under way.
        self._exits: set[State] = set()

    def follow(self, line: str, cwd: str) -> None:
        line = line.encode(errors="replace").decode()
        try:
            self._script(syntax.read(line), {State(cwd)}, UNKNOWN_OUTPUT)
        except (Unsupported, RecursionError):
            self._give_up(line.replace(UNKNOWN, "${?}"), cwd)
        except Unreadable:
            raise Unavailable('reading a command line needs the `shell` extra, as in pip install ".[shell]"') from None

    def put_in_the_background(self) -> None:
        """Its output comes in no result of its own, and other calls run meanwhile."""
        self.stored.is_shown, self._checkouts.has_waited = False, True

    @property
    def _is_exhausted(self) -> bool:
        return self._commands > MOST_COMMANDS or time.monotonic() > self._deadline

    def _give_up(self, line: str, cwd: str) -> None:
        """The commands that can be made out still count, so that what they read and fetch is not missed."""
        self.programs.add_unknown([line], cwd)
        self.put_in_the_background()
        for command in () if self._is_exhausted else shell.commands(line):
            self._commands += 1
            with suppress(ValueError):
                if not command.startswith("<opaque"):
                    words = [re.sub(r"[$`].*", UNKNOWN, word, flags=re.DOTALL) for word in shlex.split(command)]
                    self.programs.run(list(map(Value, words)), cwd, UNKNOWN_OUTPUT)

    def _script(self, script: Script, states: Collection[State], stdin: Output) -> Ending:
        ending, lists = Ending.either(states), list(_split(script, (";", "&")))
        for _, items, after in lists:
            self._checkouts.has_waited |= after == "&"
            before, ending = ending.states, self._and_or(items, ending.states, stdin)
            if after == "&":
                ending = Ending.either(before)
        return ending if len(lists) == 1 else ending._replace(output=UNKNOWN_OUTPUT)

    def _and_or(self, items: Script, states: Collection[State], stdin: Output) -> Ending:
        ending = Ending.either(states)
        for operator, pipeline, _ in _split(items, ("&&", "||")):
            # A branch that seems never to be taken is followed all the same.
            starts = {"&&": ending.succeeded, "||": ending.failed}.get(operator) or ending.states
            each = [self._pipeline(pipeline, state, stdin) for state in starts]
            succeeded, failed = (frozenset[State]().union(*side) for side in list(zip(*each, strict=True))[:2])
            ending = Ending(
                succeeded | ending.succeeded if operator == "||" else succeeded,
                failed | ending.failed if operator == "&&" else failed,
                each[0].output if len(each) == 1 and not operator else UNKNOWN_OUTPUT,
            )
            if len(ending.states) > _MOST_STATES:
                raise Unsupported
        return ending

    def _pipeline(self, items: Script, state: State, stdin: Output) -> Ending:
        statements = [item for item in items if isinstance(item, Statement)]
        ending = Ending.either([state], stdin)
        for index, statement in enumerate(statements):
            is_diverted = _writes_a_file(statement) or not all(map(_passes_the_start_on, statements[index + 1 :]))
            with self._diverted() if is_diverted else nullcontext():
                ending = self._statement(statement, state, ending.output)
        # Some shells run the last command of a pipeline in the shell itself.
        return ending if len(items) == 1 else Ending.either({state, *ending.states}, ending.output)

    @contextmanager
    def _diverted(self) -> Iterator[None]:
        """For commands whose output goes elsewhere than into the call's result."""
        was_shown, self.stored.is_shown = self.stored.is_shown, False
        try:
            yield
        finally:
            self.stored.is_shown = was_shown and not self._is_diverted_for_good

    def _statement(self, statement: Statement, state: State, stdin: Output) -> Ending:
        self._commands += 1
        if self._is_exhausted:
            raise Unsupported
        expand = self._expansion(state)
        words = [value for word in statement.words for value in expand.values(word)]
        for kind, target in statement.redirects:
            if kind == "text":
                stdin = expand.unsplit(target)
            for value in expand.values(target) if kind != "text" else ():
                if kind == "read":
                    self.paths.read(value, state.cwd)
                    stdin = expand.content(target)
                else:
                    self.paths.write("./-" if value.text == "-" else value.text, state.cwd)
        self._is_diverted_for_good |= _writes_a_file(statement) and Value("exec") in words[:2]
        if statement.kind == "command":
            return self._command(statement, words, state, stdin)
        return self._compound(statement, words, state, stdin)

    def _compound(self, statement: Statement, words: Sequence[Value], state: State, stdin: Output) -> Ending:
        if statement.kind in ("subshell", "group") and statement.bodies:
            ending = self._script(statement.bodies[0], {state}, stdin)
            return ending if statement.kind == "group" else Ending.either([state], ending.output)
        if statement.kind == "branches":
            return Ending.either(self._maybe(statement.bodies, {state}, stdin))
        outer_exits, self._exits, states = self._exits, set(), {state}
        self._checkouts.has_waited |= statement.kind == "while"
        starts = set[State]()
        for value in words or UNKNOWN_OUTPUT if statement.kind == "for" else ():
            self._assign(statement.variable, value.text, state.cwd)
            given = Listing(partial(list, [value.text])) if value.is_listed else [value]
            starts = {each.with_variable(statement.variable, given) for each in states}
            reached = self._maybe(statement.bodies, starts, stdin)
            states = {each.with_variable(statement.variable, UNKNOWN_OUTPUT) for each in reached}
        # One value may stand for several rounds, and each comes after all that the one before it changed.
        if starts and (self._checkouts.may_have_changed or self.effects.removed):
            self._maybe(statement.bodies, starts, stdin)
        while statement.kind == "while" and (reached := self._maybe(statement.bodies, states, stdin)) != states:
            states = reached
        self._exits |= outer_exits
        return Ending.either(states)

    def _maybe(self, bodies: Sequence[Script], states: set[State], stdin: Output) -> set[State]:
        """Each body may run or not. The first, which is a condition or the only one, comes before any other."""
        reached = set(self._script(bodies[0], states, stdin).states) if bodies else set()
        for body in bodies[1:]:
            reached |= self._script(body, reached, stdin).states
        return states | reached | self._exits

    def _command(self, statement: Statement, words: Sequence[Value], state: State, stdin: Output) -> Ending:
        name, assigned = words[0].text if words else "", state
        for variable, word in statement.assignments:
            value = self._expansion(assigned).unsplit(word)
            assign = self._assign if not words or _only_declares(words) else self.programs.export
            assign(variable, UNKNOWN if isinstance(value, Listing) else value[0].text, state.cwd)
            assigned = assigned.with_variable(variable, value)
        if not words or name in _DECLARING:
            return Ending.either([self._declare(statement, words, assigned)])
        if name in ("cd", "pushd", "popd"):
            return self._change_folder(name, [word.text for word in words[1:]], state)
        if name in ("break", "continue"):
            self._exits.add(state)
        texts = [each.text for each in words[1:]]
        # Bash evaluates the operands of such a test, and an index in one can run a command.
        if (
            name == "[["
            and any(map(_ARITHMETIC_TEST.fullmatch, texts))
            and re.search(rf"[\[{UNKNOWN}]", "".join(texts))
        ):
            raise Unsupported
        for variable in filter(str.isidentifier, texts) if name in ("read", "unset") else ():
            self._assign(variable, UNKNOWN, state.cwd)
            is_listed = name == "read" and isinstance(stdin, Listing)
            state = state.with_variable(variable, stdin if is_listed else UNKNOWN_OUTPUT)
        return Ending.either([state], self.programs.run(words, state.cwd, stdin, is_piped=statement.is_piped))

    def _declare(self, statement: Statement, words: Sequence[Value], assigned: State) -> State:
        texts = [word.text for word in words]
        if "IFS" in dict(statement.assignments) or not all(re.fullmatch(r"\w+|-[pxr]", text) for text in texts):
            raise Unsupported
        if texts and not statement.assignments and (texts[-1].startswith("-") or len(texts) == 1):
            self.effects.add_secret(texts[0])
        exports = bool(words) and not _only_declares(words)
        self._exported.update([*texts[1:], *dict(statement.assignments)] if exports else ())
        for name in filter(str.isidentifier, texts[1:]):
            self._assign(name, known_text(self._variable(assigned, name)) or UNKNOWN, assigned.cwd)
        return assigned

    def _assign(self, name: str, value: str, cwd: str) -> None:
        """Without `export`, only a variable that is exported already reaches a program."""
        if name in os.environ or name in self._exported or _OWN_VARIABLES.fullmatch(name):
            self.programs.export(name, value, cwd)

    def _change_folder(self, name: str, words: Sequence[str], state: State) -> Ending:
        given = [word for word in words if word not in ("-L", "-P", "-e", "--")]
        target = given[0] if given else self._variable(state, "HOME")[0].text if name == "cd" else UNKNOWN
        pushed = (*state.pushed, state.cwd) if name == "pushd" else state.pushed
        if name == "popd" and pushed and not given:
            target, pushed = pushed[-1], pushed[:-1]
        elif name == "popd" or target.startswith(("-", "+")):
            target = state.previous if target == "-" else UNKNOWN
        path = os.path.join("/" if target.startswith(UNKNOWN) else state.cwd, target)
        is_there = UNKNOWN not in path and os.access(path + "/.", os.X_OK)
        path = os.path.realpath(path) if "-P" in words and is_there else os.path.normpath(path)
        moved = state._replace(cwd=path, previous=state.cwd, pushed=pushed)
        # The line itself may take the folder away first.
        is_certain = is_there and len(given) <= 1 and not self.effects.removed
        return Ending(frozenset([moved]), frozenset([] if is_certain else [state]))

    def _expansion(self, state: State) -> Expansion:
        outputs: dict[int, Output] = {}

        def substitution(part: Substitution) -> Output:
            if id(part) not in outputs:
                with self._diverted():
                    outputs[id(part)] = self._script(part.script, {state}, UNKNOWN_OUTPUT).output
            return outputs[id(part)]

        def listing(folder: str, name: str) -> Listing:
            return self.paths.listing([os.path.normpath(folder)], Search(include=(name,)))

        variable = cache(partial(self._variable, state))
        return Expansion(state.cwd, variable, substitution, listing, self.paths.matches_on_their_way)

    def _variable(self, state: State, name: str) -> Output:
        if (value := dict(state.variables).get(name)) is not None:
            return value
        self.programs.read_variable(name)
        known = {"PWD": state.cwd, "OLDPWD": state.previous, **dict.fromkeys([*"?$!#", "RANDOM", "PATH"], SOME)}
        return [Value(os.environ.get(name, UNKNOWN) if name in _INHERITED else known.get(name, UNKNOWN))]


def _only_declares(words: Sequence[Value]) -> bool:
    return words[0].text in _DECLARING and words[0].text != "export" and Value("-x") not in words


def _writes_a_file(statement: Statement) -> bool:
    return any(kind == "write" and target != [Text("/dev/null", False)] for kind, target in statement.redirects)


def _passes_the_start_on(statement: Statement) -> bool:
    words = ("".join(part.text if isinstance(part, Text) else UNKNOWN for part in word) for word in statement.words)
    return not _writes_a_file(statement) and bool(re.fullmatch(r"cat|head(?: -[nc]?| [0-9]|[0-9])*", " ".join(words)))


def _split(script: Script, operators: Collection[str]) -> Iterator[tuple[str, Script, str]]:
    """Each run between these operators, with the ones before and after it."""
    before, run = "", Script()
    for item in [*script, ""]:
        if isinstance(item, Statement) or item not in (*operators, ""):
            run.append(item)
        elif run:
            yield before, run, item
            before, run = item, []
