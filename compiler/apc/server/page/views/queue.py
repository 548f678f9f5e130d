"""The requests that wait. None can be answered from here, where its arguments are not in sight."""

from apc.language.canonical import Json
from apc.language.vocabulary import REQUIRE_APPROVAL
from apc.server.page.rendering import Page
from apc.server.page.views import obstacles
from apc.server.page.views.visit import Visit
from apc.sidecar.sessions import halts, principals
from apc.sidecar.stores.rows import Approval

_PER_PAGE = 50


def page(visit: Visit) -> Page:
    number = visit.number("page", 1)
    requests = visit.most_urgent_first()[(number - 1) * _PER_PAGE :]
    content = {
        "rows": [_row(visit, request) for request in requests[:_PER_PAGE]],
        "page": number,
        "has_more": len(requests) > _PER_PAGE,
        "switches": halts.listed(visit.reader),
    }
    return Page("queue.html", content)


def _row(visit: Visit, request: Approval) -> Json:
    """Not `approvals.describe`, which would read every request's arguments at each update."""
    record = visit.reader.record(request.decision_id)
    fields = record.fields if record else {}
    chain = principals.chain_of(visit.reader, request.principal_id)
    asking = (reason["code"] for reason in fields.get("reasons", ()) if reason["effect"] == REQUIRE_APPROVAL)
    return {
        "request": request,
        "tool": fields.get("tool", "?"),
        "resources": fields.get("resources", []),
        "codes": list(dict.fromkeys(asking)),
        "agents": [hop.agent for hop in chain],
        "user": chain[0].terms.get("user"),
        "held": principals.properties(visit.reader, chain),
        "stops": obstacles.stops(visit.reader, chain),
        "needs_someone_else": obstacles.why_not(request, visit, chain[0]) is not None,
    }
