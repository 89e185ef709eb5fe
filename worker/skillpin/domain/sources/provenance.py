"""Describe where an update came from: its commits, and links to the forge's pages."""

from dataclasses import dataclass
from typing import Any, Literal, Self
from urllib.parse import quote

from skillpin.domain.sources.address import Address, Provider

Signature = Literal["verified", "unverified", "unsigned", "unknown"]
MOST_COMMITS = 20
"""How many of the commits behind an update are kept."""


@dataclass(frozen=True)
class Request:
    """A pull request or a merge request."""

    number: int
    title: str
    merged: bool
    url: str | None


@dataclass(frozen=True)
class Commit:
    """A commit behind an update. Only a forge knows its signature, its page and the request that brought it in."""

    id: str
    title: str
    author: str
    """As the commit claims it; only a verified signature proves anything."""
    authored_at: str
    signature: Signature
    url: str | None
    request: Request | None = None
    author_email: str = ""

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        """Rebuild a commit from its stored JSON."""
        request = Request(**data["request"]) if data["request"] else None
        return cls(**{**data, "request": request})


@dataclass(frozen=True)
class Links:
    """Links to a repository's pages on its forge.

    They are built here, never taken from a server's answer. For a plain Git server each of them is None.
    """

    address: Address

    def _page(self, kind: str, rest: str) -> str | None:
        separator = {Provider.GITHUB: "/", Provider.GITLAB: "/-/"}.get(self.address.provider)
        return separator and f"{self.address.web_url}{separator}{kind}/{quote(rest)}"

    def file(self, commit: str, path: str) -> str | None:
        """Return the link to a file as it is in a commit."""
        return self._page("blob", f"{commit}/{path}")

    def commit(self, commit: str) -> str | None:
        """Return the link to a commit."""
        return self._page("commit", commit)

    def comparison(self, base: str, head: str) -> str | None:
        """Return the link to the changes between two commits."""
        return self._page("compare", f"{base}...{head}")

    def request(self, number: int) -> str | None:
        """Return the link to a pull request or a merge request."""
        return self._page("pull" if self.address.provider == Provider.GITHUB else "merge_requests", str(number))
