"""One session. Principals are numbered in the order of their start, so the root is 0."""

import copy
import itertools
import math
from collections import Counter
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import NamedTuple

from tests.properties.model import budgets, findings, monitor
from tests.properties.model.approvals import Approvals
from tests.properties.model.calls import EGRESS, UNTRUSTED, Call, Inputs, InvalidArguments, describe
from tests.properties.model.conditions import exact
from tests.properties.model.findings import ALLOW, ASK, DENY, PASS, Finding
from tests.properties.model.guard_rails import content, credentials, egress, limits, probing, style
from tests.properties.model.policies import name_of, setting, stated
from tests.properties.model.provenance import Vouchers
from tests.properties.model.store import Store

DEEPEST = 16
DEFAULT_TTL = 300


class Answer(NamedTuple):
    """`reasons` holds (code, effect) pairs, `request` numbers the approval request, and `scopes` are a token's."""

    effect: str
    reasons: frozenset = frozenset()
    request: int | None = None
    scopes: frozenset | None = None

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
    """An admitted call, a delegation, a charge or a denial that counts."""

    path: tuple
    steps: int = 0
    spend: Fraction = Fraction(0)
    tokens: int = 0
    denials: int = 0
    call: Call | None = None


class Session:
    def __init__(self, manifests, labels=None, store=None):
        """Without a `store` it has one of its own, and shares only the set of `labels`, if given."""
        self.manifests = manifests
        self.store = store or Store(manifests, labels)
        self.number = self.store.sessions
        self.store.sessions += 1
        self.vouchers = Vouchers("")
        self.user = None
        self.context = {}
        self.intent = None
        self.intent_is_named = False
        self.principals = []
        self.events = []
        self.approvals = Approvals()
        self.tokens = []
        # By policy and tool.
        self.style_denials = Counter()
        # What lies behind the latest answer, passes included.
        self.last_findings = []

    @property
    def now(self):
        return self.store.now

    @property
    def history(self):
        return [event.call for event in self.events if event.call]

    def open(self, agent, context, intent, request=None, user=None):
        self.vouchers = Vouchers(request or "")
        manifest = self.manifests.agent(agent)
        self.context, self.user, self.intent_is_named = context, user, isinstance(intent, str)
        self.intent = manifest["intents"][intent] if isinstance(intent, str) else intent
        found = [*self._missing_intent(agent), *self.store.spend.findings([agent])]
        if not manifest.get("entry", True):
            found.append(Finding("entry"))
        self.last_findings = monitor.applied([manifest], found)
        answer = _answer(self.last_findings)
        return self._start(Principal(agent, (0,), self.now)) if answer.effect == ALLOW else answer

    def call(self, by, tool, args, facts, result=None):
        call, found = self.judge(by, tool, args, facts)
        if denials := _denials(found):
            self._suspend(by, denials)
            self.store.spend.pause(denials)
            self.style_denials.update({(denial.policy, tool) for denial in denials if denial.code == "style"})
        elif self.approvals.was_rejected(self._identity(by, call)):
            found.append(Finding("approval_rejected"))
        answer = self._conclude(by, found)
        if answer.effect == ASK:
            answer = self._seek_approval(by, call, found)
        if answer.effect == ALLOW:
            self.events.append(Event(self.principals[by].path, steps=1, spend=call.cost, call=call))
            self.store.admitted.append(self._use(by, call))
            self.store.spend.add(self._agents(by), call.cost)
            self.store.labels |= {(name, label) for name in call.writes for label in self._held(by).keys() - {EGRESS}}
            doubts = self._doubts(by, call)
            self.vouchers.approve(each for each in doubts if not monitor.monitors(self.manifests.agent(each.agent)))
            if UNTRUSTED not in call.labels:
                self.vouchers.take(self.manifests.facts(self.principals[by].agent, tool), result)
        return answer

    def check(self, by, tool, args, facts):
        unchanging = [self.manifests, *self.history, *self.store.admitted]
        twin = copy.deepcopy(self, {id(each): each for each in unchanging})
        return twin.call(by, tool, args, facts)._replace(request=None)

    def judge(self, by, tool, args, facts):
        """The call, if the decision gets that far, and its findings. Changes nothing."""
        agents = self._agents(by)
        if stop := self._stop(by):
            return None, stop
        if any(tool not in self.manifests.agent(agent)["tools"] for agent in agents):
            return None, [Finding("unknown_tool")]
        if self.manifests.limits(agents[-1], tool).get("delegate_only"):
            return None, [Finding("delegate_only")]
        policies = self._policies(by)
        stated_facts = self.manifests.facts(agents[-1], tool)
        if any(limits.has_twin(policy, tool, stated_facts, args) for policy in policies):
            return None, [Finding("invalid_arguments")]
        try:
            call = describe(tool, stated_facts, Inputs(args, self.context, facts), policies, self.store.labels)
        except InvalidArguments:
            return None, [Finding("invalid_arguments")]
        doubts = self._doubts(by, call)
        call = replace(call, inputs=replace(call.inputs, vouched=self._vouched(by, call)))
        asking = [Finding("provenance", ASK, doubt.argument, f"agent {doubt.agent}") for doubt in doubts]
        found = monitor.applied(policies, [*self._findings(by, call), *asking, *self._rails(by, stated_facts, call)])
        return call, found + monitor.applied(policies, self._style(by, stated_facts, call, found))

    def delegate(self, by, agent):
        found = self._stop(by) or list(self._delegation_findings(by, agent))
        answer = self._conclude(by, monitor.applied([*self._policies(by), *self.manifests.defining(agent)], found))
        if answer.effect != ALLOW:
            return answer
        parent = self.principals[by]
        path = (*parent.path, len(self.principals))
        self.events.append(Event(parent.path, steps=1))
        return self._start(Principal(agent, path, self.now, self._blast_to_inherit(parent)))

    def credential(self, by, system, scopes):
        scopes = frozenset(scopes or credentials.permitted(self._policies(by), system))
        answer = self._conclude(by, self._token_findings(by, system, scopes))
        if answer.effect != ALLOW:
            return answer
        self.tokens.append(credentials.Token(by, system, scopes, math.floor(self.now)))
        return answer._replace(scopes=scopes)

    def answer(self, by, value):
        """It knows a `returns` that is only an `enum`."""
        agent = self.manifests.agent(self.principals[by].agent)
        unfit = [] if value in agent["returns"]["enum"] else [Finding("returns", policy=name_of(agent))]
        answer = self._conclude(by, self._stop(by) or monitor.applied(self._policies(by), unfit))
        if answer.effect == ALLOW:
            self.close(by)
        return answer

    def introspect(self, number):
        token = self.tokens[number]
        is_fresh = self.now - token.issued_at < credentials.LIFE_SECONDS
        return is_fresh and not _denials(self._token_findings(token.holder, token.system, token.scopes))

    def charge(self, by, tokens, spend):
        self.events.append(Event(self.principals[by].path, spend=exact(spend), tokens=tokens))
        self.store.spend.add(self._agents(by), exact(spend))

    def raise_spend(self, agent, amount):
        self.store.spend.raise_by(agent, amount)

    def reset_spend(self, agent):
        self.store.spend.reset(agent)

    def wait(self, seconds):
        self.store.now += exact(seconds)

    def approve(self, request):
        return self.approvals.review(request, "approved", self.now)

    def grant(self, request):
        return self.approvals.review(request, "granted", self.now)

    def narrow(self, request, resources):
        """A grant for these alone, which have no wildcard."""
        self.approvals.requests[request].only = resources
        return self.grant(request)

    def reject(self, request):
        return self.approvals.review(request, "rejected", self.now)

    def resume(self, principal):
        self.principals[principal].stopped.discard("suspended")

    def revoke(self, principal):
        self._end(principal, "revoked")

    def close(self, principal):
        self._end(principal, "closed")

    def _start(self, principal):
        """The host gets a session and no decision, so it sees no reasons."""
        self.principals.append(principal)
        return Answer(ALLOW)

    def _end(self, principal, how):
        self.principals[principal].stopped.add(how)
        for request in self.approvals.requests:
            if request.status == "pending" and principal in self.principals[request.principal].path:
                request.status = "lapsed"

    def _chain(self, by):
        return [self.principals[number] for number in self.principals[by].path]

    def _agents(self, by):
        return [principal.agent for principal in self._chain(by)]

    def _policies(self, by):
        return [policy for _, policy in self.manifests.in_force(self._agents(by))]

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
            yield from (each._replace(policy=self._intent_owner(by)) for each in findings.of_intent(self.intent, call))
        blast, ceiling = budgets.total_blast(call, history), chain[-1].inherited_blast
        if blast is not None and ceiling is not None and blast > ceiling:
            yield Finding("budget_blast")

    def _intent_owner(self, by):
        """A named intent is part of the root agent's own policy, unless another policy requires it."""
        root = self.manifests.agent(self.principals[0].agent)
        others = [policy for policy in self._policies(by) if policy is not root and not monitor.monitors(policy)]
        return name_of(root) if self.intent_is_named and not any(stated(others, "session", "require_intent")) else None

    def _use(self, by, call):
        return limits.Use(call, self.now, self.number, self.user, self.manifests.binds(self._agents(by)))

    def _rails(self, by, facts, call):
        use = self._use(by, call)
        for policy in self._policies(by):
            yield from limits.of_call(policy, use, self.store.admitted)
            yield from egress.of_call(policy, facts, call)
            yield from content.of_call(policy, call)
        yield from self.store.spend.findings(self._agents(by), call.cost)

    def _style(self, by, facts, call, found):
        for policy in self._policies(by):
            denied_before = self.style_denials[name_of(policy), call.tool]
            yield from style.of_call(policy, self.principals[0].agent, facts, call, found, denied_before)

    def _token_findings(self, by, system, scopes):
        policies, agents = self._policies(by), self._agents(by)
        found = [*credentials.of_request(policies, system, scopes), *self.store.spend.findings(agents)]
        for hop, policy in self.manifests.in_force(agents):
            found += budgets.of_time(policy, self._work(self._chain(by)[hop]))
        return self._stop(by) or monitor.applied(policies, found)

    def _conclude(self, by, found):
        """The answer, once a denial has been held against `max_denials` and counted."""
        self.last_findings = found + (self._count_denial(by) if probing.counts(_denials(found)) else [])
        return _answer(self.last_findings)

    def _count_denial(self, by):
        chain, found = self._chain(by), []
        for hop, policy in self.manifests.in_force(self._agents(by)):
            earlier = sum(event.denials for event in self.events if chain[hop].path[-1] in event.path)
            found += monitor.applied([policy], probing.of_denial(policy, hop, earlier))
        for denial in _denials(found):
            chain[denial.suspends_hop].stopped.add("suspended")
        self.events.append(Event(chain[-1].path, denials=1))
        return found

    def _suspend(self, by, denials):
        # An inherited blast ceiling carries no policy's name.
        if all(denial.code in budgets.SOFT and denial.policy for denial in denials):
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
        if self.approvals.use_a_grant(by, call, asking, self.now):
            return _answer(found)._replace(effect=ALLOW)
        terms = self._ttl(by, questions), self._offer(by, call, questions)
        return _answer(found)._replace(request=self.approvals.ask(by, identity, asking, self.now, *terms))

    def _offer(self, by, call, questions):
        """Every policy that asks must list the class, and the narrowest terms hold."""
        listed = {name_of(policy): setting(policy, "approvals", "grants", []) for policy in self._policies(by)}
        terms = [
            next((each for each in listed.get(question.policy, []) if call.action in each["classes"]), None)
            for question in questions
        ]
        if None in terms or any(question.code == "provenance" for question in questions):
            return None
        return call.action, min(each["max_uses"] for each in terms), min(exact(each["ttl_seconds"]) for each in terms)

    def _ttl(self, by, questions):
        """Any policy shortens it. The root agent lengthens it, and its roles and layers do for their own findings."""
        agents = self._agents(by)
        at_root = {
            name_of(each): setting(each, "approvals", "ttl_seconds") for each in self.manifests.at_hop(agents[0])
        }
        longest = [at_root[f"agent {agents[0]}"] or at_root.get(each.policy) or DEFAULT_TTL for each in questions]
        return min(map(exact, [*longest, *stated(self._policies(by), "approvals", "ttl_seconds")]))

    def _delegation_findings(self, by, agent):
        chain = self._chain(by)
        if agent in setting(self.manifests.agent(chain[-1].agent), "delegation", "may_call", []):
            yield from self._missing_intent(agent)
            yield from self.store.spend.findings([agent])
        else:
            yield Finding("may_call")
        yield from self.store.spend.findings(self._agents(by))
        if len(chain) > DEEPEST:
            yield Finding("budget_depth")
        for hop, policy in self.manifests.in_force(self._agents(by)):
            yield from budgets.of_delegation(policy, self._work(chain[hop]), hops_below=len(chain) - hop)

    def _missing_intent(self, agent):
        binding = self.intent is not None and self.intent.get("mode", "strict") in ("strict", ASK)
        for policy in self.manifests.at_hop(agent):
            if not binding and setting(policy, "session", "require_intent"):
                yield Finding("intent", policy=name_of(policy))

    def _blast_to_inherit(self, parent):
        enforced = [policy for policy in self.manifests.at_hop(parent.agent) if not monitor.monitors(policy)]
        ceilings = [exact(own) for own in stated(enforced, "session", "max_blast_radius")]
        if parent.inherited_blast is not None:
            ceilings.append(parent.inherited_blast)
        if not ceilings:
            return None
        factor = exact(setting(self.manifests.agent(parent.agent), "delegation", "blast_factor", 0.7))
        return Fraction(math.floor(min(ceilings) * factor * 10**6), 10**6)


def _denials(found):
    return [finding for finding in found if finding.effect == DENY]


def _answer(found):
    found = [finding for finding in found if finding.effect != PASS]
    effect = max((finding.effect for finding in found), key=(ALLOW, ASK, DENY).index, default=ALLOW)
    return Answer(effect, frozenset((finding.code, finding.effect) for finding in found))


def _typed(value):
    """To Python, true equals 1. To an approval it must not, though 20.0 is 20."""
    if isinstance(value, dict):
        return {key: _typed(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_typed(item) for item in value]
    return isinstance(value, bool), value
