"""Small HTTP requests to a remote, on pooled connections."""

import time
from collections.abc import Mapping
from dataclasses import dataclass
from urllib.parse import urlsplit

import urllib3
from urllib3.exceptions import ConnectTimeoutError, HTTPError, ProtocolError

from skillpin.errors import SyncFailure
from skillpin.settings import Settings
from skillpin.upstream.failures import unreachable
from skillpin.upstream.remote import Remote

# Some servers speak Git's protocol only to a client whose name begins so.
_USER_AGENT = "git/2.0 (skillpin)"
_LONGEST_REPLY = 16 << 20
_CHUNK = 1 << 16


@dataclass(frozen=True)
class Reply:
    status: int
    headers: Mapping[str, str]
    body: bytes


class Http:
    """Safe to share between threads. It follows no redirect."""

    def __init__(self, settings: Settings) -> None:
        self._timeout = settings.http_timeout
        self._pools = urllib3.PoolManager(
            num_pools=64,
            maxsize=settings.concurrency,
            ca_certs=str(settings.ca_file) if settings.ca_file else None,
        )

    def close(self) -> None:
        self._pools.clear()

    def post(self, remote: Remote, path: str, body: bytes, headers: Mapping[str, str]) -> Reply:
        return self._request(remote, "POST", path, body, headers)

    def get(self, remote: Remote, path: str, headers: Mapping[str, str]) -> Reply:
        return self._request(remote, "GET", path, None, headers)

    def _request(self, remote: Remote, method: str, path: str, body: bytes | None, extra: Mapping[str, str]) -> Reply:
        parts = urlsplit(remote.url)
        headers = {"Host": parts.netloc, "User-Agent": _USER_AGENT, **extra}
        if remote.authorization:
            headers["Authorization"] = remote.authorization
        names = {"server_hostname": parts.hostname} if parts.scheme == "https" else {}
        ips, may_be_stale = list(remote.ips), True
        while True:
            pool = self._pools.connection_from_host(ips[0], remote.port, parts.scheme, names)
            reused = pool.num_requests > 0
            try:
                return self._exchange(pool, method, parts.path + path, body, headers)
            except HTTPError as error:
                if isinstance(error, ConnectTimeoutError) and len(ips) > 1:
                    del ips[0]
                elif isinstance(error, ProtocolError) and reused and may_be_stale:
                    may_be_stale = False  # The server closed an idle connection just as it was used.
                else:
                    raise unreachable(remote.url, _cause(error)) from None

    def _exchange(
        self,
        pool: urllib3.HTTPConnectionPool,
        method: str,
        path: str,
        body: bytes | None,
        headers: dict[str, str],
    ) -> Reply:
        deadline = time.monotonic() + self._timeout
        response = pool.urlopen(
            method,
            path,
            body,
            headers,
            retries=False,
            redirect=False,
            timeout=self._timeout,
            preload_content=False,
        )
        content = bytearray()
        try:
            while chunk := response.read1(_CHUNK):
                content += chunk
                if len(content) > _LONGEST_REPLY:
                    message = "The server's list of refs is over 16 MiB. Check that the address is a repository's."
                    raise SyncFailure("limit_exceeded", message)
                if time.monotonic() > deadline:
                    raise urllib3.exceptions.TimeoutError
        except BaseException:
            response.close()
            raise
        finally:
            response.release_conn()
        return Reply(response.status, response.headers, bytes(content))


def _cause(error: HTTPError) -> str:
    if isinstance(error.__cause__, OSError) and error.__cause__.strerror:
        return error.__cause__.strerror.lower()
    if isinstance(error, urllib3.exceptions.TimeoutError):
        return "no answer came within SKILLPIN_HTTP_TIMEOUT"
    return "the connection broke" if isinstance(error, ProtocolError) else str(error)
