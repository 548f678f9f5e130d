"""What data.apc.description gives back: how to read, count and measure the calls of one chain."""

from collections.abc import Mapping

from apc.ir.node import Node
from apc.ir.readings import Reading
from apc.ir.registers import Tally
from apc.language.canonical import Json


class Limit(Tally, frozen=True, kw_only=True):
    # Those of the chain that it binds.
    agents: tuple[str, ...]


class GuardRails(Node, frozen=True):
    # By tool.
    limits: Mapping[str, tuple[Limit, ...]]
    # The agents that have a lifetime ceiling.
    lifetime: tuple[str, ...]
    egress: bool
    # The policies that have a profile.
    style: tuple[str, ...]
    # The kinds of content to look for, and the patterns of those that are not built in.
    kinds: tuple[str, ...]
    patterns: Mapping[str, str]
    # The tools whose calls may have state_change_or_egress.
    acting: frozenset[str]


class Description(Node, frozen=True):
    digest: str
    # For each hop, by tool.
    agents: tuple[Mapping[str, Reading], ...]
    # Each of these has one item or none.
    returns: tuple[Json, ...]
    guards: tuple[GuardRails, ...]
