"""Verify and read webhook deliveries from GitHub, GitLab and Gitea. Of a body, only the name of the ref is read."""

import base64
import hashlib
import hmac
import json
import secrets
from collections.abc import Mapping
from dataclasses import dataclass
from urllib.parse import unquote_to_bytes

from skillpin.domain.common import remedies
from skillpin.errors import Refusal

SIGNING_PREFIX = "whsec_"
_FRESH_SECONDS = 300
_MAX_UNVERIFIED_FORM = 1 << 20
"""Decoding a form costs far more than hashing it, and anyone can send one."""
_PUSHES = {"push", "Push Hook", "Tag Push Hook"}


@dataclass(frozen=True)
class Hook:
    """One delivery of a webhook."""

    headers: Mapping[str, str]
    """The request's headers, with their names in lower case."""
    body: bytes

    def verify(self, secret: str, now: float) -> None:
        """Refuse the delivery unless its signature or token proves that the sender knows `secret`."""
        if "x-hub-signature-256" in self.headers:
            genuine = self._has_hub_signature(secret, self.body) or self._is_signed_form(secret)
        elif "webhook-signature" in self.headers and self._is_signed(secret, now):
            genuine = True
        else:
            # Hashed first, so that not even the secret's length shows in the time taken.
            token = self.headers.get("x-gitlab-token", "")
            genuine = _equal_in_constant_time(_sha256(_bytes(token)), _sha256(_bytes(secret)))
        if not genuine:
            cause = "The signature or token is missing, stale or wrong."
            raise Refusal("bad_signature", cause, remedies.SHOW_WEBHOOK_SECRET)

    def _has_hub_signature(self, secret: str, content: bytes) -> bool:
        digest = hmac.new(secret.encode(), content, "sha256").hexdigest()
        return _equal_in_constant_time(self.headers["x-hub-signature-256"], f"sha256={digest}")

    def _is_signed_form(self, secret: str) -> bool:
        """Gitea signs the JSON inside a form, where GitHub signs the form."""
        return len(self.body) <= _MAX_UNVERIFIED_FORM and self._has_hub_signature(secret, self._payload())

    def _payload(self) -> bytes:
        """Return the event's JSON, which is the body or else the first field of a form."""
        if not self.body.startswith(b"payload="):
            return self.body
        value = self.body.removeprefix(b"payload=").partition(b"&")[0]
        return unquote_to_bytes(value.replace(b"+", b" "))

    def _is_signed(self, secret: str, now: float) -> bool:
        """Tell whether the delivery has a recent and valid signature of the kind that GitLab's signing tokens make."""
        sent_at = self.headers.get("webhook-timestamp", "")
        try:
            expected = signature(secret, self.headers.get("webhook-id", ""), sent_at, self.body)
            fresh = abs(now - int(sent_at)) <= _FRESH_SECONDS
        except (ValueError, OverflowError):
            return False
        return fresh and any(
            _equal_in_constant_time(given, expected) for given in self.headers["webhook-signature"].split()
        )

    @property
    def identity(self) -> str:
        """Return an id that is the same for a redelivery. `webhook-id` comes first, since it alone may be signed."""
        names = ("webhook-id", "idempotency-key", "x-github-delivery", "x-gitlab-event-uuid")
        given = next((self.headers[name] for name in names if self.headers.get(name)), None)
        return _sha256(_bytes(given) if given else self.body)

    def pushed_ref(self) -> str | None:
        """Return the full name of the ref that was pushed, or None if the event is no push."""
        event = self.headers.get("x-github-event") or self.headers.get("x-gitlab-event")
        if event and event not in _PUSHES:
            return None
        try:
            ref = json.loads(self._payload())["ref"]
        except (ValueError, KeyError, TypeError, RecursionError):
            ref = None
        if not event or not isinstance(ref, str):
            raise Refusal("malformed_hook", "This is not a push event as GitHub, GitLab or Gitea sends it.")
        return ref


def new_secret() -> str:
    """Generate a secret in a form that serves as GitHub's secret, GitLab's token and a signing secret alike."""
    return SIGNING_PREFIX + base64.b64encode(secrets.token_bytes(32)).decode()


def signature(secret: str, message_id: str, sent_at: str, body: bytes) -> str:
    """Sign a message as Standard Webhooks lays down. GitLab's signing tokens and our own notices both follow it."""
    key = base64.b64decode(secret.removeprefix(SIGNING_PREFIX), validate=True)
    signed_content = _bytes(f"{message_id}.{sent_at}.") + body
    digest = hmac.digest(key, signed_content, "sha256")
    return "v1," + base64.b64encode(digest).decode()


def _bytes(text: str) -> bytes:
    return text.encode(errors="replace")


def _sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def _equal_in_constant_time(given: str, expected: str) -> bool:
    return hmac.compare_digest(_bytes(given), _bytes(expected))
