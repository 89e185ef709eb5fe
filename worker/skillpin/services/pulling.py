"""Resolve, fetch and scan: the steps of a sync that read upstream and write nothing."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from skillpin.domain.folders import Scan
from skillpin.domain.scan import Rules, scan
from skillpin.domain.scope import Scope
from skillpin.domain.tree import Snapshot
from skillpin.services import credentials, last_scan
from skillpin.services.source_rows import address_of
from skillpin.services.workspace import Progress, Workspace
from skillpin.upstream.fetch import with_snapshot
from skillpin.upstream.resolve import Head, resolve
from skillpin.upstream.snapshot import GitSnapshot
from skillpin_models import Source

T = TypeVar("T")


@dataclass(frozen=True)
class Pulled:
    commit: str
    rules: Rules
    scan: Scan
    snapshot: Snapshot


def rules_of(workspace: Workspace, source: Source) -> Rules:
    scope = Scope(source.subpath, tuple(source.include), tuple(source.exclude))
    return Rules(scope, workspace.settings.limits, source.allow_large, address_of(source).name)


def resolve_source(workspace: Workspace, source: Source) -> Head:
    address = address_of(source)
    login = None
    if source.credential:
        credentials.require_host(source.credential, address.host)
        login = credentials.login_of(source.credential, workspace.settings)
    return resolve(workspace.http, workspace.settings, address, login, source.ref)


def pull(workspace: Workspace, source: Source, head: Head, use: Callable[[Pulled], T], progress: Progress) -> T:
    """`use` runs while the fetched files can be read, and again if the cache had to be mended."""
    rules, known = rules_of(workspace, source), {}
    if source.id:
        with workspace.db.read() as session:
            known = last_scan.known_folders(session, source.id, rules.fingerprint)

    def scan_and_use(snapshot: GitSnapshot) -> T:
        progress("scanning")
        return use(Pulled(snapshot.commit, rules, scan(snapshot, rules, known), snapshot))

    progress("fetching")
    return with_snapshot(workspace.settings, head, scan_and_use)
