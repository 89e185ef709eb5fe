"""The address of Redis, or of the Sentinels that know where it is.

Celery and the Redis client each read a URL's options in their own way, and Celery checks no certificate once a URL
has any. So the URL is read once, here, and both are given the result.
"""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import SplitResult, quote, unquote, urlsplit

from skillpin import redaction

NO_CLUSTER = "Redis Cluster is not supported. Use a single Redis, or Sentinel for failover"

_USAGE = "use redis://[:PASSWORD@]HOST[:PORT][/NUMBER], rediss:// for TLS, or sentinel://HOST?master_name=NAME"
_DEFAULT_PORTS = {"redis": 6379, "rediss": 6379, "sentinel": 26379}
_TRUE = ("1", "true", "yes", "on")
_CLIENT_OPTIONS: dict[str, Callable[[str], Any]] = {
    "socket_timeout": float,
    "socket_connect_timeout": float,
    "health_check_interval": int,
    "max_connections": int,
    "client_name": str,
    "socket_keepalive": lambda text: text.lower() in _TRUE,
    "retry_on_timeout": lambda text: text.lower() in _TRUE,
}
_ALIASES = {"connect_timeout": "socket_connect_timeout"}
_TLS_FILES = ("ssl_ca_certs", "ssl_certfile", "ssl_keyfile")
# These may only confirm the checks that are made anyway.
_TLS_CHECKS = {"ssl": _TRUE, "ssl_check_hostname": _TRUE, "ssl_cert_reqs": ("required", "cert_required")}
_SENTINEL_OPTIONS = ("master_name", "sentinel_password")


@dataclass(frozen=True)
class RedisAddress:
    """Where Redis is, and how to connect to it."""

    servers: list[tuple[str, int]]
    """The host and port of Redis, or of each Sentinel."""
    database: int
    username: str | None
    password: str | None = field(repr=False)
    master_name: str | None
    """The name under which the Sentinels know Redis. It is None without Sentinel."""
    sentinel_password: str | None = field(repr=False)
    tls_options: Mapping[str, Any]
    """The Redis client's `ssl_` arguments. There are none without TLS."""
    client_options: Mapping[str, Any]

    @property
    def broker_url(self) -> str:
        """The address as Celery takes it, without options."""
        scheme = "sentinel" if self.master_name else "redis"
        login = ""
        if self.username or self.password:
            login = f"{quote(self.username or '', safe='')}:{quote(self.password or '', safe='')}@"
        urls = []
        for host, port in self.servers:
            url_host = f"[{host}]" if ":" in host else host
            urls.append(f"{scheme}://{login}{url_host}:{port}/{self.database}")
        return ";".join(urls)

    @property
    def files(self) -> list[str]:
        """The paths of the certificates and the key that TLS needs."""
        return [self.tls_options[name] for name in _TLS_FILES if name in self.tls_options]

    @property
    def sentinel_options(self) -> dict[str, Any]:
        """The Redis client's arguments for a connection to a Sentinel."""
        timeouts = {"socket_timeout": 2, "socket_connect_timeout": 2, "retry": None}
        return {"password": self.sentinel_password, "ssl": bool(self.tls_options), **self.tls_options, **timeouts}


def parse_redis_address(text: str, ca_file: str | None = None) -> RedisAddress:
    """Read a Redis URL, or several Sentinel URLs with `;` between them. Raise ValueError if any part is wrong.

    `ca_file` holds further authorities to trust, unless the URL names its own.
    """
    urls = [_split(url) for url in re.split(r";(?=\w+://)", text)]
    schemes = {url.scheme for url in urls}
    if len(urls) > 1 and schemes != {"sentinel"}:
        raise ValueError("only sentinel:// addresses can be listed with ; between them")
    options = _read_options(urls)
    if ("sentinel" in schemes) != bool(options.get("master_name")):
        raise ValueError("a sentinel:// address needs ?master_name=NAME, and no other address takes it")
    uses_tls = "rediss" in schemes or any(name.startswith("ssl") for name in options)
    return RedisAddress(
        servers=[(url.hostname or "", url.port or _DEFAULT_PORTS[url.scheme]) for url in urls],
        database=int(_first([url.path.strip("/") for url in urls]) or 0),
        username=_first([url.username for url in urls]),
        password=_first([url.password for url in urls]),
        master_name=options.get("master_name"),
        sentinel_password=options.get("sentinel_password"),
        tls_options=_tls_options(options, ca_file) if uses_tls else {},
        client_options=_client_options(options),
    )


def _split(url: str) -> SplitResult:
    redaction.register_password(url)
    if "cluster" in url.partition("://")[0].lower() and "://" in url:
        raise ValueError(NO_CLUSTER)
    try:
        parts = urlsplit(url)
        has_server = parts.hostname and parts.port != 0
    except ValueError:
        raise ValueError(_USAGE) from None
    if parts.scheme not in _DEFAULT_PORTS or not has_server or not re.fullmatch(r"/?[0-9]*", parts.path):
        raise ValueError(_USAGE)
    return parts


def _first(values: list[str | None]) -> str | None:
    return next((unquote(value) for value in values if value), None)


def _read_options(urls: list[SplitResult]) -> dict[str, str]:
    options = {}
    for url in urls:
        for pair in filter(None, url.query.split("&")):
            name, _, value = pair.partition("=")
            options[_ALIASES.get(name, name)] = unquote(value)
    redaction.register(options.get("sentinel_password", ""), lasting=True)
    known = [*_CLIENT_OPTIONS, *_TLS_FILES, *_TLS_CHECKS, *_SENTINEL_OPTIONS]
    for name in options:
        if name not in known:
            raise ValueError(f"there is no option {name[:30]!r}; the options are {', '.join(known)}")
    return options


def _tls_options(options: dict[str, str], ca_file: str | None) -> dict[str, Any]:
    for name, allowed in _TLS_CHECKS.items():
        if name in options and options[name].lower() not in allowed:
            raise ValueError(
                f"{name}={options[name][:20]} would weaken TLS, and certificates are always checked; "
                "leave it out, and name a private authority in SKILLPIN_CA_FILE"
            )
    files = {name: options[name] for name in _TLS_FILES if name in options}
    if ca_file:
        files.setdefault("ssl_ca_certs", ca_file)
    return {"ssl_cert_reqs": "required", "ssl_check_hostname": True, **files}


def _client_options(options: dict[str, str]) -> dict[str, Any]:
    values = {}
    for name, parse in _CLIENT_OPTIONS.items():
        if name in options:
            try:
                values[name] = parse(options[name])
            except ValueError:
                raise ValueError(f"its option {name} needs a number") from None
    return values
