"""Middleware that admits each request, and adds security headers to each response."""

from contextlib import AsyncExitStack

from starlette.datastructures import MutableHeaders
from starlette.requests import ClientDisconnect, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from skillpin.errors import Refusal
from skillpin.settings import Settings
from skillpin.web import failures
from skillpin.web.admission import RETRY_SECONDS, Admission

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
_REFUSAL_HEADERS = {"busy": {"Retry-After": str(RETRY_SECONDS)}, "too_slow": {"Connection": "close"}}


class SecurityMiddleware:
    """Refuses a request that is past a limit, and forbids browsers to run or load anything from elsewhere.

    Starlette has a limit of its own, but it would answer in plain text and not in the shape of our errors.
    """

    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app = app
        self._admission = Admission(settings)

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

        async def replay() -> Message:
            return unread.pop() if unread else await receive()

        async with AsyncExitStack() as stack:
            try:
                body = await stack.enter_async_context(self._admission.admitted(scope, receive))
            except ClientDisconnect:
                return None
            except Refusal as refusal:
                response = failures.error_response(Request(scope), refusal, _REFUSAL_HEADERS.get(refusal.code))
                return await response(scope, receive, send_with_headers)
            unread: list[Message] = [{"type": "http.request", "body": body}]
            await self._app(scope, replay, send_with_headers)
        return None
