"""Regular expressions as automata, to find every way in which one text can match several globs at once.

The syntax is what language/globs.py writes, and enough besides for the `pattern` of most schemas.
"""

import re
import string
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache, partial
from operator import call
from typing import NamedTuple

from apc.errors import OutOfReach

MOST_STATES = 3000

_TOKEN = re.compile(r"\(\?[is]*:|\[\^?(?:\\.|[^\]\\])+\]|\\.|\{[0-9]{1,3}(?:,[0-9]{0,3})?\}|.", re.DOTALL)
_CLASS_ITEM = re.compile(r"(\\.|.)(?:-(\\.|.))?", re.DOTALL)
_SHORTHANDS = {"d": string.digits, "w": string.ascii_letters + string.digits + "_", "s": " \t\n\r\f"}
_REPEATS = {"*": (0, None), "+": (1, None), "?": (0, 1)}
# Examples are spelled with the first of these that will do.
_PREFERRED = "xyz" + string.ascii_lowercase + "123456789" + string.printable
_LAST_CASED_LETTER = 0x1F000


class Unsupported(ValueError):
    """Only a schema's own pattern can cause this."""


class _Chars(NamedTuple):
    members: frozenset[str]
    negated: bool = False

    def has(self, char: str) -> bool:
        return (char in self.members) != self.negated

    def meets(self, other: "_Chars") -> bool:
        listed, rest = (other, self) if self.negated else (self, other)
        return listed.negated or any(map(rest.has, listed.members))


_ANY = _Chars(frozenset(), negated=True)


class Automaton:
    """Built by Thompson's construction, and made deterministic as it is walked. State 0 is the start."""

    def __init__(self, regex: str) -> None:
        self._tokens = _TOKEN.findall(regex)
        self._free: dict[int, list[int]] = defaultdict(list)
        self._edges: dict[int, tuple[_Chars, int]] = {}
        self._closures: dict[int, frozenset[int]] = {}
        self._nodes = 1
        end, self._final = self._alternatives(0, 0, ignore_case=False)
        if end != len(self._tokens):
            raise Unsupported(regex)
        self.char_sets = {chars for chars, _ in self._edges.values()}
        # From one of these, any rest matches. Forgetting all else there keeps products of automata small.
        self._sure = {
            node
            for node, (chars, to) in self._edges.items()
            if chars == _ANY and {node, self._final} <= self._closure(to)
        }
        self._sets = [self._closure(0)]
        self._numbers = {self._sets[0]: 0}
        self._steps: dict[tuple[int, str], int] = {}

    def step(self, state: int, char: str) -> int:
        if (state, char) not in self._steps:
            edges = (self._edges[node] for node in self._sets[state] if node in self._edges)
            nodes = frozenset[int]().union(*(self._closure(to) for chars, to in edges if chars.has(char)))
            if self._final in nodes and not self._sure.isdisjoint(nodes):
                nodes = frozenset((min(self._sure), self._final))
            if nodes not in self._numbers:
                self._numbers[nodes] = len(self._sets)
                self._sets.append(nodes)
            self._steps[state, char] = self._numbers[nodes]
        return self._steps[state, char]

    def steps(self, chars: Iterable[str], state: int) -> list[int]:
        return [self.step(state, char) for char in chars]

    def accepts(self, state: int) -> bool:
        return self._final in self._sets[state]

    def is_dead(self, state: int) -> bool:
        return not self._sets[state]

    def overlaps(self, other: "Automaton") -> bool:
        """It walks pairs of nodes, and not of sets of nodes, so the work is at most the product of their sizes."""
        seen = set(waiting := [(0, 0)])
        while waiting:
            own, theirs = waiting.pop()
            following = [(node, theirs) for node in self._free.get(own, ())]
            if not following or own in self._edges:
                following += [(own, node) for node in other._free.get(theirs, ())]
            if own in self._edges and theirs in other._edges and self._edges[own][0].meets(other._edges[theirs][0]):
                following.append((self._edges[own][1], other._edges[theirs][1]))
            waiting += (pair for pair in following if pair not in seen)
            seen.update(following)
        return (self._final, other._final) in seen

    def _closure(self, node: int) -> frozenset[int]:
        """Of the nodes that it leads to for free, those that read a character or accept."""
        if node not in self._closures:
            found = set(waiting := [node])
            while waiting:
                fresh = set(self._free.get(waiting.pop(), ())) - found
                found |= fresh
                waiting += fresh
            self._closures[node] = frozenset(each for each in found if each in self._edges or each == self._final)
        return self._closures[node]

    def _node_after(self, *nodes: int) -> int:
        self._nodes += 1
        for node in nodes:
            self._free[node].append(self._nodes)
        return self._nodes

    # Each of these reads from token `at`, builds on from `node`, and gives the next token and its last node.

    def _alternatives(self, at: int, node: int, *, ignore_case: bool) -> tuple[int, int]:
        ends, current = [], self._node_after(node)
        while at < len(self._tokens) and self._tokens[at] != ")":
            if self._tokens[at] == "|":
                ends.append(current)
                at, current = at + 1, self._node_after(node)
            else:
                at, current = self._repeated(at, current, ignore_case)
        return at, self._node_after(*ends, current)

    def _repeated(self, at: int, node: int, ignore_case: bool) -> tuple[int, int]:
        entry = self._node_after(node)
        after, last = self._single(at, entry, ignore_case)
        if after == len(self._tokens) or (repeat := _repeat(self._tokens[after])) is None:
            return after, last
        fewest, most = repeat
        exits = [node] if fewest == 0 else []
        for count in range(1, max(fewest, 1) if most is None else most):
            exits += [last] if count >= fewest else []
            entry = self._node_after(last)
            last = self._single(at, entry, ignore_case)[1]
        if most is None:
            self._free[last].append(entry)
        return after + 1, self._node_after(*exits, last)

    def _single(self, at: int, node: int, ignore_case: bool) -> tuple[int, int]:
        token = self._tokens[at]
        if token in ("^", "$"):
            return at + 1, self._node_after(node)
        if token.startswith("("):
            end, last = self._alternatives(at + 1, node, ignore_case=ignore_case or "i" in token)
            return end + 1, last
        last = self._node_after()
        self._edges[node] = (_chars(token, ignore_case), last)
        return at + 1, last


