"""What one call is to one chain, and the findings that it has whatever the history."""

from collections.abc import Iterator
from enum import IntEnum
from operator import itemgetter
from typing import NamedTuple

from apc.analysis.calls import probes
from apc.analysis.calls.probes import Marks
from apc.analysis.sessions.chains import Chain, Question
from apc.analysis.sessions.setting import Step
from apc.language import automata
from apc.language.canonical import Json
from apc.language.units import MILLION
from apc.language.vocabulary import DENY, REQUIRE_APPROVAL, SENSITIVE_DATA, SENSITIVITIES, STATE_CHANGE_OR_EGRESS

# The effect, the policy and the code.
Finding = tuple[str, str, str]

# It has no policy, since no policy's grant or countdown answers it.
_PROVENANCE = ("", "provenance")
LABELS = "labels"
_OF_STORED_SECRETS = SENSITIVITIES.index("confidential")


class Doubt(IntEnum):
    """Who finds nothing to vouch for a value. `vouched()` is true only with NONE."""

    # No trusted argument has a value, and no link is doubted.
    UNCHECKED = -1
    NONE = 0
    MONITORED = 1
    ASKS = 2


class Move(NamedTuple):
    action: str
    properties: frozenset[str]
    domains: frozenset[str]
    cost: int
    irreversible: bool
    # The tool's own, and then that of each kind of resource. A call may have several of one kind, and so more.
    blasts: tuple[int, ...]
    # The regexes of the steps that one of its resources matches.
    hits: frozenset[str]
    exempt_from: frozenset[str]
    ignored_arguments: frozenset[str]
    is_denied: bool
    questions: frozenset[Question]
    # Those of its properties that it finds in the store.
    labels: frozenset[str]
    # The places of the setting's `counts` that it adds to.
    counted: tuple[int, ...] = ()
    # Each property that its tool does not give it, with what does: LABELS, or a policy's `resources`.
    added_by: frozenset[tuple[str, str]] = frozenset()

    def fills(self, step: Step) -> bool:
        return step.action == self.action and (step.regex is None or step.regex in self.hits)


def kind_of(tool: Json, marks: Marks, side: int) -> Json | None:
    """The case that applies, or else the tool itself. None if the arguments are invalid."""
    if (side, "invalid") in marks:
        return None
    for index, case in enumerate(tool.get("cases", ())):
        if (side, "undetermined", index) in marks:
            return None
        if (side, "case", index) in marks:
            return dict(case)
    return tool


def move_of(
    chain: Chain,
    name: str,
    marks: Marks,
    side: int,
    *,
    doubt: Doubt = Doubt.NONE,
    labels: frozenset[str] = frozenset(),
    is_disputed: bool = False,
) -> Move | None:
    """None if the call ends before any check: the tool is not the chain's to call, or its arguments are invalid.

    A call `is_disputed` if one hop doubts it and another does not.
    """
    if (tool := chain.listing(name)) is None or (kind := kind_of(tool, marks, side)) is None:
        return None
    for answer in {"trusted" in tool["reading"] and doubt == Doubt.NONE, *[True] * is_disputed}:
        marks = probes.settled(marks, vouched=answer)
    call = _Call(chain, name, tool, kind, marks, side, labels)
    findings = [*call.own_findings(), *(found for label in chain.enforced for found in call.findings(label))]
    findings += [(REQUIRE_APPROVAL, *_PROVENANCE)] if doubt == Doubt.ASKS else []
    return Move(
        action=kind["class"],
        properties=frozenset(kind["properties"]).union(*(properties for _, properties, _ in call.added)),
        domains=frozenset(tool["domains"]),
        cost=tool["cost"],
        irreversible=call.is_irreversible,
        blasts=(tool["blast"], *call.resource_blasts()),
        hits=frozenset(mark[2] for mark in marks if mark[:2] == (side, "fills")),
        exempt_from=frozenset(label for label, bounds, _ in chain.bounds if call.is_exempt(label, bounds)),
        ignored_arguments=frozenset(tool["reading"].get("ignore_args", ())),
        is_denied=any(effect == DENY for effect, _, _ in findings),
        questions=frozenset((label, code) for effect, label, code in findings if effect == REQUIRE_APPROVAL),
        labels=labels,
        counted=tuple(
            place
            for place, (label, limit) in enumerate(chain.setting.counts)
            if label in chain.hops and probes.selects(limit, name, kind["class"])
        ),
        added_by=frozenset(
            (each, source)
            for source, properties, _ in call.added
            for each in properties
            if each not in (*kind["properties"], STATE_CHANGE_OR_EGRESS)
        ),
    )


