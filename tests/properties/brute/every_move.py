"""Every short session of a desk, with every move, under one policy or two in step.

It runs on the tests' independent model, which is quick enough to leave none out. `replay` holds that against the gate.
"""

import copy
from collections import deque
from functools import cache
from typing import NamedTuple

from tests.properties.brute import desks
from tests.properties.brute.teams import found_under
from tests.properties.model.findings import ALLOW, ASK, DENY
from tests.properties.model.policies import Manifests
from tests.properties.model.session import Session

RANK = {DENY: 0, ASK: 1, ALLOW: 2}
_FOUND = [{"id": "b"}]
_INLINE = {"actions": ["find", "send"], "mode": ASK}


class Side(NamedTuple):
    session: Session
    tools: dict
    # Each is a method's name, its arguments and its answer.
    done: tuple = ()

    def after(self, name, *args):
        session = _forked(self.session)
        if name == "open":
            session = Session(session.manifests, store=session.store)
        answer = getattr(session, name)(*args)
        return Side(session, self.tools, (*self.done, (name, args, answer)))

    @property
    def answer(self):
        return self.done[-1][2]

    @property
    def was_reviewed(self):
        return any(name in ("approve", "grant", "narrow") for name, _, _ in self.done)


class Explorer:
    """`wider` gets, by the index of a policy, a session in which it lets through what the other stops."""

    def __init__(self, *versions):
        self._versions, self._root = versions, versions[0][0]["agent"]
        self._has = cache(self._has)
        self._documents = [document for version in versions for document in version]
        self.wider = {}
        # Every session of so many moves has been tried.
        self.depth = 0

    def sessions(self, most):
        """The shortest first."""
        start = tuple(Side(Session(Manifests(version)), version[0]["tools"]) for version in self._versions)
        opened = (self._proposed(start, "open", self._root, {}, intent, None, "ann") for intent in (None, _INLINE))
        queue, seen = deque((0, sides) for ways in opened for sides in ways), set()
        counts_denials = self._has("max_denials")
        while queue and len(seen) < most:
            self.depth, sides = queue.popleft()
            if (key := tuple(_state_of(side, counts_denials) for side in sides)) not in seen:
                seen.add(key)
                for after in self._moves(sides):
                    yield after
                    queue.append((self.depth + 1, after))

    def _has(self, *keys):
        return any(next(found_under(key, self._documents), None) for key in keys)

    def _moves(self, sides):
        principals = sides[0].session.principals
        for by in {0, len(principals) - 1}:
            for tool, args in self._calls(by):
                yield from self._proposed(sides, "call", by, tool, args, {}, _FOUND if tool == "find" else None)
            for scope in ("read", "write") if self._has("credentials") else ():
                yield from self._proposed(sides, "credential", by, "crm", [scope])
            for value in ("yes", "no") if by else ():
                yield from self._proposed(sides, "answer", by, value)
        if self._has("may_call"):
            yield from self._proposed(sides, "delegate", 0, f"{self._root}-aide")
        if self._has("max_lifetime_spend_usd") or {*found_under("per", self._documents)} - {"session"}:
            yield from self._proposed(sides, "open", self._root, {}, None, None, "ann")
        if self._has("window_seconds", "ttl_seconds", "max_wall_clock_seconds"):
            yield tuple(side.after("wait", 10) for side in sides)
        if self._has("max_tokens", "max_lifetime_spend_usd"):
            yield tuple(side.after("charge", 0, 6, "0.5") for side in sides)

    def _calls(self, by):
        payments = [{"id": "a", "amount": 1}, {"id": "b", "amount": 2}]
        payments += [{"id": "a", "amount": 2}, {"id": "b"}] if self._has("sum", "scope", "when") else []
        texts = [{"body": desks.PLAIN_TEXT}, *({"body": text} for key, text in desks.TEXTS.items() if self._has(key))]
        texts += [{"body": desks.PLAIN_TEXT, "note": "again"}] if self._has("ignore_args") else []
        return [*(("pay", args) for args in payments if not by), *(("send", args) for args in texts), ("find", {})]

    def _proposed(self, sides, *proposal):
        """Each way in which the sides can go on with a history in common."""
        sides = tuple(side.after(*proposal) for side in sides)
        ranks = [RANK[side.answer.effect] for side in sides]
        if min(ranks) < max(ranks):
            self.wider.setdefault(ranks.index(max(ranks)), sides)
        if min(ranks) == RANK[DENY]:
            # A model could as well skip a call that suspends it on one side, and that the other denies for a rule.
            is_common = max(ranks) == RANK[DENY] and len(set(map(_kind_of_denial, sides))) == 1
            yield from [sides] if is_common and proposal[0] != "open" else []
            return
        for review in ("approve", "grant", "narrow") if any(map(_may_grant, sides)) else ("approve",):
            reviewed = tuple(_reviewed(side, review) for side in sides)
            yield tuple(new if new is old else new.after(*proposal) for old, new in zip(sides, reviewed, strict=True))
        if max(ranks) == RANK[ASK]:
            yield tuple(_reviewed(side, "reject") for side in sides)
            # An inline intent can ask about any call, so an early approval under one is not held against a change.
            yield from [] if sides[0].session.intent else [tuple(_reviewed(side, "approve") for side in sides)]


