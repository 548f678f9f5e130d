"""Policy as code for AI agents: manifests in, decisions by the Open Policy Agent out."""

from apc.errors import (
    ApcError,
    Conflict,
    Forbidden,
    InvalidInput,
    NotFound,
    OpaUnavailable,
    SidecarUnavailable,
    StoreError,
)

# Importing `typing` would take as long as all the rest of a hook's call.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from apc.async_gate import AsyncGate, AsyncSession
    from apc.decorator.guard import ApprovalRequired, Guard
    from apc.decorator.outputs import ResultWithheld
    from apc.explain import Explanation
    from apc.gate import Gate, Session
    from apc.manifest.diagnostics import ManifestError
    from apc.sidecar.access.credentials import Credential
    from apc.sidecar.decision import Decision, Denied, Reason, Source

__version__ = "0.1.0"
__all__ = [
    "ApcError",
    "ApprovalRequired",
    "AsyncGate",
    "AsyncSession",
    "Conflict",
    "Credential",
    "Decision",
    "Denied",
    "Explanation",
    "Forbidden",
    "Gate",
    "Guard",
    "InvalidInput",
    "ManifestError",
    "NotFound",
    "OpaUnavailable",
    "Reason",
    "ResultWithheld",
    "Session",
    "SidecarUnavailable",
    "Source",
    "StoreError",
]

# Imported on first use, so that the command line starts fast.
_HOMES = {
    "Gate": "apc.gate",
    "Session": "apc.gate",
    "AsyncGate": "apc.async_gate",
    "AsyncSession": "apc.async_gate",
    "ApprovalRequired": "apc.decorator.guard",
    "ResultWithheld": "apc.decorator.outputs",
    "ManifestError": "apc.manifest.diagnostics",
    "Credential": "apc.sidecar.access.credentials",
    "Explanation": "apc.explain",
    "Source": "apc.sidecar.decision",
    "Guard": "apc.decorator.guard",
    "Decision": "apc.sidecar.decision",
    "Denied": "apc.sidecar.decision",
    "Reason": "apc.sidecar.decision",
}


def __getattr__(name: str) -> "Any":
    from importlib import import_module

    if name not in _HOMES:
        raise AttributeError(f"module 'apc' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
