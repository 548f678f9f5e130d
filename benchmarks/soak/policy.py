"""The soak's manifests, and the numbers in them that the audit holds the evidence against."""

from typing import Any

MAX_STEPS = {"clerk": 12, "helper": 4}
MAX_SPEND_CENTS = 100
BUY_CENTS = 15
MAILS_PER_SESSION = 3
TRANSFERRED_PER_USER = 100
PINGS_PER_WINDOW = 4
WINDOW_SECONDS = 2
GRANT_USES = 3
DELAY_SECONDS = 0.5
# How long an approval, a grant or a finished countdown lasts, by the root agent. `brief` has that long to work.
TTL_SECONDS = {"clerk": 30, "hasty": 1, "brief": 1}

# `pay` needs a reviewer, `refund` also offers a grant, and `publish` counts down.
REVIEWED = ("pay", "refund")
DELAYED = "publish"


def manifests() -> list[dict[str, Any]]:
    return [
        {
            "global": "company",
            "limits": [
                {"id": "mails", "tools": ["mail"], "max": MAILS_PER_SESSION},
                {"id": "sums", "tools": ["transfer"], "sum": "amount", "max": TRANSFERRED_PER_USER, "per": "user"},
                {"id": "pings", "tools": ["ping"], "max": PINGS_PER_WINDOW, "per": "user"}
                | {"window_seconds": WINDOW_SECONDS},
            ],
        },
        {
            "role": "cooling-off",
            "irreversible": [DELAYED],
            "approvals": {"irreversible": {"delay_seconds": DELAY_SECONDS}},
        },
        _asking("clerk")
        | {
            "session": _ceilings(max_steps=MAX_STEPS["clerk"], max_spend_usd=MAX_SPEND_CENTS / 100),
            "delegation": {"may_call": ["helper"]},
        },
        {"agent": "helper", "session": _ceilings(max_steps=MAX_STEPS["helper"]), "tools": _tools()},
        _asking("hasty"),
        {"agent": "brief", "session": _ceilings(max_wall_clock_seconds=TTL_SECONDS["brief"]), "tools": _tools()},
    ]


def _asking(agent: str) -> dict[str, Any]:
    ttl = TTL_SECONDS[agent]
    grant = {"classes": ["refund"], "max_uses": GRANT_USES, "ttl_seconds": ttl}
    return {
        "agent": agent,
        "roles": ["cooling-off"],
        "tools": _tools(*REVIEWED, DELAYED),
        "irreversible": list(REVIEWED),
        "approvals": {"ttl_seconds": ttl, "grants": [grant]},
    }


def _ceilings(**ceilings: float) -> dict[str, Any]:
    return {**ceilings, "on_exceeded": "deny"}


def _tools(*more: str) -> dict[str, Any]:
    plain = {name: {"props": [], "resource": "job:{job}"} for name in ("look", "mail", "ping", "transfer", *more)}
    return plain | {"buy": {"props": [], "resource": "job:{job}", "cost_usd": BUY_CENTS / 100}}
