"""Invariants by Houdini's method: drop each guess that a step can break, until the rest hold each other up.

A session has any number of principals and values, and the system has a cell for only a few. So a guess about a
cell must be one that no step outside it can break. What is proved of a cell then holds of all that could be in it.
"""

import itertools
from collections.abc import Iterator

from apc.analysis.limits import Limits
from apc.analysis.solver.queries import Solver
from apc.analysis.solver.terms import Term, all_of, at_most, not_, value_in
from apc.analysis.solver.transitions import Transitions
from apc.analysis.solver.variables import Register

_MOST_PAIRS = 2000


def invariant_of(system: Transitions, throughout: Term, limits: Limits) -> Term:
    """Raises OutOfReach."""
    solver, now, after = Solver(), system.step(0), system.step(1)
    solver.add(now(system.facts))
    starts, moves = solver.switch(now(system.starts)), solver.switch(now(all_of([system.moves_on, throughout])))
    guesses = [(guess, now(guess), after(guess)) for guess in _guesses(system) if not isinstance(guess, bool)]
    while (model := solver.model([starts, not_(all_of(each[1] for each in guesses))], limits)) is not None:
        guesses = [each for each in guesses if value_in(model, each[1])]
    while guesses:
        hold, are_kept = (all_of(each[end] for each in guesses) for end in (1, 2))
        if (model := solver.model([moves, hold, not_(are_kept)], limits)) is None:
            break
        guesses = [each for each in guesses if value_in(model, each[2])]
    return all_of(guess for guess, _, _ in guesses)


def _guesses(system: Transitions) -> Iterator[Term]:
    variables = system.variables
    yield from variables.guesses
    yield from (at_most(register.now, most) for register, most in variables.ceilings)
    for one, other in itertools.islice(_comparable(system), _MOST_PAIRS):
        yield from (at_most(one.now, other.now), at_most(other.now, one.now))


def _comparable(system: Transitions) -> Iterator[tuple[Register, Register]]:
    """Each register with its like on the other side, and one that has none with all of its kind there."""
    known = system.variables.registers
    sides = [[each for each in known.values() if each.side == side] for side in (0, 1)]
    yield from (
        (known[0, each.key], each) for each in sides[1] if (0, each.key) in known and not system.is_merged(each)
    )
    for one, other in itertools.product(*sides):
        is_alone = (1, one.key) not in known or (0, other.key) not in known
        if is_alone and (one.cell, one.key[0]) == (other.cell, other.key[0]):
            yield one, other
