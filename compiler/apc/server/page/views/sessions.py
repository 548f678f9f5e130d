"""The list of sessions, and one session with its records."""

import itertools
from collections import Counter

from apc.server.page.rendering import Page
from apc.server.page.views import obstacles, timeline
from apc.server.page.views.visit import Visit
from apc.sidecar.sessions import principals

_SESSIONS_PER_PAGE = 50
_RECORDS_PER_PAGE = 100


def list_page(visit: Visit) -> Page:
    number = visit.number("page", 1)
    start = (number - 1) * _SESSIONS_PER_PAGE
    roots = list(itertools.islice(visit.reader.newest_roots(), start, start + _SESSIONS_PER_PAGE + 1))
    waiting = Counter(request.session_id for request in visit.waiting)
    rows = [
        {"root": root, "held": visit.reader.session_state(root.id).get("properties", ()), "asks": waiting[root.id]}
        for root in roots[:_SESSIONS_PER_PAGE]
    ]
    return Page("sessions.html", {"rows": rows, "page": number, "has_more": len(roots) > _SESSIONS_PER_PAGE})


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
        "held": reader.session_state(root.id).get("properties", ()),
        "stops": obstacles.stops(reader, [root]),
        "asks": [request for request in visit.waiting if request.session_id == root.id],
        "timeline": timeline.ending_at(reader, root.id, until, length=_RECORDS_PER_PAGE),
        "length": length,
        "later": until + _RECORDS_PER_PAGE if until < length else None,
    }
    return Page("session.html", content)
