"""GitHub and GitHub Enterprise Server, through PyGithub."""

import json
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime
from itertools import islice
from typing import Any
from urllib.parse import urljoin, urlsplit

from github import Auth, Github, GithubException, GithubIntegration
from github.Commit import Commit as GitHubCommit
from github.GithubObject import NotSet
from github.PullRequest import PullRequest
from github.Requester import HTTPRequestsConnectionClass, HTTPSRequestsConnectionClass, Requester

from skillpin.domain.sources.address import is_same_host
from skillpin.domain.sources.provenance import Commit, Links, Request, Signature
from skillpin.upstream.forges.interface import (
    CHECKED_API,
    MAX_LIST_ITEMS,
    PAGE_SIZE,
    ForgeFailure,
    ForgeSite,
    Repository,
    TokenDetails,
    checked_repository,
    clean_notes,
    first_line,
    main_request,
    utc_timestamp,
)
from skillpin.upstream.forges.transport import use_guarded_transport
from skillpin.upstream.net.authorities import trusted_authorities

_MAX_REDIRECTS = 3
_EXPIRY_TOLERANCE = timedelta(minutes=5)
_SIGNATURES: dict[str, Signature] = {
    "valid": "verified",
    "unsigned": "unsigned",
    "gpgverify_error": "unknown",
    "gpgverify_unavailable": "unknown",
}


def _guarded(connection_class: Any) -> Any:
    """Subclass one of PyGithub's connection classes, so that it uses our transport and notices every redirect."""

    class Connection(connection_class):  # type: ignore[misc]
        def __init__(self, *args: Any, **options: Any) -> None:
            super().__init__(*args, **options)
            use_guarded_transport(self.session)

        def getresponse(self) -> Any:
            # PyGithub follows a 301, and takes any other redirect for a success.
            for _ in range(_MAX_REDIRECTS):
                response = super().getresponse()
                if response.status in (307, 308):  # GitHub answers so to a write to a renamed repository.
                    self.url = _path_on_same_host(response.headers.get("Location", ""))
                elif 302 <= response.status < 400 or (response.status == 301 and "Location" not in response.headers):
                    break
                else:
                    return response
            raise GithubException(response.status)

    return Connection


def _path_on_same_host(location: str) -> str:
    api_url = CHECKED_API.get().url
    target = urljoin(api_url, location)
    if not location or not is_same_host(api_url, target):
        raise ForgeFailure("moved", f"The API at {api_url} leads to another host, which is not followed.")
    return urlsplit(target)._replace(scheme="", netloc="").geturl()


# PyGithub offers no other way to its sessions. Injecting also turns off its reuse of connections, so the
# second line turns that back on.
Requester.injectConnectionClasses(_guarded(HTTPRequestsConnectionClass), _guarded(HTTPSRequestsConnectionClass))
Requester._Requester__persist = True  # type: ignore[attr-defined]


def _client_options(site: ForgeSite) -> dict[str, Any]:
    """Return options that stop PyGithub from pausing between requests and from sleeping through a rate limit."""
    return {
        "base_url": site.api_url,
        "timeout": site.timeout,
        "verify": trusted_authorities(site.settings) or True,
        "retry": None,
        "seconds_between_requests": None,
        "seconds_between_writes": None,
        "per_page": PAGE_SIZE,
        "user_agent": "skillpin",
    }


@contextmanager
def _api_call(site: ForgeSite) -> Iterator[None]:
    """Run a block that sends requests, and turn PyGithub's exceptions into ForgeFailure."""
    with site.guarded():
        try:
            yield
        except GithubException as error:
            raise site.failure_from(error.status, error.headers or {}, json.dumps(error.data)) from None


def installation_token(site: ForgeSite, app_id: str, private_key: str, installation_id: int) -> tuple[str, datetime]:
    """Request a token for an installation of a GitHub App. Return it with its expiry."""
    auth = Auth.AppAuth(app_id, private_key)
    with _api_call(site), closing(GithubIntegration(auth=auth, **_client_options(site))) as app:
        granted = app.get_access_token(installation_id)
        return granted.token, granted.expires_at


