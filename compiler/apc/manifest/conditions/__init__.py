"""Parsing conditions. They look like Python and are read with `ast`, but are never run as Python."""
