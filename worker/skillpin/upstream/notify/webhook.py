"""Sending a notice as JSON, signed as the Standard Webhooks specification says."""

import base64
from datetime import datetime
from urllib.parse import SplitResult, quote, unquote, urlsplit

from skillpin.domain.sources.address import parse_host
from skillpin.domain.sources.webhooks import signature
from skillpin.errors import Refusal
from skillpin.settings import Settings
from skillpin.upstream.net.http import HttpClient
from skillpin.upstream.net.remote import Remote, proxy_for
from skillpin.upstream.notify.guard import guarded_ips

REJECTED = "notice_rejected"
"""The code for a notice whose body the receiver rejected. Such a notice is not sent again."""
_BAD_BODY_STATUSES = (400, 413, 422)


def check(url: str, settings: Settings) -> str:
    """Refuse a webhook's address if it is malformed or unsafe, and return its host. Nothing is sent."""
    return urlsplit(_remote(url, settings).url).netloc


def send(
    http: HttpClient, settings: Settings, url: str, secret: str, message_id: str, body: bytes, now: datetime
) -> None:
    """Sign `body` and post it to `url`. Raise Refusal unless the receiver answers with a success."""
    remote = _remote(url, settings)
    sent_at = str(int(now.timestamp()))
    headers = {
        "Content-Type": "application/json",
        "User-Agent": "skillpin",
        "webhook-id": message_id,
        "webhook-timestamp": sent_at,
        "webhook-signature": signature(secret, message_id, sent_at, body),
    }
    status = http.post(remote, _path_and_query(url), body, headers).status
    if 200 <= status < 300:
        return
    advice = "Redirects are not followed: give the final address." if 300 <= status < 400 else "Check its log."
    code = REJECTED if status in _BAD_BODY_STATUSES else "not_delivered"
    raise Refusal(code, f"{remote.url} answered HTTP {status}. {advice}")


def _path_and_query(url: str) -> str:
    parts = urlsplit(url)
    target = parts.path or "/"
    if parts.query:
        target += f"?{parts.query}"
    return quote(target, safe="%/?&=:@!$'()*+,;")


def _remote(url: str, settings: Settings) -> Remote:
    """Return the webhook's server as a remote. The path is left out: it may be a secret, and errors quote the URL."""
    try:
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https"):
            raise ValueError
        origin = f"{parts.scheme}://{parse_host(url)}"
    except (ValueError, Refusal):
        raise Refusal("invalid_address", "That is not a webhook's address. Write https://HOST/PATH.") from None
    return Remote(origin, _authorization(parts), guarded_ips(origin, settings), proxy_for(origin))


def _authorization(parts: SplitResult) -> str | None:
    if not parts.username and not parts.password:
        return None
    pair = unquote(f"{parts.username}:{parts.password or ''}")
    return f"Basic {base64.b64encode(pair.encode()).decode()}"