class GitHub:
    """Implements `Forge` for GitHub."""

    def __init__(self, site: ForgeSite) -> None:
        login = site.address.login
        auth = Auth.Token(login.token) if login else None
        self._site = site
        self._links = Links(site.address)
        self._client = Github(auth=auth, lazy=True, **_client_options(site))
        self._repo = self._client.get_repo(site.path)

    def repository(self, by_id: int | None = None) -> Repository:
        with _api_call(self._site):
            # A lazy object answers with the name or id that it was given; its raw data is the server's.
            data = self._client.get_repo(by_id or self._site.path).raw_data
            return checked_repository(data["id"], data["full_name"])

    def log(self, commit: str, path: str) -> list[Commit]:
        with _api_call(self._site):
            listed = self._repo.get_commits(sha=commit, path=path or NotSet)
            return [self._to_commit(each) for each in islice(listed, MAX_LIST_ITEMS)]

    def _to_commit(self, listed: GitHubCommit) -> Commit:
        commit = listed.commit
        reason = commit.verification.reason if commit.verification else "gpgverify_unavailable"
        return Commit(
            id=first_line(listed.sha),
            title=first_line(commit.message),
            author=first_line(commit.author.name),
            author_email=first_line(commit.author.email or ""),
            authored_at=utc_timestamp(commit.author.date),
            signature=_SIGNATURES.get(reason, "unverified"),
            url=self._links.commit(listed.sha),
        )

    def with_details(self, commit: Commit) -> Commit:
        with _api_call(self._site):
            pulls = islice(self._repo.get_commit(commit.id).get_pulls(), PAGE_SIZE)
            requests = [self._to_request(pull) for pull in pulls]
        return replace(commit, request=main_request(requests))

    def _to_request(self, pull: PullRequest) -> Request:
        is_merged = pull.merged_at is not None
        return Request(pull.number, first_line(pull.title), is_merged, self._links.request(pull.number))

    def release_notes(self, tag: str) -> str:
        with _api_call(self._site):
            return clean_notes(self._repo.get_release(tag).raw_data.get("body"))

    def token_details(self) -> TokenDetails:
        # Every response describes the token in its headers. This one costs no quota, and is a 404 where limits are off.
        with _api_call(self._site):
            status, headers, body = self._client.requester.requestJson("GET", "/rate_limit")
            if status not in (200, 404):
                raise self._site.failure_from(status, headers, body)
            return TokenDetails(_scopes(headers), _expiry(headers))

    def register_webhook(self, url: str, secret: str) -> None:
        config = {"url": url, "secret": secret, "content_type": "json", "insecure_ssl": "0"}
        with _api_call(self._site):
            hooks = islice(self._repo.get_hooks(), MAX_LIST_ITEMS)
            existing = next((hook for hook in hooks if hook.config.get("url") == url), None)
            if existing:
                existing.edit(config=config, events=["push"], active=True)
            else:
                self._repo.create_hook("web", config, events=["push"], active=True)

    def close(self) -> None:
        self._client.close()


def _scopes(headers: dict[str, str]) -> list[str]:
    scopes = [first_line(scope.strip()) for scope in headers.get("x-oauth-scopes", "").split(",")]
    return [scope for scope in scopes if scope]


def _expiry(headers: dict[str, str]) -> datetime | None:
    """Return when the token expires, or None if the response does not say or cannot be right."""
    text = headers.get("github-authentication-token-expiration", "")
    try:
        expires_at = datetime.strptime(text.replace("UTC", "+0000"), "%Y-%m-%d %H:%M:%S %z")
        answered_at = parsedate_to_datetime(headers["date"]) if "date" in headers else datetime.now(UTC)
    except ValueError:
        return None
    # The token has just worked, so it has not expired. For fine-grained tokens, GitHub has sent the present time.
    if expires_at <= answered_at + _EXPIRY_TOLERANCE:
        return None
    return expires_at
