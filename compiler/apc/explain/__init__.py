"""Why a recorded decision came out as it did, told from the store alone."""

from apc.explain.build import explain
from apc.explain.explanation import Explanation

__all__ = ["Explanation", "explain"]
