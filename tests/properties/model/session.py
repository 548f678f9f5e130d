"""One session. Principals are numbered in the order of their start, so the root is 0."""

import itertools
import math
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import NamedTuple

from tests.properties.model import budgets, findings
from tests.properties.model.approvals import Approvals
from tests.properties.model.calls import EGRESS, UNTRUSTED, Call, Inputs, InvalidArguments, describe
from tests.properties.model.conditions import exact
from tests.properties.model.findings import ALLOW, ASK, DENY, Finding
from tests.properties.model.policies import name_of, setting, stated
from tests.properties.model.provenance import Vouchers

DEEPEST = 16
DEFAULT_TTL = 300


class Answer(NamedTuple):
    """`reasons` holds (code, effect) pairs, and `request` is the number of the approval request."""

    effect: str
    reasons: frozenset = frozenset()
    request: int | None = None

    @property
    def codes(self):
        return {code for code, _ in self.reasons}


@dataclass
class Principal:
    agent: str
    path: tuple
    started_at: Fraction
    inherited_blast: Fraction | None = None
    stopped: set = field(default_factory=set)


@dataclass(frozen=True)
class Event:
    """An admitted call, a delegation or a charge."""

    path: tuple
    steps: int = 0
    spend: Fraction = Fraction(0)
    tokens: int = 0
    call: Call | None = None


