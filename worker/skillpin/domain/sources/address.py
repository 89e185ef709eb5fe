"""Repository addresses, in every spelling that people paste."""

import ipaddress
import re
from dataclasses import dataclass, field, replace
from enum import StrEnum
from urllib.parse import SplitResult, parse_qs, quote, unquote, urlsplit

from skillpin import redaction
from skillpin.domain.common.text import visible
from skillpin.errors import Refusal, SyncFailure


class Provider(StrEnum):
    GITHUB = "github"
    GITLAB = "gitlab"
    GIT = "git"


_PROVIDERS = {"github.com": Provider.GITHUB, "gitlab.com": Provider.GITLAB}
_DEFAULT_PORTS = {"http": 80, "https": 443}
_SCP = re.compile(r"[\w.-]+@(?P<host>[\w.-]+):/?(?P<path>.*)")
_PAGES = ("tree", "blob", "commit", "commits", "releases")
_LONGEST = 1024


@dataclass(frozen=True)
class Login:
    token: str = field(repr=False)
    username: str | None = None

    def __post_init__(self) -> None:
        redaction.register(self.token)
        if not self.token or not self.token.isprintable() or not (self.username or "").isprintable():
            raise Refusal("invalid_token", "The token is empty, or holds a line break or control character.")


@dataclass(frozen=True)
class Address:
    scheme: str
    host: str
    """With its port, unless that is the default. Empty for a local path."""
    path: str
    """As Git is asked for it."""
    provider: Provider = Provider.GIT
    suffix_added: bool = False
    browsed: str = ""
    """The REF/PATH of a browser address, which only the repository's refs can split."""
    ref_type: str = ""
    login: Login | None = None

    @property
    def url(self) -> str:
        return f"{self.scheme}://{self.host}/{quote(self.path, safe='/~+@:,=')}"

    @property
    def is_local(self) -> bool:
        return self.scheme == "file"

    @property
    def has_forge(self) -> bool:
        return self.provider != Provider.GIT and not self.is_local

    @property
    def _bare_path(self) -> str:
        return self.path.removesuffix(".git").rstrip("/")

    @property
    def key(self) -> str:
        """The same for every spelling of one repository. The forges ignore letter case."""
        return f"{self.host}/{self._bare_path if self.provider == Provider.GIT else self._bare_path.lower()}"

    @property
    def name(self) -> str:
        return self._bare_path.rpartition("/")[2]

    @property
    def default_source_name(self) -> str:
        return self.name if self.is_local else self._bare_path

    @property
    def web_url(self) -> str:
        return self.url.removesuffix(".git")

    def without_suffix(self) -> "Address":
        return replace(self, path=self._bare_path, suffix_added=False)


def without_login(text: str) -> str:
    return (
        re.sub(r"(?<=://)[^/]*@", "", text, count=1)
        if "://" in text or _SCP.fullmatch(text)
        else text.rpartition("@")[2]
    )


def is_local_path(text: str) -> bool:
    return text.startswith(("/", ".", "~")) or not re.search("[/:@]", text)


def parse_address(text: str, provider: Provider | None = None) -> Address:
    """A local repository must come as a file:// address: only the caller knows the working folder."""
    try:
        parts = urlsplit(_as_url(text.strip()))
        login = _login(parts)
        segments = [segment for segment in unquote(parts.path).split("/") if segment]
        if len(text) > _LONGEST + len(parts.netloc) or visible(shown := "/".join(segments)) != shown:
            raise ValueError("it is too long or holds a control character")
        if {".", ".."} & set(segments) or not segments:
            raise ValueError("it names no repository")
        if parts.scheme == "file":
            return Address("file", "", "/".join(segments))
        scheme, host = _origin(parts)
    except ValueError as error:
        raise _no_address(str(error)) from None
    provider = provider or _PROVIDERS.get(host, Provider.GIT)
    segments, browsed = _split_browsed(segments, provider)
    path = "/".join(segments[:2] if host == "github.com" else segments)  # What follows there is a page.
    if path.removesuffix(".git").rstrip("/").rpartition("/")[2] in ("", ".", ".."):
        raise _no_address("it names no repository")
    return Address(
        scheme,
        host,
        path.removesuffix(".git") + ".git",
        provider,
        suffix_added=not path.endswith(".git"),
        browsed="/".join(browsed),
        ref_type=parse_qs(parts.query).get("ref_type", [""])[0],
        login=login,
    )


