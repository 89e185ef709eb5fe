"""An OpenID Connect provider, reached by the authorization code flow with PKCE.

Authlib builds the requests and checks the ID token. They are sent by our own client, so the address guard, the proxy
and SKILLPIN_CA_FILE apply.
"""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any
from urllib.parse import urlsplit

from authlib.oauth2.auth import ClientAuth
from authlib.oauth2.rfc6749.parameters import prepare_grant_uri, prepare_token_request
from authlib.oauth2.rfc7636 import create_s256_code_challenge
from authlib.oidc.core import CodeIDToken
from joserfc import jws, jwt
from joserfc.errors import ClaimError, JoseError
from joserfc.jwk import KeySet

from skillpin import redaction
from skillpin.errors import Refusal, SyncFailure
from skillpin.settings import Settings
from skillpin.upstream.net.http import HttpClient
from skillpin.upstream.net.remote import Remote, checked_ips, proxy_for

# Only signatures by the provider's private key count.
_ALGORITHMS = [f"{family}{bits}" for family in ("RS", "PS", "ES") for bits in (256, 384, 512)] + ["Ed25519"]
_LEEWAY_SECONDS = 60
_HEADERS = {"Accept": "application/json", "User-Agent": "skillpin"}
_CHECK_CLOCKS = "Sign in again. If that fails too, an admin must compare the clocks of the provider and the database."
_CLAIM_FAULTS = {
    "iss": "comes from another issuer. An admin must check SKILLPIN_OIDC_ISSUER.",
    "aud": "is meant for another audience. An admin must check SKILLPIN_OIDC_CLIENT_ID.",
    "azp": "was issued to another client. An admin must check SKILLPIN_OIDC_CLIENT_ID.",
    "nonce": "has the wrong nonce, so it belongs to another sign-in. Sign in again.",
    "exp": f"has expired. {_CHECK_CLOCKS}",
    "iat": f"is not valid yet. {_CHECK_CLOCKS}",
    "nbf": f"is not valid yet. {_CHECK_CLOCKS}",
}


@dataclass(frozen=True)
class Challenge:
    """The random values that tie the provider's answer to one sign-in."""

    nonce: str
    verifier: str = field(repr=False)


