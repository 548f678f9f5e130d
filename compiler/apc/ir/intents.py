"""What an intent permits, whether a manifest names it or the host passes it inline."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Annotated, Self

from apc.ir.node import Node, Pattern, Regex, doc
from apc.language import globs
from apc.language.vocabulary import IntentMode


class Permitted(Node, frozen=True):
    limited: bool
    regex: Regex


class IntentTerms(Node, frozen=True):
    mode: IntentMode
    actions: Annotated[
        Mapping[str, Permitted],
        doc("For each class that the intent permits: whether its resources are limited, and to what."),
    ]
    deny: Pattern

    @classmethod
    def of(
        cls,
        *,
        mode: IntentMode,
        actions: Iterable[str],
        resources: Sequence[str] | None,
        action_resources: Mapping[str, Sequence[str]],
        deny_resources: Sequence[str],
        trees: bool = False,
    ) -> Self:
        """Spell out each class's resources, so that no lost field can widen the intent."""

        def permitted(action: str) -> Permitted:
            listed = action_resources.get(action, resources)
            return Permitted(listed is not None, globs.permitting(listed or (), trees=trees))

        denied = Pattern(globs.forbidding(deny_resources, trees=trees))
        return cls(mode, {str(action): permitted(action) for action in actions}, denied)
