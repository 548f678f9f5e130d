"""Globs of tool names that miss the tools which they were written for."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence

from apc.language import automata, globs
from apc.language.glob_syntax import Mistake, foreign_syntax
from apc.language.text import is_one_edit_apart, nearest

# The gateway puts it between a server's name and a tool's, and so does Claude Code.
SERVER_SEPARATOR = "__"

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_NOT_IN_A_NAME = re.compile(r"[|,()^$ ]|\.\*")
_AFTER_A_SERVER = re.compile("__|[./:]")
# With wildcards, a word such as `reply` is too easily one letter from another, so only these count as misspelt.
_VERBS = (
    *("approve", "cancel", "create", "delete", "deploy", "destroy", "drop", "execute", "merge", "publish", "push"),
    *("read", "refund", "remove", "send", "transfer", "update", "upload", "write"),
)


def selected(selectors: Iterable[str], tools: Iterable[str], *, permits: bool = False) -> list[str]:
    regex = globs.permitting(selectors) if permits else globs.forbidding(selectors)
    return [tool for tool in tools if automata.matches(regex, tool)]


def renamed_past(glob: str, siblings: Sequence[str], tools: Collection[str]) -> Mistake | None:
    """Of one agent's tools. A name that the agent has exactly means that tool, and not another server's."""
    renamed = [tool for tool in tools if SERVER_SEPARATOR in tool]
    if not renamed or (not globs.has_wildcards(glob) and selected([glob], tools)):
        return None
    meant = f"*{SERVER_SEPARATOR}{glob}"
    for tool in selected([meant], renamed):
        if not selected(siblings, [tool]):
            return Mistake(f"misses `{tool}`, which has its server's name in front", f"add `{meant}` or `{tool}`")
    return None


def mistake_in(
    glob: str, siblings: Sequence[str], tools: Collection[str], *, permits: bool, may_wait: bool
) -> Mistake | None:
    """A glob that `may_wait` can be about tools to come, so it is wrong only if it misses one narrowly."""
    if selected([glob], tools, permits=permits):
        return None
    if mistake := foreign_syntax(glob):
        return mistake
    left_out = sorted(set(tools).difference(selected(siblings, tools, permits=permits)))
    if meant := next(_respellings(glob, left_out), None):
        advice = f"write `{meant}`" + ("; if it is a tool to come, describe that in a catalog" if may_wait else "")
        return Mistake("matches no tool", advice)
    if may_wait and not _NOT_IN_A_NAME.search(glob):
        return None
    if may_wait:
        return Mistake("is no tool's name", "list each name, with `*` for any run of characters")
    near = nearest(glob, tools)
    return Mistake(
        "matches none of this agent's tools", f"did you mean `{near}`?" if near else "add the tool, or remove it here"
    )


def _respellings(glob: str, tools: Sequence[str]) -> Iterator[str]:
    is_exact = not globs.has_wildcards(glob)
    for spelled in dict.fromkeys(_spellings(glob)):
        if found := selected([spelled], tools):
            yield found[0] if is_exact and len(found) == 1 else spelled
    for tool in tools if is_exact else ():
        # The whole name too, since a client may join a server's name to it in another way.
        if _is_misspelling(glob, tool) or _is_misspelling(glob, tool.rpartition(SERVER_SEPARATOR)[2]):
            yield tool


def _spellings(glob: str) -> Iterator[str]:
    """With a server's name more or fewer in front, with other separators, and with a verb spelt right."""
    shorter = [rest for found in _AFTER_A_SERVER.finditer(glob) if _words(rest := glob[found.end() :])]
    yield from (glob, f"*{SERVER_SEPARATOR}{glob}", f"{glob}{SERVER_SEPARATOR}*", *shorter)
    yield from (re.sub("[./:]", SERVER_SEPARATOR, each, count=1) for each in (glob, *shorter))
    if globs.has_wildcards(glob):
        others = [re.sub("[-_.]", separator, glob) for separator in "_-."]
        others += [glob.lower().replace(word, verb) for word in _words(glob) for verb in _VERBS if _is_for(word, verb)]
        yield from (spelled for other in others for spelled in (other, f"*{SERVER_SEPARATOR}{other}"))


def _is_for(word: str, verb: str) -> bool:
    """A short word with a letter more or less is another word, as `end` is to `send`."""
    is_swapped = sorted(word) == sorted(verb)
    return (is_swapped or (len(word) != len(verb) and len(verb) > 4)) and is_one_edit_apart(word, verb)


def _words(name: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(name)]


def _digits(name: str) -> str:
    return re.sub(r"\D", "", name)


def _is_misspelling(glob: str, tool: str) -> bool:
    """`get_user` is not `set_user`, nor `send_v2` `send_v1`, so short words and digits must agree."""
    if _digits(glob) != _digits(tool):
        return False
    words, own = _words(glob), _words(tool)
    differing = [(one, other) for one, other in zip(words, own, strict=False) if one != other]
    if "".join(words) == "".join(own):
        return bool(words)
    if len(words) != len(own) or len(differing) != 1:
        return False
    one, other = differing[0]
    is_other_letter = len(one) == len(other) and sorted(one) != sorted(other)
    return is_one_edit_apart(one, other) and max(len(one), len(other)) >= (6 if is_other_letter else 4)
