"""GitHub's and GitLab's APIs as their documents describe them, over the repositories of a real Git server."""

import base64
import hmac
import json
import re
import time
import uuid
from datetime import UTC, datetime, timedelta
from itertools import count
from urllib.parse import parse_qsl, unquote, urlencode

import jwt

from tests.support.git_server import GitServer
from tests.support.http_server import Response


def reply(data, status=200, headers=None):
    return Response(status, json.dumps(data).encode(), {"Content-Type": "application/json", **(headers or {})})


NOT_FOUND = reply({"message": "Not Found"}, 404)


class FakeForge(GitServer):
    page_size = 3
    """Smaller than any client asks for, so that every list is paged."""

    def __init__(self, root, prefix="", **options):
        super().__init__(root / "all", **options)
        self.prefix = prefix
        self.repos, self.redirects = {}, {}
        self.signatures, self.reviews, self.hooks = {}, {}, []
        self.scopes, self.expires = ["read"], None
        self.notes = {}
        """The notes of releases, by tag."""
        self.api_fault = None
        self.api_requests, self.unexpected = [], []
        self._ids = count(100)

    def repo(self, name="acme/skills", *changes, **options):
        repo = super().repo(f"{self.prefix}/{name}".lstrip("/"), *changes, **options)
        repo.id, self.repos[name] = next(self._ids), repo
        self.redirects.pop(name, None)
        return repo

    def rename(self, old, new, redirect=True):
        repo = self.repos[new] = self.repos.pop(old)
        path = self.root / f"{self.prefix}/{new}.git".lstrip("/")
        path.parent.mkdir(parents=True, exist_ok=True)
        repo.path, repo.url = repo.path.rename(path), f"{self.url}{self.prefix}/{new}.git"
        if redirect:
            self.redirects[old] = new

    def connect_flags(self):
        return ["--provider", self.provider]

    def answer(self, request):
        if not request.path.startswith(self.prefix + self.api):
            for old, new in self.redirects.items():
                if request.path.startswith(f"/{old}.git/"):
                    return Response(301, headers={"Location": request.path.replace(old, new, 1)})
            return super().answer(request)
        self.api_requests.append(request)
        path = request.path.removeprefix(self.prefix + self.api)
        for method, pattern, handler in self.routes:
            if method == request.method and (match := re.fullmatch(pattern, path)):
                return (
                    self.api_fault or self.refusal_of(request) or handler(self, request, *map(unquote, match.groups()))
                )
        self.unexpected.append(f"{request.method} {request.path}")
        return NOT_FOUND

    def refusal_of(self, request):
        token = request.headers.get("Authorization", "").partition(" ")[2]
        if self.tokens is None or token in self.tokens:
            return None
        return reply({"message": "Bad credentials"}, 401) if token else NOT_FOUND

    def find(self, key):
        """Name and repository, by name or id."""
        return next(((name, repo) for name, repo in self.repos.items() if key in (name, str(repo.id))), (None, None))

    def paged(self, request, items):
        query = dict(parse_qsl(request.query))
        page = int(query.get("page", 1))
        more = page * self.page_size < len(items)
        link = f'<{self.url}{request.path}?{urlencode(query | {"page": page + 1})}>; rel="next"'
        return reply(items[(page - 1) * self.page_size : page * self.page_size], headers={"Link": link} if more else {})

    def commits(self, request, key):
        query, (_, repo) = dict(parse_qsl(request.query)), self.find(key)
        ref = query[self.ref_parameter]
        if not repo or ref not in repo.git("rev-list", "--all"):
            return NOT_FOUND
        lines = repo.git("log", "--format=%H|%an|%at|%s", ref, "--", query.get("path", ".")).splitlines()
        fields = [line.split("|", 3) for line in lines]
        return self.paged(
            request,
            [self.commit(id, author, datetime.fromtimestamp(int(at), UTC), title) for id, author, at, title in fields],
        )

    def release(self, request, key, tag):
        if not self.find(key)[1] or tag not in self.notes:
            return NOT_FOUND
        return reply({"id": 1, "tag_name": tag, self.notes_field: self.notes[tag]})

    def list_hooks(self, request, key):
        return self.paged(request, self.hooks) if self.find(key)[1] else NOT_FOUND

    def save_hook(self, request, key, hook_id=None):
        number = int(hook_id or len(self.hooks) + 1)
        hook = {"url": f"{self.url}{self.api}/repos/{key}/hooks/{number}"} | json.loads(request.body) | {"id": number}
        self.hooks[number - 1 : number] = [hook]
        return reply(hook, 200 if hook_id else 201)


