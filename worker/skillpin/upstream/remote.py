"""A repository to read from, and how Git is told to reach it."""

import base64
import os
import socket
from dataclasses import dataclass, replace
from typing import Self
from urllib.parse import urlsplit

from skillpin import redaction
from skillpin.domain.address import Address, Login, Provider, check_destination
from skillpin.settings import Settings
from skillpin.upstream.failures import unreachable
from skillpin.upstream.process import Access

_USERNAMES = {Provider.GITHUB: "x-access-token", Provider.GITLAB: "oauth2", Provider.GIT: "oauth2"}


@dataclass(frozen=True)
class Remote:
    url: str
    authorization: str | None
    ips: tuple[str, ...] = ()
    """The host's checked addresses. No other is contacted, whatever its name resolves to later."""

    def __repr__(self) -> str:
        return f"Remote({self.url!r})"

    @classmethod
    def of(cls, address: Address, login: Login | None, settings: Settings) -> Self:
        if address.is_local:
            return cls(address.url, None)
        authorization = None
        if login:
            pair = f"{login.username or _USERNAMES[address.provider]}:{login.token}"
            redaction.register(pair)
            authorization = f"Basic {base64.b64encode(pair.encode()).decode()}"
        return cls(address.url, authorization, checked_ips(address.url, settings))

    @property
    def port(self) -> int:
        parts = urlsplit(self.url)
        return parts.port or (443 if parts.scheme == "https" else 80)

    def moved_to(self, url: str) -> Self:
        return replace(self, url=url)

    def access(self, settings: Settings) -> Access:
        parts = urlsplit(self.url)
        config = {"remote.origin.url": self.url, "protocol.version": "2"}
        environment = {"GIT_ALLOW_PROTOCOL": parts.scheme}
        if parts.scheme == "file":
            config["remote.origin.uploadpack"] = "git -c uploadpack.allowFilter=true upload-pack"
            return Access(config, environment)
        config |= {
            # Git would send the header below to wherever a redirect leads.
            "http.followRedirects": "false",
            "http.lowSpeedLimit": "1",
            "http.lowSpeedTime": str(settings.http_timeout),
        }
        if parts.hostname not in self.ips:
            ips = ",".join(f"[{ip}]" if ":" in ip else ip for ip in self.ips)
            config["http.curloptResolve"] = f"{parts.hostname}:{self.port}:{ips}"
        if self.authorization:
            config["http.extraHeader"] = f"Authorization: {self.authorization}"
        if ca_file := settings.ca_file or os.environ.get("SSL_CERT_FILE"):
            config["http.sslCAInfo"] = str(ca_file)
        return Access(config, environment)


def checked_ips(url: str, settings: Settings) -> tuple[str, ...]:
    host = urlsplit(url).hostname
    try:
        found = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
    except OSError as error:
        raise unreachable(url, f"the name {host} does not resolve ({error.strerror})") from None
    ips = list(dict.fromkeys(str(entry[4][0]) for entry in found))
    check_destination(url, ips, settings.allow_http)
    return tuple(ips)
