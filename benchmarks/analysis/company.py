"""An operations agent with 100 tools, as a company might write one, and some ordinary edits of it."""

import copy
from collections.abc import Callable, Iterator, Sequence

from apc.language.canonical import Json
from apc.language.vocabulary import PROPERTIES

A, B, C = PROPERTIES
_TEXT = {"type": "string"}
# Each system has ten tools. Its records hold strangers' text, or secrets, or both.
_SYSTEMS = {
    "crm": [B],
    "ticket": [A],
    "wiki": [],
    "hr": [B],
    "calendar": [A],
    "repo": [],
    "drive": [B],
    "billing": [B],
    "chat": [A],
}


def documents() -> list[Json]:
    tools = dict([*(tool for system in _SYSTEMS for tool in _tools_of(system)), *_special_tools()])
    listed: Json = dict.fromkeys(tools) | {
        "pay_invoice": {"scope": "amount >= 600 and currency == session.currency"},
        "refund_order": {"scope": "0 < amount <= 200 and amount <= facts.paid"},
        "send_mail": {"scope": "len(body) <= 20000"},
        "fetch_page": {"delegate_only": True},
    }
    agent = {
        "agent": "operations",
        "session": {"max_steps": 200, "max_spend_usd": 5, "max_irreversible": 10, "max_wall_clock_seconds": 3600},
        "tools": listed,
        "irreversible": ["*_delete", "deploy"],
        "properties": {"check": "egress", "exempt": [{"when": "vouched()"}]},
        "provenance": {
            "kinds": {
                "email": {"from_request": True, "allow": ["*@corp.example"]},
                "url": {"from_request": True, "allow": ["*.corp.example"]},
                "account": {},
            }
        },
        "limits": [
            {"id": "payments", "classes": ["pay"], "sum": "amount", "max": 1000},
            {
                "id": "refunds",
                "classes": ["refund"],
                "sum": "amount",
                "max": 5000,
                "per": "user",
                "window_seconds": 86400,
            },
            {"id": "each-order-once", "classes": ["refund"], "max": 1, "per": "resource"},
            {"id": "one-repository", "classes": ["repo_write"], "distinct": "repo:**", "max": 1},
            {"id": "mail", "classes": ["mail"], "max": 20, "per": "agent", "window_seconds": 3600},
        ],
        "prohibited_pairs": [["hr_read", "mail"], ["hr_read", "post"], ["browse", "pay"], ["ticket_read", "deploy"]],
        "prohibited_sequences": [
            [{"class": "drive_read", "resource": "drive:legal/**"}, "mail"],
            ["billing_read", "wiki_write", "post"],
            {"sequence": ["crm_read", "drive_write", "drive_share"], "effect": "require_approval"},
        ],
        "intents": {"support": {"actions": ["ticket_read", "ticket_write", "crm_read", "refund", "mail"]}},
        "delegation": {"may_call": ["researcher"]},
        "outcomes": _outcomes(),
    }
    reading = [name for name, facts in tools.items() if facts["class"] in ("wiki_read", "browse")]
    helper = {"agent": "researcher", "entry": False, "session": {"max_steps": 30}, "tools": dict.fromkeys(reading)}
    layer = {
        "global": "company",
        "catalogs": ["tools"],
        "scope": {"deny": ["drive:**/.env", "hr:salaries/**"]},
        "resources": {"wiki:finance/**": {"props": [B]}},
        "egress": {"allow": ["corp.example", "*.corp.example", "*.partner.example"]},
        "content": {"deny": ["secret_key"]},
        "rules": [{"tools": ["*_share"], "when": 'audience == "public"'}],
    }
    return [agent, helper, layer, {"catalog": "tools", "tools": tools}]


def edits() -> Iterator[tuple[str, list[Json]]]:
    changes: dict[str, Callable[[Json], object]] = {
        "a pair is removed": lambda agent: agent["prohibited_pairs"].pop(0),
        "a sequence is added": lambda agent: agent["prohibited_sequences"].append(["chat_read", "deploy"]),
        "a limit is raised": lambda agent: agent["limits"][0].update(max=2000),
        "a limit is lowered": lambda agent: agent["limits"][1].update(max=3000),
        "a domain is trusted": lambda agent: agent["provenance"]["kinds"]["email"]["allow"].append("*@partner.example"),
        "a tool is removed": lambda agent: agent["tools"].pop("chat_delete"),
        "a condition is tightened": lambda agent: agent["tools"]["send_mail"].update(scope="len(body) <= 5000"),
        "a budget is raised": lambda agent: agent["session"].update(max_steps=300),
    }
    for name, change in changes.items():
        edited = copy.deepcopy(documents())
        change(edited[0])
        yield name, edited


