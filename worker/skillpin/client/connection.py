"""Send requests to a skillpin server, with the standard library alone."""

import json
import re
import ssl
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http.client import HTTPException
from pathlib import Path
from typing import Any
from urllib.error import HTTPError, URLError
from urllib.parse import urlsplit
from urllib.request import HTTPRedirectHandler, HTTPSHandler, ProxyHandler, Request, build_opener

from skillpin import redaction
from skillpin.domain.outlets.delivery import MALFORMED
from skillpin.errors import Refusal, UsageError

_LOOPBACK = re.compile(r"localhost|127(\.\d+){3}|::1")


def is_loopback(url: str) -> bool:
    """Tell whether an address is on this machine."""
    return bool(_LOOPBACK.fullmatch(urlsplit(url).hostname or ""))


def check_url(url: str, allow_http: bool) -> None:
    """Refuse a server's address that is malformed, or that would send the token over plain HTTP unasked."""
    try:
        parts = urlsplit(url)
        is_plain = parts.hostname and parts.port != 0 and not re.search(r"[^!-~]|[@?#]", url)
    except ValueError:
        is_plain = False
    if not is_plain or parts.scheme not in ("http", "https"):
        raise UsageError("The server's address is malformed. Write it as https://skillpin.example.com, with no login.")
    if parts.scheme == "http" and not allow_http and not is_loopback(url):
        raise Refusal(
            "address_refused",
            f"Plain HTTP to {parts.hostname} would let the network read the token and alter skills. Use https://, "
            "or allow it: SKILLPIN_ALLOW_HTTP=true for a command, allow_http=True in Python.",
        )


def _authorization(token: str) -> str:
    redaction.register(token, lasting=True)
    if not re.fullmatch("[!-~]+", token):
        raise Refusal("invalid_token", "The token is empty, or has a space or an odd character. Copy it again.")
    return f"Bearer {token}"


class NoRedirects(HTTPRedirectHandler):
    """Makes a redirect an error."""

    def redirect_request(self, *_: object) -> None:
        """Follow no redirect, since it would take the token along."""


class Connection:
    """A server's address and, unless it is to log in, a token for it. Threads may share a connection."""

    def __init__(
        self, url: str, token: str | None, timeout: float, ca_file: Path | str | None, allow_http: bool
    ) -> None:
        check_url(url, allow_http)
        self._url = url.rstrip("/").removesuffix("/api/v1")
        self._timeout = timeout
        self._headers = {"Content-Type": "application/json"}
        if token is not None:
            self._headers["Authorization"] = _authorization(token.strip())
        try:
            tls = ssl.create_default_context(cafile=ca_file)
        except OSError as error:
            message = f"{ca_file} cannot be read as certificates: {error.strerror}. Give a PEM file."
            raise Refusal("invalid_setting", message) from None
        proxies = ProxyHandler({} if is_loopback(url) else None)
        self._opener = build_opener(NoRedirects, HTTPSHandler(context=tls), proxies)

    def ask(self, path: str, body: object = None, method: str | None = None) -> Any:
        """Call the API and return the JSON of its answer. With a `body`, the method is by default POST."""
        return json.loads(self.fetch(path, body, method))

    def fetch(self, path: str, body: object = None, method: str | None = None) -> bytes:
        """Call the API and return the bytes of its answer. Any failure is raised as a `Refusal`."""
        try:
            data = None if body is None else json.dumps(body).encode()
        except TypeError as error:
            raise UsageError(f"An argument cannot be sent: {error}. Give a plain text, number or boolean.") from None
        request = Request(f"{self._url}/api/v1{path}", data, self._headers, method=method)
        try:
            with self._opener.open(request, timeout=self._timeout) as response:
                return bytes(response.read())
        except HTTPError as answer:
            with answer:
                raise self._refusal(answer) from None
        except (OSError, HTTPException) as error:
            cause = error.reason if isinstance(error, URLError) else error
            message = f"{self._url} cannot be reached: {cause}. Check the address, and that `skillpin serve` runs."
            raise Refusal("unreachable", message) from None

    def _refusal(self, answer: HTTPError) -> Refusal:
        """Turn an error status into the server's own refusal, or into one that says what went wrong."""
        if 300 <= answer.code < 400:
            where = answer.headers.get("Location", "")
            return Refusal("moved", f"{self._url} redirects to {where:.200}. Give the server's own address.")
        with suppress(OSError, HTTPException, *MALFORMED):
            error = json.load(answer)["error"]
            if error["code"] != "no_route":
                return Refusal(str(error["code"]), str(error["message"]))
        code = "unreachable" if answer.code >= 500 else "bad_answer"
        return Refusal(code, f"{self._url} answered with the status {answer.code}. Check that skillpin runs there.")

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Refuse an answer that the enclosed code finds to have the wrong shape."""
        try:
            yield
        except MALFORMED as error:
            message = f"The answer of {self._url} makes no sense ({error}). Check that skillpin runs there."
            raise Refusal("bad_answer", message) from None
