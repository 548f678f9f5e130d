"""The OpenAPI document, written from the operations themselves."""

import re
from collections.abc import Sequence

from apc import __version__
from apc.language.canonical import Json
from apc.server import limits, problems
from apc.server.api.schemas import COMPONENTS, named
from apc.server.operations import Operation
from apc.server.schema_parts import ANY_OBJECT, TEXT, Schema

_DESCRIPTION = (
    "Decides the calls that AI agents propose. A denial is a 200, so go ahead only on the effect `allow`. "
    f"A body is at most {limits.LARGEST_BODY:,} bytes of UTF-8 JSON, nests at most {limits.DEEPEST_LEVEL} levels "
    f"and arrives within {limits.BODY_SECONDS:g} seconds."
)
_OPEN_ROUTES = {
    "/healthz": ("The process is serving.", "application/json", ANY_OBJECT),
    "/readyz": ("OPA has the bundle, and the store can be written. Otherwise 503.", "application/json", ANY_OBJECT),
    "/metrics": ("Prometheus metrics.", "text/plain", TEXT),
    "/.well-known/jwks.json": ("The public key of credentials.", "application/json", ANY_OBJECT),
    "/openapi.json": ("This document.", "application/json", ANY_OBJECT),
}
_PROBLEMS = {
    "4XX": {"$ref": "#/components/responses/Refused"},
    "5XX": {"$ref": "#/components/responses/Failed"},
}


def document(operations: Sequence[Operation]) -> Json:
    paths: Json = {}
    for operation in operations:
        paths.setdefault(operation.path, {})[operation.method.lower()] = _operation(operation)
    for path, (summary, media_type, schema) in _OPEN_ROUTES.items():
        responses = {"200": _content("OK", schema, media_type)} | _PROBLEMS
        paths[path] = {"get": {"summary": summary, "tags": ["open"], "security": [], "responses": responses}}
    refused = (
        "400 malformed, 401 no live token, 403 not permitted, 404 unknown, 408 too slow, 409 conflict, 413 too large"
    )
    return {
        "openapi": "3.1.0",
        "info": {"title": "apc", "version": __version__, "description": _DESCRIPTION},
        "paths": paths,
        "security": [{"token": []}],
        "components": {
            "schemas": COMPONENTS,
            "responses": {
                "Refused": _content(refused, named("Problem"), problems.MEDIA_TYPE),
                "Failed": _content("503 if the store is down", named("Problem"), problems.MEDIA_TYPE),
            },
            "securitySchemes": {
                "token": {"type": "http", "scheme": "bearer", "description": "From `apc token create`."}
            },
        },
    }


def _operation(operation: Operation) -> Json:
    in_path = [
        {"name": name, "in": "path", "required": True, "schema": TEXT}
        for name in re.findall(r"{(\w+)}", operation.path)
    ]
    in_query = [{"name": name, "in": "query", "schema": schema} for name, schema in operation.query.items()]
    replies = {
        str(status): _content("Created" if status == 201 else "OK", schema)
        for status, schema in operation.replies.items()
    }
    described = {
        "operationId": operation.handler.__name__,
        "summary": operation.summary,
        "tags": list(operation.roles),
        "security": [{"token": [role]} for role in operation.roles],
        "parameters": in_path + in_query,
        "responses": replies | _PROBLEMS,
    }
    if operation.body:
        described["requestBody"] = _content("JSON", operation.body) | {
            "required": not {"required", "oneOf"}.isdisjoint(operation.body)
        }
    return described


def _content(description: str, schema: Schema, media_type: str = "application/json") -> Json:
    return {"description": description, "content": {media_type: {"schema": schema}}}
