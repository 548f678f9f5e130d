"""Asking an OpenID provider who someone is: the authorization code flow with PKCE, which Authlib carries out."""

import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import requests
from authlib.common.errors import AuthlibBaseError
from authlib.integrations.base_client import BaseApp, FrameworkIntegration, OAuth2Mixin, OpenIDMixin
from authlib.integrations.requests_client import OAuth2Session
from joserfc.errors import JoseError
from starlette.exceptions import HTTPException

from apc.errors import Forbidden, InvalidInput
from apc.language.text import printable, shortened
from apc.server.settings import is_private_in_transit
from apc.sidecar.host_input import read_name
from apc.sidecar.reviewing.people import Account, Person, read_groups

log = logging.getLogger("apc")
# Its debug lines hold the secrets of a login.
logging.getLogger("authlib").setLevel(logging.INFO)

_TIMEOUT_SECONDS = 5
_ENDPOINTS = ("authorization_endpoint", "token_endpoint", "jwks_uri", "userinfo_endpoint")


class Attempt(NamedTuple):
    """What ties the provider's answer to one try at logging in."""

    callback: str
    state: str
    nonce: str
    code_verifier: str


class _Session(OAuth2Session):
    def merge_environment_settings(self, *given: Any, **named: Any) -> Any:
        """requests would let REQUESTS_CA_BUNDLE override the certificates that the operator gave."""
        merged = super().merge_environment_settings(*given, **named)
        return merged if self.verify is True else merged | {"verify": self.verify}


class _Client(OAuth2Mixin[requests.Response], OpenIDMixin, BaseApp[requests.Response]):
    client_cls = _Session


@dataclass(frozen=True)
class Provider:
    issuer: str
    client_id: str
    client_secret: str | None = field(repr=False)
    # Who may log in: the members of these groups, and those whose name fits one of these globs.
    groups: tuple[str, ...]
    names: tuple[str, ...]
    name_claim: str
    groups_claim: str
    scope: str | None = None
    ca_file: str | None = None

    @property
    def host(self) -> str | None:
        return urlsplit(self.issuer).hostname

    def login_url(self, attempt: Attempt) -> str:
        with self._client() as client:
            has_groups = "groups" in client.server_metadata.get("scopes_supported", ())
            words = (self.scope or f"email profile {'groups' if has_groups else ''}").split()
            started = client.create_authorization_url(
                attempt.callback,
                scope=" ".join(dict.fromkeys(["openid", *words])),
                state=attempt.state,
                nonce=attempt.nonce,
                code_verifier=attempt.code_verifier,
            )
        return str(started["url"])

    def person(self, attempt: Attempt, code: str) -> Person:
        """Whom the provider gave this code to. Raises Forbidden unless they may review."""
        claims = self._claims(attempt, code)
        try:
            name = read_name(claims.get(self.name_claim), f"the claim `{self.name_claim}`")
            groups = _groups(claims.get(self.groups_claim) or [])
        except InvalidInput as error:
            raise Forbidden(f"the identity provider did not say clearly who you are: {error}") from None
        # Many providers let people type in any address.
        if self.name_claim == "email" and claims.get("email_verified") not in (True, "true"):
            raise Forbidden(f"the identity provider has not verified the address {name}")
        person = Person(name, groups, account=Account(self.issuer, str(claims["sub"])))
        if not self.admits(person):
            sent = "" if groups else f"; the identity provider sent no groups in the claim `{self.groups_claim}`"
            raise Forbidden(f"{name} is not among those who may review here{sent}")
        return person

    def admits(self, person: Person) -> bool:
        is_named = any(fnmatchcase(person.name, glob) for glob in self.names)
        is_a_member = not set(self.groups).isdisjoint(person.groups)
        return person.account is not None and person.account.issuer == self.issuer and (is_named or is_a_member)

    def _claims(self, attempt: Attempt, code: str) -> Mapping[str, Any]:
        with self._client() as client:
            token = client.fetch_access_token(attempt.callback, code=code, code_verifier=attempt.code_verifier)
            if (claims := client.parse_id_token(token, attempt.nonce)) is None:
                raise ValueError("it sent no ID token")
            needed = {self.name_claim, self.groups_claim, *["email_verified"] * (self.name_claim == "email")}
            if needed <= set(claims) or "userinfo_endpoint" not in client.server_metadata:
                return claims
            # Given the ID token's claims, Authlib checks that both speak of the same subject.
            more = client.userinfo(token={**token, "userinfo": claims})
        merged = {**more, **claims}
        # The word that an address is verified counts only beside that very address.
        beside = (each for each in (claims, more) if each.get("email") == merged.get("email"))
        words = (each["email_verified"] for each in beside if "email_verified" in each)
        return merged | {"email_verified": next(words, None)}

    @contextmanager
    def _client(self) -> Iterator[_Client]:
        """A new one each time. Logins are rare, and a key that the provider withdraws is then never believed."""
        options: dict[str, Any] = {"code_challenge_method": "S256", "default_timeout": _TIMEOUT_SECONDS}
        client = _Client(
            FrameworkIntegration("apc"),
            client_id=self.client_id,
            client_secret=self.client_secret,
            server_metadata_url=f"{self.issuer.rstrip('/')}/.well-known/openid-configuration",
            client_kwargs=options | ({"verify": self.ca_file} if self.ca_file else {}),
            issuer=self.issuer,
        )
        try:
            metadata = client.load_server_metadata()
            if not all(is_private_in_transit(metadata[key].partition("?")[0]) for key in _ENDPOINTS if key in metadata):
                raise ValueError("one of its endpoints is not HTTPS")
            methods = metadata.get("token_endpoint_auth_methods_supported", ["client_secret_basic"])
            if self.client_secret and "client_secret_basic" not in methods:
                client.client_kwargs["token_endpoint_auth_method"] = "client_secret_post"
            yield client
        except (AuthlibBaseError, JoseError, OSError, ValueError, RuntimeError) as error:
            log.error("a login through %s failed: %s", self.issuer, shortened(printable(str(error)), 500))
            raise HTTPException(
                502, "the identity provider did not confirm the login; the sidecar's log has the cause"
            ) from None


def _groups(claim: object) -> tuple[str, ...]:
    """Some providers send a single group as text. One that no manifest could name must not lock its members out."""
    listed = [claim] if isinstance(claim, str) else claim
    return read_groups(list(filter(_is_a_name, listed)) if isinstance(listed, list) else listed)


def _is_a_name(group: object) -> bool:
    try:
        return bool(read_name(group, "a group"))
    except InvalidInput:
        return False
