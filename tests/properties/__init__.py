"""Seeded property tests against the real OPA. APC_PROPERTY_SEEDS=N runs N seeds of each."""
