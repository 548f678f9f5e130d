"""Taking examples from the README and docs/, and running them as a reader would."""

import os
import re
import subprocess
import sys
from pathlib import Path

from tests.support.paths import REPOSITORY

PAGES = ["README.md", "CHANGELOG.md", *sorted(f"docs/{path.name}" for path in (REPOSITORY / "docs").glob("*.md"))]
FENCED = re.compile(r"^ *```(\w*)\n(.*?)^ *```", re.DOTALL | re.MULTILINE)


def text_of(page):
    return (REPOSITORY / page).read_text()


def blocks(page, language):
    """tests/test_pages.py reads the calls of this, so give literals. Take one block by its number, or use them all."""
    return [body for found, body in FENCED.findall(text_of(page)) if found == language]


def command_and_output(console):
    command, output = console.replace("\\\n", "").split("\n", 1)
    return command.removeprefix("$ "), output


def shell(*lines, programs=(), **variables):
    """What bash prints. It stops at a failure, finds this apc and `programs` first, and ends its background jobs."""
    folders = [Path(program).parent for program in (sys.executable, *programs)]
    path = os.pathsep.join([*map(str, folders), os.environ["PATH"]])
    script = "\n".join(["trap 'for job in $(jobs -p); do kill $job || true; done; wait' EXIT", *lines])
    environment = os.environ | {"PATH": path} | {name: str(value) for name, value in variables.items()}
    return subprocess.check_output(["bash", "-ec", script], env=environment, text=True)
