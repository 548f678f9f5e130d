"""A command line as statements and words. The parser is not Bash, so all that is not plainly understood is refused."""

import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal, NamedTuple

from apc.sidecar.extract import shell

if TYPE_CHECKING:
    from tree_sitter import Node


class Unsupported(Exception):
    pass


class Text(NamedTuple):
    text: str
    is_quoted: bool


class Variable(NamedTuple):
    name: str
    is_quoted: bool
    # As in ${name%.txt}, whose value is not worked out.
    is_altered: bool = False


class Substitution(NamedTuple):
    script: "Script"
    is_quoted: bool
    # <(...) gives the name of a pipe.
    is_file: bool = False


class Arithmetic(NamedTuple):
    operands: Sequence[Variable | Substitution]


Part = Text | Variable | Substitution | Arithmetic
Word = Sequence[Part]


class Redirect(NamedTuple):
    """`text` is a here-document or a here-string."""

    kind: Literal["read", "write", "text"]
    target: Word


@dataclass
class Statement:
    kind: Literal["command", "subshell", "group", "branches", "for", "while"] = "command"
    words: list[Word] = field(default_factory=list)
    assignments: list[tuple[str, Word]] = field(default_factory=list)
    redirects: list[Redirect] = field(default_factory=list)
    bodies: list["Script"] = field(default_factory=list)
    variable: str = ""
    # Its input is sure to be the pipe before it.
    is_piped: bool = False


# Statements, with the operators between them. A line break is a `;`.
Script = list[Statement | str]

_OPERATORS = {";", "&", "&&", "||", "|", "|&", "!"}
_SEQUENCES = {"list", "pipeline", "negated_command", "redirected_statement"}
_CLAUSES = {"elif_clause", "else_clause", "do_group", "case_item"}
_KEYWORDS = {"if", "then", "elif", "else", "fi", "while", "until", "do", "done", "case", "in", "esac", "for"}
_BRACKETS = {"(", ")", "{", "}", "$(", "<(", ">(", "`", ";;"}
_KINDS: dict[str, Literal["subshell", "group", "branches", "for", "while"]] = {
    "subshell": "subshell",
    "compound_statement": "group",
    "if_statement": "branches",
    "case_statement": "branches",
    "for_statement": "for",
    "while_statement": "while",
}
_LEAVES = {"word", "number", "brace_expression", "variable_name", "extglob_pattern", "test_operator", "==", "=~", "$"}
_TEST_OPERATORS = {"[": {"]", "!", "=", "==", "!="}, "[[": {"]]", "!", "=", "==", "!=", "=~", "&&", "||", "(", ")"}}

_NAME = r"[A-Za-z_][A-Za-z0-9_]*"
_NO_EXPANSION = r"""\$(?![\w{(\[@*#?$!\\-])"""
_BARE = re.compile(r"""(?:\\[^\n]|[^ \t\n'"\\$`;&|<>()])+|\$""")
_IN_QUOTES = re.compile(rf"""(?:\\.|[^"\\$`]|{_NO_EXPANSION}|\$(?=\\[^\n]))*+""", re.DOTALL)
_IN_A_DOCUMENT = re.compile(rf"(?:\\[^\n]|[^\\$`]|{_NO_EXPANSION})*+")
_VARIABLE = re.compile(rf"\$({_NAME}|[0-9@*#?$!])|\$\{{({_NAME})\}}")
# No form that assigns, or that Bash would evaluate as arithmetic.
_ALTERED = re.compile(rf"""\$\{{\#?({_NAME})(?:(?::?[-+]|[#%/^,])[^$`'"\\(){{}}]*|(?::[0-9]+){{1,2}}|\[[0-9@]\])?\}}""")
_QUOTED_VARIABLE = re.compile(rf'"\$(?:{_NAME}|\{{{_NAME}(?::?-)?\}})"')
# Its length, or a mark that it is set.
_ABOUT_A_VARIABLE = re.compile(rf"\$\{{(?:#{_NAME}|{_NAME}:?\+(set|yes|x))\}}")
_ARITHMETIC = re.compile(r"\$\(\((?:[\w +*/%-]|\$(?=[A-Za-z_])|\([\w +*/%-]+\))+\)\)")
_ANSI = re.compile(r"\$'((?:[^'\\]|\\[nt\\])*)'")
_DELIMITER = re.compile(r"""(\w+)|'([\w -]+)'|"([\w -]+)"|\\(\w+)""")
_DUPLICATION = re.compile(r"[0-9]?[<>]&(?:[0-9]|-)")


