"""Putting a decision in front of a Python function, for the decorator and the framework adapters."""
