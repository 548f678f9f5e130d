"""Counting and measuring for the guard rails. Whether a count or a measurement is too much is OPA's to say."""
