"""The new manifests as they were before monitor mode was turned off, or on."""

from collections.abc import Iterator
from dataclasses import replace

from apc.ir.program import Program
from apc.lowering.program import lower
from apc.manifest.linking import Manifests


def other_modes(manifests: Manifests, root: str) -> Iterator[Program]:
    """Compiled with one agent within the root's reach in the other mode, and then with all of them monitoring."""
    reached = manifests.reach.get(root, ())
    changes = [{agent.name: "enforce" if agent.enforcement == "monitor" else "monitor"} for agent in reached]
    if len(reached) > 1:
        changes.append({agent.name: "monitor" for agent in reached})
    for change in changes:
        switched = {str(name): replace(manifests.agents[name], enforcement=mode) for name, mode in change.items()}
        yield lower(replace(manifests, agents=manifests.agents | switched))
