"""The README's quick start, with apc installed from a clone and from a wheel, and no checkout in sight."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from apc.opa.binary import find_opa
from tests.support.manifests import write_folder
from tests.support.pages import blocks, shell
from tests.support.paths import EXAMPLES, REPOSITORY

pytestmark = pytest.mark.slow


def committed_copy(folder):
    """Without what git ignores, as in a clone."""
    for name in ("compiler", "rego_templates"):
        shutil.copytree(REPOSITORY / name, folder / name)
    for name in ("pyproject.toml", "README.md", ".gitignore"):
        shutil.copy(REPOSITORY / name, folder)
    for words in (["init", "-q"], ["add", "."], ["clean", "-qfdX"]):
        subprocess.run(["git", *words], cwd=folder, check=True)
    return folder


def follow_the_quick_start(activate, home):
    home.mkdir()
    # Nothing but the install may provide apc.
    lines = ["unset PYTHONPATH", activate, blocks("README.md", "sh")[2]]
    more = ["cp ../../more/* policies", "apc compile policies", f"apc compile '{EXAMPLES}' --format json"]

    printed = shell(*lines, *more, HOME=home, APC_OPA=find_opa())

    assert "Compiled 1 agent into generated" in printed
    assert "3 passed, 0 failed" in printed
    assert "DENIED  send_mail, by assistant" in printed
    assert "Compiled 2 agents" in printed
    assert json.loads((REPOSITORY / "generated/bundle/.manifest").read_text())["revision"] in printed


def test_the_quick_start_from_a_clone_and_from_a_wheel(tmp_path):
    write_folder(Path("more"), {"more.yaml": "agent: more\ncatalogs: [fetch, filesystem, git]\ntools: {fetch: }"})
    source = committed_copy(tmp_path / "source")
    # pip's own settings are in the real home.
    install = blocks("README.md", "sh")[1].replace("~", f"'{tmp_path}'")
    activate = install.splitlines()[0].rpartition("&&")[2]
    pip = {"PIP_CONSTRAINT": REPOSITORY / "constraints.txt", "PIP_COMPILE": "no", "PYTHONPATH": ""}

    shell("cd source", install, **pip)
    # The wheel is built from the source distribution, so this tests both.
    subprocess.run([sys.executable, "-m", "build", "--no-isolation", "--outdir", "dist", source], check=True)
    shutil.rmtree(source)
    follow_the_quick_start(activate, tmp_path / "from-a-clone")

    [wheel] = Path("dist").glob("*.whl")
    shell(activate, f'pip install --force-reinstall --no-deps "{wheel}[opa]"', **pip)
    follow_the_quick_start(activate, tmp_path / "from-a-wheel")