def read(line: str) -> Script:
    """Raises Unsupported."""
    root, is_whole = shell.parse(line)
    if root is None or not is_whole:
        raise Unsupported
    try:
        return _Reader(line.encode()).script(root, root.children)
    except RecursionError:
        raise Unsupported from None


def _require(condition: object) -> None:
    if not condition:
        raise Unsupported


@dataclass
class _Reader:
    source: bytes

    def script(self, parent: "Node", nodes: Sequence["Node"]) -> Script:
        self._check_gaps(parent, shell.BETWEEN_COMMANDS)
        script: Script = []
        for node in nodes:
            if node.is_named and script and isinstance(script[-1], Statement):
                script.append(";")
            if node.type not in _BRACKETS:
                self._add(node, script)
        return script

    def _add(self, node: "Node", script: Script) -> None:
        """The parser binds redirections and the operators after a here-document wrongly, so only order is kept."""
        if node.type in _OPERATORS:
            _require(node.type != "!" or self.source[node.end_byte :][:1] in b" \t")
            script.append(node.type)
        elif node.type == "comment":
            _require(self.source[: node.start_byte][-1:] in b" \t\n")
        elif node.type in _SEQUENCES:
            self._sequence(node, script)
        elif node.type.endswith("_redirect"):
            self._redirect(node, script)
        elif node.type in _KINDS:
            script.append(self._compound(node))
        elif node.type == "test_command":
            script.append(Statement(words=list(self._test(node, self._text(node.children[0])))))
        else:
            self._command(node, script)

    def _sequence(self, node: "Node", script: Script) -> None:
        for index, (gap, child) in enumerate(zip(shell.gaps(node, self.source), node.children, strict=False)):
            if index and node.type == "redirected_statement":
                # The parser drops a lone `-` before some redirections.
                if (
                    re.fullmatch(rb" +- +", gap)
                    and isinstance(last := script[-1], Statement)
                    and last.kind == "command"
                ):
                    last.words.append([Text("-", False)])
                else:
                    _require(not gap or shell.BETWEEN_WORDS.fullmatch(gap))
            else:
                _require(shell.BETWEEN_COMMANDS.fullmatch(gap))
            self._add(child, script)

    def _command(self, node: "Node", script: Script) -> None:
        script.append(command := Statement(is_piped=script[-1:] in (["|"], ["|&"])))
        if node.type == "variable_assignment":
            command.assignments.append(self._assignment(node))
            return
        _require(node.type in ("command", "variable_assignments", "declaration_command", "unset_command"))
        self._check_gaps(node, shell.BETWEEN_WORDS)
        for child in node.children:
            if child.type == "variable_assignment":
                command.assignments.append(self._assignment(child))
            elif child.type.endswith("_redirect"):
                self._redirect(child, script)
            else:
                command.words.append(self._word(child) if child.is_named else self._bare(child))

    def _assignment(self, node: "Node") -> tuple[str, Word]:
        name, sign, *value = node.children
        _require(re.fullmatch(_NAME, self._text(name)) and sign.type == "=" and not any(shell.gaps(node, self.source)))
        return self._text(name), self._word(value[0]) if value else []

    def _compound(self, node: "Node") -> Statement:
        _require(node.children[0].type not in ("((", "select"))
        _require(node.children[0].type != "{" or self.source[node.start_byte + 1 :][:1] in b" \t\n")
        # The first body is the one that is sure to run, and a `case` has none such.
        statement = Statement(_KINDS[node.type], bodies=[[]] if node.type == "case_statement" else [])
        self._collect(node, statement)
        return statement

    def _collect(self, node: "Node", statement: Statement) -> None:
        """A keyword starts another body."""
        runs: list[list[Node]] = [[]]
        for index, child in enumerate(node.children):
            if (role := node.field_name_for_child(index)) == "variable":
                statement.variable = self._text(child)
            elif role == "value":
                statement.words.append(self._word(child))
            elif child.type in _KEYWORDS or child.type in _CLAUSES:
                runs += [[child], []] if child.type in _CLAUSES else [[]]
            elif (node.type, child.type) != ("case_item", "|"):
                runs[-1].append(child)
        for run in runs:
            if run and run[0].type in _CLAUSES:
                self._collect(run[0], statement)
            elif body := self.script(node, run):
                statement.bodies.append(body)

    def _test(self, node: "Node", bracket: str) -> Iterator[Word]:
        """Between single brackets, Bash reads `||` and `>` as it does anywhere."""
        self._check_gaps(node, shell.BETWEEN_COMMANDS, no_line_breaks=True)
        for child in node.children:
            if child.type.endswith("_expression") and child.type != "brace_expression":
                yield from self._test(child, bracket)
            elif self._text(node.children[0]) in ("-n", "-z") and _QUOTED_VARIABLE.fullmatch(self._text(child)):
                # Whether a variable is set tells nothing of its value.
                yield [Text("set", True)]
            elif not child.is_named:
                _require(child.type == bracket or child.type in _TEST_OPERATORS.get(bracket, ()))
                yield [Text(child.type, True)]
            else:
                yield self._word(child)

    def _redirect(self, node: "Node", script: Script) -> None:
        if not script or not isinstance(statement := script[-1], Statement):
            script.append(statement := Statement())
        statement.is_piped &= bool(re.match("[12&]?>", self._text(node)))
        if node.type == "heredoc_redirect":
            self._document(node, statement, script)
            return
        operator, *targets = (child for child in node.children if child.type != "file_descriptor")
        self._check_gaps(node, shell.BETWEEN_COMMANDS, no_line_breaks=True)
        if _DUPLICATION.fullmatch(self._text(node)):
            return
        _require(targets and operator.type in ("<", "<<<", ">", ">>", ">|", "&>", "&>>"))
        kind: Literal["read", "write", "text"] = "write"
        if operator.type.startswith("<"):
            kind = "read" if operator.type == "<" else "text"
        # Text for another descriptor than 0 is not what the program reads.
        _require(kind == "write" or node.children[0].type != "file_descriptor")
        statement.redirects.append(Redirect(kind, self._word(targets[0])))
        self._add_arguments(targets, statement)

    def _add_arguments(self, nodes: Sequence["Node"], statement: Statement) -> None:
        """The parser counts the words after a redirection's target as part of it."""
        for before, node in itertools.pairwise(nodes):
            _require(statement.kind == "command" and statement.words and before.end_byte < node.start_byte)
            statement.words.append(self._word(node))

    def _document(self, node: "Node", statement: Statement, script: Script) -> None:
        operator, start, *rest, body, end = node.children
        delimiter = _DELIMITER.fullmatch(self._text(start))
        if not delimiter or (operator.type[:2], body.type, end.type) != ("<<", "heredoc_body", "heredoc_end"):
            raise Unsupported
        header_end = (rest or [start])[-1].end_byte
        _require(b"\n" not in self.source[node.start_byte : header_end])
        first = self.source.index(b"\n", header_end) + 1
        last = self.source.rindex(b"\n", 0, end.start_byte) + 1
        name, indent = delimiter[delimiter.lastindex or 0].encode(), b"\t" if operator.type == "<<-" else b""
        # Bash must end it on the same line as the parser did.
        _require(not self.source[header_end:first].strip() and first <= last)
        _require(self.source[last:].split(b"\n", 1)[0].lstrip(indent) == name)
        _require(not any(line.lstrip().startswith(name) for line in self.source[first:last].split(b"\n")))
        text = [Text(self.source[first:last].decode(), True)]
        statement.redirects.append(
            Redirect("text", list(self._quoted(body, first, last, _IN_A_DOCUMENT)) if delimiter[1] else text)
        )
        for child in rest:
            self._add(child, script)

    def _word(self, node: "Node") -> list[Part]:
        _require(not self._text(node).startswith("#"))
        return self._parts(node)

    def _parts(self, node: "Node") -> list[Part]:
        text = self._text(node)
        if node.type in ("concatenation", "command_name"):
            _require(not any(shell.gaps(node, self.source)) and "$" not in (each.type for each in node.children[:-1]))
            return [part for child in node.children for part in self._parts(child)]
        if node.type in _LEAVES:
            return self._bare(node)
        if node.type == "raw_string" and re.fullmatch("'[^']*'", text):
            return [Text(text[1:-1], True)]
        if node.type == "string" and re.fullmatch('".*"', text, re.DOTALL):
            return list(self._quoted(node, node.start_byte + 1, node.end_byte - 1, _IN_QUOTES))
        if ansi := _ANSI.fullmatch(text):
            return [Text(re.sub(r"\\(.)", lambda m: {"n": "\n", "t": "\t"}.get(m[1], "\\"), ansi[1]), True)]
        return [self._expansion(node, is_quoted=False)]

    def _bare(self, node: "Node") -> list[Part]:
        _require(_BARE.fullmatch(text := self._text(node)))
        pieces = re.split(r"\\(.)", text)
        return [Text(piece, bool(index % 2)) for index, piece in enumerate(pieces) if piece]

    def _quoted(self, node: "Node", start: int, end: int, plain: re.Pattern[str]) -> Iterator[Part]:
        escaped = r'\\([$`"\\])|\\\n' if plain is _IN_QUOTES else r"\\([$`\\])"
        expansions = (child for child in node.named_children if not child.type.endswith("_content"))
        for child in [*expansions, None]:
            # The parser counts the blanks before an expansion as part of it.
            stop = child.end_byte - len(self._text(child).lstrip().encode()) if child else end
            _require(plain.fullmatch(text := self.source[start:stop].decode()))
            yield Text(re.sub(escaped, r"\1", text), True)
            if child:
                _require(not text.endswith("$"))
                yield self._expansion(child, is_quoted=True)
                start = child.end_byte

    def _expansion(self, node: "Node", *, is_quoted: bool) -> Part:
        text = self._text(node).lstrip() if is_quoted else self._text(node)
        if variable := _VARIABLE.fullmatch(text):
            return Variable(variable[1] or variable[2], is_quoted)
        if about := _ABOUT_A_VARIABLE.fullmatch(text):
            return Text(about[1], True) if about[1] else Arithmetic([])
        if altered := _ALTERED.fullmatch(text):
            return Variable(altered[1], is_quoted, is_altered=True)
        if node.type == "arithmetic_expansion":
            return self._arithmetic(node)
        _require(node.type in ("command_substitution", "process_substitution") and not text.startswith("$(("))
        _require(not text.startswith("`") or re.fullmatch(r"`[^`\\#]*`", text))
        return Substitution(self.script(node, node.children), is_quoted, node.type == "process_substitution")

    def _arithmetic(self, node: "Node") -> Arithmetic:
        text, waiting = self._text(node).strip(), [node]
        operands: list[Variable | Substitution] = []
        while waiting:
            if (each := waiting.pop()).type == "command_substitution":
                operands.append(Substitution(self.script(each, each.children), True))
                text = text.replace(self._text(each), "0", 1)
            else:
                waiting += each.children
        _require(_ARITHMETIC.fullmatch(text))
        return Arithmetic([*operands, *(Variable(name, True) for name in re.findall(_NAME, text))])

    def _check_gaps(self, node: "Node", blank: re.Pattern[bytes], *, no_line_breaks: bool = False) -> None:
        for gap in shell.gaps(node, self.source)[1:-1]:
            _require(blank.fullmatch(gap) and not (no_line_breaks and b"\n" in gap.replace(b"\\\n", b"")))

    def _text(self, node: "Node") -> str:
        return self.source[node.start_byte : node.end_byte].decode(errors="replace")
