"""The interface that both forges stand behind."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Protocol, TypeVar
from urllib.parse import urlsplit

from skillpin.domain.common.text import storable
from skillpin.domain.sources.address import Address, Provider
from skillpin.domain.sources.provenance import Commit
from skillpin.errors import SyncFailure
from skillpin.settings import Settings
from skillpin.upstream.net import failures
from skillpin.upstream.net.deadline import within
from skillpin.upstream.net.remote import checked_ips

PAGE = 50
LONGEST_LOG = 100
_LONGEST_WAIT = 10
_REQUESTS_IN_A_CALL = 3

T = TypeVar("T")


class ForgeFailure(SyncFailure):
    """Its codes are those of a sync: `auth_failed`, `not_found`, `rate_limited`, `moved`, `unreachable` and so on."""


@dataclass(frozen=True)
class Repository:
    id: int
    path: str


@dataclass(frozen=True)
class TokenFacts:
    scopes: list[str]
    expires_at: datetime | None


class Forge(Protocol):
    """One repository's forge. The libraries are not thread-safe, so each sync opens its own."""

    def repository(self, by_id: int | None = None) -> Repository:
        """The repository at this address, after any rename; or the one with that id."""

    def log(self, commit: str, path: str) -> list[Commit]:
        """The newest commits that touched `path`, up to `commit`."""

    def detail(self, commit: Commit) -> Commit:
        """With its signature and its pull or merge request."""

    def token(self) -> TokenFacts: ...

    def register_webhook(self, url: str, secret: str) -> None:
        """Create the hook for `url`, or bring the one that exists up to date."""

    def close(self) -> None: ...


@dataclass(frozen=True)
class Site:
    """Where a repository's forge answers."""

    address: Address
    base_url: str | None
    settings: Settings

    @property
    def root(self) -> str:
        return self.base_url or f"{self.address.scheme}://{self.address.host}"

    @property
    def _prefix(self) -> str:
        return f"{urlsplit(self.root).path}/".lstrip("/")

    @property
    def path(self) -> str:
        return self.address.path.removeprefix(self._prefix).removesuffix(".git")

    @property
    def api_url(self) -> str:
        host = self.address.host
        if self.address.provider == Provider.GITLAB:
            return f"{self.root}/api/v4"
        return f"https://api.{host}" if host == "github.com" or host.endswith(".ghe.com") else f"{self.root}/api/v3"

    @property
    def timeout(self) -> int:
        return min(self.settings.http_timeout, _LONGEST_WAIT)

    def address_of(self, repository: Repository) -> Address:
        return replace(self.address, path=f"{self._prefix}{repository.path}.git")

    def refused(self, status: int, headers: Mapping[str, str], said: str = "") -> ForgeFailure:
        failure = failures.from_status(self.api_url, status, headers, True, said)
        advice = {
            "auth_failed": "Check that the token is valid, and that its scopes allow this.",
            "not_found": "Check --provider and --base-url, and that the token may do this.",
        }.get(failure.code, "Try again later.")
        return ForgeFailure(failure.code, f"{self.api_url} answered HTTP {status}. {advice}", failure.retry_after)

    def call(self, work: Callable[[], T]) -> T:
        """One question, which may take a few requests, under one deadline."""
        with self.contained():
            return within(_REQUESTS_IN_A_CALL * self.timeout, work)

    @contextmanager
    def guarded(self) -> Iterator[None]:
        """For whatever sends a request: the destination is checked first."""
        with self.contained():
            checked_ips(self.api_url, self.settings)
            yield

    @contextmanager
    def contained(self) -> Iterator[None]:
        """Let nothing but a ForgeFailure out."""
        try:
            yield
        except SyncFailure as failure:
            raise ForgeFailure(failure.code, failure.message, failure.retry_after) from None
        except Exception as error:  # A strange answer makes either library raise nearly anything.
            cause = f"{type(error).__name__}: {str(error)[:300]}"
            raise ForgeFailure("unreachable", failures.unreachable(self.api_url, cause).message) from None


def one_line(text: object) -> str:
    return storable(str(text or "").partition("\n")[0][:200])


def checked_repository(id: object, path: object) -> Repository:
    """The path becomes part of a source's address."""
    parts = str(path).split("/")
    if not isinstance(id, int) or not 0 < id < 1 << 63 or not isinstance(path, str):
        raise ValueError("the repository has no id or path")
    if len(path) > 1024 or not path.isprintable() or {"", ".", ".."} & set(parts):
        raise ValueError("the repository's path is malformed")
    return Repository(id, path)