class Provider:
    """The provider that the settings name. Making one reads its discovery document."""

    def __init__(self, settings: Settings, http: HttpClient, redirect_uri: str) -> None:
        assert settings.oidc_issuer
        self._settings = settings
        self._http = http
        self._redirect_uri = redirect_uri
        self._issuer = settings.oidc_issuer
        self._client_id = settings.oidc_client_id or ""
        self._metadata = self._request(f"{self._issuer.rstrip('/')}/.well-known/openid-configuration")
        named = self._metadata.get("issuer")
        if named != self._issuer:
            raise Refusal(
                "wrong_issuer",
                f"The provider names its issuer {str(named)[:200]}, but SKILLPIN_OIDC_ISSUER is {self._issuer}. "
                "An admin must make them the same, letter for letter.",
            )

    def authorization_url(self, state: str, challenge: Challenge) -> str:
        """Return the address at which a person signs in."""
        return prepare_grant_uri(
            self._endpoint("authorization_endpoint"),
            self._client_id,
            "code",
            self._redirect_uri,
            list(dict.fromkeys(("openid", *self._settings.oidc_scopes))),
            state,
            nonce=challenge.nonce,
            code_challenge=create_s256_code_challenge(challenge.verifier),
            code_challenge_method="S256",
        )

    def claims(self, code: str, challenge: Challenge, at: datetime) -> dict[str, Any]:
        """Exchange a code, and return the claims of its ID token, which must be valid at the time `at`.

        If the token lacks the groups or the name, the userinfo endpoint is asked for them.
        """
        tokens = self._exchange(code, challenge.verifier)
        access_token = str(tokens.get("access_token", ""))
        id_token = str(tokens.get("id_token", ""))
        redaction.register(access_token)
        redaction.register(id_token)
        if not id_token:
            raise _failed("It sent no ID token. An admin must allow the scope openid for skillpin.")
        claims = self._verify(id_token, access_token, challenge.nonce, at)
        has_name = "preferred_username" in claims or "email" in claims
        if (self._settings.oidc_groups_claim in claims and has_name) or "userinfo_endpoint" not in self._metadata:
            return claims
        userinfo = self._request(self._endpoint("userinfo_endpoint"), {"Authorization": f"Bearer {access_token}"})
        if userinfo.get("sub") != claims["sub"]:
            raise _failed("Its userinfo describes another person than its ID token does. Sign in again.")
        return userinfo | claims

    def check(self) -> None:
        """Refuse a provider whose endpoints, keys or PKCE method no sign-in could use."""
        self._endpoint("authorization_endpoint")
        self._endpoint("token_endpoint")
        self._keys()
        if "S256" not in self._listed("code_challenge_methods_supported", "S256"):
            raise _failed("It does not offer PKCE with S256. Switch that on at the provider.")

    def _exchange(self, code: str, verifier: str) -> dict[str, Any]:
        redaction.register(code)
        secret = self._settings.oidc_client_secret
        if not secret:
            method = "none"
        elif "client_secret_basic" in self._listed("token_endpoint_auth_methods_supported", "client_secret_basic"):
            method = "client_secret_basic"
        else:
            method = "client_secret_post"
        form = prepare_token_request("authorization_code", "", self._redirect_uri, code=code, code_verifier=verifier)
        form_headers = {"Content-Type": "application/x-www-form-urlencoded"}
        client = ClientAuth(self._client_id, secret, method)
        url, headers, body = client.prepare("POST", self._endpoint("token_endpoint"), form_headers, form)
        return self._request(url, headers, body.encode())

    def _verify(self, id_token: str, access_token: str, nonce: str, at: datetime) -> dict[str, Any]:
        keys = self._keys()
        registry = jws.JWSRegistry(algorithms=_ALGORITHMS, strict_check_header=False)
        try:
            token = jwt.decode(id_token, keys, registry=registry)
            claims = CodeIDToken(
                token.claims,
                token.header,
                # Without this option, Authlib accepts any issuer.
                {"iss": {"essential": True, "values": [self._issuer]}, "sub": {"essential": True}},
                {"nonce": nonce, "client_id": self._client_id, "access_token": access_token},
            )
            claims.validate(int(at.timestamp()), _LEEWAY_SECONDS)
        except ClaimError as error:
            fault = _CLAIM_FAULTS.get(error.claim, f"has no valid claim {error.claim}. Tell an admin.")
            raise Refusal("invalid_id_token", f"The provider's ID token {fault}") from None
        except (JoseError, ValueError, TypeError):
            raise Refusal(
                "invalid_id_token",
                "The provider's ID token is not signed by a key that the provider publishes. "
                "An admin must have it signed with RS256 or ES256, and not encrypted.",
            ) from None
        return dict(claims)

    def _keys(self) -> KeySet:
        url = self._endpoint("jwks_uri")
        published: Any = self._request(url)
        try:
            return KeySet.import_key_set(published)
        except (JoseError, KeyError, ValueError, TypeError):
            raise _failed(f"{url} holds no usable signing keys. An admin must check the provider.") from None

    def _listed(self, name: str, default: str) -> list[Any]:
        values = self._metadata.get(name)
        return values if isinstance(values, list) else [default]

    def _endpoint(self, name: str) -> str:
        url = self._metadata.get(name)
        # Plain HTTP is only for a provider whose issuer has it too.
        if not isinstance(url, str) or not url.startswith(("https://", f"{urlsplit(self._issuer).scheme}://")):
            raise _failed(f"Its discovery document has no HTTPS address as {name}. An admin must check the provider.")
        return url

    def _request(self, url: str, headers: Mapping[str, str] | None = None, form: bytes | None = None) -> dict[str, Any]:
        """Send a GET, or a POST if there is a form, and return the JSON object that answers it."""
        address, separator, query = url.partition("?")
        all_headers = {**_HEADERS, **(headers or {})}
        try:
            remote = Remote(address, None, checked_ips(address, self._settings), proxy_for(address))
            if form is None:
                reply = self._http.get(remote, separator + query, all_headers)
            else:
                reply = self._http.post(remote, separator + query, form, all_headers)
        except SyncFailure as failure:
            raise _unreachable(failure.cause) from None
        if reply.status >= 500 or reply.status == 429:
            raise _unreachable(f"{address} answered HTTP {reply.status}. Try again later.")
        try:
            answer = json.loads(reply.body)
        except ValueError:
            answer = None
        if isinstance(answer, dict) and "error" in answer:
            raise refusal_by_provider(answer)
        if reply.status != 200 or not isinstance(answer, dict):
            raise _failed(
                f"{address} answered HTTP {reply.status}, and not as OpenID Connect asks. "
                "An admin must check SKILLPIN_OIDC_ISSUER."
            )
        return answer


def refusal_by_provider(answer: Mapping[str, Any]) -> Refusal:
    """Return the refusal for an OAuth error, in the provider's own words."""
    error = str(answer["error"])[:100]
    description = str(answer.get("error_description", ""))[:300].rstrip(".")
    advice = {
        "invalid_client": "An admin must check SKILLPIN_OIDC_CLIENT_ID and SKILLPIN_OIDC_CLIENT_SECRET.",
        "invalid_scope": "An admin must check SKILLPIN_OIDC_SCOPES.",
    }.get(error, "Sign in again, or ask an admin.")
    said = f"{error} ({description})" if description else error
    return Refusal("provider_refused", f"The sign-in provider refused: {said}. {advice}")


def _unreachable(cause: str) -> Refusal:
    return Refusal("provider_unreachable", f"The sign-in provider cannot be reached. {cause}")


def _failed(cause: str) -> Refusal:
    return Refusal("provider_failed", f"The sign-in provider's answer cannot be used. {cause}")
