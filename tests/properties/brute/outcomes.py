"""The fewest calls and delegations that fill an outcome's steps, by breadth-first search."""

from collections import deque
from functools import cache

from tests.properties.brute import trust
from tests.properties.brute.alphabet import alphabet, contexts
from tests.properties.brute.sessions import Rules
from tests.properties.brute.teams import LEAD, found_under
from tests.properties.brute.vocabulary import CLASSES
from tests.properties.model import globs
from tests.properties.model.findings import ALLOW, DENY
from tests.properties.model.policies import setting

EVERY_CLASS = {"actions": list(CLASSES)}
LONGEST_CHAIN = 3


def with_outcomes(team):
    classes = list(found_under("class", team.facts))
    # What a policy prohibits is where a proof is likeliest, and hardest.
    prohibited = [*found_under("sequence", team.documents()), *found_under("pair", team.documents())]
    never = [*prohibited[:2], *(team.style.steps(length, length, classes) for length in (1, 2, 2, 3, 3, 4))]
    possible = [team.style.steps(1, 3, classes) for _ in range(2)]
    team.agents[LEAD]["outcomes"] = {
        kind: [{"id": f"{kind}-{number}", "sequence": steps} for number, steps in enumerate(sequences)]
        for kind, sequences in (("never", never), ("possible", possible))
    }
    return team


def fills(step, action, resources):
    if isinstance(step, str):
        return step == action
    return step["class"] == action and globs.any_forbids([step["resource"]], resources)


def callees(policy, chain):
    listed = setting(policy.manifests.agent(chain[-1]), "delegation", "may_call", [])
    return listed if len(chain) < LONGEST_CHAIN else []


def intents(policy, agent):
    is_required = any(found_under("require_intent", policy.documents))
    return [None, *policy.manifests.agent(agent).get("intents", {}), *[EVERY_CLASS] * is_required]


class Explorer:
    """All sessions of one team's lead. Past `most_questions`, or twice that with reviews, it asks no more."""

    def __init__(self, policy, team, most_questions):
        self._most_questions = most_questions
        self._moves = {}
        self._team = team
        self._surroundings = trust.surroundings(team, policy.documents)
        self._letters = cache(self._letters)
        self._openings = []
        for context in contexts(team.style, policy.documents):
            letters = tuple(alphabet(team.style, policy.documents, policy.readers_of, context))
            for intent in intents(policy, team.lead):
                if (rules := Rules(policy, team.lead, context, intent)).start:
                    self._openings.append((rules, letters))

    @property
    def questions(self):
        return sum(rules.questions for rules, _ in self._openings)

    def fewest_steps(self, steps, *, reviewed):
        """None if no session was found."""
        queue = deque(
            (0, opening, opening[0].start._replace(surroundings=each), 0)
            for opening in self._openings
            for each in self._surroundings
        )
        seen = set()
        while queue and len(seen) < 20 * self._most_questions:
            taken, opening, session, filled = queue.popleft()
            if filled == len(steps):
                return taken
            if (key := (opening[0], session, filled)) in seen:
                continue
            seen.add(key)
            for after, call in self._moves_from(*opening, session, reviewed):
                queue.append((taken + 1, opening, after, filled + bool(call and fills(steps[filled], *call))))
        return None

    def _moves_from(self, rules, letters, session, reviewed):
        key = rules, session, reviewed
        if key not in self._moves and self.questions < self._most_questions * (1 + reviewed):
            self._moves[key] = list(dict.fromkeys(self._try_all(rules, letters, session, reviewed)))
        return self._moves.get(key, ())

    def _try_all(self, rules, letters, session, reviewed):
        for chain in session.chains:
            for letter in self._letters(rules, letters, chain):
                if reviewed:
                    answer, by_then = rules.approved(session, chain, letter), session
                else:
                    answer, by_then = rules.unreviewed(session, chain, letter)
                if answer["effect"] == ALLOW:
                    call = answer["call"]["class"], tuple(rules.read(chain, letter).resources)
                    yield rules.after(by_then, chain, answer, letter=letter), call
            for callee in callees(rules.policy, chain):
                if (answer := rules.delegate(session, chain, callee))["effect"] == ALLOW:
                    yield rules.after(session, chain, answer, callee), None

    def _letters(self, rules, letters, chain):
        """What is denied to a new principal in an empty session is not tried again."""
        if self._team.style.trusting:
            return letters
        fresh = rules.start.with_hops(chain, rules.start.along(chain[:1]) * len(chain))
        return [letter for letter in letters if rules.call(fresh, chain, letter)["effect"] != DENY]
