"""Bounded, seeded fuzzers. They run from a clone, and are no part of the package."""
