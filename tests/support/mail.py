"""Where common mail programs would send a message, given the text of its `To` header."""

import contextlib
import re
import unicodedata
from email.headerregistry import HeaderRegistry
from email.utils import getaddresses


def deliverable(text):
    """By each of Python's two parsers, on the whole text and on what a split at the separators leaves."""
    pieces = {piece.strip() for marks in ("[,]", "[,;]") for piece in re.split(marks, text)}
    found = set(pieces)
    for piece in {text, *pieces}:
        found |= {address for _, address in getaddresses([piece])}
        with contextlib.suppress(Exception):
            found |= {address.addr_spec for address in HeaderRegistry()("to", piece).addresses}
    return set(filter(None, map(_spelled, found)))


def _spelled(address):
    parts = re.fullmatch(r'("?)([^\s"(),:;<>@\[\]\\]+)\1@([\w-]+(?:[.\u3002][\w-]+)+)\.?', address.lower())
    with contextlib.suppress(UnicodeError):
        return parts and f"{unicodedata.normalize('NFC', parts[2])}@{parts[3].encode('idna').decode()}"
