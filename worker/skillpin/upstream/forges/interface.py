"""The interface that every forge adapter implements, and what the adapters share."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Protocol, TypeVar
from urllib.parse import urlsplit

from skillpin.domain.common import remedies
from skillpin.domain.common.text import storable
from skillpin.domain.sources.address import Address, Provider
from skillpin.domain.sources.provenance import Commit, Request
from skillpin.errors import SyncFailure
from skillpin.settings import Settings
from skillpin.upstream.net import failures
from skillpin.upstream.net.deadline import run_with_deadline
from skillpin.upstream.net.reasons import quote_reason, sso_advice
from skillpin.upstream.net.remote import Remote, checked_ips, proxy_for

PAGE_SIZE = 50
MAX_LIST_ITEMS = 100
_LONGEST_NOTES = 20_000
_MAX_TIMEOUT = 10
_REQUESTS_PER_CALL = 3
_REJECTED_STATUSES = (400, 409, 422)

CHECKED_API: ContextVar[Remote] = ContextVar("checked_api")
"""The API that the running call may reach. PyGithub makes its own sessions, so it cannot be passed as an argument."""

T = TypeVar("T")


class ForgeFailure(SyncFailure):
    """A call to a forge's API failed. It has one of a sync's codes, such as `auth_failed` or `rate_limited`."""


@dataclass(frozen=True)
class Repository:
    """A repository as its forge knows it. The id stays the same when the repository is renamed."""

    id: int
    path: str


@dataclass(frozen=True)
class TokenDetails:
    """A token's scopes and expiry, as its forge reports them."""

    scopes: list[str]
    expires_at: datetime | None


class Forge(Protocol):
    """The forge's API for one repository. The libraries are not thread-safe, so each sync opens its own."""

    def repository(self, by_id: int | None = None) -> Repository:
        """Look up the repository at this address, following a rename, or the repository with the id `by_id`."""

    def log(self, commit: str, path: str) -> list[Commit]:
        """List the newest commits that touched `path`, from `commit` backwards."""

    def with_details(self, commit: Commit) -> Commit:
        """Return `commit` with the state of its signature and its pull or merge request filled in."""

    def release_notes(self, tag: str) -> str:
        """Look up the notes of the release with this tag. Fail with `not_found` if the tag has no release."""

    def token_details(self) -> TokenDetails:
        """Look up the scopes and expiry of the token in use."""

    def register_webhook(self, url: str, secret: str) -> None:
        """Create the hook for `url`, or bring the one that exists up to date."""

    def close(self) -> None:
        """Close the connections to the API."""


@dataclass(frozen=True)
class ForgeSite:
    """The URLs of a repository's forge, and the error handling for calls to its API."""

    address: Address
    base_url: str | None
    """The forge's URL, if it is installed below a path."""
    settings: Settings

    @property
    def root(self) -> str:
        """The URL of the forge's front page."""
        return self.base_url or f"{self.address.scheme}://{self.address.host}"

    @property
    def _prefix(self) -> str:
        return f"{urlsplit(self.root).path}/".lstrip("/")

    @property
    def path(self) -> str:
        """The repository's path as the API spells it, such as `acme/skills`."""
        return self.address.path.removeprefix(self._prefix).removesuffix(".git")

    @property
    def api_url(self) -> str:
        """The URL that the API's paths are relative to."""
        host = self.address.host
        if self.address.provider == Provider.GITLAB:
            return f"{self.root}/api/v4"
        if host == "github.com" or host.endswith(".ghe.com"):
            return f"https://api.{host}"
        return f"{self.root}/api/v3"

    @property
    def timeout(self) -> int:
        """The seconds that one request may take."""
        return min(self.settings.http_timeout, _MAX_TIMEOUT)

    def address_of(self, repository: Repository) -> Address:
        """Return the Git address of a repository on this forge."""
        return replace(self.address, path=f"{self._prefix}{repository.path}.git")

    def failure_from(self, status: int, headers: Mapping[str, str], body: str = "") -> ForgeFailure:
        """Return the failure that an unsuccessful response of the API stands for."""
        failure = failures.from_status(self.api_url, status, headers, has_login=True, body=body)
        cause = f"{self.api_url} answered HTTP {status}.{quote_reason(body)}"
        if failure.code == "not_found":
            return ForgeFailure(failure.code, cause, remedy=remedies.CHECK_PROVIDER)
        if failure.code == "auth_failed":
            advice = sso_advice(headers, body) or "Check that the token is valid, and that its scopes allow this."
        elif failure.code == "moved":
            advice = "The redirect was not followed, so nothing was done. Check the repository's address."
        elif status in _REJECTED_STATUSES:
            advice = "Mend that on the forge or in the settings, and try again."
        else:
            advice = "Try again later."
        return ForgeFailure(failure.code, f"{cause} {advice}", failure.retry_after)

    def call(self, work: Callable[[], T]) -> T:
        """Run one call to an adapter, which may take a few requests, under a single deadline."""
        with self.translating_errors():
            return run_with_deadline(_REQUESTS_PER_CALL * self.timeout, work)

    @contextmanager
    def guarded(self) -> Iterator[None]:
        """Check the API's host with the address guard, then run a block whose requests go to the checked addresses."""
        with self.translating_errors():
            api = Remote(self.api_url, None, checked_ips(self.api_url, self.settings), proxy_for(self.api_url))
            previous = CHECKED_API.set(api)
            try:
                yield
            finally:
                CHECKED_API.reset(previous)

    @contextmanager
    def translating_errors(self) -> Iterator[None]:
        """Turn every exception in the block into a ForgeFailure."""
        try:
            yield
        except SyncFailure as failure:
            raise ForgeFailure(failure.code, failure.cause, failure.retry_after, remedy=failure.remedy) from None
        except Exception as error:  # A strange answer makes either library raise nearly anything.
            cause = f"{type(error).__name__}: {str(error)[:300]}"
            raise ForgeFailure("unreachable", failures.unreachable(self.api_url, cause).message) from None


def first_line(text: object) -> str:
    """Return the first line of a text from the API, shortened and safe to store."""
    line = str(text or "").partition("\n")[0]
    return storable(line[:200])


def clean_notes(text: object) -> str:
    """Return a release's notes from the API, shortened and safe to store."""
    notes = "\n".join(str(text or "").strip().splitlines())
    return storable(notes if len(notes) <= _LONGEST_NOTES else f"{notes[:_LONGEST_NOTES]}…")


def utc_timestamp(moment: datetime) -> str:
    """Format a time from the API as it is stored with a commit."""
    return moment.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def main_request(requests: list[Request]) -> Request | None:
    """Choose one of the pull or merge requests that hold a commit: the first that was merged, or else the first."""
    return max(requests, key=lambda request: request.merged, default=None)


def checked_repository(id: object, path: object) -> Repository:
    """Validate the id and path that the API gave for a repository, since the path becomes a source's address."""
    if not isinstance(id, int) or not 0 < id < 1 << 63 or not isinstance(path, str):
        raise ValueError("the repository has no id or path")
    has_bad_segment = any(segment in ("", ".", "..") for segment in path.split("/"))
    if len(path) > 1024 or not path.isprintable() or has_bad_segment:
        raise ValueError("the repository's path is malformed")
    return Repository(id, path)
