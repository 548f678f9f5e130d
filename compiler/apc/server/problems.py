"""Errors as application/problem+json (RFC 9457)."""

import json
import logging
from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from apc.errors import ApcError, Conflict, Forbidden, InvalidInput, NotFound, OpaUnavailable, Unavailable
from apc.language.text import shortened

log = logging.getLogger("apc")

MEDIA_TYPE = "application/problem+json"

_STATUSES = {InvalidInput: 400, Forbidden: 403, NotFound: 404, Conflict: 409}


def json_response(
    value: Any, status: int = 200, headers: Mapping[str, str] | None = None, media_type: str = "application/json"
) -> Response:
    # In ASCII, so that no text from a model can make an answer unencodable.
    return Response(json.dumps(value, separators=(",", ":")), status, headers, media_type)


def problem(status: int, detail: str) -> dict[str, Any]:
    return {
        "type": "about:blank",
        "title": HTTPStatus(status).phrase,
        "status": status,
        "detail": shortened(detail, 1000),
    }


def status_and_detail(error: Exception) -> tuple[int, str]:
    """What a caller may be told. The surroundings' faults name paths and hosts, so those go only to the log."""
    if isinstance(error, HTTPException):
        return error.status_code, error.detail
    if isinstance(error, Unavailable):
        log.error("%s", error)
        lost = "OPA" if isinstance(error, OpaUnavailable) else "its store"
        return 503, f"the sidecar cannot use {lost} just now; its log has the cause"
    if isinstance(error, ApcError):
        return next((status for kind, status in _STATUSES.items() if isinstance(error, kind)), 400), str(error)
    return 500, "the sidecar failed; its log has the cause"


async def respond(_request: Request, error: Exception) -> Response:
    status, detail = status_and_detail(error)
    headers = error.headers if isinstance(error, HTTPException) else None
    return json_response(problem(status, detail), status, headers, MEDIA_TYPE)
