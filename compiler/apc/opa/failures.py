"""Why a request to OPA failed. These messages are stored as evidence, so they quote neither token nor reply."""

import ssl
from http import HTTPStatus
from http.client import IncompleteRead

from apc.errors import OpaUnavailable
from apc.opa.endpoint import Endpoint

# OpenSSL's X509_V_ERR_ numbers.
_WRONG_DATE = (9, 10)
_WRONG_NAME = (62, 64)
_HANGING_UP = (BrokenPipeError, ConnectionResetError, IncompleteRead)


class OpaTimeout(OpaUnavailable):
    """OPA did not answer in time."""


class OpaTlsFailure(OpaUnavailable):
    """Something listens, but no trusted channel to it could be made."""


class OpaRefusal(OpaUnavailable):
    """OPA does not let this client make this request."""


def of_connection(error: Exception, endpoint: Endpoint) -> OpaUnavailable:
    if isinstance(error, ssl.SSLCertVerificationError):
        if error.verify_code in _WRONG_NAME:
            return OpaTlsFailure(f"OPA's certificate is for another host name than {endpoint.host}")
        if error.verify_code in _WRONG_DATE:
            return OpaTlsFailure("OPA's certificate has expired, or is not valid yet")
        return OpaTlsFailure(f"OPA's certificate is not trusted ({error.verify_message})")
    if isinstance(error, ssl.SSLError):
        return OpaTlsFailure(f"TLS with OPA failed ({error.reason}); it may be serving plain http://")
    if isinstance(error, _HANGING_UP) and not (endpoint.tls or endpoint.socket_path):
        return OpaUnavailable(f"OPA hung up ({type(error).__name__}); if it serves TLS, its URL needs https://")
    return OpaUnavailable(f"OPA cannot be reached ({type(error).__name__})")


def of_reply(status: int, payload: bytes, endpoint: Endpoint) -> OpaUnavailable:
    if status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
        cause = "refused the token" if endpoint.token else "wants a token, and none was given"
        return OpaRefusal(f"OPA {cause} (status {status})")
    if status == HTTPStatus.INTERNAL_SERVER_ERROR and b"authorization policy missing" in payload:
        return OpaRefusal("OPA refuses everyone, because it has no system.authz policy (status 500)")
    return OpaUnavailable(f"OPA answered with status {status}")
