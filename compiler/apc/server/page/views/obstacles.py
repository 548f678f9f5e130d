"""What would keep a call from running, or a reviewer's approval from counting."""

from collections.abc import Sequence
from dataclasses import dataclass

from apc.errors import Conflict, Forbidden, OpaUnavailable
from apc.language.canonical import Json
from apc.server.page.views.visit import Visit
from apc.sidecar.reviewing import reviews
from apc.sidecar.sessions import halts
from apc.sidecar.stores.base import Reader
from apc.sidecar.stores.rows import Approval, Principal


@dataclass(frozen=True)
class Stops:
    # The first principal of the chain that is closed, revoked or suspended.
    principal: Principal | None
    switches: Sequence[Json]


def stops(reader: Reader, chain: Sequence[Principal]) -> Stops:
    agents = {None, *(hop.agent for hop in chain)}
    return Stops(
        principal=next((hop for hop in chain if hop.status != "active"), None),
        switches=[switch for switch in halts.listed(reader) if switch["agent"] in agents],
    )


def why_not(request: Approval, visit: Visit, root: Principal) -> str | None:
    """Why this reviewer's approval would not count, if it would not."""
    try:
        reviews.new_signer(request, visit.reviewer, root.terms.get("user"), visit.count_reviewers)
    except Conflict:
        return "You have approved this already. It needs someone else."
    except Forbidden as refusal:
        return f"{refusal}."
    except OpaUnavailable:
        return "OPA is not answering, so no approval can be counted now. You can still reject the call."
    return None
