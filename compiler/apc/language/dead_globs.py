"""Globs of resources that cannot match what their author meant."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from apc.language import automata, globs
from apc.language.glob_syntax import Mistake, foreign_syntax
from apc.language.misread_globs import misread
from apc.language.resource_forms import Form
from apc.language.respelling import CAUSES, EXAMPLES, evident_filter, likely_filter, respelled
from apc.language.text import is_one_edit_apart, shortened
from apc.language.vocabulary import USUAL_PREFIXES

# A single letter is a drive.
_PREFIX = re.compile(r"([\w.+-]{2,}):")
_ANY_PREFIX = re.compile(r"\A\*:(?!//)")
# As Claude Code's settings have it: Bash(git push:*), WebFetch(domain:example.com).
_WRAPPED = re.compile(r"[A-Z]\w+\((?:domain:)?(.*)\)")
_PARENT_SEGMENT = re.compile(r"(?<![^/\\:])\.\.(?![^/\\])")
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
    if mistake := misread(glob, siblings, own or [form for form in forms if not form.start], permits):
        return mistake
    # A template with no start of its own, such as `{id}`, could give anything, and must not excuse a typo.
    if _can_match(glob, [form for form in forms if form.start] if own else forms, permits):
        return None if permits else _missed_beside(glob, siblings, own, forms)
    for spelled, form in _respellings(glob, own, forms, permits):
        if spelled != glob and _can_match(spelled, [form], permits):
            advice = f"write `{spelled}`" + ("; if it is for a tool to come, add that beside it" if may_wait else "")
            is_covered = may_wait and spelled in siblings
            return None if is_covered else Mistake(f"can match nothing, since {_cause(form, own)}", advice)
    filled = next((form for form in own if form.filter is not None), None)
    if may_wait and not filled and (_split(glob)[0] or glob.startswith("*")):
        return None
    if filled:
        return Mistake(f"can match nothing, since {_cause(filled, own)}", _like(filled))
    starts = ", ".join(f"`{start}`" for start in dict.fromkeys(form.start for form in forms if form.start))
    advice = f"the resources here start with {shortened(starts, 200)}" if starts else "give a tool a `resource`"
    return Mistake("can match no tool's resource", f"{advice}; mend the glob, or remove it")


def _can_match(glob: str, forms: Sequence[Form], permits: bool) -> bool:
    regex = globs.permitting([glob]) if permits else globs.forbidding([glob])
    return not _PARENT_SEGMENT.search(glob) and any(automata.overlap(regex, form.regex) for form in forms)


def _missed_beside(glob: str, siblings: frozenset[str], own: Sequence[Form], forms: Sequence[Form]) -> Mistake | None:
    """It could match some resource, and yet misses those of a tool that it is about."""
    # An absolute path says nothing of relative ones.
    meant = [form for form in own if form.filter not in ("", "relpath", None)] if own else _evidently_meant(glob, forms)
    # `*:` is meant for a prefix, although it could match into the name.
    text = _ANY_PREFIX.sub("", glob)
    missed = [form for form in meant if not _can_match(glob if text == glob else form.start + text, [form], False)]
    for spelled, form in _respellings(glob, missed if own else (), missed, False):
        if _can_match(spelled, [form], False):
            which = f"filter `{form.filter}`" if own else f"prefix `{form.start}`"
            mistake = Mistake(
                f"misses the tools with the {which}, since {_cause(form, own)}", f"write `{spelled}`, or add it"
            )
            return None if spelled in siblings else mistake
    return None


def _respellings(glob: str, own: Sequence[Form], forms: Sequence[Form], permits: bool) -> Iterator[tuple[str, Form]]:
    """The likeliest first."""
    prefix, text = _split(glob)
    if own:
        texts = [(form, glob[len(form.start) :].strip()) for form in own]
    elif prefix or glob.startswith("*"):
        texts = [(form, text) for form in _evidently_meant(glob, forms)]
    else:
        wanted = likely_filter(text)
        ranked = sorted(forms, key=lambda form: (not (form.filter or "").endswith(wanted), bool(form.filter)))
        texts = [(form, text) for form in ranked]
    for form, text in texts:
        spelled = form.start + respelled(text, form.filter or "", permits=permits)
        yield from ((each, form) for each in (spelled, spelled.lower(), f"{spelled}/**") if form.filter is not None)


def _split(glob: str) -> tuple[str, str]:
    """Its prefix in lower case, which is empty if it names none, and the rest."""
    if found := _WRAPPED.fullmatch(glob):
        return "", found[1]
    found = None if evident_filter(glob) == "host" else _PREFIX.match(glob)
    return (found[1].lower(), glob[found.end() :]) if found else ("", _ANY_PREFIX.sub("", glob))


def _evidently_meant(glob: str, forms: Sequence[Form]) -> list[Form]:
    """Of a glob that starts as none of them does."""
    prefix, text = _split(glob)
    evident = evident_filter(text)
    if prefix:
        return [form for form in forms if form.start == f"{form.prefix}:" and _is_meant_by(prefix, evident, form)]
    return [form for form in forms if form.start and evident and form.filter == evident]


def _is_meant_by(prefix: str, evident: str | None, form: Form) -> bool:
    if prefix in _CORRECTLY_SPELLED:
        return False
    if prefix in USUAL_PREFIXES.get((form.filter or "").removeprefix("rel"), ()):
        return True
    # With one letter for another, `gce` is no typo for `gcs`, nor `post` for `host`.
    own = form.prefix.lower()
    is_other_word = len(prefix) == len(own) and sorted(prefix) != sorted(own) and evident != (form.filter or "")
    return min(len(prefix), len(own)) > 2 and is_one_edit_apart(prefix, own) and not is_other_word


def _like(form: Form) -> str:
    examples = ", ".join(f"`{form.start}{example}`" for example in EXAMPLES.get(form.filter or "", ()))
    return f"write it as in {examples}, or remove it" if examples else "hold it against the template, or remove it"


def _cause(form: Form, own: Sequence[Form]) -> str:
    if form not in own and form.start:
        return f"such a resource starts with `{form.start}`"
    return CAUSES.get(form.filter or "", "its template gives nothing of that form, and no `..` segment")
