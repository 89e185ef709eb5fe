"""Reading from a skillpin server, with the standard library alone."""

import json
import re
import ssl
from base64 import b64decode
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import datetime
from http.client import HTTPException
from pathlib import Path
from typing import Any
from urllib.error import HTTPError, URLError
from urllib.parse import urlencode, urlsplit
from urllib.request import HTTPRedirectHandler, HTTPSHandler, ProxyHandler, Request, build_opener

from skillpin import redaction
from skillpin.domain.delivery import MALFORMED, ServedSet, ServedSkill, read_skill
from skillpin.errors import Refusal, UsageError

_PAGE = 1000
_LOOPBACK = re.compile(r"localhost|127(\.\d+){3}|::1")


def is_loopback(url: str) -> bool:
    return bool(_LOOPBACK.fullmatch(urlsplit(url).hostname or ""))


def check_url(url: str, allow_http: bool) -> None:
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
            "or allow it: SKILLPIN_ALLOW_HTTP=true for `pull`, allow_http=True in Python.",
        )


class _NoRedirects(HTTPRedirectHandler):
    def redirect_request(self, *_: object) -> None:
        """A redirect would take the token along."""


class Server:
    """Safe to share between threads."""

    def __init__(self, url: str, token: str, timeout: float, ca_file: Path | str | None, allow_http: bool) -> None:
        redaction.register(token := token.strip(), lasting=True)
        check_url(url, allow_http)
        if not re.fullmatch("[!-~]+", token):
            raise Refusal("invalid_token", "The token is empty, or has a space or an odd character. Copy it again.")
        self._url, self._timeout = url.rstrip("/").removesuffix("/api/v1"), timeout
        self._headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
        try:
            tls = ssl.create_default_context(cafile=ca_file)
        except OSError as error:
            message = f"{ca_file} cannot be read as certificates: {error.strerror}. Give a PEM file."
            raise Refusal("invalid_setting", message) from None
        proxies = ProxyHandler({} if is_loopback(url) else None)
        self._opener = build_opener(_NoRedirects, HTTPSHandler(context=tls), proxies)

    def served(self, agent: str | None, snapshot: str | None) -> ServedSet:
        with self._reading():
            if snapshot is not None:
                return _read_set(self._ask("/snapshots", {"agent": agent, "key": snapshot}))
            pages = [self._page(agent, None)]
            while pages[-1].next_cursor:
                pages.append(self._page(agent, pages[-1].next_cursor))
            return replace(pages[-1], skills=[skill for page in pages for skill in page.skills])

    def contents(self, within: ServedSet, skill: ServedSkill, hashes: Collection[str]) -> Mapping[str, bytes]:
        body = {"agent": within.agent, "snapshot": within.snapshot, "skill": skill.name, "digest": skill.digest}
        with self._reading():
            answer = self._ask("/served/contents", body | {"hashes": list(hashes)})
            return {sha256: b64decode(text) for sha256, text in answer["contents"].items()}

    def _page(self, agent: str | None, cursor: str | None) -> ServedSet:
        query = {name: value for name, value in (("agent", agent), ("cursor", cursor), ("limit", _PAGE)) if value}
        return _read_set(self._ask(f"/served?{urlencode(query, errors='replace')}"))

    def _ask(self, path: str, body: object = None) -> Any:
        data = None if body is None else json.dumps(body).encode()
        request = Request(f"{self._url}/api/v1{path}", data, self._headers)
        try:
            with self._opener.open(request, timeout=self._timeout) as response:
                return json.load(response)
        except HTTPError as answer:
            with answer:
                raise self._refusal(answer) from None
        except (OSError, HTTPException) as error:
            cause = error.reason if isinstance(error, URLError) else error
            message = f"{self._url} cannot be reached: {cause}. Check the address, and that `skillpin serve` runs."
            raise Refusal("unreachable", message) from None

    def _refusal(self, answer: HTTPError) -> Refusal:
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
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except MALFORMED as error:
            message = f"The answer of {self._url} makes no sense ({error}). Check that skillpin runs there."
            raise Refusal("bad_answer", message) from None


def _read_set(data: Any) -> ServedSet:
    return ServedSet(
        [read_skill(skill) for skill in data["skills"]],
        data["library"],
        data["agent"],
        bool(data["code_execution"]),
        [str(name) for name in data["script_runners"]],
        data["snapshot"],
        datetime.fromisoformat(data["expires_at"]) if data["expires_at"] else None,
        data["next_cursor"],
    )
