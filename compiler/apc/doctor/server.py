"""A running OPA: the way to it, and who else may use it. It is only ever read and queried."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace

from apc.bundle.build import Bundle
from apc.doctor.check import Check, fail, ok, warn
from apc.doctor.decision_log import check_decision_log
from apc.doctor.policy import check_policy
from apc.doctor.signatures import check_signatures
from apc.errors import InvalidInput, OpaUnavailable
from apc.opa.client import OpaClient
from apc.opa.endpoint import Endpoint
from apc.opa.failures import OpaRefusal, OpaTlsFailure

_SECONDS = 10
_CLOSE_IT = "Start OPA with `--authentication token --authorization basic` and a system.authz policy; see docs/opa.md."


def check_server(url: str, expected: Bundle | None) -> Iterator[Check]:
    try:
        client = OpaClient.at_url(url, timeout=_SECONDS)
    except InvalidInput as error:
        yield fail("opa_settings", error, "Correct --opa-url, APC_OPA_TOKEN or APC_OPA_CA_FILE.")
        return
    with closing(client):
        try:
            answer = client.evaluate("apc/revision", {})
            yield ok("opa_reachable", "OPA answers")
            yield _check_channel(client.endpoint)
            yield ok("opa_token", "OPA accepts the token" if client.endpoint.token else "none is set or asked for")
            yield _check_access(client)
            yield check_signatures(client)
            yield from check_policy(client, answer.get("result"), expected)
            yield check_decision_log(client, is_on="decision_id" in answer)
        except OpaTlsFailure as error:
            yield fail("opa_tls", error, "Use a URL that OPA's certificate names, and set APC_OPA_CA_FILE to its CA.")
        except OpaRefusal as error:
            yield fail("opa_token", error, "Set APC_OPA_TOKEN to a token that OPA's system.authz lets query apc.")
        except OpaUnavailable as error:
            yield fail("opa_reachable", error, "Start OPA, or correct --opa-url. Until then every call is denied.")


def _check_channel(endpoint: Endpoint) -> Check:
    if endpoint.tls:
        return ok("opa_tls", "its certificate is trusted")
    if endpoint.is_local:
        return ok("opa_tls", "not used, and the traffic stays on this machine")
    cause = f"calls and decisions travel to {endpoint.host} in clear text, where they can be read and forged"
    return fail("opa_tls", cause, "Start OPA with --tls-cert-file and --tls-private-key-file, and use https://.")


def _check_access(client: OpaClient) -> Check:
    """Reading policies stands in for writing them: a stock OPA allows both, and examples/opa/ neither."""
    endpoint = client.endpoint
    with closing(OpaClient(replace(endpoint, token=""), timeout=_SECONDS)) as stranger:
        try:
            is_open = _lists_policies(stranger)
            token_is_broad = not is_open and bool(endpoint.token) and _lists_policies(client)
        except OpaUnavailable as error:
            return warn("opa_access", f"cannot tell who may use OPA's API: {error}", "Review its access by hand.")
    if token_is_broad:
        cause = "the token can list OPA's policies, which is more than a sidecar needs"
        return warn("opa_access", cause, "Let it query only decision, description and revision; see docs/opa.md.")
    if not is_open:
        return ok("opa_access", "OPA refuses its policies to a client without a token")
    if endpoint.socket_path and not endpoint.socket_path.stat().st_mode & 0o022:
        return ok("opa_access", "only the socket's owner can connect")
    report, who = (warn, "any process on this machine") if endpoint.is_local else (fail, "anyone who can reach it")
    return report("opa_access", f"OPA's API is open: {who} can read the policy, and by default replace it", _CLOSE_IT)


def _lists_policies(client: OpaClient) -> bool:
    try:
        client.get("/v1/policies")
    except OpaRefusal:
        return False
    return True
