"""Reaching a repository over SSH: the server's address, and its host key.

A source keeps the HTTPS form of its address, so it is the same repository however it is read. For SSH it also has an
origin, which is what stands before the path: `git@host:`, `git@host:/` or `ssh://git@host:2222/`.
"""

import base64
import hashlib
import re
from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import urlsplit

from skillpin.domain.sources.address import Address
from skillpin.domain.sources.deploy_keys import DeployKey
from skillpin.errors import Refusal, UsageError

_PORT = 22
_USER = re.compile(r"\w[\w.-]{0,63}", re.ASCII)
_FINGERPRINT = re.compile(r"(?:^|SHA256:)([A-Za-z0-9+/]{43})=?(?!\S)")
_PUBLIC_KEY = re.compile(r"(?:ssh-ed25519|ssh-rsa|ecdsa-sha2-nistp\d+) [A-Za-z0-9+/]+=*")


@dataclass(frozen=True)
class SshLogin:
    """Where to sign in over SSH, with which key, and the key that the host must show."""

    origin: str
    key: DeployKey
    host_key: str

    @property
    def known_hosts(self) -> str:
        """A known_hosts file that holds only this host."""
        return f"{server_of(self.origin)[0]} {self.host_key}\n"


def origin_for(address: Address) -> str:
    """Return the origin at which a deploy key reaches a repository. For an HTTPS address, it is `git@HOST:`."""
    if address.ssh_origin:
        if not _USER.fullmatch(address.ssh_origin.removeprefix("ssh://").rpartition("@")[0]):
            raise Refusal(
                "invalid_address", "The user in that address is malformed. Write it like git@HOST:OWNER/REPO."
            )
        return address.ssh_origin
    if ":" in address.host:
        raise Refusal(
            "invalid_address", "A deploy key needs the address for SSH, such as ssh://git@HOST:PORT/OWNER/REPO."
        )
    return f"git@{address.host}:"


def ssh_url(origin: str, address: Address) -> str:
    """Return the address that Git is given for a repository at an origin."""
    return origin + (urlsplit(address.url).path[1:] if origin.startswith("ssh://") else address.path)


def server_url(origin: str) -> str:
    """Return an origin as a URL, which is what the address guard takes."""
    return origin if origin.startswith("ssh://") else f"ssh://{origin.rstrip(':/')}"


def server_of(origin: str) -> tuple[str, int]:
    """Return an origin's host and port."""
    parts = urlsplit(server_url(origin))
    return parts.hostname or "", parts.port or _PORT


def host_keys_in(text: str) -> list[str]:
    """Return the public keys in a text such as known_hosts, each as its type and its base64. Ed25519 comes first."""
    return sorted(_PUBLIC_KEY.findall(text), key=lambda key: (not key.startswith("ssh-ed25519"), key))


def fingerprint(public_key: str) -> str:
    """Return a key's fingerprint as OpenSSH and the forges show it."""
    digest = hashlib.sha256(base64.b64decode(public_key.split()[1])).digest()
    return "SHA256:" + base64.b64encode(digest).decode().rstrip("=")


def clean_fingerprint(text: str) -> str:
    """Return the fingerprint that a pasted text holds, or that of the one public key in it."""
    found = _FINGERPRINT.search(text.strip())
    if found:
        return f"SHA256:{found[1]}"
    with suppress(ValueError):
        (key,) = host_keys_in(text)
        return fingerprint(key)
    raise UsageError("That is not a host key's fingerprint, which is SHA256: and 43 characters.")
