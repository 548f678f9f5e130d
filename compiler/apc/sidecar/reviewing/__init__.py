"""Approval requests, and what reviewers answer."""
