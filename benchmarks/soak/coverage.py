"""How often the load has met each thing that the audit checks. An audit of what never happened would prove nothing."""

from collections import Counter
from collections.abc import Iterable

from benchmarks.soak.ledger import Answer

# By tool, and `allow` or the code of a denial.
_NAMES = {
    ("look", "budget_steps"): "denied at max_steps",
    ("buy", "budget_spend"): "denied at max_spend_usd",
    ("mail", "limit"): "denied at a tool's limit",
    ("transfer", "limit"): "denied at a user's total",
    ("ping", "limit"): "denied in a full window",
    ("pay", "allow"): "admitted by an approval",
    ("refund", "allow"): "admitted by a grant",
    ("publish", "allow"): "admitted after a countdown",
    ("delegate", "allow"): "delegations",
}


def met(answers: Iterable[Answer]) -> dict[str, int]:
    seen = Counter(
        (answer.asked.get("tool", answer.kind), outcome)
        for answer in answers
        for outcome in (["allow"] if answer.is_admission else set(answer.codes))
    )
    return {name: seen[key] for key, name in _NAMES.items()}
