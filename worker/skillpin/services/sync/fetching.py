"""Resolve, fetch and scan: the steps of a sync that read upstream and change no skill."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field, replace
from functools import wraps
from typing import ParamSpec, TypeVar

from skillpin.domain.common.problems import Problem
from skillpin.domain.skill.scope import Scope
from skillpin.domain.skill.tree import Snapshot
from skillpin.domain.sources.address import Address, Provider
from skillpin.domain.sources.allowed import place_of
from skillpin.domain.sources.code_owners import Document, find_document
from skillpin.domain.sources.releases import ChosenRelease
from skillpin.domain.sync import scan as scanner
from skillpin.domain.sync.folders import Folder, Scan
from skillpin.domain.sync.scan import Rules
from skillpin.errors import SyncFailure
from skillpin.services.core.addresses import address_of, releases_of
from skillpin.services.core.workspace import Progress, Workspace, silent
from skillpin.services.credentials.logins import login_for, ssh_login_for
from skillpin.services.library.tags import tag_warnings
from skillpin.services.policy.store import policy_in_force
from skillpin.services.sync import identity, last_scan
from skillpin.services.sync.forge_session import ForgeSession
from skillpin.services.sync.health import REPLACED
from skillpin.services.sync.identity import Identity
from skillpin.services.sync.library_state import followed_paths
from skillpin.services.sync.origins import CommitOrigin, repository_licences, signature_of
from skillpin.upstream.git.fetch import DamagedCache, fetch_commit
from skillpin.upstream.git.resolve import ResolvedRef, resolve
from skillpin.upstream.git.snapshot import GitSnapshot
from skillpin_models import Source

P = ParamSpec("P")
T = TypeVar("T")


@dataclass(frozen=True)
class Fetched:
    """A commit in the cache, and the forge that it came from."""

    resolved_url: str
    snapshot: GitSnapshot
    forge: ForgeSession
    identity: Identity | None
    release: ChosenRelease | None
    over_ssh: bool


@dataclass(frozen=True)
class Scanned:
    """The skill folders of one commit. Its `snapshot` can be read until the `fetch` block ends."""

    commit: str
    resolved_url: str
    rules: Rules
    scan: Scan
    snapshot: Snapshot
    identity: Identity | None
    origin: CommitOrigin
    code_owners: Document | None = None
    """None unless the source follows CODEOWNERS."""
    release: ChosenRelease | None = None
    tag_warnings: Mapping[str, Sequence[Problem]] = field(default_factory=dict)
    """By digest. They follow the policy, so they are no part of what a later scan reuses."""


def resolve_source(workspace: Workspace, source: Source, progress: Progress = silent) -> ResolvedRef:
    """Ask the repository which commit the source's ref names."""
    progress("resolving")
    if source.replaced:
        raise SyncFailure(REPLACED, source.error_message or identity.replaced_failure(source).message)
    address = address_of(source)
    login = login_for(workspace, source.credential, address, source.base_url)
    git_login = ssh_login_for(workspace, source, source.credential) or login
    ref = releases_of(source) or source.ref
    try:
        return resolve(workspace.http, workspace.settings, address, git_login, ref)
    except SyncFailure as failure:
        if failure.code != "not_found":
            raise
        # A rename may leave no redirect behind.
        with closing(ForgeSession(workspace, source, replace(address, login=login))) as forge:
            new_address = identity.find_new_address(forge, source)
        if not new_address:
            raise
    return resolve(workspace.http, workspace.settings, new_address, git_login, ref)


@contextmanager
def fetch(
    workspace: Workspace,
    source: Source,
    head: ResolvedRef,
    progress: Progress,
    meanwhile: Callable[[], None] | None = None,
) -> Iterator[Fetched]:
    """Check that the repository is still the same one, and fetch `head`. Use it under `retry_on_damaged_cache`."""
    progress("fetching")
    with closing(ForgeSession(workspace, source, head.address)) as forge:
        repository = identity.identify(forge, source)
        with fetch_commit(workspace.settings, head, meanwhile) as snapshot:
            yield Fetched(head.url, snapshot, forge, repository, head.release, bool(head.remote.ssh))


def scan(workspace: Workspace, source: Source, fetched: Fetched, progress: Progress) -> Scanned:
    """Find and read the skill folders. One that has not changed since the last scan is not read again."""
    progress("scanning")
    rules = scan_rules(workspace, source, fetched.forge.site.address)
    known_folders: dict[str, Folder] = {}
    with workspace.db.read() as session:
        policy = policy_in_force(session)
        followed = followed_paths(session, source.id, source.repository)
        if source.id:
            known_folders = last_scan.known_folders(session, source.id, rules.fingerprint)
    snapshot = fetched.snapshot
    found = scanner.scan(snapshot, rules, known_folders, followed)
    code_owners = find_document(snapshot, Provider(source.provider)) if source.codeowners else None
    origin = CommitOrigin(
        place_of(fetched.identity.address.url if fetched.identity else fetched.resolved_url),
        repository_licences(snapshot, found),
        signature_of(fetched.forge, snapshot.commit, bool(policy.sources.signed)),
    )
    return Scanned(
        snapshot.commit,
        fetched.resolved_url,
        rules,
        found,
        snapshot,
        fetched.identity,
        origin,
        code_owners,
        fetched.release,
        tag_warnings(workspace, found, policy.tags),
    )


def scan_rules(workspace: Workspace, source: Source, address: Address) -> Rules:
    """Collect the settings that decide what a scan of this source finds."""
    scope = Scope(source.subpath, tuple(source.include), tuple(source.exclude))
    return Rules(scope, workspace.settings.limits, source.allow_large, address.name)


def retry_on_damaged_cache(function: Callable[P, T]) -> Callable[P, T]:
    """Decorate a function that calls `fetch`, so that it runs once more if the cache had to be wiped."""

    @wraps(function)
    def with_retry(*args: P.args, **kwargs: P.kwargs) -> T:
        try:
            return function(*args, **kwargs)
        except DamagedCache:
            return function(*args, **kwargs)

    return with_retry