class FakeGitHub(FakeForge):
    provider, api, ref_parameter = "github", "/api/v3", "sha"
    notes_field = "body"
    app_key = None
    """The public key of a GitHub App with the id 7 and the installation 42."""
    token_life = timedelta(hours=1)

    def repository(self, request, key):
        if key in self.redirects:
            location = f"{self.url}{self.api}/repositories/{self.repos[self.redirects[key]].id}"
            return reply({"message": "Moved Permanently"}, 301, {"Location": location})
        name, repo = self.find(key)
        return (
            reply({"id": repo.id, "full_name": name, "url": f"{self.url}{self.api}/repos/{name}"})
            if repo
            else NOT_FOUND
        )

    def commit(self, id, author, at, title):
        reason = {"verified": "valid", "unverified": "unknown_key"}.get(self.signatures.get(id), "unsigned")
        details = {
            "message": f"{title}\n\nMore.",
            "author": {"name": author, "date": at.strftime("%Y-%m-%dT%H:%M:%SZ")},
        }
        return {"sha": id, "commit": details | {"verification": {"verified": reason == "valid", "reason": reason}}}

    def pulls(self, request, key, id):
        merged_at = {True: "2026-01-01T00:00:00Z", False: None}
        return self.paged(
            request, [{"number": n, "title": t, "merged_at": merged_at[m]} for n, t, m in self.reviews.get(id, [])]
        )

    def rate_limit(self, request):
        expiry = {"GitHub-Authentication-Token-Expiration": f"{self.expires} 00:00:00 UTC"} if self.expires else {}
        return reply({"resources": {}}, headers={"X-OAuth-Scopes": ", ".join(self.scopes), **expiry})

    def refusal_of(self, request):
        return None if "/app/" in request.path else super().refusal_of(request)

    def access_token(self, request, installation):
        try:
            claims = jwt.decode(request.headers["Authorization"].removeprefix("Bearer "), self.app_key, ["RS256"])
        except jwt.InvalidTokenError:
            return reply({"message": "A JSON web token could not be decoded"}, 401)
        if (str(claims["iss"]), installation) != ("7", "42"):
            return NOT_FOUND
        token = f"ghs_7_{uuid.uuid4().hex}.{'x-_' * 160}"
        self.tokens.add(token)
        return reply({"token": token, "expires_at": f"{datetime.now(UTC) + self.token_life:%Y-%m-%dT%H:%M:%SZ}"}, 201)

    routes = (
        ("GET", r"/repos/([^/]+/[^/]+)", repository),
        ("GET", r"/repositories/(\d+)", repository),
        ("GET", r"/repos/([^/]+/[^/]+)/commits", FakeForge.commits),
        ("GET", r"/repos/([^/]+/[^/]+)/commits/(\w+)/pulls", pulls),
        ("GET", r"/repos/([^/]+/[^/]+)/hooks", FakeForge.list_hooks),
        ("POST", r"/repos/([^/]+/[^/]+)/hooks", FakeForge.save_hook),
        ("PATCH", r"/repos/([^/]+/[^/]+)/hooks/(\d+)", FakeForge.save_hook),
        ("GET", r"/repos/([^/]+/[^/]+)/releases/tags/(.+)", FakeForge.release),
        ("GET", r"/rate_limit", rate_limit),
        ("POST", r"/app/installations/(\d+)/access_tokens", access_token),
    )

    def registered(self):
        return [(hook["config"]["url"], hook["config"]["secret"]) for hook in self.hooks]

    @staticmethod
    def delivery(secret, ref="refs/heads/main", body=None, event="push", form=False):
        """Body and headers of a webhook."""
        body = json.dumps({"ref": ref, "after": "1" * 40}).encode() if body is None else body
        body = urlencode({"payload": body}).encode() if form else body
        signature = f"sha256={hmac.new(secret.encode(), body, 'sha256').hexdigest()}"
        return body, {"X-GitHub-Event": event, "X-GitHub-Delivery": str(uuid.uuid4()), "X-Hub-Signature-256": signature}


class FakeGitLab(FakeForge):
    provider, api, ref_parameter = "gitlab", "/api/v4", "ref_name"
    notes_field = "description"

    def project(self, request, key):
        if key in self.redirects:
            return reply({}, 301, {"Location": f"{self.url}{self.api}/projects/{self.repos[self.redirects[key]].id}"})
        name, repo = self.find(key)
        return reply({"id": repo.id, "path_with_namespace": name}) if repo else NOT_FOUND

    def commit(self, id, author, at, title):
        return {"id": id, "title": title, "author_name": author, "authored_date": at.isoformat(timespec="milliseconds")}

    def signature(self, request, key, id):
        return reply({"verification_status": self.signatures[id]}) if id in self.signatures else NOT_FOUND

    def merge_requests(self, request, key, id):
        return reply(
            [{"iid": n, "title": t, "state": "merged" if m else "opened"} for n, t, m in self.reviews.get(id, [])]
        )

    def own_token(self, request):
        return reply({"id": 1, "scopes": self.scopes, "expires_at": self.expires and str(self.expires)})

    routes = (
        ("GET", r"/projects/([^/]+)", project),
        ("GET", r"/projects/([^/]+)/repository/commits", FakeForge.commits),
        ("GET", r"/projects/([^/]+)/repository/commits/(\w+)/signature", signature),
        ("GET", r"/projects/([^/]+)/repository/commits/(\w+)/merge_requests", merge_requests),
        ("GET", r"/projects/([^/]+)/hooks", FakeForge.list_hooks),
        ("POST", r"/projects/([^/]+)/hooks", FakeForge.save_hook),
        ("PUT", r"/projects/([^/]+)/hooks/(\d+)", FakeForge.save_hook),
        ("GET", r"/projects/([^/]+)/releases/([^/]+)", FakeForge.release),
        ("GET", r"/personal_access_tokens/self", own_token),
    )

    def registered(self):
        return [(hook["url"], hook["token"]) for hook in self.hooks]

    @staticmethod
    def delivery(secret, ref="refs/heads/main", body=None, event="Push Hook", signed_ago=None):
        body = json.dumps({"ref": ref, "checkout_sha": None}).encode() if body is None else body
        key, at = str(uuid.uuid4()), str(int(time.time()) - (signed_ago or 0))
        headers = {"X-Gitlab-Event": event, "Idempotency-Key": key, "webhook-id": key, "webhook-timestamp": at}
        if signed_ago is None:
            return body, headers | {"X-Gitlab-Token": secret}
        digest = hmac.digest(base64.b64decode(secret.removeprefix("whsec_")), f"{key}.{at}.".encode() + body, "sha256")
        return body, headers | {"webhook-signature": f"v1,{base64.b64encode(digest).decode()}"}
