"""Transition systems over z3, and proofs about them. Nothing here knows what a manifest is."""
