"""What `apc compile` costs, against only parsing the same files."""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import yaml

from benchmarks.speed import workload
from benchmarks.speed.sampling import Figure, in_turns
from benchmarks.speed.sizes import Sizes


def compiling(folder: Path, sizes: Sizes) -> Iterator[Figure]:
    all_, quarter = sizes.agents, sizes.agents // 4
    many, fewer = workload.write_agents(folder / "many", all_), workload.write_agents(folder / "fewer", quarter)
    samplers = {"parse": lambda: _parse(many), "all": lambda: _compile(many), "quarter": lambda: _compile(fewer)}
    seconds = {name: statistics.median(taken) for name, taken in in_turns(samplers, min(sizes.turns, 3)).items()}
    measure = f"`apc compile` of {all_:,} agents against the C YAML loader"
    yield Figure(
        measure, seconds["all"] / seconds["parse"], f"{seconds['all']:.1f} s against {seconds['parse']:.1f} s", 8
    )
    each, each_of_fewer = seconds["all"] / all_, seconds["quarter"] / quarter
    basis = f"{each * 1000:.1f} ms against {each_of_fewer * 1000:.1f} ms"
    yield Figure(f"its time for each agent, against that with {quarter:,}", each / each_of_fewer, basis, 1.2)


def _parse(manifests: Path) -> float:
    start = time.perf_counter()
    for path in manifests.iterdir():
        yaml.load(path.read_bytes(), yaml.CSafeLoader)
    return time.perf_counter() - start


def _compile(manifests: Path) -> float:
    """The whole command: starting Python, and writing the bundle, its archive and the schemas."""
    with tempfile.TemporaryDirectory(dir=manifests.parent) as out:
        command = [sys.executable, "-m", "apc", "compile", str(manifests), f"--output={out}", "--format=json"]
        start = time.perf_counter()
        report = subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout
        seconds = time.perf_counter() - start
    if len(json.loads(report)["agents"]) != len(list(manifests.glob("agent-*"))):
        raise SystemExit("apc compile left some agents out")
    return seconds
