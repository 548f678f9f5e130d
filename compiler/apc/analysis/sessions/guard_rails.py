"""Which guard rails bind a call, and which scopes a chain may have.

The search knows only `egress` on resources and plain counts. It takes every other guard rail to pass.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from apc.analysis.calls import probes
from apc.analysis.sessions.chains import Chain
from apc.analysis.sessions.moves import Move
from apc.language.canonical import Json
from apc.language.vocabulary import DENY, REQUIRE_APPROVAL, STATE_CHANGE_OR_EGRESS

# As in style.rego.
FEWEST_WORDS_MEASURED = 60


class Rail(NamedTuple):
    """One thing that could stop a call: a limit, a list of hosts, a kind of content or a metric of style."""

    policy: str
    code: str
    name: str
    # The mildest that its finding can have.
    effect: str


def stated(policies: Mapping[str, Json], key: str) -> dict[str, Any]:
    return {label: policy["guards"][key] for label, policy in policies.items() if key in policy.get("guards", ())}


def texts_of(chain: Chain, tool: str, parts: Sequence[str] = ("texts", "urls")) -> set[tuple[str | None, ...]]:
    """The arguments that `egress` reads. `style` reads only `texts`."""
    reading = (chain.listing(tool) or {}).get("reading", {})
    return {tuple(path) for part in parts for path in reading.get(part, ())}


def binding(chain: Chain, tool: str, move: Move) -> dict[Rail, Json]:
    """Each with its compiled terms."""
    return dict(_binding(chain, tool, move))


def _binding(chain: Chain, tool: str, move: Move) -> Iterator[tuple[Rail, Json]]:
    for label, limits in stated(chain.enforced, "limits").items():
        for limit in (limit for limit in limits if probes.selects(limit, tool, move.action)):
            yield Rail(label, "limit", limit["key"], limit["effect"]), limit
    if STATE_CHANGE_OR_EGRESS in move.properties:
        for label, content in stated(chain.enforced, "content").items():
            yield from ((Rail(label, "content", kind, content["effect"]), content) for kind in content["kinds"])
    if texts_of(chain, tool):
        for label, egress in stated(chain.enforced, "egress").items():
            yield Rail(label, "egress", "", DENY), egress
    if texts_of(chain, tool, ["texts"]):
        for label, style in stated(chain.enforced, "style").items():
            for metric, bounds in style["bounds"].items():
                yield Rail(label, "style", metric, REQUIRE_APPROVAL), bounds


def scopes_of(chain: Chain) -> set[tuple[str, str]]:
    """Each with its system. Monitor mode does not soften these."""
    listed = stated(chain.policies, "credentials")
    if any(f"agent:{agent}" not in listed for agent in chain.agents):
        return set()
    return set.intersection(
        *({(str(system), str(s)) for system, own in each["scopes"].items() for s in own} for each in listed.values())
    )