class _Call:
    def __init__(
        self, chain: Chain, name: str, tool: Json, kind: Json, marks: Marks, side: int, labels: frozenset[str]
    ) -> None:
        self._chain, self._name, self._tool, self._marks, self._side = chain, name, tool, marks, side
        self._action = kind["class"]
        # Each is a source, and the properties and the sensitivity that it adds.
        self.added = [mark[2:] for mark in marks if mark[:2] == (side, "risk") and mark[2] in chain.policies]
        self.added.append((LABELS, labels, _OF_STORED_SECRETS * (SENSITIVE_DATA in labels)))
        self._tools_level: int = kind["sensitivity"]
        self._levels: dict[str, int] = {}
        for source, _, level in sorted(self.added, key=itemgetter(2)):
            self._levels[source] = max(level, self._tools_level)
        self.is_irreversible = any(map(self._is_listed_by, chain.policies.values()))

    def resource_blasts(self) -> Iterator[int]:
        """In an order that is the same for every side."""
        for kind in sorted(sorted(mark[2]) for mark in self._marks if mark[1] == "blasts"):
            yield max(
                (blast for side, _, label, blast in kind if side == self._side and label in self._chain.policies),
                default=0,
            )

    def is_exempt(self, label: str, bounds: Json) -> bool:
        return any(
            probes.selects(exemption, self._name, self._action)
            and not self._has("unexempt", label, index)
            and ("resources" not in exemption or self._has("touches"))
            for index, exemption in enumerate(bounds["exempt"])
        )

    def own_findings(self) -> Iterator[Finding]:
        if (intent := self._chain.setting.intent) is None or not self._chain.enforces_the_intent:
            return
        policy = intent.get("origin", {}).get("policy", "intent:inline")
        if self._has("refused", "intent"):
            yield DENY, policy, "intent"
        permitted = intent["actions"].get(self._action)
        if permitted is None or (permitted["limited"] and (self._has("deviates", self._action) or self._is_unplaced)):
            yield DENY if intent["mode"] == "strict" else intent["mode"], policy, "intent"

    def findings(self, label: str) -> Iterator[Finding]:
        policy = self._chain.policies[label]
        if self._is_out_of_scope(label, policy):
            yield DENY, label, "scope"
        for rule in policy.get("rules", ()):
            if probes.selects(rule, self._name, self._action):
                classes = probes.selected_classes(rule, self._name, self._tool)
                if self._marks.issuperset(probes.rule_marks(self._side, label, rule, classes).values()):
                    yield rule["effect"], label, "rule"
        for limit in policy.get("guards", {}).get("limits", ()):
            if self._has("over", limit["key"]) and probes.selects(limit, self._name, self._action):
                yield limit["effect"], label, "limit"
        review = policy.get("irreversible_review")
        if review and self.is_irreversible and (review["listed_by"] == "any_policy" or self._is_listed_by(policy)):
            yield REQUIRE_APPROVAL, label, "irreversible"
        if review := policy.get("impact_review"):
            scores = self._tool.get("impact")
            if (
                not scores
                or sum(w * scores[factor] for factor, w in review["weights"].items()) > review["threshold"] * MILLION
            ):
                yield REQUIRE_APPROVAL, label, "impact"

    def _is_out_of_scope(self, label: str, policy: Json) -> bool:
        scope, own = policy.get("scope", {}), self._levels.get(label, self._tools_level)
        levels = {max(own, level) for level in (own, *self._levels.values())}
        return (
            self._has("refused", label)
            or ("resources" in scope and self._is_unplaced)
            or ("actions" in scope and self._action not in scope["actions"]["names"])
            or ("data" in scope and any(SENSITIVITIES[level] not in scope["data"]["names"] for level in levels))
            or ("max_sensitivity" in policy and max(levels) > policy["max_sensitivity"]["limit"])
        )

    @property
    def _is_unplaced(self) -> bool:
        """A call without resources could touch anything, unless its tool says that it touches none."""
        return not self._has("touches") and "touches_nothing" not in self._tool

    def _is_listed_by(self, policy: Json) -> bool:
        return "irreversible" in policy and automata.matches(policy["irreversible"]["regex"], self._name)

    def _has(self, *mark: object) -> bool:
        return (self._side, *mark) in self._marks
