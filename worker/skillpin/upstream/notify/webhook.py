"""JSON, signed as the Standard Webhooks specification says."""

import base64
import time
from urllib.parse import SplitResult, quote, unquote, urlsplit

from skillpin.domain.sources.address import parse_host
from skillpin.domain.sources.webhooks import signature
from skillpin.errors import Refusal
from skillpin.settings import Settings
from skillpin.upstream.net.http import Http
from skillpin.upstream.net.remote import Remote, proxy_for
from skillpin.upstream.notify.guard import guarded_ips

REJECTED = "notice_rejected"
"""The receiver objects to this body, so sending it again is no use."""
_ABOUT_THE_BODY = (400, 413, 422)


def check(url: str, settings: Settings) -> str:
    """Returns the host."""
    return urlsplit(_remote(url, settings).url).netloc


def send(http: Http, settings: Settings, url: str, secret: str, message_id: str, body: bytes) -> None:
    remote, parts, sent_at = _remote(url, settings), urlsplit(url), str(int(time.time()))
    headers = {
        "Content-Type": "application/json",
        "User-Agent": "skillpin",
        "webhook-id": message_id,
        "webhook-timestamp": sent_at,
        "webhook-signature": signature(secret, message_id, sent_at, body),
    }
    target = quote((parts.path or "/") + (parts.query and f"?{parts.query}"), safe="%/?&=:@!$'()*+,;")
    status = http.post(remote, target, body, headers).status
    if not 200 <= status < 300:
        advice = "Redirects are not followed: give the final address." if status // 100 == 3 else "Check its log."
        code = REJECTED if status in _ABOUT_THE_BODY else "not_delivered"
        raise Refusal(code, f"{remote.url} answered HTTP {status}. {advice}")


def _remote(url: str, settings: Settings) -> Remote:
    """Only the origin, since errors repeat a remote's address."""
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
