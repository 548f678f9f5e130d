"""The random manifests of the property tests, each with outcomes and an edit."""

from collections.abc import Callable
from pathlib import Path

from tests.properties.brute import desks, edits, outcomes, shops, teams, trust
from tests.properties.brute.witnesses import written
from tests.properties.dead_entries import write_without_dead_entries
from tests.properties.seeds import Dice

Folders = tuple[Path, Path]


def _core(dice: Dice, folder: Path) -> Folders:
    layer = teams.layer(dice)
    old = [outcomes.with_outcomes(style.team(name)) for name, style in teams.styles(dice, rich=6, plain=6)]
    return written(folder / "old", old, layer), written(folder / "new", [edits.edited(dice, t) for t in old], layer)


def _provenance(dice: Dice, folder: Path) -> Folders:
    old, new = trust.versions(dice, 6)
    return written(folder / "old", old, {"global": "layer"}), written(folder / "new", new, {"global": "layer"})


def _guard_rails(dice: Dice, folder: Path) -> Folders:
    drawn = {f"lead-{number}": desks.drawn(dice) for number in range(12)}
    old = {f"{name}.json": desks.documents(name, parts, desks.outcomes(dice)) for name, parts in drawn.items()}
    new = {f"{name}.json": desks.documents(name, desks.edited(dice, parts)) for name, parts in drawn.items()}
    return write_without_dead_entries(folder / "old", old), write_without_dead_entries(folder / "new", new)


def _records(dice: Dice, folder: Path) -> Folders:
    drawn = {f"lead-{number}": shops.drawn(dice) for number in range(12)}
    old = {f"{name}.json": shops.documents(name, parts) for name, parts in drawn.items()}
    new = {f"{name}.json": shops.documents(name, shops.edited(dice, parts)) for name, parts in drawn.items()}
    return write_without_dead_entries(folder / "old", old), write_without_dead_entries(folder / "new", new)


FAMILIES: dict[str, Callable[[Dice, Path], Folders]] = {
    "pairs, sequences, budgets, conditions and sub-agents": _core,
    "provenance, labels and hand-offs": _provenance,
    "guard rails and grants": _guard_rails,
    "records and prerequisites": _records,
}


def write(family: str, seed: int, folder: Path) -> Folders:
    return FAMILIES[family](Dice(seed), folder)
