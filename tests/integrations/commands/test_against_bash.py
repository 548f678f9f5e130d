"""Random lines, run by the real Bash in a scratch folder, where the only programs are two that leave a mark."""

import random
import re
import shutil
import subprocess

import pytest

from apc.integrations.commands.files import Files
from apc.integrations.commands.shell import Shell
from tests.properties.seeds import seeds

pytestmark = pytest.mark.slow

WORDS = ["a", "b", "'a b'", '"$v"', "$v", "${v}x", "../c", "{a,b}", "s*", "a\\ b", "''", "-", "zap", "#", "\\\n"]
WORDS += ["$(echo d)"]
# W stands for a word, and S for a statement.
FORMS = [
    "touch W W", "echo W > W", "echo W >> W W", "> W", "cd W", "cd sub", "cd ..", "cd -", "v=W", "v='a zap'", "zap",
    "W W", "true", "false", "break", "S; S", "S && S", "S || S", "S | S", "S\nS", "S & wait", "! S", "(S)", "{ S; }",
    "{ S; } > W", "if S; then S; else S; fi", "for v in W W; do S; done", "case W in a) S;; *) S;; esac", "echo $(S)",
    'echo "$(S)"', "echo `S`", "echo '$(S)'", "true <<E\nS\nE\nS", "true <<'E' && S\n$(S)\nE", "true <<< W", "[ W ]",
    "true <<E > W\n$(S)\nE", "echo W # S", "S 2>&1", "v=W S", "eval W",
]  # fmt: skip
NOISE = ["\\", "'", '"', " ", "\n", ";", "#", "$", "`", "(", ")", "{", "}", "<", "&", "\t"]


def statement(rng, depth):
    form = rng.choice(FORMS if depth else [form for form in FORMS if "S" not in form])
    parts = {"W": lambda: rng.choice(WORDS), "S": lambda: statement(rng, depth - 1)}
    return "".join(parts[char]() if char in parts else char for char in form)


def line_of(rng):
    line = statement(rng, 2)
    place = rng.randrange(len(line) + 1)
    return line[:place] + rng.choice(NOISE) + line[place:] if rng.random() < 0.4 else line


@pytest.mark.parametrize("seed", seeds(2))
def test_a_line_that_is_called_local_runs_nothing_else_and_writes_only_where_it_is_said_to(
    catalog, tmp_path, monkeypatch, seed
):
    rng, programs, world = random.Random(seed), tmp_path / "bin", tmp_path / "world"
    programs.mkdir()
    (programs / "touch").symlink_to(shutil.which("touch"))
    (programs / "zap").write_text(f"#!/bin/sh\n: > {world}/zapped\n")
    (programs / "zap").chmod(0o755)
    # Deep enough that no line climbs out.
    start = world.joinpath(*"uvwxyzuvwxyz")
    monkeypatch.setenv("HOME", str(start))
    checked = 0
    for _ in range(1500):
        line = line_of(rng)
        # No absolute path, and no number that only Bash knows.
        if re.search(r"/|\$[$#]", line.replace("../c", "")):
            continue
        shutil.rmtree(world, ignore_errors=True)
        (start / "sub").mkdir(parents=True)
        shell = Shell(catalog, Files(catalog), str(start))
        shell.follow(line, str(start))
        if shell.effects.commands_that_are("unknown") or any(
            not path.startswith(str(world)) for path in shell.effects.written
        ):
            continue
        checked += 1
        env = {"PATH": str(programs), "HOME": str(start)}
        subprocess.run(
            [shutil.which("bash"), "-c", line], cwd=start, env=env, input=b"", capture_output=True, timeout=10
        )
        assert {str(path) for path in world.rglob("*") if path.is_file()} <= shell.effects.written, line
    assert checked > 300
