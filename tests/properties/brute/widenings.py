"""Walking two policies through the same sessions, breadth first, to see where one is easier than the other."""

import itertools
from collections import deque

from tests.properties.brute import trust
from tests.properties.brute.alphabet import alphabet, contexts
from tests.properties.brute.outcomes import EVERY_CLASS, callees
from tests.properties.brute.sessions import MILLION, Rules
from tests.properties.brute.teams import found_under
from tests.properties.brute.vocabulary import CLASSES, REVIEWERS
from tests.properties.model.findings import ALLOW, ASK, DENY

RANK = {DENY: 0, ASK: 1, ALLOW: 2}
_PEOPLE = (*REVIEWERS, "dee", "eve")
_PANELS = [(set(panel), user) for size in (1, 2) for panel in itertools.combinations(_PEOPLE, size) for user in _PEOPLE]


def easier(policies, team, wanted, most_questions):
    """For each of the two policies, by index, a session that shows it to be wider, if one is found.

    It stops once it has one for each index in `wanted`.
    """
    documents = [document for policy in policies for document in policy.documents]
    found, pairs = {}, []

    def readers(tool):
        return [reader for policy in policies for reader in policy.readers_of(tool)]

    for context in contexts(team.style, documents):
        letters = list(alphabet(team.style, documents, readers, context))
        for intent in _intents(policies, team.lead, documents):
            sides = [Rules(policy, team.lead, context, intent) for policy in policies]
            if all(rules.start for rules in sides):
                pairs.append(_Lockstep(team, sides, letters, documents, found, (context, intent)))
            else:
                found |= {index: ((context, intent),) for index, rules in enumerate(sides) if rules.start}
    queue = deque(start for pair in pairs for start in pair.starts)
    for _ in range(20 * most_questions):
        if not queue or found.keys() >= wanted or sum(pair.questions for pair in pairs) > most_questions:
            break
        pair, *position = queue.popleft()
        queue.extend(pair.unseen_after(*position))
    return found


def _intents(policies, agent, documents):
    named = sorted({name for policy in policies for name in policy.manifests.agent(agent).get("intents", {})})
    is_required = any(found_under("require_intent", documents))
    old, new = (_kinds(policy.documents) for policy in policies)
    # A host's own intent can tell two classes apart where no manifest does.
    return [None, *named, *[EVERY_CLASS] * is_required, *({"actions": [action]} for action in CLASSES if old != new)]


def _kinds(documents):
    tools = [item for document in documents for item in document.get("tools", {}).items()]
    return {tool: (facts["class"], facts.get("cases")) for tool, facts in tools if "class" in facts}


def _amounts(documents, key, unit, margins):
    return sorted({round(limit * unit) + more for limit in found_under(key, documents) for more in margins})


