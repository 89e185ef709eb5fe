"""How the forges' libraries reach the network: only at checked IP addresses, and with limits on each reply."""

import io
import time
from typing import Any
from urllib.parse import urlsplit

import requests
from requests.adapters import HTTPAdapter
from urllib3.exceptions import ConnectTimeoutError

from skillpin.domain.sources.address import is_same_host
from skillpin.upstream.forges.interface import CHECKED_API, ForgeFailure
from skillpin.upstream.net.replies import read_body


def use_guarded_transport(session: requests.Session) -> None:
    """Make a library's session send its requests through `_GuardedAdapter`."""
    adapter = _GuardedAdapter()
    session.mount("http://", adapter)
    session.mount("https://", adapter)
    session.hooks["response"].append(_read_within_limits)


class _GuardedAdapter(HTTPAdapter):
    """Connects to the addresses that `ForgeSite.guarded` has checked, and never resolves the host's name again."""

    _ip: str | None = None

    def send(self, request: requests.PreparedRequest, *args: Any, **options: Any) -> requests.Response:
        api = CHECKED_API.get()
        if not is_same_host(api.url, request.url or ""):
            raise ForgeFailure("moved", f"The API at {api.url} leads to another host, which is not followed.")
        request.headers["Host"] = urlsplit(api.url).netloc
        options["proxies"] = {"all": api.proxy} if api.proxy else {}
        *first_ips, last_ip = api.ips or [None]  # A proxy resolves the name itself.
        for ip in first_ips:
            self._ip = ip
            try:
                return super().send(request, *args, **options)
            except requests.ConnectionError as error:
                if not _never_connected(error):
                    raise
        self._ip = last_ip
        return super().send(request, *args, **options)

    def build_connection_pool_key_attributes(self, *args: Any, **options: Any) -> Any:
        """Tell requests where to connect. The certificate must still be for the host's name."""
        host_options: Any
        pool_options: Any
        host_options, pool_options = super().build_connection_pool_key_attributes(*args, **options)
        if self._ip:
            if host_options["scheme"] == "https":
                pool_options["server_hostname"] = host_options["host"]
            host_options["host"] = self._ip
        return host_options, pool_options


def _never_connected(error: requests.ConnectionError) -> bool:
    return isinstance(getattr(error.args[0], "reason", None), ConnectTimeoutError)


def _read_within_limits(response: requests.Response, **options: Any) -> None:
    """Read a reply before its library does, which would read one of any size."""
    deadline = time.monotonic() + options["timeout"]
    response.raw = io.BytesIO(read_body(response.raw, deadline))
