"""Repository addresses, in every spelling that people paste."""

import ipaddress
import re
from contextlib import suppress
from dataclasses import dataclass, field, replace
from enum import StrEnum
from urllib.parse import SplitResult, quote, unquote, urlsplit

from skillpin import redaction
from skillpin.domain.common.text import visible
from skillpin.domain.sources.feed_address import FEED_USER, split_feed_secret
from skillpin.domain.sources.locations import Location, apply_parameters, read_path
from skillpin.errors import Refusal, SyncFailure


class Provider(StrEnum):
    """The kind of server that hosts a repository. `GIT` is any server whose API is not used."""

    GITHUB = "github"
    GITLAB = "gitlab"
    GIT = "git"


_PROVIDERS = {"github.com": Provider.GITHUB, "gitlab.com": Provider.GITLAB}
_REPOSITORY_HOSTS = {"raw.githubusercontent.com": "github.com"}
_DEFAULT_PORTS = {"http": 80, "https": 443}
_SCP = re.compile(r"(?P<user>[\w.-]+)@(?P<host>[\w.-]+):(?P<root>/?)(?P<path>.*)")
_TOKEN_PREFIX = re.compile(r"gh[opsur]_|github_pat_|gl[a-z]{2,4}-")
_USER_NAME = re.compile(r"[\w.@+\\-]{1,64}")
_MAX_LENGTH = 1024


@dataclass(frozen=True)
class Login:
    """A token, and the user name that goes with it if the server needs one."""

    token: str = field(repr=False)
    username: str | None = None

    def __post_init__(self) -> None:
        redaction.register(self.token)
        if not self.token or not self.token.isprintable() or not (self.username or "").isprintable():
            raise Refusal("invalid_token", "The token is empty, or holds a line break or control character.")


@dataclass(frozen=True)
class Address:
    """A repository's address, with whatever else its pasted form named: a ref, a folder or a login."""

    scheme: str
    host: str
    """The host with its port, unless that is the default. It is empty for a local path."""
    path: str
    """The path that Git asks for."""
    provider: Provider = Provider.GIT
    suffix_added: bool = False
    """Whether `.git` was added to the path as it was pasted."""
    browsed: str = ""
    """The REF/PATH of a browser address, which only the repository's refs can split."""
    ref_type: str = ""
    ref: str = ""
    subpath: str = ""
    login: Login | None = None
    username: str | None = field(default=None, repr=False)
    """A user name that came without a token."""
    other_readings: tuple["Address", ...] = ()
    """What else the pasted text could mean, to try if this repository does not exist."""
    ssh_origin: str = field(default="", compare=False)
    """What stood before the path, if it was pasted as an address for SSH. It counts only with a deploy key."""

    @property
    def url(self) -> str:
        """The URL that Git fetches from."""
        return f"{self.scheme}://{self.host}/{quote(self.path, safe='/~+@:,=')}"

    @property
    def is_local(self) -> bool:
        """Whether the repository is a folder on this machine."""
        return self.scheme == "file"

    @property
    def has_forge(self) -> bool:
        """Whether there is an API to ask about the repository."""
        return self.provider != Provider.GIT and not self.is_local

    @property
    def _bare_path(self) -> str:
        return self.path.removesuffix(".git").rstrip("/")

    @property
    def key(self) -> str:
        """A text that is the same for every spelling of one repository. The forges ignore letter case."""
        path = self._bare_path if self.provider == Provider.GIT else self._bare_path.lower()
        return f"{self.host}/{path}"

    @property
    def name(self) -> str:
        """The repository's own name, without its owner."""
        return self._bare_path.rpartition("/")[2]

    @property
    def default_source_name(self) -> str:
        """The name that a source gets unless a person chooses one."""
        return self.name if self.is_local else self._bare_path

    @property
    def web_url(self) -> str:
        """The URL of the repository's page."""
        return self.url.removesuffix(".git")

    def without_suffix(self) -> "Address":
        """Return this address without `.git` at its end."""
        return replace(self, path=self._bare_path, suffix_added=False)


