"""Zed and opencode turn tools on and off in tables, far from their servers' entries. This reads those as filters."""

from collections.abc import Collection, Iterator

from apc.integrations.mcp.restrictions import Filter, Rule
from apc.language.canonical import Json
from apc.language.paths import value_at


def _table(value: object, *path: str) -> Json:
    return found if isinstance(found := value_at(value, *path), dict) else {}


def of_zed(settings: Json) -> Filter:
    """What both its default profile and its permissions leave on."""
    agent = settings.get("agent")
    profile = _table(agent, "profiles", str(value_at(agent, "default_profile")))
    chosen = {
        f"{server}/{tool}": bool(is_on)
        for server in _table(profile, "context_servers")
        for tool, is_on in _table(profile, "context_servers", server, "tools").items()
    }
    has_all = profile.get("enable_all_context_servers", "context_servers" not in profile)
    default = value_at(agent, "tool_permissions", "default")
    permitted = {
        name.removeprefix("mcp:").replace(":", "/", 1): (value_at(own, "default") or default) != "deny"
        and not value_at(own, "always_deny")
        for name, own in _table(agent, "tool_permissions", "tools").items()
        if name.startswith("mcp:")
    }
    return _switched(chosen, others_are_on=bool(has_all)) & _switched(permitted, others_are_on=default != "deny")


def _switched(tools: dict[str, bool], *, others_are_on: bool) -> Filter:
    on, off = (tuple(name for name in tools if tools[name] is wanted) for wanted in (True, False))
    return Filter(() if others_are_on else (on,), off)


def of_opencode(settings: Json, servers: Collection[str]) -> Filter:
    """Its default agent's rules follow the file's. Its versions differ in which key they read, so each one holds."""
    agent = str(settings.get("default_agent", "build"))
    levels = (settings, _table(settings, "agent", agent), _table(settings, "agents", agent))
    rule_lists = (
        tuple(rule for level in levels for rule in _opencodes_rules(level.get(key), servers))
        for key in ("tools", "permission", "permissions")
    )
    return Filter(rule_lists=tuple(rule_lists))


def _opencodes_rules(written: object, servers: Collection[str]) -> Iterator[Rule]:
    """The resource of a server's tool is always `*`, so a rule for any other concerns only the client's own tools."""
    if isinstance(written, list):
        effects = [
            (str(value_at(each, "action")), value_at(each, "effect"))
            for each in written
            if value_at(each, "resource") == "*"
        ]
    else:
        effects = list(written.items()) if isinstance(written, dict) else [("*", written)]
    for pattern, by_resource in effects:
        effect = by_resource.get("*") if isinstance(by_resource, dict) else by_resource
        if effect in (False, "deny"):
            yield Rule(f"{pattern}_*" if pattern in servers else pattern, is_on=False)
        elif effect in (True, "allow", "ask"):
            yield Rule(pattern, is_on=True)
