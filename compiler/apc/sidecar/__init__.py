"""Keeps each session's state and evidence, and asks OPA about every proposal. It holds no policy."""
