"""The keys by which other clients' settings confine a server. Each is honoured, or else refused with a ValueError."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Any

from apc.language.canonical import Json
from apc.language.text import printable, shortened


def _folded(key: str) -> str:
    """Clients spell one key as `enabledTools` and as `enabled_tools`."""
    return re.sub(r"[\s_-]", "", key).casefold()


def _keys(names: str) -> set[str]:
    return set(map(_folded, names.split()))


_ONLY_TOOLS = _keys("tools includeTools enabledTools allowedTools")
_NOT_TOOLS = _keys("excludeTools excludedTools disabledTools disallowedTools deniedTools blockedTools")
_NOT_TOOLS |= _keys("tools.exclude permissions.deny")
_ONLY_SERVERS = _keys("mcp.allowed allowMCPServers enabledMcpjsonServers")
_NOT_SERVERS = _keys("mcp.excluded excludeMCPServers disabledMcpServers disabledMcpjsonServers")
_SANDBOX = _keys("sandbox sandboxEnabled tools.sandbox security.toolSandboxing")
# These describe a server, or set the client's own prompts, time-outs and login.
_HARMLESS_IN_ENTRY = _keys(
    "name title description comment note notes icon iconPath version gallery source settings remote dev watchPaths "
    "timeout initTimeout requestTimeout connectionTimeout startup_timeout_sec startup_timeout_ms tool_timeout_sec "
    "required trust autoApprove alwaysAllow alwaysLoad default_tools_approval_mode supports_parallel_tool_calls "
    "start_on_launch fromGalleryId remoteConfigured id displayName tags category author homepage metadata "
    "oauth oauth_resource auth scopes authProviderType targetAudience targetServiceAccount "
    "startup_readiness tool_input_schema_max_bytes"
)
# At the top of a file, `allowedTools` names the tools that the client does not ask about.
_HARMLESS_AT_TOP = _keys(
    "mcpServers servers inputs allowedTools tools.allowed permissions.allow permissions.defaultMode "
    "permissions.additionalDirectories permissions.disableBypassPermissionsMode enableAllProjectMcpServers mcp.inputs"
)
_SECTIONS = _keys("mcp tools permissions security admin admin.mcp")
_COMMENT = re.compile(r"[_#]|//|\$schema|\$comment")
_OF_SERVERS = re.compile(r"mcp|(^|^amp\.)tools\.")
_LIMIT = "(allow|deny|denied|block|includ|exclud|enabl|disabl|forbid|white|black|only|hid)"
_MAY_CONFINE = re.compile(
    rf"sandbox|polic|restrict|readonly|network|^permission|mcp.*permission|{_LIMIT}.*(tools?|servers?|mcp)$"
    rf"|(^|tools?|servers?|mcp)\.?{_LIMIT}(e|ed|list)?$"
)


@dataclass(frozen=True)
class Rule:
    """Turns on or off the tools whose SERVER_TOOL fits the pattern."""

    pattern: str
    is_on: bool

    def covers(self, full_name: str) -> bool:
        spelt = str if self.is_on else _loosely
        return any(fnmatchcase(spelt(name), spelt(self.pattern)) for name in (full_name, in_tool_names(full_name)))


@dataclass(frozen=True)
class Filter:
    """A name passes if it is in each list of `only`, and not in `never`. The lists may have wildcards."""

    only: tuple[tuple[str, ...], ...] = ()
    never: tuple[str, ...] = ()
    # In each list, the last rule that covers a tool must not turn it off.
    rule_lists: tuple[tuple[Rule, ...], ...] = ()

    def __and__(self, other: "Filter") -> "Filter":
        return Filter(self.only + other.only, self.never + other.never, self.rule_lists + other.rule_lists)

    def passes(self, name: str, server: str | None = None) -> bool:
        """`server` is that of a tool."""

        def is_in(patterns: Iterable[str], spelt: Callable[[str], str] = str) -> bool:
            found = _unqualified(map(spelt, patterns), server and spelt(server))
            return any(spelt(name) == each or fnmatchcase(spelt(name), each) for each in found)

        def is_left_on(rules: tuple[Rule, ...]) -> bool:
            return next((rule.is_on for rule in reversed(rules) if rule.covers(f"{server}_{name}")), True)

        is_listed = all(map(is_in, self.only)) and not is_in(self.never, _loosely)
        return is_listed and all(map(is_left_on, self.rule_lists))


def _loosely(name: str) -> str:
    """An exclusion that missed by a capital or a stray full stop would leave its tool on offer."""
    return unicodedata.normalize("NFKC", name).casefold().strip(".,; ")


def _unqualified(patterns: Iterable[str], server: str | None) -> Iterator[str]:
    """Clients write the server's name before a tool's in several ways."""
    for pattern in patterns:
        yield pattern
        for name in () if server is None else {server, in_tool_names(server)}:
            for prefix in (f"{name}__", f"{name}/", f"@{name}/", f"mcp_{name}_", f"mcp__{name}__", "mcp__*__"):
                yield pattern.removeprefix(prefix)
            if pattern in (f"mcp__{name}", f"mcp__{name}*", "mcp__*"):
                yield "*"


def in_tool_names(server: str) -> str:
    """Model providers take only these characters in a tool's name."""
    return re.sub(r"[^A-Za-z0-9_-]", "_", server)