def without_login(text: str) -> str:
    """Remove the user name and token from a pasted address, and a feed's secret. An SSH address keeps its user."""
    text, _ = split_feed_secret(text)
    if text.removeprefix("git+").lower().startswith("ssh://"):
        return re.sub(r"(?<=://)([^/?#:]*):[^/?#]*@", r"\1@", text, count=1)
    if "://" in text:
        return re.sub(r"(?<=://)[^/?#]*@", "", text, count=1)
    if _SCP.fullmatch(text):
        return text
    return re.sub(r"^[^/?#]*@", "", text)


def is_local_path(text: str) -> bool:
    """Return whether a pasted address is a path on this machine."""
    return text.startswith(("/", ".", "~")) or not re.search("[/:@]", text)


def parse_address(text: str, provider: Provider | None = None) -> Address:
    """Read a pasted address, and refuse it if any part is not understood.

    A local repository must come as a file:// address, since only the caller knows the working folder.
    """
    try:
        likeliest, *others = _readings(text, provider)
    except ValueError as error:
        # The text is not repeated: in a malformed address, a token could be anywhere.
        raise Refusal(
            "invalid_address",
            f"That is not a repository's address: {error}. "
            "Write https://HOST/OWNER/REPO, OWNER/REPO for GitHub, or ./FOLDER for a local one.",
        ) from None
    return replace(likeliest, other_readings=tuple(others))


def _readings(text: str, provider: Provider | None) -> list[Address]:
    """Return what the text could mean, the likeliest first. Raise ValueError if it means nothing."""
    public_text, feed_secret = split_feed_secret(text.strip())
    parts = urlsplit(_as_url(public_text))
    login, username = (Login(feed_secret, FEED_USER), None) if feed_secret else _parse_userinfo(parts)
    path = unquote(parts.path)
    segments = [segment for segment in path.split("/") if segment]
    decoded = path + unquote(parts.query + parts.fragment)
    if len(text) > _MAX_LENGTH + len(parts.netloc) or visible(decoded) != decoded:
        raise ValueError("it is too long or holds a control character")
    if {".", ".."} & set(segments) or not segments:
        raise ValueError("it names no repository")
    if parts.scheme == "file":
        location = apply_parameters(Location(segments), parts.query, parts.fragment)
        return [_at_location(Address("file", "", ""), location)]
    scheme, pasted_host = _origin(parts)
    host = _REPOSITORY_HOSTS.get(pasted_host, pasted_host)
    provider = provider or _PROVIDERS.get(host, Provider.GIT)
    server = Address(scheme, host, "", provider, login=login, username=username)
    server = replace(server, ssh_origin=_ssh_origin(text.strip(), parts, host))
    likeliest, *others = read_path(path, pasted_host, provider)
    readings = [_at_location(server, apply_parameters(likeliest, parts.query, parts.fragment))]
    for location in others:
        with suppress(ValueError):
            readings.append(_at_location(server, apply_parameters(location, parts.query, parts.fragment)))
    return readings


def _ssh_origin(text: str, parts: SplitResult, host: str) -> str:
    """Return what stands before the path of an address for SSH, or "" for any other address."""
    if parts.scheme == "ssh":
        port = f":{parts.port}" if parts.port else ""
        return f"ssh://{parts.username or 'git'}@{host}{port}/"
    scp = None if "://" in text else _SCP.fullmatch(text)
    return f"{scp['user']}@{host}:{scp['root']}" if scp else ""


def _at_location(server: Address, location: Location) -> Address:
    """Complete the address of a server with a repository and a place in it."""
    path = "/".join(location.repository)
    address = replace(
        server,
        path=path,
        browsed=location.browsed,
        ref_type=location.ref_type,
        ref=location.ref,
        subpath=location.subpath,
    )
    if address.is_local:
        return address
    if address.name in ("", ".", ".."):
        raise ValueError("it names no repository")
    if path.endswith(".git"):
        return address
    return replace(address, path=f"{path}.git", suffix_added=True)


def stored_address(url: str, provider: Provider) -> Address:
    """Rebuild an address from its `url`, as a source stores it. Unlike `parse_address`, this guesses nothing."""
    parts = urlsplit(url)
    return Address(parts.scheme, parts.netloc, unquote(parts.path[1:]), provider)


def parse_host(text: str) -> str:
    """Return the host of `gitlab.example.com:8443`, or of any address on it."""
    try:
        _, host = _origin(urlsplit(text if "://" in text else f"https://{text}"))
    except ValueError as error:
        raise Refusal("invalid_address", f"That is not a host: {error}. Write it like github.com.") from None
    return host


