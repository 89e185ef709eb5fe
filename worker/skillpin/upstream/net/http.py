"""Small HTTP requests to a remote, on pooled connections."""

import time
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any
from urllib.parse import unquote, urlsplit

import urllib3
from urllib3.exceptions import ConnectTimeoutError, HTTPError, ProtocolError

from skillpin.settings import Settings
from skillpin.upstream.net.deadline import within
from skillpin.upstream.net.failures import unreachable
from skillpin.upstream.net.remote import Remote, trusted_authorities
from skillpin.upstream.net.replies import read_body

# Some servers speak Git's protocol only to a client whose name begins so.
_USER_AGENT = "git/2.0 (skillpin)"


@dataclass(frozen=True)
class Reply:
    status: int
    headers: Mapping[str, str]
    body: bytes


class Http:
    """Safe to share between threads. It follows no redirect."""

    def __init__(self, settings: Settings) -> None:
        self._timeout = settings.http_timeout
        self._options: dict[str, Any] = {"maxsize": settings.concurrency, "ca_certs": trusted_authorities(settings)}
        self._managers: dict[str | None, urllib3.PoolManager] = {None: urllib3.PoolManager(64, **self._options)}

    def close(self) -> None:
        for manager in self._managers.values():
            manager.clear()

    def post(self, remote: Remote, path: str, body: bytes, headers: Mapping[str, str]) -> Reply:
        return self._request(remote, "POST", path, body, headers)

    def get(self, remote: Remote, path: str, headers: Mapping[str, str]) -> Reply:
        return self._request(remote, "GET", path, None, headers)

    def _request(self, remote: Remote, method: str, path: str, body: bytes | None, extra: Mapping[str, str]) -> Reply:
        parts = urlsplit(remote.url)
        headers = {"Host": parts.netloc, "User-Agent": _USER_AGENT, **extra}
        if remote.authorization:
            headers["Authorization"] = remote.authorization
        names = {"server_hostname": parts.hostname} if parts.scheme == "https" and not remote.proxy else {}
        target = remote.url if remote.proxy and parts.scheme == "http" else parts.path
        ips, may_be_stale, reused = list(remote.ips or [parts.hostname]), True, False
        while True:
            try:
                pool = self._manager(remote.proxy).connection_from_host(ips[0], remote.port, parts.scheme, names)
                reused = pool.num_requests > 0
                return within(2 * self._timeout, partial(self._exchange, pool, method, target + path, body, headers))
            except TimeoutError as error:  # Headers that trickle in.
                raise unreachable(remote.url, str(error)) from None
            except HTTPError as error:
                if isinstance(error, ConnectTimeoutError) and len(ips) > 1:
                    del ips[0]
                elif isinstance(error, ProtocolError) and reused and may_be_stale:
                    may_be_stale = False  # The server closed an idle connection just as it was used.
                else:
                    raise unreachable(remote.url, _cause(error)) from None

    def _manager(self, proxy: str | None) -> urllib3.PoolManager:
        if proxy and proxy not in self._managers:
            login = urllib3.util.parse_url(proxy).auth
            headers = urllib3.make_headers(proxy_basic_auth=login and unquote(login))
            self._managers[proxy] = urllib3.ProxyManager(proxy, 64, proxy_headers=headers, **self._options)
        return self._managers[proxy]

    def _exchange(
        self, pool: urllib3.HTTPConnectionPool, method: str, path: str, body: bytes | None, headers: dict[str, str]
    ) -> Reply:
        deadline = time.monotonic() + self._timeout
        response = pool.urlopen(
            method,
            path,
            body,
            headers,
            retries=False,
            assert_same_host=False,
            redirect=False,
            timeout=self._timeout,
            preload_content=False,
        )
        return Reply(response.status, response.headers, read_body(response, deadline))


def _cause(error: HTTPError) -> str:
    if isinstance(error, urllib3.exceptions.ProxyError):
        return f"the proxy failed ({error.original_error})"
    if isinstance(error.__cause__, OSError) and error.__cause__.strerror:
        return error.__cause__.strerror.lower()
    if isinstance(error, urllib3.exceptions.TimeoutError):
        return "no answer came within SKILLPIN_HTTP_TIMEOUT"
    return "the connection broke" if isinstance(error, ProtocolError) else str(error)
