"""Checking what the host gives. Unlike a model's mistakes, the host's are raised."""

from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal, InvalidOperation
from typing import Any
from urllib.parse import SplitResult, urlsplit

from apc.errors import InvalidInput
from apc.ir.node import to_json
from apc.ir.readings import Template
from apc.language.canonical import canonical_json
from apc.language.dead_globs import mistake_in
from apc.language.resource_forms import form_of
from apc.language.text import has_surrogate, printable, shortened, with_suggestion
from apc.language.units import LARGEST_AMOUNT, LARGEST_COUNT, to_millionths
from apc.language.vocabulary import INTENT_MODES
from apc.protocol.questions import InlineIntent
from apc.sidecar.extract.strict_json import LARGEST_BYTES, Unreadable, read_object

LONGEST_NAME = 256

_INTENT_KEYS = ("objective", "actions", "resources", "action_resources", "deny_resources", "mode")


def read_text(value: object, what: str) -> str:
    if not isinstance(value, str) or not value.strip() or has_surrogate(value) or len(value) > LARGEST_BYTES:
        raise InvalidInput(f"{what} must be text that is not blank, of at most a million characters")
    return str.__str__(value)


def read_name(value: object, what: str) -> str:
    """Text that identifies someone or something, and so may hold nothing that a reader cannot see."""
    if not isinstance(value, str) or not value.strip() or not value.isprintable() or len(value) > LONGEST_NAME:
        raise InvalidInput(f"{what} must be text of 1 to {LONGEST_NAME} characters, none of them invisible")
    return str.__str__(value)


def read_optional_text(value: object, what: str) -> str | None:
    return None if value is None or (isinstance(value, str) and not value.strip()) else read_text(value, what)


def web_url(url: str) -> SplitResult | None:
    """None unless it is HTTP or HTTPS, with a host and a usable port."""
    try:
        parts = urlsplit(url)
        return parts if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 else None
    except ValueError:
        return None


def read_sign_off(by: object, reason: object) -> dict[str, Any]:
    """Who made an operator's change and why, as the journal keeps it."""
    return {
        "by": None if by is None else read_name(by, "the operator"),
        "reason": read_optional_text(reason, "the reason"),
    }


def read_mapping(value: object, what: str) -> dict[str, Any]:
    try:
        return read_object(value)
    except Unreadable as error:
        raise InvalidInput(f"{what} holds {error}") from None


def read_result(value: object) -> str:
    try:
        return canonical_json(value)
    except (TypeError, ValueError, RecursionError) as error:
        raise InvalidInput(f"a result must be a JSON value: {error}") from None


def read_intent(intent: object) -> dict[str, Any]:
    if intent is None:
        return {"kind": "none"}
    if isinstance(intent, str):
        return {"kind": "named", "name": read_text(intent, "the intent's name")}
    fields = read_mapping(intent, "the intent")
    for key in fields:
        if key == "overrides":
            raise InvalidInput("only an intent that a manifest names may have `overrides`")
        if key not in _INTENT_KEYS:
            raise InvalidInput(with_suggestion(f"the intent has an unknown key {key!r}", key, _INTENT_KEYS))
    mode = fields.get("mode", "strict")
    if mode not in INTENT_MODES:
        raise InvalidInput(f"the intent's `mode` must be one of {', '.join(INTENT_MODES)}")
    actions = _texts(fields.get("actions"), "actions")
    by_action = fields.get("action_resources", {})
    # A misspelt class here would leave the real one without its limit.
    if not isinstance(by_action, Mapping) or not by_action.keys() <= set(actions):
        raise InvalidInput("the intent's `action_resources` must map classes from its `actions` to globs")
    inline = InlineIntent.of(
        mode=mode,
        actions=actions,
        resources=_texts(fields["resources"], "resources") if "resources" in fields else None,
        action_resources={action: _texts(globs, "action_resources") for action, globs in by_action.items()},
        deny_resources=_texts(fields.get("deny_resources", []), "deny_resources"),
        trees=True,
    )
    return dict(to_json(inline))


def denied_resources(intent: object) -> list[str]:
    """Of an intent that `read_intent` has accepted."""
    return [] if isinstance(intent, str) else list(read_mapping(intent, "the intent").get("deny_resources", []))


def refuse_dead_globs(denied: Sequence[str], templates: Iterable[Template]) -> None:
    """As the compiler does for a named intent. A host may give one intent to agents with different tools."""
    outlines = (tuple(part if isinstance(part, str) else part.filters for part in each) for each in templates)
    forms = tuple(dict.fromkeys(map(form_of, outlines)))
    for glob in denied:
        if mistake := mistake_in(glob, frozenset(denied), forms, permits=False, may_wait=True):
            shown = f"`{shortened(glob, 120)}` in the intent's `deny_resources` {mistake.message}; {mistake.advice}"
            raise InvalidInput(printable(shown))


def _texts(value: object, key: str) -> list[str]:
    if not isinstance(value, list) or not all(isinstance(item, str) for item in value):
        raise InvalidInput(f"the intent's `{key}` must be a list of texts")
    return value


def read_tokens(value: object) -> int:
    tokens = _quantity(value, "tokens", LARGEST_COUNT)
    if tokens != int(tokens):
        raise InvalidInput("tokens must be a whole number")
    return int(tokens)


def read_spend(value: object, what: str = "spend_usd") -> int:
    spend = _quantity(value, what, LARGEST_AMOUNT)
    # Float noise, as in 0.1 + 0.2, goes first; what is left of a millionth is then rounded up.
    return to_millionths(round(spend, 12) if isinstance(value, float) else spend)


def _quantity(value: object, what: str, most: int) -> Decimal:
    refusal = InvalidInput(f"{what} must be a finite number from 0 to {most:,}")
    if isinstance(value, bool) or not isinstance(value, int | float | str | Decimal):
        raise refusal
    try:
        quantity = Decimal(float.__repr__(value) if isinstance(value, float) else value)
    except InvalidOperation:
        raise refusal from None
    if not quantity.is_finite() or not 0 <= quantity <= most:
        raise refusal
    return quantity
