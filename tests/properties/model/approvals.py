"""The approval requests of one session, numbered in the order of their opening."""

from dataclasses import dataclass
from fractions import Fraction

LAPSE_SECONDS = 24 * 60 * 60


@dataclass
class Request:
    number: int
    principal: int
    call: tuple
    shown: set
    opened_at: Fraction
    ttl: Fraction
    status: str = "pending"
    reviewed_at: Fraction | None = None
    # The class, the uses and the seconds of the grant that it offers.
    offer: tuple | None = None
    uses: int = 0
    # The resources to which a reviewer has narrowed the grant, if any.
    only: tuple = ()

    def is_pending(self, now):
        return self.status == "pending" and now < self.opened_at + LAPSE_SECONDS

    def grants(self, now):
        return self.status == "granted" and self.uses < self.offer[1] and now < self.reviewed_at + self.offer[2]


class Approvals:
    def __init__(self):
        self.requests = []

    def review(self, number, status, now):
        """False if it is too late for that."""
        request = self.requests[number]
        if not request.is_pending(now):
            return False
        request.status, request.reviewed_at = status, now
        return True

    def was_rejected(self, call):
        return any(request.call == call and request.status == "rejected" for request in self.requests)

    def use(self, principal, call, findings, now, ttl):
        """Use up an approval that covers the findings, if there is one."""
        for request in self._live(principal, call):
            is_current = request.status == "approved" and now < request.reviewed_at + min(ttl, request.ttl)
            if is_current and findings <= request.shown:
                request.status = "used"
                return True
        return False

    def use_a_grant(self, principal, call, findings, now):
        """A grant is bound to no facts."""
        for request in self.requests:
            is_alike = (request.principal, request.offer and request.offer[0]) == (principal, call.action)
            is_alike = is_alike and (not request.only or set() < {*call.resources} <= {*request.only})
            if is_alike and request.grants(now) and {f[:3] for f in findings} <= {f[:3] for f in request.shown}:
                request.uses += 1
                return True
        return False

    def ask(self, principal, call, findings, now, ttl, offer=None):
        for request in self._live(principal, call):
            if request.is_pending(now) and findings <= request.shown:
                return request.number
            request.status = "superseded"
        self.requests.append(Request(len(self.requests), principal, call, findings, now, ttl, offer=offer))
        return self.requests[-1].number

    def _live(self, principal, call):
        return [
            request
            for request in self.requests
            if (request.principal, request.call) == (principal, call) and request.status in ("pending", "approved")
        ]