def _no_address(cause: str) -> Refusal:
    """The text is not repeated: in a malformed address, a token could be anywhere."""
    return Refusal(
        "invalid_address",
        f"That is not a repository's address: {cause}. "
        "Write https://HOST/OWNER/REPO, OWNER/REPO for GitHub, or ./FOLDER for a local one.",
    )


def stored_address(url: str, provider: Provider) -> Address:
    """The way back from `Address.url`, with no guessing."""
    parts = urlsplit(url)
    return Address(parts.scheme, parts.netloc, unquote(parts.path[1:]), provider)


def parse_host(text: str) -> str:
    """The host of `gitlab.example.com:8443`, or of any address on it."""
    try:
        return _origin(urlsplit(text if "://" in text else f"https://{text}"))[1]
    except ValueError as error:
        raise Refusal("invalid_address", f"That is not a host: {error}. Write it like github.com.") from None


def _as_url(text: str) -> str:
    if "://" in text:
        return text.removeprefix("git+")
    if scp := _SCP.fullmatch(text):
        return f"https://{scp['host']}/{scp['path']}"
    first, _, rest = text.partition("/")
    if rest and re.fullmatch(r"[\w-]+", first) and first != "localhost":
        return f"https://github.com/{text}"
    return f"https://{text}"


def _login(parts: SplitResult) -> Login | None:
    user, password = unquote(parts.username or ""), unquote(parts.password or "")
    if parts.scheme not in _DEFAULT_PORTS or not (password or user not in ("", "git")):
        return None
    if not password and parts.path.startswith(f"/{user}/"):
        return None  # The account's name, as the clone buttons of Bitbucket and Azure DevOps add it.
    if password and password != "x-oauth-basic":
        return Login(password, user or None)
    return Login(user)


def _origin(parts: SplitResult) -> tuple[str, str]:
    if parts.scheme not in (*_DEFAULT_PORTS, "ssh"):
        raise ValueError("skillpin speaks HTTPS and HTTP only")
    try:
        name, port = (parts.hostname or "").rstrip(".").encode("idna").decode().rstrip("."), parts.port
    except ValueError:
        raise ValueError("its host or port is malformed") from None
    if not re.fullmatch(r"[a-z0-9_][a-z0-9_.-]{0,252}|[0-9a-f.]*:[0-9a-f:.]+", name):
        raise ValueError("its host is missing or malformed")
    if name.removeprefix("www.") in _PROVIDERS:
        name = name.removeprefix("www.")
    host = f"[{name}]" if ":" in name else name
    if parts.scheme == "ssh":
        return "https", host
    return parts.scheme, host if port in (None, _DEFAULT_PORTS[parts.scheme]) else f"{host}:{port}"


def _split_browsed(segments: list[str], provider: Provider) -> tuple[list[str], list[str]]:
    """The repository's part of a path, and the REF/PATH of a browser address."""
    if segments[-1].endswith(".git"):
        return segments, []
    if "-" in segments[1:]:
        at = segments.index("-", 1)
        repository, page = segments[:at], segments[at + 1 :]
    else:
        # OWNER/REPO is the usual depth, so a repository named `tree` is not mistaken for the page.
        places = [*range(2, len(segments) - 1), *([1] if segments[1:2] == ["tree"] and len(segments) > 2 else [])]
        # Without its /-/, a GitLab address has only these two pages; a group may well be named `releases`.
        pages = _PAGES if provider == Provider.GITHUB else _PAGES[:2]
        at = next((at for at in places if segments[at] in pages), len(segments))
        repository, page = segments[:at], segments[at:]
    kind, rest = page[0] if page else "", page[1:]
    if kind == "blob" and len(rest) > 1 and "." in rest[-1][1:]:
        rest = rest[:-1]  # A file, most likely SKILL.md: its folder is meant.
    if kind == "releases" and rest[:1] == ["tag"]:
        rest = rest[1:]
    return repository, rest if kind in _PAGES else []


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
    """Whether a redirect stays where the credential belongs. A step up to HTTPS does."""
    try:
        (scheme, host), (other_scheme, other_host) = _origin(urlsplit(url)), _origin(urlsplit(other))
    except ValueError:
        return False
    return host == other_host and other_scheme in (scheme, "https") and other.startswith("http")
