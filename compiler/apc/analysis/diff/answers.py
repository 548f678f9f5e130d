"""A hand-off is only as safe as its `returns`, so there an answer counts as a call does."""

import itertools
from collections.abc import Iterator
from functools import partial
from typing import Any

from apc.analysis.calls import schemas
from apc.analysis.diff.lockstep import Difference, Lockstep, run_in_lockstep
from apc.analysis.sessions.spaces import Space
from apc.analysis.sessions.stage import Agents
from apc.language.canonical import Json

_MOST_ANSWERS = 200


def wider_answers(space: Space, agent: str) -> Iterator[Difference | str]:
    tight, loose = space.settings
    handed_off = {chain.agents[-1]: chain.agents for _, chain in reversed(space.chains) if chain.ends_in_a_hand_off}
    for callee, agents in sorted(handed_off.items()):
        narrow, wide = (setting.agent(callee).get("returns", {}).get("schema", False) for setting in (tight, loose))
        if agent in agents and not schemas.accepts_no_more(wide, narrow):
            yield run_in_lockstep(space.settings, partial(_answering, agents, fitting_only(wide, narrow))) or (
                f"the `returns` of {callee} may admit more answers"
            )


def fitting_only(wide: Json, narrow: Json | bool) -> list[Any]:
    tried = itertools.islice(schemas.variations(wide, wide), _MOST_ANSWERS)
    return [value for value in tried if schemas.fits(wide, value) and not schemas.fits(narrow, value)][:1]


def _answering(agents: Agents, answers: list[Any], lockstep: Lockstep) -> None:
    lockstep.open({})
    lockstep.start(agents)
    for answer in answers:
        lockstep.both(partial(lambda stage, value: stage.answer(agents, value), value=answer))
