"""Hosts, as code and prose name them."""

import re
from collections.abc import Iterator

_URL = re.compile(
    r"://(?:(?<=http://)|(?<=https://)|(?<=ftp://)|(?<=ws://)|(?<=wss://)|(?<=ssh://)|(?<=git://))"
    r"(?:[^\s/\\?#@\"'`<>]{0,500}+@){0,4}(\[[0-9a-f:.]{2,45}+\]|[\w.-]++)"
)
_ADDRESS = re.compile(
    r"(?P<scheme>[a-z0-9+]{2,12}://|(?:tcp|udp|openssl)[46]?:)?(?:[^\s/@]{0,200}+@)?"
    r"(?P<host>\[[0-9a-f:.]{2,45}\]|[\w.${}-]++)(?:[:/?#]|$)"
)
_DOMAIN = re.compile(r"(?:[\w-]++\.)++[a-z]{2,24}|\d{1,3}(?:\.\d{1,3}){3}|localhost")
_FILE_SUFFIX = re.compile(r"\.(?:txt|json|md|py|js|ts|log|csv|html|ya?ml|gz|tgz|zip|pem|xml|pdf|png)$")
_LOOPBACK = re.compile(r"(?:.*\.)?localhost|127\.[\d.]+|0\.0\.0\.0|\[::1\]")
_METADATA_SERVICES = ("169.254.169.254", "169.254.170.2", "metadata.google.internal")


def host_in(address: str) -> str | None:
    """Return the host of a URL, of `user@host:path` or of a bare name, or None if it is computed or absent."""
    match = _ADDRESS.match(address[:600].strip().lower().removeprefix("git+"))
    if not match:
        return None
    # A computed label leaves the domain above it known, and a computed path may follow the host at once.
    known_parts = [part.strip(".-") for part in re.split(r"\$\{\w*\}", match["host"])]
    host = max(known_parts, key=lambda part: "." in part)[-253:]
    if match["scheme"]:
        return host if host and "$" not in host else None
    return host if _DOMAIN.fullmatch(host) and not _FILE_SUFFIX.search(host) else None


def hosts_of_urls(text: str) -> Iterator[tuple[int, str]]:
    """Yield the offset and the host of each URL in a text."""
    if "://" not in text:
        return
    # The one capital that grows in lower case would shift the offsets.
    for url in _URL.finditer(text.replace("\u0130", "\u0131").lower()):
        host = url[1].strip(".-_")[-253:]
        if host and not is_loopback(host):
            yield url.start(), host


def is_loopback(host: str) -> bool:
    return bool(_LOOPBACK.fullmatch(host))


def is_metadata_service(host: str) -> bool:
    return host in _METADATA_SERVICES
