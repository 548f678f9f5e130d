"""How long `apc verify`, `apc diff` and `apc lint` take on a large agent: python benchmarks/analysis.py [RUNS]

Each run is a whole command, with the start of Python and of OPA, on another seeded manifest.
"""

import collections
import itertools
import json
import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import yaml

from apc.language.canonical import Json
from apc.language.vocabulary import PROPERTIES

CLASSES = [f"class{number}" for number in range(8)]


def team(dice: random.Random) -> list[Json]:
    """30 tools, 8 classes, 7 pairs, 8 sequences, two intents, two sub-agents, all budgets, and 12 outcomes."""
    facts = {f"tool{number}": _facts(dice, number) for number in range(30)}
    sequences = [_sequence(dice, dice.randint(2, 4)) for _ in range(8)]
    lead = {
        "agent": "lead",
        "tools": {name: {"scope": "0 < amount <= 200"} if dice.random() < 0.3 else None for name in facts},
        "session": {"max_steps": 50, "max_spend_usd": 2, "max_blast_radius": 3, "max_irreversible": 2},
        "irreversible": dice.sample(sorted(facts), 3),
        "prohibited_pairs": [list(pair) for pair in dice.sample(list(itertools.combinations(CLASSES, 2)), 7)],
        "prohibited_sequences": sequences,
        "intents": {
            name: {"actions": dice.sample(CLASSES, 5), "resources": ["doc:work/**"]} for name in ("one", "two")
        },
        "delegation": {"may_call": ["aide", "temp"]},
        "outcomes": {
            "never": [
                {"id": f"never{n}", "sequence": steps}
                for n, steps in enumerate([*sequences[:4], *(_sequence(dice, 4) for _ in range(4))])
            ],
            "possible": [{"id": f"possible{n}", "sequence": _sequence(dice, 2)} for n in range(4)],
        },
    }
    helpers = [
        {
            "agent": name,
            "entry": False,
            "session": {"max_steps": 10},
            "tools": dict.fromkeys(dice.sample(sorted(facts), 15)),
        }
        for name in ("aide", "temp")
    ]
    layer = {
        "global": "company",
        "catalogs": ["tools"],
        "scope": {"deny": ["doc:**/.env"]},
        "resources": {"doc:hr/**": {"props": ["sensitive_data"], "blast": 0.2}},
    }
    return [lead, *helpers, layer, {"catalog": "tools", "tools": facts}]


def _facts(dice: random.Random, number: int) -> Json:
    return {
        "class": CLASSES[number % len(CLASSES)],
        "props": dice.sample(PROPERTIES, dice.choice([0, 1, 1, 1, 2])),
        "args": {"required": ["path"], "properties": {"path": {"type": "string"}, "amount": {"type": "number"}}},
        "resource": "doc:{path|relpath}",
        "cost_usd": dice.randint(0, 20) / 100,
        "blast": dice.randint(0, 5) / 10,
    }


def _sequence(dice: random.Random, length: int) -> list[Any]:
    return [
        {"class": name, "resource": "doc:hr/**"} if dice.random() < 0.2 else name
        for name in dice.sample(CLASSES, length)
    ]


def timed(*words: str | Path) -> tuple[float, Json]:
    started = time.perf_counter()
    done = subprocess.run([sys.executable, "-m", "apc", *words, "--format=json"], capture_output=True, check=False)
    if done.returncode > 1:
        sys.exit(done.stderr.decode())
    return time.perf_counter() - started, json.loads(done.stdout)


def saved(folder: Path, documents: list[Json]) -> Path:
    folder.mkdir(exist_ok=True)
    (folder / "team.yaml").write_text(yaml.safe_dump_all(documents))
    return folder


def main(runs: int) -> None:
    seconds: dict[str, list[float]] = collections.defaultdict(list)
    answers: dict[str, collections.Counter[str]] = collections.defaultdict(collections.Counter)
    with tempfile.TemporaryDirectory() as scratch:
        for seed in range(runs):
            lead, *rest = team(random.Random(seed))
            old = saved(Path(scratch, "old"), [lead, *rest])
            new = saved(Path(scratch, "new"), [lead | {"prohibited_pairs": lead["prohibited_pairs"][1:]}, *rest])
            for name, words in (("verify", [old]), ("diff", [old, new]), ("lint", [old])):
                took, result = timed(name, *words)
                seconds[name].append(took)
                answers[name].update(outcome["status"] for outcome in result.get("outcomes", ()))
                answers[name].update(
                    [result["verdict"]] if name == "diff" else ["unexamined"] * len(result.get("unexamined", ()))
                )
    for name, samples in seconds.items():
        print(
            f"{name:7} median {statistics.median(samples):.1f} s, slowest {max(samples):.1f} s  {dict(answers[name])}"
        )


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 10)
