"""One kind of session: a root agent under one intent, in one set of manifests."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

from apc.analysis.calls import probes
from apc.analysis.calls.probes import Probes
from apc.analysis.subject import Subject
from apc.ir.intents import IntentTerms
from apc.ir.node import to_json
from apc.language import globs
from apc.language.canonical import Json
from apc.language.vocabulary import DENY, REQUIRE_APPROVAL
from apc.manifest import model

# The name of one of the root's intents, None, or WIDEST.
IntentName = str | None
# An inline intent that permits every class. No manifest can name an intent this.
WIDEST = ""


class Step(NamedTuple):
    action: str
    regex: str | None = None


def steps_of(sequence: Iterable[model.Step], *, trees: bool) -> tuple[Step, ...]:
    return tuple(
        Step(str(step.action), step.resource and globs.forbidding([step.resource], trees=trees)) for step in sequence
    )


def compiled_steps(steps: Iterable[Json]) -> tuple[Step, ...]:
    return tuple(Step(step["class"], step.get("resource", {}).get("regex")) for step in steps)


class Prohibition(NamedTuple):
    """A pair is two of these, one for each order."""

    policy: str
    effect: str
    steps: tuple[Step, ...]
    is_pair: bool = False


@dataclass(frozen=True, eq=False)
class Setting:
    subject: Subject
    root: str
    intent_name: IntentName
    # What an inline intent permits.
    inline_actions: tuple[str, ...] = ()
    # Entries that are not in the manifests, to see what they would do.
    added: Sequence[Prohibition] = ()

    def with_added(self, *added: Prohibition) -> "Setting":
        return replace(self, added=added)

    def agent(self, name: str) -> Json:
        agent: Json = self.subject.data["agents"][name]
        return agent

    @cached_property
    def agents(self) -> list[str]:
        return [str(agent.name) for agent in self.subject.manifests.reach[self.root]]

    @cached_property
    def policies(self) -> dict[str, Json]:
        """All that some chain could have in force."""
        return {
            label: self.subject.data["policies"][label]
            for name in self.agents
            for label in self.agent(name)["policies"]
        }

    @cached_property
    def enforced(self) -> dict[str, Json]:
        """Those whose findings count. One that only monitors still adds risks, and sets the terms of a review."""
        return {label: policy for label, policy in self.policies.items() if "monitors" not in policy}

    @cached_property
    def intent(self) -> Json | None:
        if self.intent_name != WIDEST:
            return None if self.intent_name is None else dict(self.agent(self.root)["intents"][self.intent_name])
        terms = IntentTerms.of(
            mode="strict", actions=self.inline_actions, resources=None, action_resources={}, deny_resources=()
        )
        return dict(to_json(terms))

    @property
    def intent_argument(self) -> Any:
        """As a host gives it."""
        return {"actions": list(self.inline_actions)} if self.intent_name == WIDEST else self.intent_name

    def admits(self, agent: str) -> bool:
        """Whether the intent is one that this agent can run under."""
        is_enforced = self.intent is not None and self.intent["mode"] in ("strict", REQUIRE_APPROVAL)
        return is_enforced or not any(
            "require_intent" in self.enforced.get(label, ()) for label in self.agent(agent)["policies"]
        )

    @property
    def opens(self) -> bool:
        agent = self.subject.data["agents"].get(self.root)
        has_intent = agent and self.intent_name in (None, WIDEST, *agent["intents"])
        return bool(has_intent and agent["entry"] and self.admits(self.root))

    @property
    def needs_a_user(self) -> bool:
        return self.opens and any("require_user" in policy for policy in self.policies.values())

    @cached_property
    def allowed(self) -> dict[str, set[str]]:
        """By kind, the regex of every agent's `allow`."""
        found: dict[str, set[str]] = {}
        for name in self.agents:
            for kind, terms in self.agent(name).get("provenance", {}).get("kinds", {}).items():
                found.setdefault(kind, set()).add(terms["allow"]["regex"])
        return found

    @cached_property
    def prohibitions(self) -> list[Prohibition]:
        return [entry for entry in self._stated_prohibitions if entry.policy in self.enforced]

    @cached_property
    def _stated_prohibitions(self) -> list[Prohibition]:
        found = list(self.added)
        for label, policy in self.policies.items():
            for action, entries in policy.get("pairs", {}).items():
                found += [Prohibition(label, e["effect"], (Step(e["other"]), Step(action)), True) for e in entries]
            for entry in (entry for entries in policy.get("sequences", {}).values() for entry in entries):
                found.append(
                    Prohibition(label, entry["effect"], compiled_steps(self.subject.data["sequences"][entry["key"]]))
                )
        return [entry for entry in found if not self._is_overridden(entry)]

    @cached_property
    def openings(self) -> list[tuple[Step, ...]]:
        """The steps before the last, of each prohibition. A history has one cursor for each."""
        return list(dict.fromkeys(entry.steps[:-1] for entry in self.prohibitions))

    @cached_property
    def meters(self) -> set[str]:
        """What some policy limits. The rest is not counted, so that histories which differ only there are one."""
        meters = {meter for policy in self.enforced.values() for meter in policy.get("ceilings", ())}
        return meters | {"domain"} if any("single_domain" in policy for policy in self.enforced.values()) else meters

    @cached_property
    def counts(self) -> list[tuple[str, Json]]:
        """The limits that count at least all of a session's calls, with their policies. A history counts for each."""
        return [
            (label, limit)
            for label, policy in self.enforced.items()
            for limit in policy.get("guards", {}).get("limits", ())
            if not limit.keys() & {"sum", "distinct", "window"}
            and limit["per"] != "resource"
            and (limit["per"] != "agent" or label in self.agent(self.root)["policies"])
        ]

    def probes_of(self, side: int, name: str, watched: Sequence[Step]) -> Probes | None:
        """None if the root lacks the tool, and so every chain does."""
        tool, expressions = self.agent(self.root)["tools"].get(name), self.subject.expressions
        if tool is None:
            return None
        found = probes.of_tool(side, tool, expressions)
        found.allowed = self.allowed
        listing = [agent for agent in self.agents if name in self.agent(agent)["tools"]]
        for agent in listing:
            probes.add_listing(found, agent, self.agent(agent)["tools"][name], expressions)
        for label in dict.fromkeys(label for agent in listing for label in self.agent(agent)["policies"]):
            probes.add_policy(found, name, label, self.policies[label], expressions)
        if self.intent:
            probes.add_intent(found, self.intent)
        probes.add_steps(found, [*watched, *(step for entry in self._stated_prohibitions for step in entry.steps)])
        return found

    def _is_overridden(self, entry: Prohibition) -> bool:
        overrides = self.intent.get("overrides", ()) if self.intent else ()
        is_own_pair = entry.is_pair and entry.policy == f"agent:{self.root}"
        return is_own_pair and sorted(step.action for step in entry.steps) in overrides


def settings_of(subject: Subject, root: str, *, inline: bool = False) -> list[Setting]:
    """No intent, and each named one. Where one is required and none of those will do, the widest inline one.

    With `inline`, that one is there wherever an intent is required.
    """
    settings = [Setting(subject, root, name) for name in (None, *map(str, subject.data["agents"][root]["intents"]))]
    enough = settings[:1] if inline else settings
    if not all(any(setting.admits(agent) for setting in enough) for agent in settings[0].agents):
        settings.append(under_widest_intent(subject, root))
    return [setting for setting in settings if setting.admits(root)]


def under_widest_intent(subject: Subject, root: str) -> Setting:
    tools = subject.data["agents"][root]["tools"].values()
    return Setting(
        subject, root, WIDEST, tuple(sorted({str(action) for tool in tools for action in probes.classes_of(tool)}))
    )


def denying(agent: str, steps: tuple[Step, ...], *, as_pair: bool) -> list[Prohibition]:
    orders = (steps, steps[::-1]) if as_pair else (steps,)
    return [Prohibition(f"agent:{agent}", DENY, order, as_pair) for order in orders]
