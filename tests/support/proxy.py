"""An HTTPS proxy that wants a password, and leads to one loopback port whatever it is asked for."""

import base64
import select
import socket
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Proxy:
    def __init__(self, port, login):
        asked_for = self.asked_for = []

        class Handler(BaseHTTPRequestHandler):
            def do_CONNECT(self):
                asked_for.append(self.path)
                allowed = self.headers["Proxy-Authorization"] == f"Basic {base64.b64encode(login.encode()).decode()}"
                self.send_response(200 if allowed else 407)
                self.send_header("Proxy-Authenticate", 'Basic realm="proxy"')
                self.end_headers()
                if allowed:
                    with socket.create_connection(("127.0.0.1", port)) as target, suppress(OSError):
                        _relay(self.connection, target)

            def log_message(self, *args):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.host = f"127.0.0.1:{self._server.server_address[1]}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()


def _relay(one, other):
    while True:
        for end in select.select([one, other], [], [])[0]:
            if not (data := end.recv(65536)):
                return
            (other if end is one else one).sendall(data)
