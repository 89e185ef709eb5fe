"""Middleware that limits the size of each request, and adds security headers to each response."""

from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import ClientDisconnect, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from skillpin.domain.common.units import format_size
from skillpin.errors import Refusal
from skillpin.settings import VARIABLES, Settings
from skillpin.web import failures

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; "
        "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
}


class SecurityMiddleware:
    """Refuses a body that is too large, and forbids browsers to run or load anything from elsewhere.

    Starlette has a limit of its own, but it would answer in plain text and not in the shape of our errors.
    """

    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app = app
        self._settings = settings

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
                headers.setdefault("Cache-Control", "no-cache" if scope["path"].startswith("/static/") else "no-store")
            await send(message)

        try:
            unread = [{"type": "http.request", "body": await self._read_body(scope, receive)}]
        except ClientDisconnect:
            return None
        except Refusal as refusal:
            return await failures.error_response(Request(scope), refusal)(scope, receive, send_with_headers)

        async def replay() -> Message:
            return unread.pop() if unread else await receive()

        return await self._app(scope, replay, send_with_headers)

    async def _read_body(self, scope: Scope, receive: Receive) -> bytes:
        setting = "max_webhook_bytes" if scope["path"].startswith("/webhooks/") else "max_body_bytes"
        limit = getattr(self._settings, setting)
        too_large = Refusal("too_large", f"The body is over {format_size(limit)}, which {VARIABLES[setting]} allows.")
        if int(Headers(scope=scope).get("content-length", 0)) > limit:
            raise too_large
        body = bytearray()
        async for chunk in Request(scope, receive).stream():
            body += chunk
            if len(body) > limit:
                raise too_large
        return bytes(body)
