"""One library that holds many mutants. The input's `removed` says which is on, so none needs a compile of its own."""

from collections import defaultdict
from collections.abc import Mapping

from benchmarks.mutants.removals import Mutant

# A switch is read only where it would change the course of the evaluation: after a condition has failed,
# or a body has held. With none on, each that is read is printed.
_SWITCHES = b"""package apc.switches

import rego.v1

holds(number, results) if {
	results[true]
} else if {
	is_removed(number)
}

is_removed(number) if {
	input.removed == number
} else if {
	not input.removed
	print("switch", number)
	false
}
"""


def with_switches(files: Mapping[str, bytes], mutants: Mapping[int, Mutant]) -> dict[str, bytes]:
    """The files of a bundle, with these mutants by their numbers."""
    edits = defaultdict(list)
    for number, mutant in mutants.items():
        for place, text in mutant.insertions:
            # Where they meet, a rule's insertions go around its condition's.
            depth = {"default": 0, "rule": 1, "condition": 2}[mutant.kind]
            order = -depth if text.startswith((";", "}")) else depth
            edits[f"apc/{mutant.file}"].append((place, order, text.replace("NUMBER", str(number))))
    switched = {**files, "apc/switches.rego": _SWITCHES}
    for name, insertions in edits.items():
        for place, _, text in sorted(insertions, reverse=True):
            switched[name] = switched[name][:place] + text.encode() + switched[name][place:]
    return switched
