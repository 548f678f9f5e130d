"""The list of sessions, and one session with its records."""

from collections import Counter
from collections.abc import Mapping

from apc.language.canonical import Json
from apc.language.vocabulary import EFFECTS, PRINCIPAL_STATUSES
from apc.server.page.rendering import Page
from apc.server.page.views import obstacles, searching, timeline
from apc.server.page.views.visit import Visit
from apc.sidecar import search
from apc.sidecar.sessions import principals
from apc.sidecar.stores.rows import Principal

_RECORDS_PER_PAGE = 100


def list_page(visit: Visit) -> Page:
    waiting = Counter(request.session_id for request in visit.waiting)

    def find(given: Mapping[str, str], limit: int, offset: int) -> list[Principal]:
        return visit.reader.find_sessions(search.session_filters(given, visit.now), limit=limit, offset=offset)

    def to_row(root: Principal) -> Json:
        return {
            "root": root,
            "held": principals.properties(visit.reader, [root]),
            "asks": waiting[root.id],
        }

    found = searching.results(visit, find, to_row)
    return Page("sessions.html", found | {"outcomes": EFFECTS, "statuses": PRINCIPAL_STATUSES})


def page(visit: Visit) -> Page:
    reader = visit.reader
    root = principals.chain_of(reader, visit.path["session"])[0]
    length = reader.head(root.id).length
    until = min(visit.number("until", length), length)
    members = sorted(reader.principals(root.id), key=lambda member: member.terms.get("started_at", 0))
    content = {
        "root": root,
        "usage": principals.describe(root),
        "sub_agents": [member for member in members if member.parent_id],
        "held": principals.properties(reader, [root]),
        "stops": obstacles.stops(reader, [root]),
        "asks": [request for request in visit.waiting if request.session_id == root.id],
        "timeline": timeline.ending_at(reader, root.id, until, length=_RECORDS_PER_PAGE),
        "length": length,
        "later": until + _RECORDS_PER_PAGE if until < length else None,
    }
    return Page("session.html", content)
