"""The two halves of a sign-in: sending the browser to the provider, and taking its answer.

Nothing is stored between them. What the second half needs travels in the `state` parameter, encrypted under the
browser's cookie, so only the browser that began a sign-in can finish it, at any server.
"""

import base64
import json
import secrets
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING

from cryptography.exceptions import InvalidTag

from skillpin.errors import Refusal
from skillpin.services.accounts import invitations, sign_ins
from skillpin.services.accounts.sso import identities
from skillpin.services.accounts.sso.claims import read_person
from skillpin.services.core.database import now
from skillpin.services.core.workspace import Workspace
from skillpin.services.credentials.keyring import Key
from skillpin.settings import Settings

if TYPE_CHECKING:
    from skillpin.upstream.oidc import Provider

CALLBACK_PATH = "/sso/callback"
_MINUTES_TO_SIGN_IN = 30
_LONGEST_NEXT_PATH = 500
_PURPOSE = "single sign-on"


@dataclass(frozen=True)
class _Attempt:
    """A sign-in that has begun."""

    next_path: str
    link: str | None = field(repr=False)
    nonce: str = field(default_factory=lambda: secrets.token_urlsafe(16))
    verifier: str = field(default_factory=lambda: secrets.token_urlsafe(32), repr=False)
    began_at: int = field(default_factory=lambda: int(now().timestamp()))


@dataclass(frozen=True)
class Finished:
    """A sign-in that succeeded: the new secret for the browser's cookie, and the page that it wanted."""

    secret: str = field(repr=False)
    next_path: str


def redirect_uri(settings: Settings) -> str:
    """Return the address to which the provider sends a browser back."""
    return f"{settings.public_url}{CALLBACK_PATH}"


def find_provider(workspace: Workspace) -> "Provider":
    """Return the provider. Authlib is loaded here, since most processes never need it."""
    require_single_sign_on(workspace.settings)
    from skillpin.upstream.oidc import Provider

    return Provider(workspace.settings, workspace.http, redirect_uri(workspace.settings))


def require_single_sign_on(settings: Settings) -> None:
    """Refuse if no provider is set."""
    if not settings.oidc_issuer:
        raise Refusal("provider_not_found", "Single sign-on is not set up here. Sign in with your password.")


def begin(workspace: Workspace, browser_secret: str, next_path: str = "/", link: str | None = None) -> str:
    """Return the provider's address for a new sign-in. With a one-time `link`, it will link that link's account."""
    if link:
        invitations.read_link(workspace, link)
    provider = find_provider(workspace)
    from skillpin.upstream.oidc import Challenge

    attempt = _Attempt(next_path if len(next_path) <= _LONGEST_NEXT_PATH else "/", link)
    encrypted = Key(browser_secret).encrypt(json.dumps(asdict(attempt)), _PURPOSE)
    state = base64.urlsafe_b64encode(encrypted).decode().rstrip("=")
    return provider.authorization_url(state, Challenge(attempt.nonce, attempt.verifier))


def finish(workspace: Workspace, browser_secret: str, answer: Mapping[str, str], browser: sign_ins.Browser) -> Finished:
    """Check the parameters with which the provider sent a browser back, and sign that browser in."""
    require_single_sign_on(workspace.settings)
    from skillpin.upstream.oidc import Challenge, refusal_by_provider

    attempt = _read_state(answer.get("state", ""), browser_secret)
    issuer = workspace.settings.oidc_issuer
    if answer.get("iss", issuer) != issuer:
        raise Refusal("wrong_issuer", f"This answer comes from another issuer than {issuer}. Sign in again.")
    if "error" in answer:
        raise refusal_by_provider(answer)
    if not answer.get("code"):
        raise Refusal("provider_failed", "The provider's answer has no code. Sign in again.")
    claims = find_provider(workspace).claims(answer["code"], Challenge(attempt.nonce, attempt.verifier), now())
    person = read_person(claims, workspace.settings)
    return Finished(identities.sign_in(workspace, person, attempt.link, browser), attempt.next_path)


def _read_state(state: str, browser_secret: str) -> _Attempt:
    try:
        encrypted = base64.urlsafe_b64decode(state + "==")
        attempt = _Attempt(**json.loads(Key(browser_secret).decrypt(encrypted, _PURPOSE)))
    except (InvalidTag, ValueError):
        raise Refusal(
            "wrong_state",
            "This sign-in did not begin in this browser: its state does not match. Allow cookies, and sign in again.",
        ) from None
    if now().timestamp() - attempt.began_at > _MINUTES_TO_SIGN_IN * 60:
        raise Refusal("wrong_state", f"This sign-in began over {_MINUTES_TO_SIGN_IN} minutes ago. Sign in again.")
    return attempt
