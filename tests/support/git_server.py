"""Real Git over loopback HTTP: `git http-backend` behind a small server."""

import base64
import subprocess
from urllib.parse import unquote

from tests.support.http_server import HttpServer, Response
from tests.support.repos import GIT_ENV, Repo


def is_resolve(request):
    return b"command=ls-refs" in request.body and "skillpin" in request.headers["User-Agent"]


def is_fetch(request):
    return b"want " in request.body


class GitServer(HttpServer):
    def __init__(self, root, host="127.0.0.1", tls=None):
        super().__init__(host, tls)
        self.root = root
        self.filters = True
        self.protocol_v2 = True
        self.tokens = None
        """If set, a request needs one of these as its password."""
        self.refusal = 401

    def repo(self, name="acme/skills", *changes, **options):
        repo = Repo(self.root / f"{name}.git", f"{self.url}/{name}.git", **options)
        if changes:
            repo.push(*changes)
        return repo

    def fail_with(self, status, headers=None):
        self.intercept = lambda request: Response(status, headers=headers or {})

    def mend(self):
        self.intercept = None

    @staticmethod
    def login_of(request):
        """User and password, or None."""
        scheme, _, value = request.headers.get("Authorization", "").partition(" ")
        return tuple(base64.b64decode(value).decode().split(":", 1)) if scheme == "Basic" else None

    def answer(self, request):
        login = self.login_of(request)
        if self.tokens is not None and (not login or login[1] not in self.tokens):
            return Response(self.refusal, headers={"WWW-Authenticate": 'Basic realm="git"'})
        environment = GIT_ENV | {
            "GIT_PROJECT_ROOT": str(self.root),
            "GIT_HTTP_EXPORT_ALL": "1",
            "REQUEST_METHOD": request.method,
            "PATH_INFO": unquote(request.path),
            "QUERY_STRING": request.query,
            "CONTENT_TYPE": request.headers.get("Content-Type", ""),
            "CONTENT_LENGTH": str(len(request.body)),
            "GIT_PROTOCOL": request.headers.get("Git-Protocol", "") if self.protocol_v2 else "",
        }
        command = ["git", "-c", f"uploadpack.allowFilter={self.filters}", "http-backend"]
        output = subprocess.run(command, env=environment, input=request.body, capture_output=True).stdout
        head, _, body = output.partition(b"\r\n\r\n")
        headers = dict(line.split(": ", 1) for line in head.decode().splitlines())
        return Response(int(headers.pop("Status", "200")[:3]), body, headers)
