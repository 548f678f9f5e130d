"""Steps that the product answers otherwise than the docs say. The model follows the docs, so scripts leave them out.

Each has a strict xfail in test_rail_decisions.py. Once that passes, remove both.
"""

from tests.properties.model.conditions import exact


def is_disputed(session, step):
    return _overspent_without_a_pause(session, step) or _raise_below_a_second_ceiling(session, step)


def _overspent_without_a_pause(session, step):
    """By the docs only a pause denies an opening, a delegation or a token, and only a call pauses."""
    spend = session.store.spend
    return any(
        spend.paused.get(agent, -1) < ceiling < spend.spent[agent]
        for agent in _agents_of(session, step)
        for ceiling in spend.ceilings(agent).values()
    )


def _raise_below_a_second_ceiling(session, step):
    """By the docs any raise ends a pause. The product needs the lowest ceiling to pass the highest that was hit."""
    if step.action != "raise_spend":
        return False
    spend, (agent, amount) = session.store.spend, step.arguments
    return agent in spend.paused and min(spend.ceilings(agent).values()) + exact(amount) <= spend.paused[agent]


def _agents_of(session, step):
    def chain(by):
        return [session.principals[number].agent for number in session.principals[by].path]

    match step:
        case "open", (agent, *_):
            return [agent]
        case "delegate", (by, agent):
            return [*chain(by), agent]
        case "credential", (by, *_):
            return chain(by)
        case "introspect", (number,):
            return chain(session.tokens[number].holder)
    return []
