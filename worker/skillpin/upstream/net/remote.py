"""A server to contact: its URL, login, checked IP addresses and proxy, and the same as options for Git."""

import base64
import os
import re
import shlex
import socket
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from ipaddress import ip_address, ip_network
from typing import Self
from urllib.parse import urlsplit
from urllib.request import proxy_bypass

from skillpin import redaction
from skillpin.domain.sources.address import Address, Login, Provider, check_destination
from skillpin.domain.sources.ssh import SshLogin, server_url, ssh_url
from skillpin.errors import SyncFailure
from skillpin.settings import Settings
from skillpin.upstream.net import ssh as openssh
from skillpin.upstream.net.authorities import trusted_authorities
from skillpin.upstream.net.failures import from_git, unreachable

GITLAB_JOB_USER = "gitlab-ci-token"
_DEFAULT_USERNAMES = {Provider.GITHUB: "x-access-token", Provider.GITLAB: "oauth2", Provider.GIT: "oauth2"}
_GIT_SETTINGS_VARIABLES = (
    "HOME",
    "XDG_CONFIG_HOME",
    "GIT_CONFIG_GLOBAL",
    "GIT_CONFIG_SYSTEM",
    "GIT_CONFIG_NOSYSTEM",
    "SUDO_UID",
)
_LOOPBACK = re.compile(r"localhost|127\.[\d.]+|::1")


@dataclass(frozen=True)
class GitOptions:
    """The options that Git needs to reach a remote. None is passed in an argument, or in a file on disk."""

    config: Mapping[str, str] = field(default_factory=dict, repr=False)
    environment: Mapping[str, str] = field(default_factory=dict, repr=False)
    memory_files: Mapping[str, str] = field(default_factory=dict, repr=False)
    """The texts of files that exist only in memory, by the variable that is to hold each one's path."""


