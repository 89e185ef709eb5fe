"""Things that hold a server up: a long write, and requests that never finish."""

import json
import socket
import sqlite3
from contextlib import closing, contextmanager
from http.client import HTTPResponse
from urllib.parse import urlsplit

from tests.support.waiting import PATIENCE


@contextmanager
def long_write(app):
    """Hold SQLite's write lock, as another process would."""
    with closing(sqlite3.connect(app.home / "skillpin.db", timeout=PATIENCE, isolation_level=None)) as connection:
        connection.execute("BEGIN IMMEDIATE")
        yield


class RawClient:
    """A connection to a `serve` on loopback, on which a request can be sent in parts."""

    def __init__(self, service):
        self.socket = socket.create_connection(("127.0.0.1", urlsplit(service.url).port), PATIENCE)

    def send(self, data):
        self.socket.sendall(data)
        return self

    def begin_post(self, path, length, **headers):
        lines = [f"POST {path} HTTP/1.1", "Host: 127.0.0.1", "Content-Type: application/json"]
        lines += [f"{name}: {value}" for name, value in (headers | {"Content-Length": length}).items()]
        return self.send("\r\n".join([*lines, "", ""]).encode())

    def answer(self):
        """Return the status and the JSON of the next answer."""
        with closing(HTTPResponse(self.socket)) as response:
            response.begin()
            return response.status, json.load(response)

    def is_closed_by_server(self):
        try:
            return self.socket.recv(1) == b""
        except ConnectionResetError:
            return True

    def close(self):
        self.socket.close()
