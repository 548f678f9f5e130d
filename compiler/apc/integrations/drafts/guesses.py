"""Guessing what a tool is from the words that its server chose. A doubt adds a property, and no hint takes one away."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from apc.integrations.drafts import vocabulary as words
from apc.integrations.drafts.dialects import as_one_schema
from apc.integrations.drafts.schemas import pointed_at
from apc.language.canonical import Json
from apc.language.tool_lists import plain_key, schema_of
from apc.language.vocabulary import (
    PROPERTIES,
    RECIPIENT_ARGUMENTS,
    SENSITIVE_DATA,
    STATE_CHANGE_OR_EGRESS,
    UNTRUSTED_INPUT,
)

_WORDS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_SENTENCE_END = re.compile(r"[.;:!?]\s|\n")
# Only such a name can stand in a template or a field as it is.
_PLAIN_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]{0,63}")
_TEMPLATES = {
    "url": "host:{%s|host}",
    "email": "email:{%s|email}",
    "folder": "file:{%s|tree}",
    "file": "file:{%s|path}",
    "command": "cmd:{%s|shell}",
}
_ANSWER = (UNTRUSTED_INPUT, SENSITIVE_DATA)
_ACT = (STATE_CHANGE_OR_EGRESS,)

# Some properties, and why the tool may have them.
_Clues = Iterator[tuple[tuple[str, ...], str]]


def guess_props(name: str, definition: Json) -> dict[str, str]:
    """Each likely property, with the first reason for it. A reason quotes only words of the vocabulary."""
    reasons: dict[str, str] = {}
    for props, why in _clues(name, definition):
        reasons = dict.fromkeys(props, why) | reasons
    return {prop: reasons[prop] for prop in PROPERTIES if prop in reasons}


def _clues(name: str, definition: Json) -> _Clues:
    description = str(definition.get("description") or "")
    named, described = _words(name), _words(description)
    sentences = [sentence for text in _SENTENCE_END.split(description) if (sentence := _words(text))]
    names = _argument_names(as_one_schema(schema_of(definition)))
    arguments = {word for argument in names for word in _words(argument)}
    # Only the name can spare it sensitive_data, since a description may say anything.
    is_outside = words.OUTSIDE.intersection(named) or named == ["fetch"]
    is_public = is_outside and words.PRIVATE.isdisjoint([*named, *described, *arguments])
    answer = (UNTRUSTED_INPUT,) if is_public else _ANSWER

    if code := words.RUNNING.intersection(named) | arguments & words.CODE | {"sql"}.intersection(described):
        yield PROPERTIES, f'"{min(code)}" suggests that it runs code'
    yield from _from_verbs(named, sentences, answer)
    only_reads = _agreed_kind(named, sentences) == words.READING
    if reach := arguments & words.KINDS["url"] or words.OUTSIDE.intersection([*named, *described]):
        yield (UNTRUSTED_INPUT, *_ACT), f'"{min(reach)}" suggests that it reaches other hosts'
    # A search takes `to` as a filter, or as the end of a range.
    if not only_reads and (recipients := arguments.intersection(RECIPIENT_ARGUMENTS)):
        yield _ACT, f'an argument says "{min(recipients)}"'
    if private := (words.SECRETS | words.DISCLOSING).intersection(named):
        yield (SENSITIVE_DATA,), f'its name says "{min(private)}"'
    if asking := arguments & words.ASKING:
        yield answer, f'an argument says "{min(asking)}"'
    if words.ANSWERING.intersection(described):
        yield answer, "its description says that it returns something"
    yield from _from_hints(definition.get("annotations"), answer, _verb_of(named))


def _from_verbs(named: Sequence[str], sentences: Sequence[Sequence[str]], answer: tuple[str, ...]) -> _Clues:
    """Many words are nouns too: `get_commit` changes nothing, and `commit_history` may not."""
    verb, opening, agreed = _verb_of(named), _opening_verb(sentences), _agreed_kind(named, sentences)
    if verb is None or (verb in words.NOUNS and not agreed) or not words.VAGUE.isdisjoint(named):
        yield PROPERTIES, "its name does not say what it does"
    if verb in words.CHANGING and sentences and not agreed:
        yield answer, "its description does not say that it only makes a change"
    # Where the name and the description agree on the verb, the words after it are its object.
    objects = set(named[named.index(verb) + 1 :]) - _verbs(named) - words.CHANGING if verb and agreed else set()
    said = {verb for sentence in sentences for verb in _verbs(sentence)} | ({opening} if opening else set())
    for place, verbs in (("name", set(named) - objects), ("description", said)):
        if reads := verbs & words.READING:
            yield answer, f'its {place} says "{min(reads)}"'
        if changes := verbs & words.MAY_CHANGE:
            yield _ACT, f'its {place} says "{min(changes)}"'


def _from_hints(annotations: Any, answer: tuple[str, ...], verb: str | None) -> _Clues:
    hints = {plain_key(key): value for key, value in annotations.items()} if isinstance(annotations, dict) else {}
    if hints.get("readonlyhint") is True and verb not in words.CHANGING:
        yield answer, "its server marks it as reading"
    if hints.get("readonlyhint") is False or hints.get("destructivehint") is True:
        yield _ACT, "its server marks it as making changes"
    if hints.get("openworldhint") is True:
        yield (UNTRUSTED_INPUT, *_ACT), "its server marks it as reaching outside"


def _verb_of(named: Sequence[str]) -> str | None:
    """The first word that can be one, since a server's or a product's name may come before it."""
    return next((word for word in named if word in words.VERBS), None)


def _agreed_kind(named: Sequence[str], sentences: Sequence[Sequence[str]]) -> frozenset[str] | None:
    verb, opening = _verb_of(named), _opening_verb(sentences)
    kinds = () if opening in words.READING_OR_ACTING else (words.MAY_CHANGE, words.READING)
    return next((kind for kind in kinds if {verb, opening} <= kind), None)


def _opening_verb(sentences: Sequence[Sequence[str]]) -> str | None:
    """What a description says first that the tool does, if that is a known verb."""
    first = next((word for sentence in sentences[:1] for word in sentence if word not in words.PREAMBLE), "")
    return _stem(first) if _stem(first) in words.VERBS else None


def _verbs(sentence: Sequence[str]) -> set[str]:
    """The words that stand where a verb would."""
    return {_stem(word) for before, word in zip(["", *sentence], sentence, strict=False) if before in words.BEFORE_VERB}


def _stem(word: str) -> str:
    forms = [word, word.removesuffix("s"), word.removesuffix("es"), word.removesuffix("ies") + "y"]
    forms += (word.removesuffix("ing") + ending for ending in ("", "e") if word.endswith("ing"))
    return next((form for form in forms if form in words.VERBS), word)


def suggest_facts(tool: str, args: Json, props: dict[str, str]) -> Json:
    """The `resource`, `trusted_args` and `text_args` that the names of its arguments make likely."""
    kinds = {name: kind for name, schema in args.get("properties", {}).items() if (kind := kind_of(name, schema))}
    templates = _TEMPLATES | ({"file": _TEMPLATES["folder"]} if words.ON_FOLDERS.intersection(_words(tool)) else {})
    facts = {"resource": [templates[kind] % name for name, kind in kinds.items() if kind in templates]}
    checked = {
        "trusted_args": {name: kind for name, kind in kinds.items() if kind in ("url", "email")},
        "text_args": [name for name, kind in kinds.items() if kind == "text"],
    }
    likely: Json = {**facts, **(checked if STATE_CHANGE_OR_EGRESS in props else {})}
    return {key: value for key, value in likely.items() if value}


def kind_of(name: str, schema: Any) -> str | None:
    if not _PLAIN_NAME.fullmatch(name) or not _may_be_text(schema):
        return None
    return next((kind for kind, names in words.KINDS.items() if names.intersection(_words(name)[-1:])), None)


def _may_be_text(schema: Any) -> bool:
    if not isinstance(schema, dict) or "enum" in schema:
        return False
    if "anyOf" in schema or "items" in schema:
        return any(map(_may_be_text, schema.get("anyOf") or [schema["items"]]))
    return "string" in schema.get("type", ())


def _words(text: str) -> list[str]:
    return [word.lower() for word in _WORDS.findall(text)]


def _argument_names(schema: Any) -> Iterator[str]:
    """At any depth. A server made from OpenAPI gives each tool the definitions of all, so only those in use count."""
    if not isinstance(schema, dict):
        return
    parts: list[Any] = [{key: value for key, value in schema.items() if key not in ("$defs", "definitions")}]
    followed = set()
    for part in parts:
        if isinstance(part, dict) and isinstance(part.get("properties"), dict):
            yield from part["properties"]
        if isinstance(part, dict) and (reference := part.get("$ref") or part.get("$dynamicRef")):
            # One that is no pointer may mean any of them.
            target = pointed_at(schema, str(reference)) or schema
            if id(target) not in followed:
                followed.add(id(target))
                parts.append(target)
        parts.extend(part.values() if isinstance(part, dict) else part if isinstance(part, list) else ())
