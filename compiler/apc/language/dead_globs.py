"""Globs of resources that cannot match what their author meant."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from apc.language import automata, globs
from apc.language.glob_syntax import Mistake, foreign_syntax
from apc.language.resource_forms import Form
from apc.language.respelling import CAUSES, EXAMPLES, VARIABLE, likely_filter, respelled
from apc.language.text import is_one_edit_apart, shortened
from apc.language.vocabulary import USUAL_PREFIXES

# Neither a drive letter nor the scheme of a URL.
_PREFIX = re.compile(r"(?!https?://)([\w.+-]{2,}):")
# As Claude Code's settings have it: Bash(git push:*), WebFetch(domain:example.com).
_WRAPPED = re.compile(r"[A-Z]\w+\((?:domain:)?(.*)\)")
_PARENT_SEGMENT = re.compile(r"(?<![^/\\:])\.\.(?![^/\\])")
_SHELL_OPERATOR = re.compile(r"\||&&|; | >|>/")
_QUOTED_OR_OPAQUE = re.compile(r"'[^']*'?|<opaque.*")
_PORT = re.compile(r"[^:]*\*:[0-9*]+")
_CORRECTLY_SPELLED = {prefixes[0] for prefixes in USUAL_PREFIXES.values()}


@lru_cache(maxsize=4096)
def mistake_in(
    glob: str, siblings: frozenset[str], forms: tuple[Form, ...], *, permits: bool, may_wait: bool
) -> Mistake | None:
    """`siblings` are the globs of its list, and `forms` those of the resources that it is held against.

    A glob that `may_wait` can be about a system that no tool has yet, so it is wrong only if it misses one narrowly.
    """
    if mistake := foreign_syntax(glob):
        return mistake
    own = [form for form in forms if form.start and glob.lower().startswith(form.start.lower())]
    if mistake := _misread(glob, own or [form for form in forms if not form.start], permits):
        return mistake
    # A template with no start of its own, such as `{id}`, could give anything, and must not excuse a slip.
    if _can_match(glob, [form for form in forms if form.start] if own else forms, permits):
        return None if permits else _missed_beside(glob, siblings, own)
    for spelled, form in _respellings(glob, own, forms, permits):
        if spelled != glob and _can_match(spelled, [form], permits):
            return Mistake(f"can match nothing, since {_cause(form, own)}", f"write `{spelled}`")
    filled = next((form for form in own if form.filter is not None), None)
    if may_wait and not filled and (_PREFIX.match(glob) or glob.startswith("*")):
        return None
    if filled:
        return Mistake(f"can match nothing, since {_cause(filled, own)}", _like(filled))
    starts = ", ".join(f"`{start}`" for start in dict.fromkeys(form.start for form in forms if form.start))
    advice = f"the resources here start with {shortened(starts, 200)}" if starts else "give a tool a `resource`"
    return Mistake("can match no tool's resource", f"{advice}; mend the glob, or remove it")


def _can_match(glob: str, forms: Sequence[Form], permits: bool) -> bool:
    regex = globs.permitting([glob]) if permits else globs.forbidding([glob])
    return not _PARENT_SEGMENT.search(glob) and any(automata.overlap(regex, form.regex) for form in forms)


def _missed_beside(glob: str, siblings: frozenset[str], own: Sequence[Form]) -> Mistake | None:
    """One prefix may have several filters. An absolute path says nothing of relative ones, so those are left out."""
    missed = [form for form in own if form.filter not in ("", "relpath", None) and not _can_match(glob, [form], False)]
    for spelled, form in _respellings(glob, missed, (), False) if missed else ():
        if _can_match(spelled, [form], False):
            message = f"misses the tools with the filter `{form.filter}`, since {_cause(form, own)}"
            return None if spelled in siblings else Mistake(message, f"write `{spelled}`, or add it")
    return None


def _misread(glob: str, own: Sequence[Form], permits: bool) -> Mistake | None:
    """Some odd resource could match these, but not the ones that they were written for."""
    if glob.endswith("/") and not permits and not any(form.filter == "host" or form.start == glob for form in own):
        meant = next(
            (form.start + respelled(glob[len(form.start) :], form.filter or "", permits=False) for form in own),
            f"{glob}**",
        )
        return Mistake("ends in `/`, so it does not match what is in that folder", f"write `{meant}`")
    for form in own:
        text = glob[len(form.start) :]
        meant = form.start + respelled(text, form.filter or "", permits=permits)
        if form.start and re.search(rf"[,|; ] *{re.escape(form.start)}", text) and form.filter != "shell":
            return Mistake("is several globs in one text", "make each an item of the list")
        if (form.filter in ("path", "relpath") and VARIABLE.search(text)) or (
            form.filter == "host" and _PORT.fullmatch(text)
        ):
            return Mistake(f"misses what it is meant for, since {CAUSES[form.filter]}", f"write `{meant}`")
        is_command = form.filter == "shell" or form.prefix in USUAL_PREFIXES["shell"]
        if is_command and (mistake := _misread_command(form, text)):
            return mistake
    return None


def _misread_command(form: Form, text: str) -> Mistake | None:
    if found := re.fullmatch(r"(.*[^*]):\*+", text):
        command = form.start + found[1]
        advice = f"write `{command}` and `{command} **`; if the colon is part of the command, write `{command}:?*`"
        return Mistake("ends in `:*`, which here is a colon and then anything", advice)
    if form.filter == "shell" and (found := _SHELL_OPERATOR.search(_QUOTED_OR_OPAQUE.sub("", text))):
        advice = f"write one glob for each command, and `{form.start}<opaque: redirection>` for a redirection"
        return Mistake(f"has `{found[0].strip(' /')}`, but {CAUSES['shell']}", advice)
    if form.filter == "shell" and re.search(r"(?<![^ /])\.\.(?![^ /])", text):
        meant = form.start + respelled(text, "shell", permits=False)
        return Mistake("has `..`, which a command shows as one character", f"write `{meant}`")
    return None


def _respellings(glob: str, own: Sequence[Form], forms: Sequence[Form], permits: bool) -> Iterator[tuple[str, Form]]:
    """The likeliest first."""
    if own:
        texts = [(form, glob[len(form.start) :].strip()) for form in own]
    elif prefix := _PREFIX.match(glob):
        meant = (form for form in forms if _is_meant_by(prefix[1].lower(), form))
        texts = [(form, glob[prefix.end() :]) for form in meant if form.start == f"{form.prefix}:"]
    else:
        text = wrapped[1] if (wrapped := _WRAPPED.fullmatch(glob)) else glob
        wanted = likely_filter(text)
        ranked = sorted(forms, key=lambda form: (not (form.filter or "").endswith(wanted), bool(form.filter)))
        texts = [(form, text) for form in ranked if not glob.startswith("*") and form.filter is not None]
    for form, text in texts:
        spelled = form.start + respelled(text, form.filter or "", permits=permits)
        yield from ((each, form) for each in (spelled, spelled.lower(), f"{spelled}/**") if form.filter is not None)


def _is_meant_by(prefix: str, form: Form) -> bool:
    if prefix in USUAL_PREFIXES.get((form.filter or "").removeprefix("rel"), ()) and prefix not in _CORRECTLY_SPELLED:
        return True
    is_long = min(len(prefix), len(form.prefix)) > 2
    return is_long and prefix not in _CORRECTLY_SPELLED and is_one_edit_apart(prefix, form.prefix.lower())


def _like(form: Form) -> str:
    examples = ", ".join(f"`{form.start}{example}`" for example in EXAMPLES.get(form.filter or "", ()))
    return f"write it as in {examples}, or remove it" if examples else "hold it against the template, or remove it"


def _cause(form: Form, own: Sequence[Form]) -> str:
    if form not in own and form.start:
        return f"such a resource starts with `{form.start}`"
    return CAUSES.get(form.filter or "", "its template gives nothing of that form, and no `..` segment")
