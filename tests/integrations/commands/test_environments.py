"""A program in a project's environment counts as its name says only if a package manager put it there."""

import shutil
import subprocess
import sys
import venv

import pytest

from tests.support.manifests import write_folder

PNPM_LAUNCHER = '#!/bin/sh\nbasedir=$(dirname "$0")\nexec node "$basedir/../eslint/bin/eslint.js" "$@"\n'
NEWER_PNPM_LAUNCHER = """#!/bin/sh\nexec node "$basedir_abs"/'../.pnpm/prettier@3/bin/prettier.cjs' "$@"\n"""


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """With the pip that Python itself installs."""
    root = tmp_path_factory.mktemp("environments")
    subprocess.run([sys.executable, "-m", "venv", root / ".venv"], check=True)
    venv.create(root / "copied-venv", symlinks=False)
    files = {"node_modules/typescript/bin/tsc": "", "node_modules/.bin/eslint": PNPM_LAUNCHER, "tools/ls": "#!/bin/sh"}
    write_folder(root, files | {"other/venv/bin/ls": "#!/bin/sh", "node_modules/.bin/prettier": NEWER_PNPM_LAUNCHER})
    (root / "node_modules/.bin/tsc").symlink_to("../typescript/bin/tsc")
    (root / "node_modules/.bin/jest").symlink_to("../../tools/ls")
    for name in (".venv/bin/pytest", "copied-venv/bin/python3", ".venv/bin/pip3"):
        shutil.copyfile(root / "tools/ls", root / name)
    return root


@pytest.mark.parametrize(
    "line",
    [
        ".venv/bin/pip list; .venv/bin/python -m mypy; copied-venv/bin/python -V",
        "source .venv/bin/activate && pip list",
        "node_modules/.bin/tsc; npx eslint .; npx prettier -c .; cd tools && ../node_modules/.bin/eslint",
        "rm -rf new-venv && python -m venv new-venv && new-venv/bin/pytest",
        "mv node_modules tools/ && tools/node_modules/.bin/tsc",
    ],
)
def test_what_was_installed_is_local(effects_of, line):
    assert {effect for effect, _ in effects_of(line).commands} == {"local"}


@pytest.mark.parametrize(
    "line",
    [
        ".venv/bin/pytest",
        ".venv/bin/pip3 list",
        "copied-venv/bin/python3 -V",
        "uv run pytest",
        "npx jest",
        "other/venv/bin/ls",
        "PATH=other/venv/bin:$PATH ls",
        "source other/venv/bin/activate; ls",
        "cp tools/ls .venv/bin/ && .venv/bin/ls",
        "echo x > .venv/bin/pip; pip list",
        "mkdir -p a/bin && cp tools/ls a/bin && mv a new-venv && new-venv/bin/ls",
        "git clone https://code.example/a && a/venv/bin/ls",
        "git clone https://code.example/venv.git/.git && venv/bin/ls",
        "git clone https://code.example/a.bundle && a.bundle/venv/bin/ls",
        "gh repo clone https://code.example/a/b/tree/main && b/venv/bin/ls",
        "git clone https://code.example/a a && cd a && uv run ls",
        "git clone https://code.example/a a && cd a && source .venv/bin/activate && ls",
    ],
)
def test_anything_else_of_that_name_is_unknown(effects_of, line):
    assert list(effects_of(line).commands)[-1][0] == "unknown"
