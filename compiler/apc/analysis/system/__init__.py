"""All sessions of one agent as a transition system, under one policy or under two in step.

Each part of the IR is encoded exactly, or allows more than can happen and says so with `approximate`. So whatever
no run of the system does, no session does.
"""