def _as_url(text: str) -> str:
    """Expand the short forms `USER@HOST:PATH`, `OWNER/REPO` and `HOST/PATH` to a URL."""
    if "://" in text:
        return text.removeprefix("git+")
    scp = _SCP.fullmatch(text)
    if scp:
        return f"https://{scp['host']}/{scp['path']}"
    first, _, rest = text.partition("/")
    if rest and re.fullmatch(r"[\w-]+", first) and first != "localhost":
        return f"https://github.com/{text}"
    return f"https://{text}"


def _parse_userinfo(parts: SplitResult) -> tuple[Login | None, str | None]:
    """Return the login before a URL's `@`, or else the user name that stands there alone."""
    user = unquote(parts.username or "")
    password = unquote(parts.password or "")
    if parts.scheme not in _DEFAULT_PORTS or (not password and user in ("", "git")):
        return None, None
    if password == "x-oauth-basic":
        return Login(user), None
    if password:
        return Login(password, user or None), None
    # The clone buttons of Bitbucket and Azure DevOps add the account's name.
    if parts.path.startswith(f"/{user}/") or not _looks_like_token(user):
        return None, user
    return Login(user), None


def _looks_like_token(word: str) -> bool:
    """Tell a token from a person's name. Tokens are long and random, or begin with their forge's prefix."""
    if not _USER_NAME.fullmatch(word) or (_TOKEN_PREFIX.match(word) and len(word) >= 12):
        return True
    if "@" in word or re.fullmatch(r"[A-Za-z]+([._-][A-Za-z]+)+\d{0,4}", word):  # As in ann.lee2 or ci-bot.
        return False
    has_digit = any(char.isdigit() for char in word)
    return len(word) >= (16 if has_digit else 20)


def _origin(parts: SplitResult) -> tuple[str, str]:
    """Return a URL's scheme and host in their one canonical spelling."""
    if parts.scheme not in (*_DEFAULT_PORTS, "ssh"):
        raise ValueError("skillpin speaks HTTPS, HTTP and SSH only")
    try:
        name = (parts.hostname or "").rstrip(".").encode("idna").decode().rstrip(".")
        port = parts.port
    except ValueError:
        raise ValueError("its host or port is malformed") from None
    if not re.fullmatch(r"[a-z0-9_][a-z0-9_.-]{0,252}|[0-9a-f.]*:[0-9a-f:.]+", name):
        raise ValueError("its host is missing or malformed")
    if name.removeprefix("www.") in _PROVIDERS:
        name = name.removeprefix("www.")
    host = f"[{name}]" if ":" in name else name
    if parts.scheme == "ssh":
        return "https", host
    if port in (None, _DEFAULT_PORTS[parts.scheme]):
        return parts.scheme, host
    return parts.scheme, f"{host}:{port}"


def check_destination(url: str, ips: list[str], allow_http: bool) -> None:
    """Refuse to contact `url`, whose host has the addresses `ips`, if that is unsafe."""
    parts = urlsplit(url)
    parsed = [ipaddress.ip_address(ip) for ip in ips]
    addresses = [getattr(address, "ipv4_mapped", None) or address for address in parsed]
    for address in addresses:
        if address.is_link_local or address.is_multicast or address.is_unspecified:
            raise SyncFailure(
                "address_refused",
                f"{parts.hostname} is {address}, a link-local or reserved address that skillpin never "
                "contacts. Use the server's own address.",
            )
    on_loopback = bool(addresses) and all(address.is_loopback for address in addresses)
    if parts.scheme == "http" and not allow_http and not on_loopback:
        raise SyncFailure(
            "address_refused",
            f"Plain HTTP to {parts.hostname} would let the network read tokens and alter skills. "
            "Use https://, or set SKILLPIN_ALLOW_HTTP=true.",
        )


def is_same_host(url: str, other: str) -> bool:
    """Return whether a redirect stays on the host that the credential is for. A step up to HTTPS does."""
    try:
        scheme, host = _origin(urlsplit(url))
        other_scheme, other_host = _origin(urlsplit(other))
    except ValueError:
        return False
    return host == other_host and other_scheme in (scheme, "https") and other.startswith("http")
