"""Resolve: ask a repository which commit a ref names, in one request where the server allows it."""

import os
import re
import shlex
from dataclasses import dataclass
from urllib.parse import urljoin, urlsplit

from skillpin.domain.common import remedies
from skillpin.domain.sources.address import Address, Login, Provider, is_same_host
from skillpin.domain.sources.refs import TAGS, Choice, Refs, choose, names_to_ask
from skillpin.domain.sources.releases import ChosenRelease, ReleaseRange
from skillpin.domain.sources.ssh import SshLogin
from skillpin.errors import SyncFailure
from skillpin.settings import Settings
from skillpin.upstream.git.process import GitFailed, GitRunner
from skillpin.upstream.git.ref_lists import ls_refs_request, parse_ls_refs, parse_ls_remote
from skillpin.upstream.net import failures
from skillpin.upstream.net.http import HttpClient, Reply
from skillpin.upstream.net.remote import Remote

_UPLOAD_PACK = "/git-upload-pack"
_INFO_REFS = "/info/refs"
_PROTOCOL_V2 = {"Git-Protocol": "version=2"}
_REQUEST_TYPE = {"Content-Type": "application/x-git-upload-pack-request"}
_REDIRECTS = (301, 302, 303, 307, 308)
# After one of these, a second request would fail too, and would count as another failed login or request.
_FINAL_STATUSES = (401, 429, 502, 503, 504)
_MAX_REDIRECTS = 5
_DUMB_REF_LIST = re.compile(rb"[0-9a-f]{40,64}\trefs/")
_DUBIOUS_OWNERSHIP = re.compile(r"dubious ownership in repository at '(.*)'")


class _DumbServer(SyncFailure):
    """The repository is served as static files. That protocol cannot fetch a single commit, or leave files out."""

    def __init__(self, url: str) -> None:
        super().__init__(
            "not_found",
            f"{url} is served as static files (Git's dumb HTTP protocol), and skillpin needs smart HTTP. "
            "Serve it with `git http-backend`, or copy it with `git clone --mirror` and connect that folder.",
        )


@dataclass(frozen=True)
class ResolvedRef:
    """A ref that has been resolved to a commit, and the server to fetch it from."""

    address: Address
    """The repository's address, with the token that was used."""
    remote: Remote
    """Where the repository answered, after any redirect."""
    choice: Choice
    """The ref and its commit."""
    release: ChosenRelease | None = None

    @property
    def url(self) -> str:
        """Where the repository answered, in the form that sources store and the policy judges, also over SSH."""
        return self.address.url if self.remote.ssh else self.remote.url


def resolve(
    http: HttpClient,
    settings: Settings,
    address: Address,
    login: Login | SshLogin | None,
    ref: str | ReleaseRange | None,
) -> ResolvedRef:
    """Ask a repository for the commit of `ref`. Without one, use the ref in the address, or else the default.

    If the address could mean several repositories, the first that has the ref is taken.
    """
    failed: list[SyncFailure] = []
    for reading in (address, *address.other_readings):
        try:
            return _resolve_reading(http, settings, reading, login, ref)
        except SyncFailure as failure:
            # Without a login, some servers answer for a missing repository as for a private one.
            may_be_missing = failure.code == "auth_failed" and not login
            if failure.code not in ("not_found", "ref_not_found") and not may_be_missing:
                raise
            failed.append(failure)
    # A missing ref says more than a missing repository: that reading was the right one.
    raise next((failure for failure in failed if failure.code == "ref_not_found"), failed[0])


def _resolve_reading(
    http: HttpClient,
    settings: Settings,
    address: Address,
    login: Login | SshLogin | None,
    ref: str | ReleaseRange | None,
) -> ResolvedRef:
    try:
        remote = Remote.of(address, login, settings)
        remote, refs = _list_refs(http, settings, remote, _names_to_ask(address, ref))
    except _DumbServer:
        raise
    except SyncFailure as failure:
        # The forges want `.git` appended; some plain servers know a repository only without it.
        if failure.code == "not_found" and address.suffix_added and address.provider == Provider.GIT:
            return _resolve_reading(http, settings, address.without_suffix(), login, ref)
        raise
    choice, release = _choose(refs, address, ref)
    choice = choice._replace(subpath=f"{choice.subpath}/{address.subpath}".strip("/"))
    token = login if isinstance(login, Login) else None
    repository = Address(address.scheme, address.host, address.path, address.provider, login=token)
    return ResolvedRef(repository, remote, choice, release)


def _names_to_ask(address: Address, ref: str | ReleaseRange | None) -> list[str]:
    if not isinstance(ref, ReleaseRange):
        return names_to_ask(ref, address.browsed)
    return [ref.pattern, *names_to_ask(None, address.browsed)] if address.browsed else [ref.pattern]


def _choose(refs: Refs, address: Address, ref: str | ReleaseRange | None) -> tuple[Choice, ChosenRelease | None]:
    if not isinstance(ref, ReleaseRange):
        return choose(refs, ref, address.browsed, address.ref_type), None
    choice, release = ref.choose(refs)
    if address.browsed:  # It still says which folder is meant.
        choice = choice._replace(subpath=choose(refs, None, address.browsed, address.ref_type).subpath)
    return choice, release


