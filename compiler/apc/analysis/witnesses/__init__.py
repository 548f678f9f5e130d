"""From a run of the system to a session that a real OPA has played.

Much of this is guesswork. A wrong guess can only cost a counterexample, since none counts before it is played.
"""
