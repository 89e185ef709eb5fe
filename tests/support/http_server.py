"""A loopback HTTP server that records what it is asked, and can be told to misbehave."""

import gzip
import socket
import threading
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support.waiting import PATIENCE


@dataclass
class Request:
    method: str
    path: str
    query: str
    headers: Message
    body: bytes


@dataclass
class Response:
    status: int
    body: bytes = b""
    headers: dict = field(default_factory=dict)
    cut_at: int | None = None
    """Hang up after this many bytes of the body."""
    trickle: bool = False
    """Send headers without end, a byte at a time."""
    endless: Iterable[bytes] | None = None
    """Sent after the body, with no length announced, until the client hangs up."""


class Gate:
    """An interceptor that holds the first matching request until it is opened."""

    def __init__(self, matches, then):
        self._matches, self._then = matches, then
        self._reached, self._open = threading.Event(), threading.Event()

    def __call__(self, request):
        if self._reached.is_set() or not self._matches(request):
            return None
        response = self._then(request)
        self._reached.set()
        self._open.wait(10 * PATIENCE)
        return response

    def wait(self):
        assert self._reached.wait(PATIENCE), "the request never came"

    def open(self):
        self._open.set()


class HttpServer:
    def __init__(self, host="127.0.0.1", tls=None):
        self.requests = []
        self.bytes_sent = 0
        self.connections = 0
        self.intercept = None
        """A function of the request. A response from it is sent instead of the usual one."""
        self._gates, self._sockets, self._closed = [], set(), threading.Event()
        self._server = _Server((host, 0), _Handler)
        self._server.owner = self
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.port = self._server.server_address[1]
        self.host = f"{host}:{self.port}"
        self.url = f"{'https' if tls else 'http'}://{self.host}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def answer(self, request):
        return Response(404)

    def hold(self, matches):
        """The answer is worked out at once and sent late, as by a slow network."""
        self.intercept = Gate(matches, self.answer)
        self._gates.append(self.intercept)
        return self.intercept

    def stall(self):
        """Answer nothing from now on."""
        self.intercept = lambda request: self._closed.wait(10 * PATIENCE) and Response(503)

    def close(self):
        self._closed.set()
        for gate in self._gates:
            gate.open()
        self._server.shutdown()
        self._server.server_close()
        for connection in list(self._sockets):
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)


class _Server(ThreadingHTTPServer):
    request_queue_size = 128
    block_on_close = False

    def handle_error(self, request, client_address):
        with suppress(OSError):  # Clients are killed on purpose.
            raise


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        owner = self.server.owner
        owner.connections += 1
        owner._sockets.add(self.connection)
        try:
            super().handle()
        finally:
            owner._sockets.discard(self.connection)

    def _serve(self):
        owner = self.server.owner
        path, _, query = self.path.partition("?")
        request = Request(self.command, path, query, self.headers, self._body())
        owner.requests.append(request)
        response = (owner.intercept and owner.intercept(request)) or owner.answer(request)
        if response.trickle:
            self.wfile.write(b"HTTP/1.1 200 OK\r\nX-Slow: ")
            while not owner._closed.wait(0.1):
                self.wfile.write(b"x")
            return
        self.send_response(response.status)
        length = {"Connection": "close"} if response.endless else {"Content-Length": len(response.body)}
        for name, value in {**response.headers, **length}.items():
            self.send_header(name, str(value))
        self.end_headers()
        owner.bytes_sent += len(response.body[: response.cut_at])
        self.wfile.write(response.body[: response.cut_at])
        for piece in response.endless or ():
            self.wfile.write(piece)
            owner.bytes_sent += len(piece)
        if response.cut_at is not None:
            self.close_connection = True

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = _serve

    def _body(self):
        if self.headers.get("Transfer-Encoding") == "chunked":
            body = b""
            while size := int(self.rfile.readline(), 16):
                body += self.rfile.read(size + 2)[:-2]
            self.rfile.readline()
        else:
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        return gzip.decompress(body) if self.headers.get("Content-Encoding") == "gzip" else body

    def log_message(self, *args):
        pass
