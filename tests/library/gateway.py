"""Builds OPA's input by hand, as a gateway in another language would. The sidecar would never send much of it."""

import copy
from functools import cache
from pathlib import Path

from apc.bundle.build import compile_folder

DELETED = object()
SECOND = 1_000_000
NOW = 100 * SECOND
UNSPENT = {"spent": 0, "allowance": 0, "paused_below": 0}
# The optional fields that the sidecar always sends.
LOOKED_UP = {"call.values": [], "call.labels": [], "call.definition": "", "chain.*.properties": []}
LOOKED_UP |= {"chain.*.denials": 0, "call.salt": ""}


@cache
def bundle():
    return compile_folder(Path(__file__).with_name("manifests"))


def changed(document, changes):
    """Each key is a dotted path, in which `*` is every item of a list."""
    document = copy.deepcopy(document)
    for path, value in changes.items():
        _put(document, path.split("."), value)
    return document


def _put(holder, path, value):
    step, *rest = path
    for key in range(len(holder)) if step == "*" else [int(step) if isinstance(holder, list) else step]:
        if rest:
            _put(holder[key], rest, value)
        elif value is DELETED:
            del holder[key]
        else:
            holder[key] = copy.deepcopy(value)


def value_of(text, kind="email", **found):
    flags = {"is_link": kind == "url", "is_plain": True, "in_request": False, "vouchers": []}
    return {"argument": "guest", "kind": kind, "text": text} | flags | found


def past_call(tool, **recorded):
    labels = {"class": tool, "properties": [], "domains": [], "blast": 0, "irreversible": False, "basis": {}}
    return {"tool": tool, "chain": ["replaying"], "resources": []} | labels | recorded


class Gateway:
    def __init__(self, engine):
        self.engine = engine

    def proposal(self, agents, tool, changes):
        """A call with nothing optional. It has the fields of other actions and intents too, which must not count."""
        root, *_ = chain = agents.split()
        hop = {"status": "active", "started_at": NOW, "steps": 0, "spend": 0, "tokens": 0, "blast_ceiling": 9 * 10**15}
        call = {"tool": tool, "valid": True, "problem": "", "args": {}, "facts": {}, "resources": [], "recipients": []}
        review = {"approved_at": 0, "shown": [], "reviewers": []}
        inline = {"mode": "strict", "actions": {"read": {"limited": True, "regex": "^doc:a$"}}, "deny": {"regex": "^$"}}
        opening = {"action": "open", "agent": root, "intent": {"kind": "inline"} | inline, "halted": False}
        opened = self.decide(opening | {"spent": {root: UNSPENT}, "user": "uma"})
        document = {
            "action": "call",
            "now": NOW,
            "halted": False,
            "digest": opened["digest"],
            "context": {},
            "intent": {"kind": "none", "name": "look"} | inline,
            "chain": [hop | {"agent": agent} for agent in chain],
            "state": opened["next"]["state"],
            "call": call,
            "approval": review | {"status": "none", "admits_at": 0, "tool_rejected": False},
            "grants": [],
            "agent": root,
            "credential": {"system": "crm", "scopes": ["read"]},
            "fits": True,
            "history": [],
            "earlier": copy.deepcopy(opened["next"]["state"]),
        }
        return changed(document, changes)

    def decide(self, document):
        return self.engine.query("decision", document)

    def ask(self, agents, tool, changes):
        return self.decide(self.proposal(agents, tool, changes))

    def outcome(self, document):
        """The effect and every code."""
        result = self.decide(document)
        return " ".join([result["effect"], *sorted(reason["code"] for reason in result["reasons"])])

    def describe(self, agents):
        return self.engine.query("description", {"chain": [{"agent": agent} for agent in agents.split()]})
