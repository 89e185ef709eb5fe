"""GitLab, on gitlab.com or self-managed, through python-gitlab."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from itertools import islice
from typing import Any

import requests
from gitlab import Gitlab
from gitlab.exceptions import GitlabError
from gitlab.v4.objects import ProjectCommit

from skillpin.domain.sources.address import Login, Provider
from skillpin.domain.sources.provenance import Commit, Links, Request, Signature
from skillpin.upstream.forges.interface import (
    MAX_LIST_ITEMS,
    PAGE_SIZE,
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
from skillpin.upstream.net.remote import GITLAB_JOB_USER, username_for

# Without this on every call, python-gitlab sleeps through a rate limit.
_NO_SLEEP: dict[str, Any] = {"obey_rate_limit": False}
_PAGED: dict[str, Any] = {"iterator": True, "per_page": PAGE_SIZE, **_NO_SLEEP}
_VERIFIED_STATUSES = ("verified", "verified_system", "verified_ca")


class _Session(requests.Session):
    """Keeps the last response, since the library's errors lack its headers."""

    def __init__(self) -> None:
        super().__init__()
        use_guarded_transport(self)
        self.last_response = requests.Response()

    def send(self, request: requests.PreparedRequest, **options: Any) -> requests.Response:
        self.last_response = super().send(request, **options)
        return self.last_response


def _works_only_with_git(login: Login) -> bool:
    """Return whether this is a deploy token or a CI job's token."""
    username = username_for(login, Provider.GITLAB)
    return login.token.startswith("gldt-") or username.startswith("gitlab+deploy-token") or username == GITLAB_JOB_USER


class GitLab:
    """Implements `Forge` for GitLab."""

    def __init__(self, site: ForgeSite) -> None:
        login = site.address.login
        self._site = site
        self._links = Links(site.address)
        self._session = _Session()
        # The API bans an IP address after too many refusals, so a token that it would refuse is not sent.
        self._token = login.token if login and not _works_only_with_git(login) else None
        self._client = Gitlab(
            site.root,
            oauth_token=self._token,
            ssl_verify=trusted_authorities(site.settings) or True,
            timeout=site.timeout,
            user_agent="skillpin",
            keep_base_url=True,
            session=self._session,
        )
        self._project = self._client.projects.get(site.path, lazy=True)

    @contextmanager
    def _api_call(self) -> Iterator[None]:
        """Run a block that sends requests, and turn python-gitlab's exceptions into ForgeFailure."""
        with self._site.guarded():
            try:
                yield
            except GitlabError as error:
                if not error.response_code:
                    raise
                response = self._session.last_response
                raise self._site.failure_from(error.response_code, response.headers, response.text) from None

    def repository(self, by_id: int | None = None) -> Repository:
        with self._api_call():
            project = self._client.projects.get(by_id or self._site.path, **_NO_SLEEP)
            return checked_repository(project.id, project.path_with_namespace)

    def log(self, commit: str, path: str) -> list[Commit]:
        query = {"ref_name": commit, "per_page": PAGE_SIZE}
        if path:
            query["path"] = path  # As a keyword argument, it would replace the request's own path.
        with self._api_call():
            listed = self._project.commits.list(query_parameters=query, **_PAGED)
            return [self._to_commit(each) for each in islice(listed, MAX_LIST_ITEMS)]

    def _to_commit(self, listed: ProjectCommit) -> Commit:
        return Commit(
            id=first_line(listed.id),
            title=first_line(listed.title),
            author=first_line(listed.author_name),
            author_email=first_line(listed.attributes.get("author_email") or ""),
            authored_at=utc_timestamp(datetime.fromisoformat(listed.authored_date)),
            signature="unknown",
            url=self._links.commit(listed.id),
        )

    def with_details(self, commit: Commit) -> Commit:
        with self._api_call():
            api_commit = self._project.commits.get(commit.id, lazy=True)
            merge_requests: Any = api_commit.merge_requests(**_NO_SLEEP)
            candidates = [self._to_request(merge_request) for merge_request in merge_requests]
            return replace(commit, signature=_signature(api_commit), request=main_request(candidates))

    def _to_request(self, merge_request: dict[str, Any]) -> Request:
        number = int(merge_request["iid"])
        is_merged = merge_request["state"] == "merged"
        return Request(number, first_line(merge_request["title"]), is_merged, self._links.request(number))

    def release_notes(self, tag: str) -> str:
        with self._api_call():
            return clean_notes(self._project.releases.get(tag, **_NO_SLEEP).attributes.get("description"))

    def token_details(self) -> TokenDetails:
        if not self._token:
            return TokenDetails([], None)
        with self._api_call():
            try:
                token = self._client.personal_access_tokens.get("self", **_NO_SLEEP)
            except GitlabError as error:
                if error.response_code == 400:  # The token is valid, but of another kind, such as OAuth.
                    return TokenDetails([], None)
                raise
            expires_at = datetime.fromisoformat(token.expires_at).replace(tzinfo=UTC) if token.expires_at else None
            return TokenDetails([first_line(scope) for scope in token.scopes], expires_at)

    def register_webhook(self, url: str, secret: str) -> None:
        wanted = {"url": url, "token": secret, "push_events": True, "tag_push_events": True}
        with self._api_call():
            hooks = islice(self._project.hooks.list(**_PAGED), MAX_LIST_ITEMS)
            existing = next((hook for hook in hooks if hook.url == url), None)
            if existing:
                self._project.hooks.update(existing.id, wanted, **_NO_SLEEP)
            else:
                self._project.hooks.create(wanted, **_NO_SLEEP)

    def close(self) -> None:
        self._session.close()


def _signature(commit: ProjectCommit) -> Signature:
    try:
        signature: Any = commit.signature(**_NO_SLEEP)
    except GitlabError as error:
        if error.response_code == 404:
            return "unsigned"
        raise
    return "verified" if signature["verification_status"] in _VERIFIED_STATUSES else "unverified"
