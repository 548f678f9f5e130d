"""`egress` as regexes over whole resources, so that it is asked of them as a scope is."""

import re
from collections.abc import Sequence

from apc.ir.readings import Template

# What the Rego library takes for a host at all, in lower case.
READABLE = r"[a-z0-9_.\-]+|[0-9a-f:]+"
_PREFIX = "host:"
_NO_HOST = "(?:[^hH].*|[hH](?:[^oO].*|[oO](?:[^sS].*|[sS](?:[^tT].*|[tT](?:[^:].*)?)?)?)?)?"
# OPA lowers these two to ASCII letters as well.
_OTHER_CAPITALS = {"i": "\u0130", "k": "\u212a"}
_LETTERS = rf"a-zA-Z0-9_\-{''.join(_OTHER_CAPITALS.values())}"
_PORT = "(?::[0-9]+)?"
# A resource is readable in one of three forms, and from the first two a last dot and a port are dropped.
_DOTTED = rf"[{_LETTERS}.]+\.{_PORT}"
_PLAIN = f"[{_LETTERS}.]*[{_LETTERS}]{_PORT}"
_IPV6 = "[0-9a-fA-F]*:(?:[0-9a-fA-F:]*[a-fA-F:][0-9a-fA-F:]*)?"


def may_give_a_host(templates: Sequence[Template]) -> bool:
    starts = (template[0].lower() if template and isinstance(template[0], str) else "" for template in templates)
    return any(_PREFIX.startswith(start[: len(_PREFIX)]) for start in starts)


def permitted_resources(regex: str) -> list[str]:
    """A resource passes if it matches all."""
    globs = regex.removeprefix("^(?s:").removesuffix(")$").replace(".*", "[^/]*")
    listed = re.sub(r"(?<!\\)[a-z]", lambda m: f"[{m[0]}{m[0].upper()}{_OTHER_CAPITALS.get(m[0], '')}]", globs)
    name = listed.replace("[^/]", "[^/:]")
    hosts = (
        f"{_DOTTED}|{_PLAIN}|{_IPV6}",
        rf"(?:{name})\.{_PORT}|{_PLAIN}|{_IPV6}",
        f"{_DOTTED}|(?:{name}){_PORT}|{_IPV6}",
        f"{_DOTTED}|{_PLAIN}|{listed}",
    )
    return [f"{_NO_HOST}|[hH][oO][sS][tT]:(?:{host})(?:/.*)?" for host in hosts]
