"""GitLab, on gitlab.com or self-managed, through python-gitlab."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from itertools import islice
from typing import Any

import requests
from gitlab import Gitlab
from gitlab.exceptions import GitlabError
from gitlab.v4.objects import ProjectCommit

from skillpin.domain.sources.address import Login, is_same_host
from skillpin.domain.sources.provenance import Commit, Links, Request, Signature
from skillpin.upstream.forges.bounded import bound_replies
from skillpin.upstream.forges.interface import (
    LONGEST_LOG,
    PAGE,
    ForgeFailure,
    Repository,
    Site,
    TokenFacts,
    checked_repository,
    one_line,
)
from skillpin.upstream.net.remote import trusted_authorities

# Without this on every call, python-gitlab sleeps through a rate limit.
_AT_ONCE: dict[str, Any] = {"obey_rate_limit": False}
_PAGED: dict[str, Any] = {"iterator": True, "per_page": PAGE, **_AT_ONCE}
_VERIFIED = ("verified", "verified_system", "verified_ca")


class _Session(requests.Session):
    """Keeps redirects and page links on the forge's host, and the headers that the library's errors lack."""

    def __init__(self, root: str) -> None:
        super().__init__()
        bound_replies(self)
        self._root = root
        self.last_headers: Mapping[str, str] = {}

    def send(self, request: requests.PreparedRequest, **options: Any) -> requests.Response:
        if not is_same_host(self._root, request.url or ""):
            raise ForgeFailure("moved", f"The API of {self._root} leads to another host, which is not followed.")
        response = super().send(request, **options)
        self.last_headers = response.headers
        return response


def _is_deploy_token(login: Login) -> bool:
    return login.token.startswith("gldt-") or (login.username or "").startswith("gitlab+deploy-token")


class GitLab:
    def __init__(self, site: Site) -> None:
        login = site.address.login
        self._site, self._links, self._session = site, Links(site.address), _Session(site.root)
        # The API refuses a deploy token, and too many refusals ban the address. It is asked without one.
        self._token = login.token if login and not _is_deploy_token(login) else None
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
    def _translated(self) -> Iterator[None]:
        with self._site.guarded():
            try:
                yield
            except GitlabError as error:
                if not error.response_code:
                    raise
                raise self._site.refused(error.response_code, self._session.last_headers) from None

    def repository(self, by_id: int | None = None) -> Repository:
        with self._translated():
            project = self._client.projects.get(by_id or self._site.path, **_AT_ONCE)
            return checked_repository(project.id, project.path_with_namespace)

    def log(self, commit: str, path: str) -> list[Commit]:
        # As a keyword, `path` would replace the request's own path.
        query = {"ref_name": commit, "per_page": PAGE} | ({"path": path} if path else {})
        with self._translated():
            listed = self._project.commits.list(query_parameters=query, **_PAGED)
            return [self._commit(each) for each in islice(listed, LONGEST_LOG)]

    def _commit(self, listed: ProjectCommit) -> Commit:
        return Commit(
            id=one_line(listed.id),
            title=one_line(listed.title),
            author=one_line(listed.author_name),
            authored_at=datetime.fromisoformat(listed.authored_date).astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ"),
            signature="unknown",
            url=self._links.commit(listed.id),
        )

    def detail(self, commit: Commit) -> Commit:
        with self._translated():
            remote = self._project.commits.get(commit.id, lazy=True)
            listed: Any = remote.merge_requests(**_AT_ONCE)
            found = [
                Request(int(mr["iid"]), one_line(mr["title"]), mr["state"] == "merged", self._links.request(mr["iid"]))
                for mr in listed
            ]
            request = max(found, key=lambda request: request.merged, default=None)
            return replace(commit, signature=_signature(remote), request=request)

    def token(self) -> TokenFacts:
        if not self._token:
            return TokenFacts([], None)
        with self._translated():
            token = self._client.personal_access_tokens.get("self", **_AT_ONCE)
            expires_at = datetime.fromisoformat(token.expires_at).replace(tzinfo=UTC) if token.expires_at else None
            return TokenFacts([one_line(scope) for scope in token.scopes], expires_at)

    def register_webhook(self, url: str, secret: str) -> None:
        wanted = {"url": url, "token": secret, "push_events": True, "tag_push_events": True}
        with self._translated():
            hooks = islice(self._project.hooks.list(**_PAGED), LONGEST_LOG)
            if hook := next((hook for hook in hooks if hook.url == url), None):
                self._project.hooks.update(hook.id, wanted, **_AT_ONCE)
            else:
                self._project.hooks.create(wanted, **_AT_ONCE)

    def close(self) -> None:
        self._session.close()


def _signature(commit: ProjectCommit) -> Signature:
    try:
        signature: Any = commit.signature(**_AT_ONCE)
    except GitlabError as error:
        if error.response_code == 404:
            return "unsigned"
        raise
    return "verified" if signature["verification_status"] in _VERIFIED else "unverified"