class Session:
    def __init__(self, manifests, labels=None):
        """`labels` are pairs of a name and a label, in a set that the sessions of one store share."""
        self.manifests = manifests
        self.labels = set() if labels is None else labels
        self.vouchers = Vouchers("")
        self.now = Fraction(0)
        self.context = {}
        self.intent = None
        self.principals = []
        self.events = []
        self.approvals = Approvals()

    @property
    def history(self):
        return [event.call for event in self.events if event.call]

    def open(self, agent, context, intent, request=None):
        self.vouchers = Vouchers(request or "")
        manifest = self.manifests.agent(agent)
        self.context = context
        self.intent = manifest["intents"][intent] if isinstance(intent, str) else intent
        found = list(self._missing_intent(agent))
        if not manifest.get("entry", True):
            found.append(Finding("entry"))
        if not found:
            self.principals.append(Principal(agent, (0,), self.now))
        return _answer(found)

    def call(self, by, tool, args, facts, result=None):
        call, found = self.judge(by, tool, args, facts)
        answer = _answer(found)
        if answer.effect == DENY:
            self._suspend(by, [finding for finding in found if finding.effect == DENY])
        elif self.approvals.was_rejected(self._identity(by, call)):
            answer = _answer([*found, Finding("approval_rejected")])
        elif answer.effect == ASK:
            answer = self._seek_approval(by, call, found)
        if answer.effect == ALLOW:
            self.events.append(Event(self.principals[by].path, steps=1, spend=call.cost, call=call))
            self.labels |= {(name, label) for name in call.writes for label in self._held(by).keys() - {EGRESS}}
            self.vouchers.approve(self._doubts(by, call))
            if UNTRUSTED not in call.labels:
                self.vouchers.take(self.manifests.facts(self.principals[by].agent, tool), result)
        return answer

    def judge(self, by, tool, args, facts):
        """The call, if the decision gets that far, and its findings. Changes nothing."""
        agents = self._agents(by)
        if stop := self._stop(by):
            return None, stop
        if any(tool not in self.manifests.agent(agent)["tools"] for agent in agents):
            return None, [Finding("unknown_tool")]
        if self.manifests.limits(agents[-1], tool).get("delegate_only"):
            return None, [Finding("delegate_only")]
        policies = [policy for _, policy in self.manifests.in_force(agents)]
        stated_facts = self.manifests.facts(agents[-1], tool)
        try:
            call = describe(tool, stated_facts, Inputs(args, self.context, facts), policies, self.labels)
        except InvalidArguments:
            return None, [Finding("invalid_arguments")]
        doubts = self._doubts(by, call)
        call = replace(call, inputs=replace(call.inputs, vouched=self._vouched(by, call)))
        asking = [Finding("provenance", ASK, doubt.argument, doubt.agent) for doubt in doubts]
        return call, [*self._findings(by, call), *asking]

    def delegate(self, by, agent):
        found = self._stop(by) or list(self._delegation_findings(by, agent))
        if not found:
            parent = self.principals[by]
            path = (*parent.path, len(self.principals))
            self.events.append(Event(parent.path, steps=1))
            self.principals.append(Principal(agent, path, self.now, self._blast_to_inherit(parent)))
        return _answer(found)

    def charge(self, by, tokens, spend):
        self.events.append(Event(self.principals[by].path, spend=exact(spend), tokens=tokens))

    def wait(self, seconds):
        self.now += exact(seconds)

    def approve(self, request):
        return self.approvals.review(request, "approved", self.now)

    def reject(self, request):
        return self.approvals.review(request, "rejected", self.now)

    def resume(self, principal):
        self.principals[principal].stopped.discard("suspended")

    def revoke(self, principal):
        self._end(principal, "revoked")

    def close(self, principal):
        self._end(principal, "closed")

    def _end(self, principal, how):
        self.principals[principal].stopped.add(how)
        for request in self.approvals.requests:
            if request.status == "pending" and principal in self.principals[request.principal].path:
                request.status = "lapsed"

    def _chain(self, by):
        return [self.principals[number] for number in self.principals[by].path]

    def _agents(self, by):
        return [principal.agent for principal in self._chain(by)]

    def _doubts(self, by, call):
        agents = [self.manifests.agent(name) for name in self._agents(by)]
        return list(self.vouchers.doubts(agents, self.manifests.facts(agents[-1]["agent"], call.tool), call))

    def _vouched(self, by, call):
        agents = [self.manifests.agent(name) for name in self._agents(by)]
        return self.vouchers.answers(agents, self.manifests.facts(agents[-1]["agent"], call.tool), call)

    def _held(self, by):
        """Each property, with its sources. Untrusted input stays below the last hand-off above its caller."""
        held = {}
        for event in self.events:
            for prop in event.call.props if event.call else ():
                if prop != UNTRUSTED or self._last_hand_off(event.path) in self.principals[by].path:
                    sources = event.call.sources_of(prop)
                    # A label that is the first to bring a property in does so under any policies, as a tool does.
                    held[prop] = held.get(prop, {"tool"} if "labels" in sources else set()) | sources
        return held

    def _last_hand_off(self, path):
        for parent, child in reversed(list(itertools.pairwise(path))):
            above, below = (self.manifests.agent(self.principals[number].agent) for number in (parent, child))
            if not setting(above, "delegation", "inherit_session_properties", True) and "returns" in below:
                return child
        return 0

    def _stop(self, by):
        stopped = {code for principal in self._chain(by) for code in principal.stopped}
        return [Finding(code) for code in ("closed", "revoked", "suspended") if code in stopped][:1]

    def _work(self, principal):
        events = [event for event in self.events if principal.path[-1] in event.path]
        return budgets.Work(
            steps=sum(event.steps for event in events),
            spend=sum(event.spend for event in events),
            tokens=sum(event.tokens for event in events),
            seconds=self.now - principal.started_at,
        )

    def _findings(self, by, call):
        chain, history = self._chain(by), self.history
        overrides = (self.intent or {}).get("overrides", [])
        for hop, policy in self.manifests.in_force(self._agents(by)):
            yield from findings.of_policy(
                policy, call, history, self._held(by), overrides if policy.get("agent") == chain[0].agent else []
            )
            yield from budgets.of_call(policy, hop, self._work(chain[hop]), call, history)
        if self.intent:
            yield from findings.of_intent(self.intent, call)
        blast, ceiling = budgets.total_blast(call, history), chain[-1].inherited_blast
        if blast is not None and ceiling is not None and blast > ceiling:
            yield Finding("budget_blast")

    def _suspend(self, by, denials):
        # Only a ceiling that answers to on_exceeded carries its policy's name.
        if all(denial.code.startswith("budget_") and denial.policy for denial in denials):
            for hop in {denial.suspends_hop for denial in denials} - {None}:
                self._chain(by)[hop].stopped.add("suspended")

    def _identity(self, by, call):
        ignored = self.manifests.facts(self.principals[by].agent, call.tool).get("ignore_args", [])
        return call.tool, _typed({name: value for name, value in call.inputs.args.items() if name not in ignored})

    def _seek_approval(self, by, call, found):
        identity, questions = self._identity(by, call), [finding for finding in found if finding.effect == ASK]
        asking = {
            (each.policy, each.code, each.entry, call.inputs.facts_read_by(each.conditions)) for each in questions
        }
        if self.approvals.use(by, identity, asking, self.now, self._ttl(by, questions)):
            return _answer(found)._replace(effect=ALLOW)
        return _answer(found)._replace(request=self.approvals.ask(by, identity, asking, self.now))

    def _ttl(self, by, questions):
        """Any policy shortens it. The root agent lengthens it, and its roles and layers do for their own findings."""
        agents = self._agents(by)
        in_force = [policy for _, policy in self.manifests.in_force(agents)]
        at_root = {
            name_of(each): setting(each, "approvals", "ttl_seconds") for each in self.manifests.at_hop(agents[0])
        }
        longest = [at_root[f"agent {agents[0]}"] or at_root.get(each.policy) or DEFAULT_TTL for each in questions]
        return min(map(exact, [*longest, *stated(in_force, "approvals", "ttl_seconds")]))

    def _delegation_findings(self, by, agent):
        chain = self._chain(by)
        if agent in setting(self.manifests.agent(chain[-1].agent), "delegation", "may_call", []):
            yield from self._missing_intent(agent)
        else:
            yield Finding("may_call")
        if len(chain) > DEEPEST:
            yield Finding("budget_depth")
        for hop, policy in self.manifests.in_force(self._agents(by)):
            yield from budgets.of_delegation(policy, self._work(chain[hop]), hops_below=len(chain) - hop)

    def _missing_intent(self, agent):
        binding = self.intent is not None and self.intent.get("mode", "strict") in ("strict", ASK)
        if not binding and any(stated(self.manifests.at_hop(agent), "session", "require_intent")):
            yield Finding("intent")

    def _blast_to_inherit(self, parent):
        ceilings = [exact(own) for own in stated(self.manifests.at_hop(parent.agent), "session", "max_blast_radius")]
        if parent.inherited_blast is not None:
            ceilings.append(parent.inherited_blast)
        if not ceilings:
            return None
        factor = exact(setting(self.manifests.agent(parent.agent), "delegation", "blast_factor", 0.7))
        return Fraction(math.floor(min(ceilings) * factor * 10**6), 10**6)


def _answer(found):
    effect = max((finding.effect for finding in found), key=(ALLOW, ASK, DENY).index, default=ALLOW)
    return Answer(effect, frozenset((finding.code, finding.effect) for finding in found))


def _typed(value):
    """To Python, true equals 1. To an approval it must not, though 20.0 is 20."""
    if isinstance(value, dict):
        return {key: _typed(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_typed(item) for item in value]
    return isinstance(value, bool), value
