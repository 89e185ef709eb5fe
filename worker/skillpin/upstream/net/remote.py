"""A repository to read from, and how Git is told to reach it."""

import base64
import os
import re
import socket
import ssl
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Self
from urllib.parse import urlsplit
from urllib.request import proxy_bypass

from skillpin import redaction
from skillpin.domain.sources.address import Address, Login, Provider, check_destination
from skillpin.settings import Settings
from skillpin.upstream.net.failures import unreachable

_USERNAMES = {Provider.GITHUB: "x-access-token", Provider.GITLAB: "oauth2", Provider.GIT: "oauth2"}


@dataclass(frozen=True)
class Access:
    """What Git needs to reach a remote. It travels in the environment, never in arguments or files."""

    config: Mapping[str, str] = field(default_factory=dict, repr=False)
    environment: Mapping[str, str] = field(default_factory=dict, repr=False)


@dataclass(frozen=True)
class Remote:
    url: str
    authorization: str | None
    ips: tuple[str, ...] = ()
    """The host's checked addresses. No other is contacted, whatever its name resolves to later."""
    proxy: str | None = None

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
        return cls(address.url, authorization, checked_ips(address.url, settings), proxy_for(address.url))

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
        if self.proxy:
            config |= {"http.proxy": self.proxy, "http.proxyAuthMethod": "basic"}
        elif parts.hostname not in self.ips:
            ips = ",".join(f"[{ip}]" if ":" in ip else ip for ip in self.ips)
            config["http.curloptResolve"] = f"{parts.hostname}:{self.port}:{ips}"
        if self.authorization:
            config["http.extraHeader"] = f"Authorization: {self.authorization}"
        if ca_file := trusted_authorities(settings):
            config["http.sslCAInfo"] = ca_file
        return Access(config, environment)


def trusted_authorities(settings: Settings) -> str | None:
    """One file for Git and every HTTP client, which otherwise each have their own idea."""
    return str(settings.ca_file) if settings.ca_file else ssl.get_default_verify_paths().cafile


def proxy_for(url: str) -> str | None:
    """From the usual variables: HTTPS_PROXY, HTTP_PROXY and NO_PROXY. Loopback is never proxied."""
    parts = urlsplit(url)
    proxy = os.environ.get(f"{parts.scheme}_proxy") or os.environ.get(f"{parts.scheme.upper()}_PROXY")
    if not proxy or re.fullmatch(r"localhost|127\.[\d.]+|::1", parts.hostname or "") or proxy_bypass(parts.netloc):
        return None
    redaction.register_password(proxy)
    return proxy if "://" in proxy else f"http://{proxy}"


def checked_ips(url: str, settings: Settings) -> tuple[str, ...]:
    """None behind a proxy: it resolves names itself, so only a literal address can be checked."""
    host = urlsplit(url).hostname or ""
    if proxy_for(url):
        try:
            literal = [str(found[4][0]) for found in socket.getaddrinfo(host, None, flags=socket.AI_NUMERICHOST)]
        except OSError:
            literal = []
        check_destination(url, literal, settings.allow_http)
        return ()
    try:
        found = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
    except OSError as error:
        raise unreachable(url, f"the name {host} does not resolve ({error.strerror})") from None
    ips = list(dict.fromkeys(str(entry[4][0]) for entry in found))
    check_destination(url, ips, settings.allow_http)
    return tuple(ips)
