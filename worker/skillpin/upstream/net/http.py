"""An HTTP client for small requests, on pooled connections."""

import time
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any
from urllib.parse import unquote, urlsplit

import urllib3
from urllib3.exceptions import ConnectTimeoutError, HTTPError, ProtocolError

from skillpin.settings import Settings
from skillpin.upstream.net.authorities import trusted_authorities
from skillpin.upstream.net.deadline import run_with_deadline
from skillpin.upstream.net.failures import unreachable
from skillpin.upstream.net.remote import Remote
from skillpin.upstream.net.replies import read_body

# Some servers speak Git's protocol only to a client whose name begins with "git/".
_USER_AGENT = "git/2.0 (skillpin)"
_MAX_POOLS = 64


@dataclass(frozen=True)
class Reply:
    """A server's HTTP response, with its whole body."""

    status: int
    headers: Mapping[str, str]
    body: bytes


class HttpClient:
    """Sends requests to a remote's checked IP addresses. It follows no redirect, and threads may share it."""

    def __init__(self, settings: Settings) -> None:
        self._timeout = settings.http_timeout
        self._pool_options: dict[str, Any] = {
            "maxsize": settings.concurrency,
            "ca_certs": trusted_authorities(settings),
        }
        self._direct = urllib3.PoolManager(_MAX_POOLS, **self._pool_options)
        self._proxies: dict[str, urllib3.ProxyManager] = {}

    def close(self) -> None:
        """Close every pooled connection."""
        for manager in (self._direct, *self._proxies.values()):
            manager.clear()

    def post(self, remote: Remote, path: str, body: bytes, headers: Mapping[str, str]) -> Reply:
        """Send a POST to `path` below the remote's URL. Raise SyncFailure if no reply comes."""
        return self._request(remote, "POST", path, body, headers)

    def get(self, remote: Remote, path: str, headers: Mapping[str, str]) -> Reply:
        """Send a GET to `path` below the remote's URL. Raise SyncFailure if no reply comes."""
        return self._request(remote, "GET", path, None, headers)

    def _request(
        self, remote: Remote, method: str, path: str, body: bytes | None, extra_headers: Mapping[str, str]
    ) -> Reply:
        """Try each of the host's addresses in turn, and retry once if a pooled connection has gone stale."""
        parts = urlsplit(remote.url)
        headers = {"Host": parts.netloc, "User-Agent": _USER_AGENT, **extra_headers}
        if remote.authorization:
            headers["Authorization"] = remote.authorization
        # A proxy for plain HTTP is sent the whole URL.
        prefix = remote.url if remote.proxy and parts.scheme == "http" else parts.path
        hosts = list(remote.ips or [parts.hostname])
        pool_was_used = False
        has_retried = False
        while True:
            try:
                pool = self._pool(remote, hosts[0])
                pool_was_used = pool.num_requests > 0
                send = partial(self._send, pool, method, prefix + path, body, headers)
                return run_with_deadline(2 * self._timeout, send)
            except TimeoutError as error:  # The headers arrived too slowly.
                raise unreachable(remote.url, str(error)) from None
            except HTTPError as error:
                if isinstance(error, ConnectTimeoutError) and len(hosts) > 1:
                    del hosts[0]
                elif isinstance(error, ProtocolError) and pool_was_used and not has_retried:
                    has_retried = True  # The server closed an idle connection just as it was used.
                else:
                    raise unreachable(remote.url, _describe(error)) from None

    def _pool(self, remote: Remote, host: str | None) -> urllib3.HTTPConnectionPool:
        parts = urlsplit(remote.url)
        if remote.proxy:
            return self._proxy_manager(remote.proxy).connection_from_host(host, remote.port, parts.scheme)
        # The connection goes to an IP address, but the certificate must be for the host's name.
        tls_options = {"server_hostname": parts.hostname} if parts.scheme == "https" else {}
        return self._direct.connection_from_host(host, remote.port, parts.scheme, tls_options)

    def _proxy_manager(self, proxy: str) -> urllib3.ProxyManager:
        if proxy not in self._proxies:
            login = urllib3.util.parse_url(proxy).auth
            headers = urllib3.make_headers(proxy_basic_auth=unquote(login)) if login else {}
            self._proxies[proxy] = urllib3.ProxyManager(proxy, _MAX_POOLS, proxy_headers=headers, **self._pool_options)
        return self._proxies[proxy]

    def _send(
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


def _describe(error: HTTPError) -> str:
    """Put urllib3's error into words that an admin can act on."""
    if isinstance(error, urllib3.exceptions.ProxyError):
        return f"the proxy failed ({error.original_error})"
    if isinstance(error.__cause__, OSError) and error.__cause__.strerror:
        return error.__cause__.strerror.lower()
    if isinstance(error, urllib3.exceptions.TimeoutError):
        return "no answer came within SKILLPIN_HTTP_TIMEOUT"
    if isinstance(error, ProtocolError):
        return "the connection broke"
    return str(error)
