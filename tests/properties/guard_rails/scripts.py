"""Random scripts in which several sessions of one team take turns on one store, and how to play them."""

from collections import defaultdict
from typing import NamedTuple

from tests.properties.guard_rails import worlds
from tests.properties.guard_rails.arguments import arguments
from tests.properties.model.policies import Manifests, setting
from tests.properties.model.session import Session
from tests.properties.model.store import Store
from tests.properties.scripts import Step, step
from tests.properties.seeds import Dice

USERS = (None, None, "Zoë Lee", "zoe\u0308lee", " ZOË\u200b LEE", "bob")
WAITS = (0.000001, 1, 29.999999, 30, 30, 30, 60, 240)
LIKELY_TOOLS = {
    "limits": ("pay_invoice", "pay_invoice", "pay_invoice", "pay_batch", "read_file", "read_file"),
    "sums": ("pay_invoice", "pay_invoice", "pay_batch"),
    "egress": ("fetch_page", "send_hook", "send_chat", "send_mail"),
    "content": ("send_chat", "send_mail", "pay_invoice"),
    "style": ("send_chat", "send_chat", "send_mail"),
}


class Turn(NamedTuple):
    """A step of the session with this number, the model's answer to it, and the findings behind that answer."""

    session: int
    step: Step
    expected: object
    findings: list


def world_and_scripts(seed, length=100):
    """Manifests, and one script for each of their teams."""
    dice = Dice(seed)
    documents = worlds.world(dice)
    manifests = Manifests(documents)
    return documents, [random_script(dice, manifests, team, length) for team in range(worlds.TEAMS)]


def random_script(dice, manifests, team, length):
    """A list of turns, for a new store."""
    writer = Writer(dice, manifests, team)
    while len(writer.script) < length:
        writer.move()
    return writer.script


def play(script, new_session):
    """Yields the answer to each turn. The sessions that `new_session` makes must share a store and a clock."""
    sessions = defaultdict(new_session)
    for turn in script:
        yield turn.step.on(sessions[turn.session])


class Writer:
    def __init__(self, dice, manifests, team):
        self.dice = dice
        self.manifests = manifests
        self.theme = worlds.THEMES[team]
        self.agents = [f"{rank}{team}" for rank in worlds.RANKS]
        self.store = Store(manifests)
        self.session = None
        self.opened = []
        self.script = []

    def take(self, *words):
        taken = step(*words)
        self.session.last_findings = []
        answer = taken.on(self.session)
        self.script.append(Turn(self.session.number, taken, answer, self.session.last_findings))
        return answer

    def move(self):
        if not self.opened:
            return self._open()
        # Staying with one session lets its own counts rise.
        if not self.session.principals or self.dice.chance(0.12 if self.theme in ("style", "denials") else 0.3):
            self.session = self.dice.choice(self.opened)
        weights = {
            self._call: 60,
            self._open: 3 if self.theme in ("style", "denials") else 8,
            self._delegate: 10,
            self._wait: 10 if self.theme in ("limits", "sums") else 3,
            self._charge: 8 if self.theme == "lifetime" else 2,
            self._credential: {"credentials": 80, "lifetime": 12, "denials": 12}.get(self.theme, 2),
            self._introspect: 15 if self.session.tokens else 0,
            self._change_spend: 12 if self.store.spend.paused else 1,
            self._stop: 1,
        }
        return self.dice.choices(list(weights), list(weights.values()))[0]()

    def _anyone(self):
        # The newest is the deepest in most sessions.
        return max(self.dice.several(lambda: self.dice.randrange(len(self.session.principals)), 1, 2))

    def _open(self):
        self.session = Session(self.manifests, store=self.store)
        intent = self.dice.one(*[None] * 4, "plain", "plain", worlds.intent(self.dice))
        self.take("open", self.dice.choice(self.agents), {}, intent, None, self.dice.choice(USERS))
        if self.session.principals:
            self.opened.append(self.session)

    def _call(self):
        by, likely = self._anyone(), LIKELY_TOOLS.get(self.theme)
        tool = self.dice.choice(likely if likely and self.dice.chance(0.8) else list(worlds.TOOLS))
        call = by, tool, arguments(self.dice, tool, self.theme), {}
        if self.dice.chance(0.05):
            self.take("check", *call)
        answer = self.take("call", *call)
        if answer.request is not None and self.dice.chance(0.75):
            self.take("approve" if self.dice.chance(0.85) else "reject", answer.request)
            if self.dice.chance(0.25):
                self.dice.one(self._call, self._wait)()
            self.take("call", *call)
        elif "suspended" in answer.codes:
            for principal in self.session.principals[by].path:
                if self.session.principals[principal].stopped and self.dice.chance(0.8):
                    self.take("resume", principal)
        elif self.dice.chance(0.5 if "style" in answer.codes else 0.1):
            self.take("call", *call)

    def _delegate(self):
        by = self._anyone()
        callees = setting(self.manifests.agent(self.session.principals[by].agent), "delegation", "may_call")
        self.take("delegate", by, self.dice.choice(callees + self.agents))

    def _credential(self):
        system = self.dice.choice(list(worlds.SYSTEMS))
        self.take("credential", self._anyone(), system, self.dice.some(worlds.SYSTEMS[system], 0, 2) or None)

    def _introspect(self):
        self.take("introspect", self.dice.randrange(len(self.session.tokens)))

    def _wait(self):
        self.take("wait", self.dice.choice(WAITS))

    def _charge(self):
        self.take("charge", self._anyone(), 0, self.dice.one("0.1", "0.2", "0.5"))

    def _change_spend(self):
        # An agent that has never run on the store is taken for a slip, and raises NotFound.
        started = [principal.agent for principal in self.session.principals]
        agent = self.dice.choice(sorted(self.store.spend.paused) * 3 + started)
        if self.dice.chance(0.5):
            self.take("raise_spend", agent, self.dice.one("0.000001", "0.1", "0.5"))
        else:
            self.take("reset_spend", agent)

    def _stop(self):
        if principal := self._anyone():
            self.take(self.dice.one("revoke", "close"), principal)