def _repeat(token: str) -> tuple[int, int | None] | None:
    if token.startswith("{") and len(token) > 1:
        fewest, comma, most = token[1:-1].partition(",")
        return int(fewest), int(most or fewest) if most or not comma else None
    return _REPEATS.get(token)


def _chars(token: str, ignore_case: bool) -> _Chars:
    if token == ".":
        return _ANY
    if token == r"[^\s\S]":
        return _Chars(frozenset())
    if token in _REPEATS:
        raise Unsupported(token)
    if token.startswith("[") and len(token) > 1:
        negated = token.startswith("[^")
        ranges = _CLASS_ITEM.findall(token[1 + negated : -1])
        spans = (map(chr, range(ord(low[-1]), ord(high[-1]) + 1)) if high else _spelled(low) for low, high in ranges)
        return _Chars(frozenset().union(*spans), negated)
    return _Chars(_case_variants(token[-1]) if ignore_case else frozenset(_spelled(token)))


def _spelled(token: str) -> str:
    if len(token) == 1 or not token[1].isalnum():
        return token[-1]
    if token[1] not in _SHORTHANDS:
        raise Unsupported(token)
    return _SHORTHANDS[token[1]]


def _folded(char: str) -> str:
    """Unicode's simple case folding, which is what RE2 ignores."""
    return next((form for form in (char.casefold(), char.lower()) if len(form) == 1), char)


@cache
def _case_classes() -> dict[str, set[str]]:
    classes: dict[str, set[str]] = {}
    for char in map(chr, range(_LAST_CASED_LETTER)):
        if (folded := _folded(char)) != char:
            classes.setdefault(folded, {folded}).add(char)
    return classes


def _case_variants(char: str) -> frozenset[str]:
    # The table takes a while to build, and in ASCII only these two have a third form.
    if char.isascii():
        return frozenset(char.lower() + char.upper() + {"k": "\u212a", "s": "\u017f"}.get(char.lower(), ""))
    return frozenset(_case_classes().get(_folded(char), char))


@lru_cache(maxsize=4096)
def automaton(regex: str) -> Automaton:
    return Automaton(regex)


@lru_cache(maxsize=65536)
def matches(regex: str, text: str) -> bool:
    machine, state = automaton(regex), 0
    for char in text:
        state = machine.step(state, char)
    return machine.accepts(state)


def literal(text: str) -> str:
    return "".join(char if char.isalnum() else f"\\{char}" for char in text)


@lru_cache(maxsize=4096)
def partition(domain: str, regexes: tuple[str, ...]) -> dict[frozenset[str], str]:
    """Each set of `regexes` that some text of `domain` matches, and no others, with the shortest such text."""
    machines = [automaton(regex) for regex in (domain, *regexes)]
    alphabet = _alphabet(machines)
    texts, found = {(0,) * len(machines): ""}, dict[frozenset[str], str]()
    # Most machines are in few states, so each row of steps is worked out once.
    rows = [cache(partial(machine.steps, alphabet)) for machine in machines]
    for states in (waiting := list(texts)):
        if machines[0].accepts(states[0]):
            matched = (
                r for r, machine, state in zip(regexes, machines[1:], states[1:], strict=True) if machine.accepts(state)
            )
            found.setdefault(frozenset(matched), texts[states])
        for char, following in zip(alphabet, zip(*map(call, rows, states), strict=True), strict=True):
            if following not in texts and not machines[0].is_dead(following[0]):
                texts[following] = texts[states] + char
                waiting.append(following)
        if len(texts) > MOST_STATES:
            raise OutOfReach(f"its globs take more than {MOST_STATES:,} states")
    return found


@lru_cache(maxsize=4096)
def overlap(one: str, other: str) -> bool:
    """Whether some text matches both."""
    return automaton(one).overlaps(automaton(other))


def _alphabet(machines: Sequence[Automaton]) -> list[str]:
    """One character for each kind that the automata can tell apart."""
    char_sets = list(set().union(*(machine.char_sets for machine in machines)))
    named = set().union(*(chars.members for chars in char_sets))
    unnamed = next(char for char in map(chr, range(0x4E00, 0xA000)) if char not in named)
    kinds: dict[tuple[bool, ...], str] = {}
    for char in (*_PREFERRED, *sorted(named), unnamed):
        kinds.setdefault(tuple(chars.has(char) for chars in char_sets), char)
    return list(kinds.values())
