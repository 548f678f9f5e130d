"""Where both sides ask, one can still be easier to satisfy."""

from collections.abc import Collection, Iterable

from apc.analysis.sessions.chains import Chain, Question
from apc.analysis.sessions.moves import Move
from apc.language.canonical import Json
from apc.language.units import MILLION

Asking = tuple[Chain, Move, Collection[Question]]


def is_easier(loose: Asking, tight: Asking) -> bool:
    """False only if all that an approval or a countdown admits on the loose side, it does on the tight side too."""
    (loose_chain, loose_move, loose_questions), (tight_chain, tight_move, tight_questions) = loose, tight
    return (
        ttl(loose_chain, (label for label, _ in loose_questions))
        > ttl(tight_chain, (label for label, _ in tight_questions))
        or not loose_move.ignored_arguments <= tight_move.ignored_arguments
        or not all(
            any(_implies(own, rule) for own in loose_chain.reviewer_rules or [_ANYONE])
            for rule in tight_chain.reviewer_rules
        )
        or _admits_sooner(loose, tight)
        or _grants_more(loose, tight)
    )


def ttl(chain: Chain, asking: Iterable[str]) -> int:
    """For how long an approval is valid when these policies ask."""
    stated = {label: policy["ttl"] for label, policy in chain.policies.items() if "ttl" in policy}
    # Only the root agent can go past the default for another policy's finding.
    is_lengthened = f"agent:{chain.agents[0]}" in stated or all(
        label in stated and chain.hops[label] == 0 for label in asking
    )
    return int(min([*stated.values(), *([] if is_lengthened else [_DEFAULT_TTL])]))


_DEFAULT_TTL = 300 * MILLION
_ANYONE = {"quorum": 1, "exclude_user": False}


def _implies(own: Json, rule: Json) -> bool:
    named_alike = "names" not in rule or ("names" in own and set(own["names"]) <= set(rule["names"]))
    return bool(named_alike and own["quorum"] >= rule["quorum"] and own["exclude_user"] >= rule["exclude_user"])


def _admits_sooner(loose: Asking, tight: Asking) -> bool:
    sooner, later = (chain.delay(questions) for chain, _, questions in (loose, tight))
    return sooner is not None and (later is None or sooner < later)


def _grants_more(loose: Asking, tight: Asking) -> bool:
    more, less = (chain.grant(questions, move.action) for chain, move, questions in (loose, tight))
    if more is None:
        return False
    if less is None or more["max_uses"] > less["max_uses"] or more["ttl"] > less["ttl"]:
        return True
    # A grant covers the calls of one class with the findings that were shown, so merging either reaches further.
    return loose[1].action != tight[1].action or not asking_entries(tight) <= asking_entries(loose)


def asking_entries(asking: Asking) -> set[tuple[str, ...]]:
    chain, _, questions = asking
    found: set[tuple[str, ...]] = set(questions)
    for label, code in questions:
        policy = chain.policies.get(label, {})
        by_class = policy.get({"prohibited_pair": "pairs", "prohibited_sequence": "sequences"}.get(code, ""), {})
        entries = (
            policy.get("rules", ()) if code == "rule" else [entry for listed in by_class.values() for entry in listed]
        )
        found.update((label, code, entry["origin"]["entry"]) for entry in entries if entry["effect"] != "deny")
    return found