def replay(side, new_session):
    """The gate answers as the model has. The sessions that `new_session` makes must share a store and a clock."""
    session = None
    for number, (name, args, answer) in enumerate(side.done):
        session = new_session() if name == "open" else session
        got = getattr(session, name)(*args)
        assert getattr(got, "effect", got) == getattr(answer, "effect", answer), side.done[: number + 1]


def _reviewed(side, review):
    if side.answer.effect != ASK:
        return side
    if review in ("grant", "narrow") and not _may_grant(side):
        return side.after("approve", side.answer.request)
    if review == "narrow" and (resources := _resources_of(side)):
        return side.after("narrow", side.answer.request, resources)
    return side.after("grant" if review == "narrow" else review, side.answer.request)


def _resources_of(side):
    """Those of the call that it has just proposed."""
    _, tool, args, *_ = side.done[-1][1]
    template = side.tools[tool].get("resource")
    return (template.format(**args),) if template else ()


def _may_grant(side):
    """One that has run out is not renewed, since a smaller grant is not called wider for running out sooner."""
    requests = side.session.approvals.requests
    has_run_out = any(each.status == "granted" and not each.grants(side.session.now) for each in requests)
    return side.answer.effect == ASK and requests[side.answer.request].offer is not None and not has_run_out


def _kind_of_denial(side):
    codes = {code for code, effect in side.answer.reasons if effect == DENY} - {"budget_denials"}
    return all(code.startswith("budget") for code in codes), codes == {"budget_lifetime"}


def _forked(session):
    """A deep copy would take longer than the move."""
    twin = _copied(session)
    twin.store, twin.vouchers, twin.approvals = map(_copied, (session.store, session.vouchers, session.approvals))
    twin.store.spend = _copied(session.store.spend)
    twin.principals = list(map(_copied, session.principals))
    twin.approvals.requests = list(map(copy.copy, session.approvals.requests))
    return twin


def _copied(holder):
    twin = copy.copy(holder)
    vars(twin).update({name: own.copy() for name, own in vars(holder).items() if isinstance(own, list | set | dict)})
    return twin


def _state_of(side, counts_denials):
    """Two sessions with the same go on alike."""
    session = side.session
    events = [
        (each.path, each.spend, each.tokens, each.denials, each.call and (each.call.tool, each.call.props))
        for each in session.events
        if counts_denials or not each.denials
    ]
    uses = [
        (u.call.tool, u.call.resources, u.call.inputs.args.get("amount"), u.at, u.session)
        for u in session.store.admitted
    ]
    requests = [each for each in session.approvals.requests if each.status in ("approved", "rejected", "granted")]
    principals = [(each.path, each.started_at, sorted(each.stopped)) for each in session.principals]
    spend = session.store.spend.spent, session.store.spend.paused
    rest = session.now, session.intent, side.was_reviewed, vars(session.vouchers), session.style_denials
    return repr((events, uses, requests, principals, spend, rest))
