"""Schemathesis against an `apc serve` of its own."""