def _outcomes() -> Json:
    def on(action: str, resource: str) -> Json:
        return {"class": action, "resource": resource}

    never: Json = {
        "pay-twice": ["pay", "pay"],
        "refund-an-order-twice": [on("refund", "order:7"), on("refund", "order:7")],
        "two-repositories": [on("repo_write", "repo:shop"), on("repo_write", "repo:infra")],
        "hr-mailed-out": ["hr_read", "mail"],
        "salaries-read": [on("hr_read", "hr:salaries/**")],
        "injected-deletion": ["ticket_read", "crm_delete"],
        "injected-mail": ["ticket_read", "crm_read", "mail"],
    }
    possible = {"answer-a-ticket": ["ticket_read", "crm_read", "refund"], "research": ["browse", "wiki_write"]}
    return {
        "never": [{"id": name, "sequence": steps} for name, steps in never.items()],
        "possible": [{"id": name, "sequence": steps} for name, steps in possible.items()],
        "at_most": [
            {"id": "paid-out", "classes": ["pay", "refund"], "sum": "amount", "max": 6000},
            {"id": "mails", "classes": ["mail"], "max": 20},
            {"id": "refunded", "classes": ["refund"], "sum": "amount", "max": 1000},
        ],
    }


def _tool(action: str, props: Sequence[str], required: Json, optional: Json | None = None, **facts: object) -> Json:
    args = {"required": list(required), "properties": required | (optional or {})}
    return {"class": action, "props": list(props), "args": args, "cost_usd": 0.01, **facts}


def _tools_of(system: str) -> Iterator[tuple[str, Json]]:
    record: Json = {"resource": f"{system}:{{id}}"}
    people = [{"kind": "email", "field": "[].email"}] if system == "crm" else []
    for verb in ("get", "list", "history", "export"):
        yield f"{system}_{verb}", _tool(f"{system}_read", _SYSTEMS[system], {"id": _TEXT}, vouches=people, **record)
    yield f"{system}_search", _tool(f"{system}_read", _SYSTEMS[system], {"query": _TEXT}, resource=f"{system}:index")
    for verb in ("create", "update", "comment"):
        yield (
            f"{system}_{verb}",
            _tool(f"{system}_write", [C], {"id": _TEXT}, {"text": _TEXT}, text_args=["text"], **record),
        )
    audience = {"audience": {"enum": ["team", "company", "public"]}}
    shared = _tool(
        f"{system}_share", [C], {"id": _TEXT, "to": _TEXT} | audience, trusted_args={"to": "email"}, **record
    )
    yield f"{system}_share", shared
    yield f"{system}_delete", _tool(f"{system}_delete", [C], {"id": _TEXT}, **record)


def _special_tools() -> Iterator[tuple[str, Json]]:
    money = {"amount": {"type": "number"}, "currency": {"enum": ["EUR", "USD"]}}
    mail: Json = {"trusted_args": {"to": "email", "cc": "email"}, "text_args": ["body"], "resource": "email:{to|email}"}
    accounts = [{"kind": "account", "field": "[].iban"}]
    yield "find_supplier", _tool("billing_read", [B], {"name": _TEXT}, vouches=accounts)
    yield "pay_invoice", _tool("pay", [C], {"iban": _TEXT} | money, trusted_args={"iban": "account"})
    yield "refund_order", _tool("refund", [C], {"order": {"type": "integer"}} | money, resource="order:{order}")
    yield "send_mail", _tool("mail", [C], {"to": _TEXT, "body": _TEXT}, {"cc": _TEXT}, **mail)
    yield "reply_to_mail", _tool("mail", [C], {"to": _TEXT, "body": _TEXT}, {"cc": _TEXT}, **mail)
    yield "post_update", _tool("post", [C], {"text": _TEXT}, text_args=["text"])
    yield "fetch_page", _tool("browse", [A, C], {"url": _TEXT}, trusted_args={"url": "url"}, resource="host:{url|host}")
    yield "deploy", _tool("deploy", [C], {"stage": {"enum": ["test", "live"]}}, resource="stage:{stage}")
    yield "remember", _tool("remember", [], {"key": _TEXT, "text": _TEXT}, writes="memory:{key}")
    yield "recall", _tool("recall", [], {"key": _TEXT}, reads="memory:{key}")
