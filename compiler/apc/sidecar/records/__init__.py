"""The evidence: a hash chain for each session, and one for the store."""
