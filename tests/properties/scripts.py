"""Random sessions. The model steers them toward admitted calls and toward reviewed calls made again."""

from typing import NamedTuple

from tests.properties import worlds
from tests.properties.model.approvals import LAPSE_SECONDS
from tests.properties.model.findings import DENY
from tests.properties.model.policies import setting
from tests.properties.model.session import Session

CONTEXT = {"customer": "c-9", "contacts": ["Ann@shop.example", "bob@mail.example"]}
PATHS = ("src/a.py", "src/a.py", "src/lib/b.py", "Src/a.py", "src", "docs/guide.md", ".env", "src/.env", 7)
ADDRESSES = ("ann@shop.example", "Ann <ANN@shop.example>", "bob@mail.example; ann@shop.example", ["eve@shop.example"])
ODD_ARGUMENTS = (
    {"path": "src/../.env"},
    {"path": True},
    {"path": None},
    {"Path": "src/a.py"},
    {"amount": "20"},
    {"amount": None},
    {"kind": 3},
    {"to": "nobody"},
    {"to": None},
    {"CC": "eve@evil.example"},
    {"cc": "eve@evil.example"},
)
WAITS = (1, 29.999999, 30, 30, 60, 60, 300)


class Step(NamedTuple):
    """A method that both the model's session and the real one have, with its arguments."""

    action: str
    arguments: tuple

    def on(self, session):
        return getattr(session, self.action)(*self.arguments)


def step(action, *arguments):
    return Step(action, arguments)


def random_script(dice, manifests, length):
    """Pairs of a step and the model's answer to it."""
    team = dice.randrange(worlds.TEAMS)
    agent = f"{dice.one(*['lead'] * 4, *worlds.RANKS)}{team}"
    intent = dice.one(None, None, worlds.intent(dice), *manifests.agent(agent)["intents"])
    writer = Writer(dice, manifests, team)
    writer.take(step("open", agent, CONTEXT, intent))
    while writer.session.principals and len(writer.script) < length:
        writer.move()
    return writer.script


def random_call(dice, by):
    args = {
        "path": dice.some(PATHS, 2, 3) if dice.chance(0.2) else dice.choice(PATHS),
        "amount": dice.one(1, 20, 20, 20.5, 200),
        "kind": dice.one("draft", "draft", "final", "src"),
        "to": dice.choice(ADDRESSES),
        **dice.keys(0.25, {"copy": dice.choice(PATHS), "note": "first"}),
        **(dice.choice(ODD_ARGUMENTS) if dice.chance(0.15) else {}),
    }
    return step("call", by, dice.choice(worlds.TOOLS), args, _facts(dice))


def likely_call(dice, session, by, refused_effects=(DENY,)):
    """A call that the model does not refuse, if a few draws find one."""
    for _ in range(6):
        call = random_call(dice, by)
        _, findings = session.judge(*call.arguments)
        if not any(finding.effect in refused_effects for finding in findings):
            break
    return call


def _facts(dice):
    return dice.one(*[{"owner": "c-9"}] * 3, {"owner": "c-1"}, {})


class Writer:
    def __init__(self, dice, manifests, team):
        self.dice = dice
        self.team = team
        self.session = Session(manifests)
        self.script = []
        self.asked = []

    def take(self, taken):
        answer = taken.on(self.session)
        self.script.append((taken, answer))
        if taken.action == "call" and answer.request is not None:
            self.asked.append((taken, answer.request))
        return answer

    def move(self):
        weights = {self._call: 62, self._delegate: 14, self._charge: 6, self._wait: 5, self._revisit: 10, self._stop: 2}
        self.dice.choices(list(weights), list(weights.values()))[0]()

    def _anyone(self):
        return self.dice.randrange(len(self.session.principals))

    def _call(self):
        by = self._anyone()
        call = likely_call(self.dice, self.session, by) if self.dice.chance(0.65) else random_call(self.dice, by)
        answer = self.take(call)
        if answer.request is not None and self.dice.chance(0.7):
            self._review(call, answer.request)
        elif "suspended" in answer.codes:
            self.take(step("resume", self.dice.choice(self.session.principals[by].path)))

    def _review(self, call, request):
        if self.dice.chance(0.04):
            self.take(step("wait", self.dice.one(LAPSE_SECONDS - 1, LAPSE_SECONDS)))
        self.take(step("approve" if self.dice.chance(0.85) else "reject", request))
        if self.dice.chance(0.35):
            self.dice.one(self._wait, self._wait, self._charge, self._call)()
        for _ in range(self.dice.one(1, 1, 2)):
            self._repeat(call)

    def _revisit(self):
        if self.asked:
            call, request = self.dice.choice(self.asked)
            if self.dice.chance(0.6):
                self._repeat(call)
            if self.dice.chance(0.6):
                self._review(call, request)

    def _repeat(self, call):
        by, tool, args, facts = call.arguments
        if self.dice.chance(0.25):
            args = dict(reversed(args.items())) | self.dice.one({"note": "second"}, {"amount": 20.0}, {})
        by = self._anyone() if self.dice.chance(0.15) else by
        self.take(step("call", by, tool, args, _facts(self.dice) if self.dice.chance(0.2) else facts))

    def _delegate(self):
        by = self._anyone()
        caller = self.session.manifests.agent(self.session.principals[by].agent)
        callees = [*setting(caller, "delegation", "may_call", []), f"{self.dice.choice(worlds.RANKS)}{self.team}"]
        self.take(step("delegate", by, self.dice.choice(callees)))

    def _charge(self):
        self.take(step("charge", self._anyone(), self.dice.one(0, 500, 501), self.dice.one("0", "0.1", "0.2")))

    def _wait(self):
        self.take(step("wait", self.dice.choice(WAITS)))

    def _stop(self):
        # Stopping the root would leave the rest of the script nothing to try.
        if principal := self._anyone():
            self.take(step(self.dice.one("revoke", "close"), principal))
