"""Resolve: ask a repository which commit a ref names, in one request where the server allows it."""

from dataclasses import dataclass, replace
from urllib.parse import urljoin, urlsplit

from skillpin.domain.sources.address import Address, Login, Provider, is_same_host
from skillpin.domain.sources.refs import Choice, Refs, choose, names_to_ask
from skillpin.errors import SyncFailure
from skillpin.settings import Settings
from skillpin.upstream.git.process import GitFailed, GitRunner
from skillpin.upstream.git.ref_lists import ls_refs_request, parse_ls_refs, parse_ls_remote
from skillpin.upstream.net import failures
from skillpin.upstream.net.http import Http, Reply
from skillpin.upstream.net.remote import Remote

_UPLOAD_PACK, _INFO_REFS = "/git-upload-pack", "/info/refs"
_V2 = {"Git-Protocol": "version=2"}
_REQUEST_TYPE = {"Content-Type": "application/x-git-upload-pack-request"}
_REDIRECTS = (301, 302, 303, 307, 308)
# Asking a second way would change nothing, and would count as a second failed login or request.
_FINAL = (401, 429, 502, 503, 504)
_MOST_REDIRECTS = 5


@dataclass(frozen=True)
class Head:
    address: Address
    """With the login that was used."""
    remote: Remote
    """After any redirect."""
    choice: Choice


def resolve(http: Http, settings: Settings, address: Address, login: Login | None, ref: str | None) -> Head:
    try:
        remote, refs = _list_refs(
            http, settings, Remote.of(address, login, settings), names_to_ask(ref, address.browsed)
        )
    except SyncFailure as failure:
        # The forges want `.git` appended; some plain servers know a repository only without it.
        if failure.code == "not_found" and address.suffix_added and address.provider == Provider.GIT:
            return resolve(http, settings, address.without_suffix(), login, ref)
        raise
    choice = choose(refs, ref, address.browsed, address.ref_type)
    return Head(replace(address, browsed="", ref_type="", login=login), remote, choice)


def _list_refs(http: Http, settings: Settings, remote: Remote, names: list[str]) -> tuple[Remote, Refs]:
    if not remote.url.startswith("http"):
        return remote, _ls_remote(settings, remote, names)
    for _ in range(_MOST_REDIRECTS):
        reply = http.post(remote, _UPLOAD_PACK, ls_refs_request(names), _V2 | _REQUEST_TYPE)
        if reply.status == 200 and _is_git(reply) and (refs := parse_ls_refs(reply.body)):
            return remote, refs
        if reply.status not in _FINAL and not _destination(remote, reply).endswith(_UPLOAD_PACK):
            # Ask as Git would. Git itself hides where a redirect leads and how long to wait.
            reply = http.get(remote, f"{_INFO_REFS}?service=git-upload-pack", _V2)
        if reply.status == 200:
            _require_git(remote, reply)
            return remote, _ls_remote(settings, remote, names)
        if reply.status not in _REDIRECTS:
            said = reply.body[:2000].decode(errors="replace")
            raise failures.from_status(remote.url, reply.status, reply.headers, bool(remote.authorization), said)
        remote = _follow(remote, _destination(remote, reply))
    raise SyncFailure("moved", f"{remote.url} keeps redirecting. Use the repository's own address.")


def _is_git(reply: Reply) -> bool:
    return reply.headers.get("Content-Type", "").startswith("application/x-git-upload-pack")


def _require_git(remote: Remote, reply: Reply) -> None:
    if not _is_git(reply):
        raise SyncFailure(
            "not_found",
            f"{remote.url} answers, but not in Git's smart HTTP protocol. Use the address that `git clone` takes.",
        )


def _destination(remote: Remote, reply: Reply) -> str:
    """Where a redirect leads, without login or query; empty if the reply is none."""
    if reply.status not in _REDIRECTS:
        return ""
    try:
        parts = urlsplit(urljoin(f"{remote.url}/", reply.headers.get("Location", "")))
    except ValueError:
        return ""
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"


def _follow(remote: Remote, destination: str) -> Remote:
    url = destination.removesuffix(_UPLOAD_PACK).removesuffix(_INFO_REFS)
    if not is_same_host(remote.url, url):
        raise SyncFailure(
            "moved",
            f"{remote.url} redirects to another host, {url[:200]}, and skillpin does not follow. "
            "If you trust it, give that address to `skillpin connect` or `skillpin edit --url`.",
        )
    if url == destination:  # A sign-in page, not a repository.
        raise failures.from_status(remote.url, 401, {}, bool(remote.authorization))
    return remote.moved_to(url)


def _ls_remote(settings: Settings, remote: Remote, names: list[str]) -> Refs:
    # Only these flags shrink the server's answer, and they hide HEAD.
    flags = ["--symref"] if "HEAD" in names else ["--heads", "--tags"]
    patterns = [pattern for name in names for pattern in (name, f"{name}^{{}}")]
    git = GitRunner(settings.git_timeout, access=remote.access(settings), memory=settings.git_memory)
    try:
        return parse_ls_remote(git.run("ls-remote", *flags, "origin", *patterns))
    except GitFailed as failed:
        said = str(failed)
        if "does not appear to be a git repository" in said:
            message = f"There is no Git repository at {remote.url}. Give the folder that holds .git."
            raise SyncFailure("not_found", message) from None
        known = failures.from_git(remote.url, said, bool(remote.authorization))
        raise known or failures.unreachable(remote.url, failures.last_words(said)) from None
