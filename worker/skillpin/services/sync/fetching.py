"""Resolve, fetch and scan: the steps of a sync that read upstream and change no skill."""

from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, replace
from typing import TypeVar

from skillpin.domain.skill.scope import Scope
from skillpin.domain.skill.tree import Snapshot
from skillpin.domain.sources.address import Address
from skillpin.domain.sync.folders import Scan
from skillpin.domain.sync.scan import Rules, scan
from skillpin.errors import SyncFailure
from skillpin.services.core.addresses import address_of
from skillpin.services.core.workspace import Progress, Workspace
from skillpin.services.credentials.logins import login_for
from skillpin.services.sync import identity, last_scan
from skillpin.services.sync.forge_session import ForgeSession
from skillpin.services.sync.health import REPLACED
from skillpin.services.sync.identity import Identity
from skillpin.upstream.git.fetch import with_snapshot
from skillpin.upstream.git.resolve import Head, resolve
from skillpin.upstream.git.snapshot import GitSnapshot
from skillpin_models import Source

T = TypeVar("T")


@dataclass(frozen=True)
class Scanned:
    commit: str
    resolved_url: str
    rules: Rules
    scan: Scan
    snapshot: Snapshot
    identity: Identity | None
    forge: ForgeSession


def rules_of(workspace: Workspace, source: Source, address: Address) -> Rules:
    scope = Scope(source.subpath, tuple(source.include), tuple(source.exclude))
    return Rules(scope, workspace.settings.limits, source.allow_large, address.name)


def resolve_source(workspace: Workspace, source: Source) -> Head:
    if source.replaced:
        raise SyncFailure(REPLACED, source.error_message or identity.replaced(source).message)
    address = address_of(source)
    login = login_for(workspace, source.credential, address, source.base_url)
    try:
        return resolve(workspace.http, workspace.settings, address, login, source.ref)
    except SyncFailure as failure:
        if failure.code != "not_found":
            raise
        # A rename may leave no redirect behind.
        with closing(ForgeSession(workspace, source, replace(address, login=login))) as line:
            if not (moved := identity.whereabouts(line, source)):
                raise
    return resolve(workspace.http, workspace.settings, moved, login, source.ref)


def pull(workspace: Workspace, source: Source, head: Head, use: Callable[[Scanned], T], progress: Progress) -> T:
    """`use` runs while the fetched files can be read, and again if the cache had to be mended."""

    def scan_and_use(snapshot: GitSnapshot) -> T:
        progress("scanning")
        return use(Scanned(snapshot.commit, head.remote.url, rules, scan(snapshot, rules, known), snapshot, who, line))

    progress("fetching")
    with closing(ForgeSession(workspace, source, head.address)) as line:
        who = identity.identify(line, source)
        rules, known = rules_of(workspace, source, line.site.address), {}
        if source.id:
            with workspace.db.read() as session:
                known = last_scan.known_folders(session, source.id, rules.fingerprint)
        return with_snapshot(workspace.settings, head, scan_and_use)
