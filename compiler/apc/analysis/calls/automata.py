from apc.language.automata import Unsupported, automaton, literal, matches, partition

__all__ = ["Unsupported", "automaton", "literal", "matches", "partition"]
