"""YAML with positions to validated, typed documents."""
