"""Limits on connections: how many there may be, and how long one may stay without getting anywhere."""

import asyncio
import json
from http import HTTPStatus
from typing import Any

from uvicorn.protocols.http.h11_impl import H11Protocol

from skillpin.errors import Refusal
from skillpin.settings import VARIABLES, Settings
from skillpin.web.admission import RETRY_SECONDS, too_slow

# To close a socket with unread data resets it, and the client might then never see the refusal.
_LINGER_SECONDS = 1


def limited_protocol(settings: Settings) -> type[asyncio.Protocol]:
    """Return the HTTP protocol for Uvicorn, with the limits of `settings`."""
    return type("LimitedProtocol", (_LimitedProtocol,), {"settings": settings})


class _LimitedProtocol(H11Protocol):
    """Refuses a connection past the limit, and drops one whose client stops sending headers or reading an answer.

    Uvicorn has no deadline for either, and its own limit applies only once a request's headers have arrived.
    """

    settings: Settings
    _timer: asyncio.TimerHandle | None = None
    _is_refused = False

    def connection_made(self, transport: Any) -> None:
        super().connection_made(transport)
        most = self.settings.max_connections
        if len(self.connections) <= most:
            self._watch()
            return
        message = f"The server has {most:,} connections open, which {VARIABLES['max_connections']} allows."
        self._refuse(HTTPStatus.SERVICE_UNAVAILABLE, Refusal("busy", f"{message} Try again in a moment."))

    def data_received(self, data: bytes) -> None:
        if not self._is_refused:
            super().data_received(data)

    def on_response_complete(self) -> None:
        self._watch()
        super().on_response_complete()

    def connection_lost(self, exc: Exception | None) -> None:
        self._cancel_timer()
        super().connection_lost(exc)

    def _watch(self) -> None:
        self._cancel_timer()
        unsent = self.transport.get_write_buffer_size()
        self._timer = self.loop.call_later(self.settings.request_timeout, self._drop_if_stalled, unsent)

    def _drop_if_stalled(self, unsent_before: int) -> None:
        unsent = self.transport.get_write_buffer_size()
        is_answering = self.cycle is not None and not self.cycle.response_complete
        has_part_of_a_request = bool(self.conn.trailing_data[0])
        if unsent and unsent == unsent_before:
            self.transport.abort()
        elif unsent or is_answering:
            self._watch()
        elif has_part_of_a_request and not self.transport.is_closing():
            self._refuse(HTTPStatus.REQUEST_TIMEOUT, too_slow(self.settings))
        else:
            self.transport.close()

    def _refuse(self, status: HTTPStatus, refusal: Refusal) -> None:
        """Answer without reading the request, and then end the connection."""
        self._is_refused = True
        self.connections.discard(self)
        body = json.dumps({"error": {"code": refusal.code, "message": refusal.message}})
        lines = (
            f"HTTP/1.1 {status.value} {status.phrase}",
            "Content-Type: application/json",
            f"Content-Length: {len(body)}",
            f"Retry-After: {RETRY_SECONDS}",
            "Connection: close",
            "",
            body,
        )
        self.transport.write("\r\n".join(lines).encode())
        self._timer = self.loop.call_later(_LINGER_SECONDS, self.transport.abort)

    def _cancel_timer(self) -> None:
        if self._timer:
            self._timer.cancel()
