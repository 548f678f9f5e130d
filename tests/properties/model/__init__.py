"""A second, naive reading of the manifest language, to hold the product against.

It imports nothing from apc, keeps the whole history and recomputes every count from it.
It takes valid manifests only, and leaves out most resource filters and most of JSON Schema.
"""
