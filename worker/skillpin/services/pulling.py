"""Resolve, fetch and scan: the steps of a sync that read upstream and change no skill."""

from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, replace
from typing import TypeVar

from skillpin.domain.address import Address
from skillpin.domain.folders import Scan
from skillpin.domain.scan import Rules, scan
from skillpin.domain.scope import Scope
from skillpin.domain.tree import Snapshot
from skillpin.errors import SyncFailure
from skillpin.services import identity, last_scan
from skillpin.services.forge_line import ForgeLine
from skillpin.services.identity import Identity
from skillpin.services.logins import login_for
from skillpin.services.source_rows import REPLACED, address_of
from skillpin.services.workspace import Progress, Workspace
from skillpin.upstream.fetch import with_snapshot
from skillpin.upstream.resolve import Head, resolve
from skillpin.upstream.snapshot import GitSnapshot
from skillpin_models import Source

T = TypeVar("T")


@dataclass(frozen=True)
class Pulled:
    commit: str
    resolved_url: str
    rules: Rules
    scan: Scan
    snapshot: Snapshot
    identity: Identity | None
    forge: ForgeLine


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
        with closing(ForgeLine(workspace, source, replace(address, login=login))) as line:
            if not (moved := identity.whereabouts(line, source)):
                raise
    return resolve(workspace.http, workspace.settings, moved, login, source.ref)


def pull(workspace: Workspace, source: Source, head: Head, use: Callable[[Pulled], T], progress: Progress) -> T:
    """`use` runs while the fetched files can be read, and again if the cache had to be mended."""

    def scan_and_use(snapshot: GitSnapshot) -> T:
        progress("scanning")
        return use(Pulled(snapshot.commit, head.remote.url, rules, scan(snapshot, rules, known), snapshot, who, line))

    progress("fetching")
    with closing(ForgeLine(workspace, source, head.address)) as line:
        who = identity.identify(line, source)
        rules, known = rules_of(workspace, source, line.site.address), {}
        if source.id:
            with workspace.db.read() as session:
                known = last_scan.known_folders(session, source.id, rules.fingerprint)
        return with_snapshot(workspace.settings, head, scan_and_use)