@dataclass(frozen=True)
class Restrictions:
    """What the top of a settings file says of all its servers."""

    servers: Filter
    tools: Filter
    sandbox_key: str | None
    passed_over: list[str]


def of_file(document: Json, tables: Filter, *, is_general: bool) -> Restrictions:
    """A client's settings have many keys that concern no server, so an unknown one is judged by its name.

    In an editor's general settings, or in Codex's, only a key that mentions MCP concerns its servers.
    """
    settings = list(_settings(document))
    known = _ONLY_TOOLS | _NOT_TOOLS | _ONLY_SERVERS | _NOT_SERVERS | _SANDBOX | _HARMLESS_AT_TOP
    others = {key: value for key, value in settings if _folded(key) not in known and not _COMMENT.match(key)}
    unknown = [key for key in others if not is_general or _OF_SERVERS.search(_folded(key))]
    for key in unknown:
        if _MAY_CONFINE.search(_folded(key)) and not _confines_nothing(key, others[key]):
            raise _unknown(key)
    servers = _filter(settings, _ONLY_SERVERS, _NOT_SERVERS)
    tools = _filter(settings, _ONLY_TOOLS - _HARMLESS_AT_TOP, _NOT_TOOLS) & tables
    return Restrictions(servers, tools, _sandbox_key(settings), unknown)


def _confines_nothing(key: str, value: object) -> bool:
    if key == "permissions.ask" and isinstance(value, list):
        return not any("mcp" in str(rule).lower() or rule == "*" for rule in value)
    return value is True and _folded(key).endswith("enabled") and not re.search("sandbox|polic|restrict", _folded(key))


def of_entry(other_keys: Json, shared: Restrictions, *, is_local: bool) -> Filter:
    """The filter of a server's tools, from those keys of its entry that do not say how to reach it."""
    settings = [(key, value) for key, value in other_keys.items() if not _only_sets_prompts(key, value)]
    known = _ONLY_TOOLS | _NOT_TOOLS | _SANDBOX | _HARMLESS_IN_ENTRY
    for key, _ in settings:
        if _folded(key) not in known and not _COMMENT.match(key):
            raise _unknown(key)
    if sandbox := _sandbox_key(settings) or (shared.sandbox_key if is_local else None):
        raise ValueError(
            f"`{printable(sandbox)}` asks for a sandbox, and apc has none; "
            "start the server through a sandbox program in `command`, and remove the key"
        )
    return _filter(settings, _ONLY_TOOLS, _NOT_TOOLS) & shared.tools


def _only_sets_prompts(key: str, value: object) -> bool:
    """Codex has a table of tools under the key that others have for a list."""
    if key != "tools" or not isinstance(value, dict):
        return False
    harmless = {"approval_mode", "output_token_limit"}
    return all(isinstance(each, dict) and each.keys() <= harmless for each in value.values())


def _settings(section: Json, prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in section.items():
        if isinstance(value, dict) and _folded(prefix + key) in _SECTIONS:
            yield from _settings(value, f"{prefix}{key}.")
        elif value is not None:
            yield prefix + key, value


def _filter(settings: list[tuple[str, Any]], only_keys: set[str], never_keys: set[str]) -> Filter:
    only = (_names(key, value) for key, value in settings if _folded(key) in only_keys)
    never = (name for key, value in settings if _folded(key) in never_keys for name in _names(key, value))
    return Filter(tuple(only), tuple(never))


def _names(key: str, value: object) -> tuple[str, ...]:
    names = [value] if value == "*" else value
    if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
        raise ValueError(f"`{printable(key)}` must be a list of names, each in quotes")
    if key == "permissions.deny":  # Its other entries are the client's own tools, such as `Read`.
        spelled = (re.sub(r"\AMcp\((.*):(.*)\)\Z", r"mcp__\1__\2", name) for name in names)
        names = [name for name in spelled if name.lower().startswith("mcp__") or name == "*"]
    # `name(arguments)` stands for the whole tool.
    return tuple(spelling.strip() for name in names for spelling in dict.fromkeys([name, name.partition("(")[0]]))


def _sandbox_key(settings: list[tuple[str, Any]]) -> str | None:
    asking = (key for key, value in settings if value is not False and value != {"enabled": False})
    return next((key for key in asking if _folded(key) in _SANDBOX), None)


def _unknown(key: str) -> ValueError:
    shown = shortened(printable(key), 80)
    return ValueError(f"apc cannot honour the key `{shown}`, which may confine a server; remove it to go without")
