"""Which values of a call nothing vouches for. Values are plain words, and a text is one link or has none."""

import itertools
from typing import NamedTuple

from tests.properties.model import globs


class Doubt(NamedTuple):
    agent: str
    argument: str
    kind: str
    text: str


class Vouchers:
    def __init__(self, request):
        self._words = request.split()
        # Each is a kind, a text, and a class or None for any.
        self._known = set()

    def doubts(self, agents, facts, call):
        return [doubt for doubts in self._doubts_by_agent(agents, facts, call) for doubt in doubts]

    def answers(self, agents, facts, call):
        """What vouched() is for the chain, and true as well if it is so for one agent that checks."""
        if all(call.inputs.args.get(argument) is None for argument in facts.get("trusted_args", {})):
            return frozenset({False})
        each = [not doubts for doubts in self._doubts_by_agent(agents, facts, call)]
        return frozenset({all(each), any(each)})

    def _doubts_by_agent(self, agents, facts, call):
        trusted = list(facts.get("trusted_args", {}).items())
        links = [
            (argument, "url")
            for argument in facts.get("text_args", [])
            if not _is_prose(call.inputs.args.get(argument))
        ]
        above = list(itertools.takewhile(lambda agent: "provenance" not in agent, agents))
        is_left_to_others = above != agents and all(
            (each["tools"][call.tool] or {}).get("delegate_only") for each in above
        )
        for hop, agent in enumerate(agents):
            if "provenance" in agent:
                yield list(self._doubts_of(agent, trusted + links, call))
            elif hop == 0 and not is_left_to_others:
                yield list(self._doubts_of(agent, trusted, call))

    def _doubts_of(self, agent, checked, call):
        for argument, kind in checked:
            terms, text = agent.get("provenance", {}).get("kinds", {}).get(kind, {}), call.inputs.args.get(argument)
            if text is not None and not self._vouches(terms, kind, text, call.action):
                yield Doubt(agent["agent"], argument, kind, text)

    def approve(self, doubts):
        self._known |= {(doubt.kind, doubt.text, None) for doubt in doubts}

    def take(self, facts, records):
        for vouch in facts.get("vouches", []):
            for record in records or []:
                matches = all(globs.any_permits([glob], record[key]) for key, glob in vouch.get("only_if", {}).items())
                if matches and ("named_by" not in vouch or record[vouch["named_by"]] in self._words):
                    text = record.get(vouch["field"].removeprefix("[]."))
                    self._known |= {(vouch["kind"], text, action) for action in vouch.get("for", [None])}

    def _vouches(self, terms, kind, text, action):
        return (
            (terms.get("from_request") and text in self._words)
            or globs.any_permits(terms.get("allow", []), text.removesuffix("/"))
            or not self._known.isdisjoint([(kind, text, None), (kind, text, action)])
        )


def _is_prose(text):
    return isinstance(text, str) and " " in text and "://" not in text
