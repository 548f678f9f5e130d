"""Telling where `content` has had a match replaced, so that what is stored is not what was given."""

import re

from apc.analysis.recorded.compiled import ToolInChain
from apc.analysis.sessions.guard_rails import stated
from apc.language.canonical import canonical_json
from apc.language.vocabulary import CONTENT_KINDS

_MASK = re.compile(rf"\[(?:{'|'.join(CONTENT_KINDS)}|pattern|hidden|not kept, [^\]]*)\]")


def is_masked(stored: object, old: ToolInChain | None) -> bool:
    """A text that only looks so counts too, unless the policy that made the record is known to mask nothing."""
    may_mask = old is None or bool(stated(old.policies, "content"))
    return may_mask and _MASK.search(canonical_json(stored)) is not None
