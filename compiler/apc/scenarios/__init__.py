"""Scenario files: a fully compromised model, played against the real gate."""
