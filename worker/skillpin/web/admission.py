"""Admitting a request: its body must be small enough and arrive in time, and a write waits for its turn."""

from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager

import anyio
from starlette.datastructures import Headers
from starlette.requests import Request
from starlette.types import Receive, Scope

from skillpin.domain.common.units import format_size
from skillpin.errors import Refusal
from skillpin.settings import VARIABLES, Settings

RETRY_SECONDS = 5
# Bodies up to this size are always let in, so stalled uploads keep out no form and no snapshot.
_SMALL_BODY = 64 << 10
# Requests share 40 threads. However many writers wait for the database, the other threads are left to readers.
_WRITERS_AT_ONCE = 12
# Snapshots have turns of their own. People's changes may all wait for one source's lock, which no snapshot needs,
# and a crowd of agents must not put a person's change at the end of its line.
_SNAPSHOTS_AT_ONCE = 8
_SNAPSHOTS = "/api/v1/snapshots"
_LONGEST_WAIT_FOR_A_TURN = 60
_READING_METHODS = ("GET", "HEAD", "OPTIONS")
_READING_POSTS = ("/api/v1/served/", "/mcp", "/feed/")


def too_slow(settings: Settings) -> Refusal:
    """Return the refusal of a request that did not arrive in time."""
    limit = f"{settings.request_timeout:,} s, which {VARIABLES['request_timeout']} allows"
    return Refusal("too_slow", f"The request did not arrive within {limit}. Check the network, and send it again.")


class Admission:
    """Keeps the requests in flight within bounds. It is used only from the event loop."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._bytes_in_flight = 0
        self._writers = anyio.Semaphore(_WRITERS_AT_ONCE)
        self._snapshots = anyio.Semaphore(_SNAPSHOTS_AT_ONCE)

    @asynccontextmanager
    async def admitted(self, scope: Scope, receive: Receive) -> AsyncIterator[bytes]:
        """Yield the request's body once it may be handled, or refuse it. It counts as in flight during the block."""
        with self._reservation() as reserve:
            try:
                with anyio.fail_after(self._settings.request_timeout):
                    body = await self._read_body(scope, receive, reserve)
            except TimeoutError:
                raise too_slow(self._settings) from None
            async with self._turn(scope):
                yield body

    async def _read_body(self, scope: Scope, receive: Receive, reserve: Callable[[int], None]) -> bytes:
        setting = "max_webhook_bytes" if scope["path"].startswith("/webhooks/") else "max_body_bytes"
        limit = getattr(self._settings, setting)

        def make_room(size: int) -> None:
            if size > limit:
                message = f"The body is over {format_size(limit)}, which {VARIABLES[setting]} allows."
                raise Refusal("too_large", f"{message} Send less, or have whoever runs the server raise that setting.")
            reserve(size)

        make_room(int(Headers(scope=scope).get("content-length", 0)))
        body = bytearray()
        async for chunk in Request(scope, receive).stream():
            make_room(len(body) + len(chunk))
            body += chunk
        return bytes(body)

    @contextmanager
    def _reservation(self) -> Iterator[Callable[[int], None]]:
        """Yield a function that reserves room for a body of a given size. A body that is alone always gets room."""
        reserved = 0

        def reserve(size: int) -> None:
            nonlocal reserved
            if size <= max(reserved, _SMALL_BODY):
                return
            others = self._bytes_in_flight - reserved
            most = self._settings.max_in_flight_bytes
            if others and others + size > most:
                limit = f"{format_size(most)} that {VARIABLES['max_in_flight_bytes']} allows"
                raise Refusal("busy", f"Other uploads leave too little of the {limit}. Try again in a moment.")
            self._bytes_in_flight = others + size
            reserved = size

        try:
            yield reserve
        finally:
            self._bytes_in_flight -= reserved

    @asynccontextmanager
    async def _turn(self, scope: Scope) -> AsyncIterator[None]:
        if scope["method"] in _READING_METHODS or scope["path"].startswith(_READING_POSTS):
            yield
            return
        turns = self._snapshots if scope["path"] == _SNAPSHOTS else self._writers
        try:
            with anyio.fail_after(_LONGEST_WAIT_FOR_A_TURN):
                await turns.acquire()
        except TimeoutError:
            raise Refusal("busy", "Other changes took too long, so this one was not made. Try again.") from None
        try:
            yield
        finally:
            turns.release()
