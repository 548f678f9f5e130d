"""The filter `shell` names every command that Bash would run, or says that it cannot."""

import random
import shlex
import subprocess

import pytest

from apc.language.text import printable
from apc.sidecar.extract.shell import commands
from tests.support.manifests import codes


def opaque(*reasons):
    return {f"<opaque: {reason}>" for reason in reasons}


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("pytest -q; curl x", {"pytest -q", "curl x"}),
        ("a && b || ! c | d & (e; { f; })\ng # h; i", set("abcdefg")),
        ("""  'py'"test"   \\-k "a or b" \\\n '' """, {"pytest -k 'a or b' ''"}),
        ('git commit -m "one; two\nthree \\$x" HEAD@{1} a..b', {r"git commit -m 'one; two\nthree $x' HEAD@{1} a..b"}),
        ("ls *.py ~/x 'a$(b)' é", {"ls *.py ~/x a$(b) é"}),
        ("'<opaque:' 'stream>'", {"'<opaque:' 'stream>'"}),
        ("pytest 2>&1 >/dev/null", {"pytest"} | opaque("stream")),
        ("pytest > out", {"pytest"} | opaque("redirection")),
        ("git 2>&1 push", {"git"} | opaque("redirection")),
        ("pytest $(curl x)", {"pytest '$(curl x)'", "curl x"} | opaque("substitution")),
        ("pytest <(curl x)", {"pytest '<(curl x)'", "curl x"} | opaque("substitution")),
        ("cat <<E\n$(curl x)\nE", {"cat", "curl x"} | opaque("redirection", "substitution")),
        ('pytest; echo $? "status: $?"', {"pytest", "echo $? 'status: $?'"}),
        ("pytest $X", {"pytest $X"} | opaque("variable")),
        ("LD_PRELOAD=x pytest", {"pytest"} | opaque("assignment")),
        ("cat a/../../b", {"cat a/‥/‥/b"} | opaque("parent folder")),
        ("for f in a; do curl x; done", {"curl x"} | opaque("syntax")),
    ],
)
def test_each_simple_command_is_one_resource(line, expected):
    assert set(commands(line)) == expected


@pytest.mark.parametrize(
    "line",
    [
        *("cu\\\nrl x", "{curl,x}", "a {b,c}", "c?rl x", "a $'\\x41'", 'a "`b`"', "a 'b", "a\rb", "a\0b", "((x=1))"),
        *("$?", "a $?[x]", "a {b,c}$?", 'a "$?$X"', "a $$?"),
        *("f() { a; }", "time a", "[[ -v x ]]", "a $[1]", "a &&", "a" * 40_000, "(" * 5000 + "a"),
    ],
    ids=lambda line: line[:20],
)
def test_what_cannot_be_read_is_opaque(line):
    assert any(found.startswith("<opaque: ") for found in commands(line))


def test_no_character_after_a_brace_ends_the_process():
    lines = [f"echo {{{chr(code)}" for code in range(0x10000, 0x110000, 0x1000)]
    assert [commands(line) for line in lines] == [[printable(line)] for line in lines]


@pytest.mark.parametrize("piece", ["a|", "a=("])
def test_a_line_that_would_fill_the_memory_is_not_parsed(piece):
    assert commands(piece * 1001) == ["<opaque: syntax>"]


LINES = 2500
PIECES = [
    "a",
    "b",
    "c",
    "a",
    "b",
    " ",
    " ",
    " ",
    " ",
    ";",
    "\n",
    "&&",
    "|",
    "&",
    "\\",
    "\\\n",
    "'",
    '"',
    "#",
    "$",
    "(",
    ")",
]
PIECES += ["{", "}", "!", "\t", "=", "-", "`", ",", "\\ ", "2", "\u00a0", "''", " #", ">&2", "\\;", "x="]
# No program is found, so Bash only tells of each one that it would have run.
TELLING = """PATH=/nonexistent
command_not_found_handle() { printf -v words '%s\\037' "$@"; printf '%s\\036' "$words" >&3; }
while IFS= read -r -d '' line; do (eval "$line"; wait) </dev/null; printf '\\035' >&3; done"""


def test_bash_runs_no_command_but_those_that_were_named():
    dice = random.Random(6)
    lines = dict.fromkeys("a" + "".join(dice.choices(PIECES, k=dice.randint(1, 8))) for _ in range(LINES))
    readings = {line: found for line in lines if "<opaque" not in repr(found := commands(line))}
    script = ["bash", "--norc", "-c", f"exec 3>&1 >/dev/null 2>&1\n{TELLING}"]
    told = subprocess.run(script, input="\0".join(readings) + "\0", capture_output=True, text=True, check=True).stdout
    runs = told.split("\x1d")[:-1]
    assert len(runs) == len(readings) > LINES / 10
    for (line, named), ran in zip(readings.items(), runs, strict=True):
        for command in ran.split("\x1e")[:-1]:
            assert commands(shlex.join(command.split("\x1f")[:-1]))[0] in named, line


def test_through_the_gate(gate_for):
    session = gate_for("""
        agent: coder
        scope: {resources: ["cmd:pytest **", "cmd:<opaque: *>"]}
        rules: [{resources: ["cmd:<opaque*"], effect: require_approval}]
        tools: {run: {props: [], resource: "cmd:{command|shell}"}}
    """).open_session("coder")
    lines = ["pytest -q\npytest tests/a.py", "pytest -q; curl x", "pytest -q > x", "pytest ../../x", "pytest `curl x`"]
    effects = [session.decide("run", {"command": line}).effect for line in lines]
    assert effects == ["allow", "deny", "require_approval", "require_approval", "deny"]
    assert codes(session.decide("run", {"command": "# nothing"})) == ["invalid_arguments"]