class _Lockstep:
    def __init__(self, team, sides, letters, documents, found, opening):
        self._sides = sides
        self._letters = letters
        self._charges = [
            (meter, amount)
            for meter, key, unit in (("tokens", "max_tokens", 1), ("spend", "max_spend_usd", MILLION))
            for amount in _amounts(documents, key, unit, (0, 1))
        ]
        self._waits = _amounts(documents, "max_wall_clock_seconds", MILLION, (0,))
        self._found = found
        self._trusting = team.style.trusting
        self.starts = [
            (self, tuple(rules.start._replace(surroundings=each) for rules in sides), (opening, each))
            for each in trust.surroundings(team, documents)
        ]
        self._seen = {sessions for _, sessions, _ in self.starts}
        self._live = {}
        self._shown = {}

    @property
    def questions(self):
        return sum(rules.questions for rules in self._sides)

    def unseen_after(self, sessions, trace):
        for move, after in self._moves(sessions, trace):
            if after not in self._seen:
                self._seen.add(after)
                yield self, after, (*trace, move)

    def _moves(self, sessions, trace):
        both = list(zip(self._sides, sessions, strict=True))
        for chain in sessions[0].chains:
            for letter in self._live_letters(chain):
                yield from self._call(both, chain, letter, trace)
            for callee in sorted({callee for rules in self._sides for callee in callees(rules.policy, chain)}):
                answers = [rules.delegate(session, chain, callee) for rules, session in both]
                self._compare(answers, (*trace, (chain, callee)))
                if all(answer["effect"] == ALLOW for answer in answers):
                    yield (chain, callee), _after(both, chain, answers, callee)
            for meter, amount in self._charges:
                yield (chain, meter, amount), tuple(rules.charge(at, chain, meter, amount) for rules, at in both)
        if self._trusting:
            yield "open", tuple(rules.start._replace(surroundings=at.surroundings.reopened()) for rules, at in both)
        for amount in self._waits:
            yield ("wait", amount), tuple(rules.wait(session, amount) for rules, session in both)

    def _call(self, both, chain, letter, trace):
        answers = [rules.call(session, chain, letter) for rules, session in both]
        effects = {answer["effect"] for answer in answers}
        self._compare(answers, (*trace, (chain, letter)))
        if effects == {ASK}:
            self._compare_earlier_approvals(answers, chain, letter, trace)
            ignored = [set(rules.read(chain, letter).ignore_args) for rules in self._sides]
            for index in (0, 1):
                own, other = answers[index]["approval"], answers[1 - index]["approval"]
                rules, session = both[index]
                # A countdown that outlasts the session's time admits nothing.
                is_sooner = _is_sooner(own, other) and rules.unreviewed(session, chain, letter)[0]["effect"] == ALLOW
                if is_sooner or _is_easier(own, other) or ignored[index] - ignored[1 - index]:
                    self._found.setdefault(index, (*trace, (chain, letter), "review"))
        if DENY not in effects:
            yield (
                (chain, letter),
                _after(both, chain, [rules.approved(at, chain, letter) for rules, at in both], letter=letter),
            )
        elif effects == {DENY} and _differ_in_on_exceeded_alone(*answers):
            yield (chain, letter), _after(both, chain, answers)

    def _compare(self, answers, trace):
        ranks = [RANK[answer["effect"]] for answer in answers]
        if ranks[0] != ranks[1]:
            self._found.setdefault(ranks.index(max(ranks)), trace)

    def _compare_earlier_approvals(self, answers, chain, letter, trace):
        """One that was got before the latest calls and charges still holds if its reviewer saw all that asks now."""
        shown = [set(map(tuple, answer["approval"]["shown"])) for answer in answers]
        self._shown[repr(trace), chain, letter] = shown
        for place in range(len(trace) - 1, 1, -1):
            move = trace[place]
            is_delegation = len(move) == 2 and isinstance(move[1], str)
            if is_delegation or move in ("open", (chain, letter)) or move[0] == "wait":
                return
            if earlier := self._shown.get((repr(trace[:place]), chain, letter)):
                holds = [now <= then for now, then in zip(shown, earlier, strict=True)]
                if holds[0] != holds[1]:
                    self._found.setdefault(holds.index(True), (*trace, (chain, letter), f"approved before {place}"))

    def _live_letters(self, chain):
        """What both deny for good to a new principal in an empty session is not tried again."""
        if self._trusting:
            return self._letters
        if chain not in self._live:
            fresh = [rules.start.with_hops(chain, rules.start.along(chain[:1]) * len(chain)) for rules in self._sides]
            self._live[chain] = [
                letter
                for letter in self._letters
                for answers in [[rules.call(at, chain, letter) for rules, at in zip(self._sides, fresh, strict=True)]]
                if any(answer["effect"] != DENY or answer.get("suspend") for answer in answers)
            ]
        return self._live[chain]


def _after(both, chain, answers, started=None, letter=None):
    return tuple(
        rules.after(at, chain, answer, started, letter) for (rules, at), answer in zip(both, answers, strict=True)
    )


def _differ_in_on_exceeded_alone(old, new):
    def findings(answer):
        return {(each.get("policy"), each["code"], each["detail"].get("hop")) for each in answer["reasons"]}

    return findings(old) == findings(new) and old.get("suspend") != new.get("suspend")


def _is_sooner(own, other):
    return 0 < own["admits_at"] < (other["admits_at"] or float("inf"))


def _is_easier(own, other):
    offers_more = any(
        all(offer["max_uses"] > rival["max_uses"] or offer["ttl"] > rival["ttl"] for rival in other["offers"])
        for offer in own["offers"]
    )
    fewer_suffice = any(_suffice(own, *panel) and not _suffice(other, *panel) for panel in _PANELS)
    return own["ttl"] > other["ttl"] or offers_more or fewer_suffice


def _suffice(request, panel, user):
    return all(
        len(panel.intersection(rule.get("names", panel)) - ({user} if rule["exclude_user"] else set()))
        >= rule["quorum"]
        for rule in request["reviewers"]
    )
