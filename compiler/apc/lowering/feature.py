"""What a feature of the language is, and what it is given to lower."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import ClassVar, NamedTuple

from msgspec.structs import replace

from apc.ir import program
from apc.ir.atoms import Evaluates
from apc.ir.checks import Check, ConditionText
from apc.ir.expressions import LOOK_UPS, VOUCHED, Lookup, Operation, parts_of
from apc.ir.program import Occasion
from apc.ir.readings import Reading
from apc.ir.records import Forget, Remember
from apc.ir.registers import Tally
from apc.ir.updates import Profile
from apc.language import automata
from apc.manifest.diagnostics import Name
from apc.manifest.expressions import Condition
from apc.manifest.meaning import fingerprint
from apc.manifest.model import Document, Facts, Tool


class Advice(NamedTuple):
    """What can be done about a finding."""

    # The model learns what to do instead, and nothing of the policy's values. `{message}` is the finding's.
    model: str = "This agent may not do that. Go on without it, or tell the user."
    # For `apc explain`. `{at}` is where the entry stands.
    operator: str = "Stay within the limit, or change it at {at}."


# What the witness of a condition has.
CAUSES = ("undetermined", "look_up")
STOP = "Stop, and tell the user that this session cannot go on."
NOT_IN_ONE_SESSION = "One session may not combine these things. Finish without it, or ask the user to do it."


@dataclass
class Context:
    """What the policies of one folder share."""

    # Whether some tool has the filter `tree`. Only then must globs allow for it.
    trees: bool = False
    conditions: dict[str, program.Condition] = field(default_factory=dict)
    # By their identity, since the agents that use a catalog share its facts.
    _meanings: dict[int, str] = field(default_factory=dict)

    def name_of(self, condition: Condition, *, is_number: bool = False) -> str:
        """Conditions are named after their meaning, so equal ones share a rule."""
        name = f"{'number' if is_number else 'when'}_{fingerprint(condition)[:24]}"
        if name not in self.conditions:
            text = replace(text_of(condition), is_number=is_number)
            self.conditions[name] = program.Condition(condition.expression, text)
        return name

    def meaning_of(self, facts: Facts) -> str:
        if id(facts) not in self._meanings:
            self._meanings[id(facts)] = fingerprint(facts)[:16]
        return self._meanings[id(facts)]

    def evaluates(self, condition: Condition, to: bool) -> Evaluates:
        return Evaluates(self.name_of(condition), to)


def text_of(condition: Condition) -> ConditionText:
    reads = dict.fromkeys((root, *path) for root, path, _, _ in condition.mentions)
    # `files[].size` says more than the whole of `files`.
    looped = {read[:index] for read in reads for index, step in enumerate(read) if step is None and read[0] != "seen"}
    text = " ".join(line.strip() for line in condition.text.strip().splitlines())
    parts = list(parts_of(condition.expression))
    return ConditionText(
        text,
        tuple(read for read in reads if read not in looped),
        by_vouched=VOUCHED in parts,
        looks_up=any(isinstance(part, Operation) and part.operator in LOOK_UPS for part in parts),
        asks_opa=any(isinstance(part, Lookup) and part.root == "opa" for part in parts),
    )


class Call(NamedTuple):
    """All that is known of a call at compile time: its agent, its tool, and which of the tool's cases applies."""

    agent: Document
    tool: Name
    entry: Tool
    facts: Facts
    reading: Reading
    profile: Profile
    # The most that any chain's `resources`, `irreversible` and stored labels could make of it.
    at_most: Profile
    # Whether some agent may start this one.
    may_inherit: bool

    def is_selected(self, tools: str | None, classes: Iterable[str] | None = None) -> bool:
        """`tools` is a regex. None selects all."""
        by_class = classes is None or self.profile.action in classes
        return by_class and (tools is None or automata.matches(tools, self.tool))


class Feature:
    """One part of the language, as one policy states it. A subclass overrides the methods that concern it."""

    # By reason code.
    advice: ClassVar[Mapping[str, Advice]] = {}

    def __init__(self, policy: Document, context: Context) -> None:
        self.policy = policy
        self.context = context

    @property
    def is_guard_rail(self) -> bool:
        """Whether the policy states something for which a gateway must count or measure."""
        return False

    @property
    def keeps_records(self) -> bool:
        """Whether it has any `updates`."""
        return False

    def updates(self, call: Call) -> Iterable[Remember | Forget]:
        """A sub-agent answers to the history from before it started, so the root's calls are asked about too."""
        return ()

    def checks(self, call: Call) -> Iterable[Check]:
        return ()

    def counts(self, call: Call) -> Iterable[Tally]:
        return ()

    def preconditions(self, call: Call) -> Iterable[Check]:
        """Checks that come before all others, for every case of the tool."""
        return ()

    def advisories(self, call: Call) -> Iterable[Check]:
        """Checks that come after all others, for every case of the tool."""
        return ()

    def checks_on(self, occasion: Occasion, agent: Document) -> Iterable[Check]:
        """Checks of all that is not a call."""
        return ()