@dataclass(frozen=True)
class Remote:
    """A URL that has passed the address guard, with what it takes to connect to it."""

    url: str
    authorization: str | None
    """The value of the Authorization header, if there is a login."""
    ips: tuple[str, ...] = ()
    """The host's checked addresses. No other is contacted, whatever its name resolves to later."""
    proxy: str | None = None
    ssh: SshLogin | None = None

    def __repr__(self) -> str:
        return f"Remote({self.url!r})"

    @classmethod
    def of(cls, address: Address, login: Login | SshLogin | None, settings: Settings) -> Self:
        """Resolve a repository's host and check its IP addresses. Raise SyncFailure if it may not be contacted."""
        if address.is_local:
            return cls(address.url, None)
        if isinstance(login, SshLogin):
            return cls(ssh_url(login.origin, address), None, _ssh_ips(login.origin, settings), ssh=login)
        authorization = None
        if login:
            username = username_for(login, address.provider)
            pair = f"{username}:{login.token}"
            redaction.register(pair)
            authorization = f"Basic {base64.b64encode(pair.encode()).decode()}"
        return cls(address.url, authorization, checked_ips(address.url, settings), proxy_for(address.url))

    @property
    def port(self) -> int:
        """The URL's port, or the default for its scheme."""
        parts = urlsplit(self.url)
        default = 443 if parts.scheme == "https" else 80
        return parts.port or default

    def moved_to(self, url: str) -> Self:
        """Return this remote at another URL on the same host, after a redirect."""
        return replace(self, url=url)

    def failure_from(self, stderr: str) -> SyncFailure | None:
        """Return the failure that Git's output blames on this remote. Return None if the cache could be the cause."""
        if self.ssh:
            return openssh.from_ssh(self.url, self.ssh, stderr)
        return from_git(self.url, stderr, bool(self.authorization))

    def git_options(self, settings: Settings) -> GitOptions:
        """Return the configuration and environment with which Git reaches this remote and no other."""
        config = {"remote.origin.url": self.url, "protocol.version": "2"}
        if self.ssh:
            environment = openssh.ssh_environment(self.ssh, self.ips[0], settings.http_timeout)
            return GitOptions(config, environment, openssh.ssh_files(self.ssh))
        parts = urlsplit(self.url)
        environment = {"GIT_ALLOW_PROTOCOL": parts.scheme}
        if parts.scheme == "file":
            config["remote.origin.uploadpack"] = _local_upload_pack()
            return GitOptions(config, environment)
        config |= {
            # Git would send the Authorization header to wherever a redirect leads.
            "http.followRedirects": "false",
            # GitHub refuses anonymous downloads from Debian 12's Git over HTTP/2.
            "http.version": "HTTP/1.1",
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
        ca_file = trusted_authorities(settings)
        if ca_file:
            config["http.sslCAInfo"] = ca_file
        return GitOptions(config, environment)


def username_for(login: Login, provider: Provider) -> str:
    """Return the user name that is sent with a token."""
    if login.username:
        return login.username
    if login.token.startswith("glcbt-"):
        return GITLAB_JOB_USER
    return _DEFAULT_USERNAMES[provider]


def _local_upload_pack() -> str:
    """Return the command that serves a local repository to Git.

    Like the one that `git clone` starts, it reads the user's Git settings, so that their `safe.directory` counts.
    """
    inherited = [f"{name}={os.environ[name]}" for name in _GIT_SETTINGS_VARIABLES if name in os.environ]
    environment = ["env", "-u", "GIT_CONFIG_GLOBAL", "-u", "GIT_CONFIG_NOSYSTEM", *inherited]
    return shlex.join([*environment, "git", "-c", "uploadpack.allowFilter=true", "upload-pack"])


def proxy_for(url: str) -> str | None:
    """Return the proxy for `url`, from HTTPS_PROXY, HTTP_PROXY and NO_PROXY. Loopback is never proxied."""
    parts = urlsplit(url)
    host = parts.hostname or ""
    proxy = _proxy_variable(f"{parts.scheme}_proxy")
    if not proxy or _LOOPBACK.fullmatch(host) or proxy_bypass(parts.netloc) or _is_in_no_proxy_range(host):
        return None
    redaction.register_password(proxy)
    return proxy if "://" in proxy else f"http://{proxy}"


def _proxy_variable(name: str) -> str:
    return os.environ.get(name) or os.environ.get(name.upper(), "")


def _is_in_no_proxy_range(host: str) -> bool:
    """Return whether `host` is an IP address in a range of NO_PROXY, such as 10.0.0.0/8. urllib knows only names."""
    for entry in _proxy_variable("no_proxy").split(","):
        with suppress(ValueError):
            if ip_address(host) in ip_network(entry.strip(), strict=False):
                return True
    return False


def checked_ips(url: str, settings: Settings) -> tuple[str, ...]:
    """Return the IP addresses of the URL's host, or raise SyncFailure if the address guard refuses one.

    Behind a proxy the result is empty. A proxy resolves names itself, so only a literal address can be checked.
    """
    host = urlsplit(url).hostname or ""
    if proxy_for(url):
        check_destination(url, _literal_ips(host), settings.allow_http)
        return ()
    return _resolved_ips(url, settings)


def host_keys_of(origin: str, settings: Settings) -> list[str]:
    """Return the host keys of an SSH origin's server, the preferred one first, if the address guard allows it."""
    return openssh.scan_host_keys(origin, _ssh_ips(origin, settings)[0], settings.http_timeout)


def _ssh_ips(origin: str, settings: Settings) -> tuple[str, ...]:
    """SSH goes through no proxy, so its host is always resolved and checked here."""
    openssh.require_ssh()
    return _resolved_ips(server_url(origin), settings)


def _resolved_ips(url: str, settings: Settings) -> tuple[str, ...]:
    host = urlsplit(url).hostname or ""
    try:
        ips = _look_up(host)
    except OSError as error:
        raise unreachable(url, f"the name {host} does not resolve ({error.strerror})") from None
    check_destination(url, ips, settings.allow_http)
    return tuple(ips)


def _literal_ips(host: str) -> list[str]:
    """Return the address that `host` spells out, or nothing if it is a name."""
    try:
        return _look_up(host, socket.AI_NUMERICHOST)
    except OSError:
        return []


def _look_up(host: str, flags: int = 0) -> list[str]:
    entries = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM, flags=flags)
    ips = [str(socket_address[0]) for *_, socket_address in entries]
    return list(dict.fromkeys(ips))
