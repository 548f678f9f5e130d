"""Validated documents to an OPA bundle and its JSON Schemas."""
