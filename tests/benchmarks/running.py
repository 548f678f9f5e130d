import shlex
from pathlib import Path

from tests.support.pages import shell
from tests.support.paths import REPOSITORY


def run_benchmark(command, *more):
    """A command line of the docs, with the current folder as the data that it names."""
    words = shlex.split(command, comments=True)
    data = Path(words[words.index("--data") + 1])
    data.parent.mkdir()
    data.symlink_to(Path.cwd())
    Path("benchmarks").symlink_to(REPOSITORY / "benchmarks")
    return shell(shlex.join([*words, *more]))