def _list_refs(http: HttpClient, settings: Settings, remote: Remote, names: list[str]) -> tuple[Remote, Refs]:
    """Return the remote that answered, after any redirect, and its refs that begin with one of `names`."""
    if remote.ssh or not remote.url.startswith("http"):
        return remote, _ls_remote(settings, remote, names)
    for _ in range(_MAX_REDIRECTS):
        reply = http.post(remote, _UPLOAD_PACK, ls_refs_request(names), _PROTOCOL_V2 | _REQUEST_TYPE)
        refs = _refs_in(reply)
        if refs:
            return remote, refs
        has_moved = _redirect_target(remote, reply).endswith(_UPLOAD_PACK)
        # GitHub throttles anonymous Git by refusing this POST, even for a public repository.
        may_be_throttled = reply.status == 401 and not remote.authorization
        if may_be_throttled or (reply.status not in _FINAL_STATUSES and not has_moved):
            # Send Git's own first request. Running Git would hide where a redirect leads and how long to wait.
            reply = http.get(remote, f"{_INFO_REFS}?service=git-upload-pack", _PROTOCOL_V2)
        if reply.status == 200:
            _require_smart_http(remote, reply)
            return remote, _ls_remote(settings, remote, names)
        if reply.status not in _REDIRECTS:
            body = reply.body[:2000].decode(errors="replace")
            raise failures.from_status(remote.url, reply.status, reply.headers, bool(remote.authorization), body)
        remote = _follow_redirect(remote, _redirect_target(remote, reply))
    raise SyncFailure("moved", f"{remote.url} keeps redirecting. Use the repository's own address.")


def _refs_in(reply: Reply) -> Refs | None:
    if reply.status != 200 or not _is_smart_http(reply):
        return None
    return parse_ls_refs(reply.body)


def _is_smart_http(reply: Reply) -> bool:
    return reply.headers.get("Content-Type", "").startswith("application/x-git-upload-pack")


def _require_smart_http(remote: Remote, reply: Reply) -> None:
    if _DUMB_REF_LIST.match(reply.body):
        raise _DumbServer(remote.url)
    if not _is_smart_http(reply):
        raise SyncFailure(
            "not_found",
            f"{remote.url} answers, but not in Git's smart HTTP protocol. Use the address that `git clone` takes.",
        )


def _redirect_target(remote: Remote, reply: Reply) -> str:
    """Return where a redirect leads, without its login and query. Return "" if the reply is no redirect."""
    if reply.status not in _REDIRECTS:
        return ""
    try:
        parts = urlsplit(urljoin(f"{remote.url}/", reply.headers.get("Location", "")))
    except ValueError:
        return ""
    host = parts.netloc.rpartition("@")[2]
    return f"{parts.scheme}://{host}{parts.path}"


def _follow_redirect(remote: Remote, destination: str) -> Remote:
    """Return the remote at the redirect's target, which must be a repository on the same host."""
    url = destination.removesuffix(_UPLOAD_PACK).removesuffix(_INFO_REFS)
    if not is_same_host(remote.url, url):
        raise SyncFailure(
            "moved",
            f"{remote.url} redirects to another host, {url[:200]}, and skillpin does not follow.",
            remedy=remedies.FOLLOW_REDIRECT,
        )
    if url == destination:  # The redirect leads to a sign-in page.
        raise failures.from_status(remote.url, 401, {}, bool(remote.authorization))
    return remote.moved_to(url)


def _ls_remote(settings: Settings, remote: Remote, names: list[str]) -> Refs:
    # --heads and --tags are the only way to shrink the server's answer, but they leave out HEAD.
    flags = ["--symref"] if "HEAD" in names else ["--heads", "--tags"]
    if all(name.startswith(TAGS) for name in names):
        flags = ["--tags"]
    patterns = [pattern for name in names for pattern in (name, f"{name}^{{}}")]
    git = GitRunner(settings.git_timeout, options=remote.git_options(settings), memory=settings.git_memory)
    try:
        return parse_ls_remote(git.run("ls-remote", *flags, "origin", *patterns))
    except GitFailed as failed:
        stderr = str(failed)
        foreign = _DUBIOUS_OWNERSHIP.search(stderr)
        if foreign and not remote.ssh:
            raise _owned_by_another_user(foreign[1]) from None
        if "does not appear to be a git repository" in stderr and not remote.ssh:
            message = f"There is no Git repository at {remote.url}. Give the folder that holds .git."
            raise SyncFailure("not_found", message) from None
        failure = remote.failure_from(stderr)
        raise failure or failures.unreachable(remote.url, failures.error_summary(stderr)) from None


def _owned_by_another_user(folder: str) -> SyncFailure:
    folder = os.path.normpath(folder)
    return SyncFailure(
        "unreachable",
        f"Another user owns {folder}, so Git does not read it. If you trust them, run "
        f"`git config --global --add safe.directory {shlex.quote(folder)}` as the user that skillpin runs as.",
    )
