"""GitHub and GitHub Enterprise Server, through PyGithub."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from itertools import islice
from typing import Any

from github import Auth, Github, GithubException, GithubIntegration
from github.Commit import Commit as GitHubCommit
from github.Requester import HTTPRequestsConnectionClass, HTTPSRequestsConnectionClass, Requester

from skillpin.domain.sources.provenance import Commit, Links, Request, Signature
from skillpin.upstream.forges.bounded import bound_replies
from skillpin.upstream.forges.interface import (
    LONGEST_LOG,
    PAGE,
    Repository,
    Site,
    TokenFacts,
    checked_repository,
    one_line,
)
from skillpin.upstream.net.remote import trusted_authorities

_SIGNATURES: dict[str, Signature] = {
    "valid": "verified",
    "unsigned": "unsigned",
    "gpgverify_error": "unknown",
    "gpgverify_unavailable": "unknown",
}


def _bounded(connection: Any) -> Any:
    class Bounded(connection):  # type: ignore[misc]
        def __init__(self, *args: Any, **options: Any) -> None:
            super().__init__(*args, **options)
            bound_replies(self.session)

    return Bounded


# PyGithub offers no other way to its sessions. Taking this one also stops it from reusing connections.
Requester.injectConnectionClasses(_bounded(HTTPRequestsConnectionClass), _bounded(HTTPSRequestsConnectionClass))
Requester._Requester__persist = True  # type: ignore[attr-defined]


def _options(site: Site) -> dict[str, Any]:
    """By default PyGithub sleeps through a rate limit, for up to an hour, and spaces its requests."""
    return {
        "base_url": site.api_url,
        "timeout": site.timeout,
        "verify": trusted_authorities(site.settings) or True,
        "retry": None,
        "seconds_between_requests": None,
        "seconds_between_writes": None,
        "per_page": PAGE,
        "user_agent": "skillpin",
    }


@contextmanager
def _translated(site: Site) -> Iterator[None]:
    with site.guarded():
        try:
            yield
        except GithubException as error:
            raise site.refused(error.status, error.headers or {}, str(error.data)) from None


def installation_token(site: Site, app_id: str, private_key: str, installation_id: int) -> tuple[str, datetime]:
    """A GitHub App's token, and when it expires."""
    auth = Auth.AppAuth(app_id, private_key)
    with _translated(site), closing(GithubIntegration(auth=auth, **_options(site))) as app:
        granted = app.get_access_token(installation_id)
        return granted.token, granted.expires_at


class GitHub:
    def __init__(self, site: Site) -> None:
        login = site.address.login
        self._site, self._links = site, Links(site.address)
        self._client = Github(auth=Auth.Token(login.token) if login else None, lazy=True, **_options(site))
        self._repo = self._client.get_repo(site.path)

    def repository(self, by_id: int | None = None) -> Repository:
        with _translated(self._site):
            # A lazy object answers with the name or id that it was given; its raw data is the server's.
            data = self._client.get_repo(by_id or self._site.path).raw_data
            return checked_repository(data["id"], data["full_name"])

    def log(self, commit: str, path: str) -> list[Commit]:
        with _translated(self._site):
            listed = self._repo.get_commits(sha=commit, path=path) if path else self._repo.get_commits(sha=commit)
            return [self._commit(each) for each in islice(listed, LONGEST_LOG)]

    def _commit(self, listed: GitHubCommit) -> Commit:
        commit = listed.commit
        reason = commit.verification.reason if commit.verification else "gpgverify_unavailable"
        return Commit(
            id=one_line(listed.sha),
            title=one_line(commit.message),
            author=one_line(commit.author.name),
            authored_at=commit.author.date.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ"),
            signature=_SIGNATURES.get(reason, "unverified"),
            url=self._links.commit(listed.sha),
        )

    def detail(self, commit: Commit) -> Commit:
        with _translated(self._site):
            pulls = islice(self._repo.get_commit(commit.id).get_pulls(), PAGE)
            found = [
                Request(pull.number, one_line(pull.title), pull.merged_at is not None, self._links.request(pull.number))
                for pull in pulls
            ]
        return replace(commit, request=max(found, key=lambda request: request.merged, default=None))

    def token(self) -> TokenFacts:
        """Any answer carries these headers. This one costs no quota, and is a 404 where limits are off."""
        with _translated(self._site):
            status, headers, body = self._client.requester.requestJson("GET", "/rate_limit")
            if status not in (200, 404):
                raise self._site.refused(status, headers, body)
            scopes = [one_line(scope.strip()) for scope in headers.get("x-oauth-scopes", "").split(",")]
            expiry = headers.get("github-authentication-token-expiration", "").replace("UTC", "+0000")
            expires_at = datetime.strptime(expiry, "%Y-%m-%d %H:%M:%S %z") if expiry else None
            return TokenFacts([scope for scope in scopes if scope], expires_at)

    def register_webhook(self, url: str, secret: str) -> None:
        config = {"url": url, "secret": secret, "content_type": "json", "insecure_ssl": "0"}
        with _translated(self._site):
            hooks = islice(self._repo.get_hooks(), LONGEST_LOG)
            if hook := next((hook for hook in hooks if hook.config.get("url") == url), None):
                hook.edit(config=config, events=["push"], active=True)
            else:
                self._repo.create_hook("web", config, events=["push"], active=True)

    def close(self) -> None:
        self._client.close()
