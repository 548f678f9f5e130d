"""Globs that some odd resource could match, but not the ones that they were written for."""

import re
from collections.abc import Collection, Sequence

from apc.language.glob_syntax import COLON_AND_ANYTHING, Mistake
from apc.language.globs import has_wildcards
from apc.language.resource_forms import Form
from apc.language.respelling import CAUSES, HOME_INSIDE, PARENT_IN_A_COMMAND, SHELL_VARIABLE, VARIABLE, respelled
from apc.language.vocabulary import USUAL_PREFIXES

_PORT = re.compile(r"[^:]*\*:[0-9*]+")
_NEXT_GLOB = re.compile(r"[|,;] ?[*/~]")
_SHELL_OPERATOR = re.compile(r"\||&&| &\Z|; |(?<=\w);(?=\w)|>>|[ *]> | >|>/")
_QUOTED_OR_OPAQUE = re.compile(r"'[^']*'?|<opaque.*")
_ASSIGNMENT = re.compile(r"(?:export|unset|declare|typeset|readonly|local)(?![\w.-])|\*[A-Z_]{2,}=")


def misread(glob: str, siblings: Collection[str], own: Sequence[Form], permits: bool) -> Mistake | None:
    """`own` are the forms that start as it does."""
    for form in own:
        text = glob[len(form.start) :]
        if mistake := _of_command(form, text, siblings) if _is_command(form) else _of_name(form, text, permits):
            return mistake
    return _of_folder(glob, own) if glob.endswith("/") and not permits else None


def _is_command(form: Form) -> bool:
    return form.filter == "shell" or form.prefix in USUAL_PREFIXES["shell"]


def _of_folder(glob: str, own: Sequence[Form]) -> Mistake | None:
    """A command may end in `/`, and a host that does gets a better message."""
    texts = [(form, glob[len(form.start) :]) for form in own]
    if any(_is_command(form) or form.filter == "host" or text in ("", "/") for form, text in texts):
        return None
    meant = (form.start + respelled(text, form.filter or "", permits=False) for form, text in texts)
    return Mistake("ends in `/`, so it does not match what is in that folder", f"write `{next(meant, glob + '**')}`")


def _of_name(form: Form, text: str, permits: bool) -> Mistake | None:
    is_path = form.filter in ("path", "relpath")
    is_repeated = form.start and re.search(rf"[,|; ] *{re.escape(form.start)}", text)
    if is_repeated or (form.start and _NEXT_GLOB.search(text)) or (is_path and "|" in text):
        return Mistake("is several globs in one text", "make each an item of the list; for that very mark, write `?`")
    advice = f"write `{form.start}{respelled(text, form.filter or '', permits=permits)}`"
    has_variable = is_path and (VARIABLE.search(text) or HOME_INSIDE.search(text))
    if has_variable or (form.filter == "host" and not form.goes_on and _PORT.fullmatch(text)):
        return Mistake(f"misses what it is meant for, since {CAUSES[form.filter or '']}", advice)
    if form.filter == "" and (found := SHELL_VARIABLE.search(text)):
        return Mistake(f"has `{found[0]}`, but nothing is filled into a glob", f"{advice}; for a `$`, write `?`")
    if form.filter == "email" and has_wildcards(text) and not text.isascii() and not {"@", "."} & set(text):
        advice = f"write the whole domain, as in `*@bücher.example`, or `{form.start}{text}@*` for a person's name"
        return Mistake("can match no Unicode domain, since those are compared in punycode", advice)
    return None


def _of_command(form: Form, text: str, siblings: Collection[str]) -> Mistake | None:
    if found := re.fullmatch(r"(.*[^*]):\*+", text):
        command = form.start + found[1]
        advice = f"write `{command}` and `{command} **`; if the colon is part of the command, write `{command}:?*`"
        return Mistake(COLON_AND_ANYTHING, advice)
    if form.filter != "shell":
        return None
    if found := _SHELL_OPERATOR.search(_QUOTED_OR_OPAQUE.sub("", text)):
        advice = (
            f"write one glob for each command, and `{form.start}<opaque: redirection>` for a redirection; "
            "for that mark inside a quoted argument, write `?`"
        )
        return Mistake(f"has `{found[0].strip(' /*')}`, but {CAUSES['shell']}", advice)
    if PARENT_IN_A_COMMAND.search(text):
        meant = form.start + respelled(text, "shell", permits=False)
        return Mistake("has `..`, which a command shows as one character", f"write `{meant}`")
    opaque = f"{form.start}<opaque: assignment>"
    if _ASSIGNMENT.match(text) and opaque not in siblings:
        return Mistake("misses an assignment, which is no part of a command", f"write `{opaque}`, or add it")
    return None
