"""Changing a source's settings."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from sqlalchemy import delete, update
from sqlalchemy.orm import Session

from skillpin.domain.common.json_values import plain
from skillpin.domain.sync.report import Report
from skillpin.services.core import audit
from skillpin.services.core.access import Actor
from skillpin.services.core.changes import Changed, last_change
from skillpin.services.core.leases import Lease
from skillpin.services.core.lookup import find
from skillpin.services.core.owners import set_owner
from skillpin.services.core.workspace import Progress, Workspace, silent
from skillpin.services.credentials import store
from skillpin.services.sources.drafts import SCAN_SETTINGS, SETTINGS, Draft, copy_settings, make_draft
from skillpin.services.sources.manage import SourceView, discard_unused_cache, view_of
from skillpin.services.sources.options import SourceOptions
from skillpin.services.sources.prefixes import describe_renames, new_names, rename_for_prefix
from skillpin.services.sources.ssh import host_key_of, replace_host_key
from skillpin.services.sync.fetching import Scanned, fetch, retry_on_damaged_cache, scan
from skillpin.services.sync.follow_up import follow_up
from skillpin.services.sync.health import schedule
from skillpin.services.sync.job_attempt import JobAttempt
from skillpin.services.sync.pipeline import plan_and_record, take_lease
from skillpin.services.sync.preview import preview_report
from skillpin.upstream.git.resolve import ResolvedRef
from skillpin_models import AuditEntry, CodeOwnersFile, Skill, Source

# These follow from the address, so the audit entry leaves them out.
_DERIVED_SETTINGS = ("repository", "host")


@dataclass(frozen=True)
class Edited:
    source: SourceView
    report: Report | None
    """The report of the sync that came with the edit, if it needed one."""


@dataclass(frozen=True)
class SourceEdit:
    """A source as it was read, and as a person wants it."""

    old: Source
    draft: Draft
    seen: Mapping[str, Any] = field(default_factory=dict)
    """The settings as the person saw them. The edit is refused if it would replace one that has changed since."""
    warnings: Sequence[str] = ()
    """What a change of the prefix does to the names of the source's skills."""

    @property
    def needs_sync(self) -> bool:
        """A new credential, or a change to what is scanned, must first prove itself in a sync."""
        options = self.draft.options
        changes_host_key = self.draft.wanted_host_key not in (None, host_key_of(self.old))
        changes_login = options.credential or self.draft.new_login or changes_host_key
        return bool(options.with_sync or options.confirm_repository or changes_login or self.changed(SCAN_SETTINGS))

    def changed(self, settings: tuple[str, ...]) -> tuple[str, ...]:
        """Return those of `settings` that the edit changes."""
        return tuple(name for name in settings if getattr(self.old, name) != getattr(self.draft.source, name))


def edit(
    workspace: Workspace,
    actor: Actor,
    name: str,
    options: SourceOptions,
    dry_run: bool = False,
    progress: Progress = silent,
    job: JobAttempt | None = None,
    seen: Mapping[str, Any] | None = None,
) -> Edited:
    """Change a source's settings. An edit that needs a sync is stored together with that sync, or not at all."""
    with workspace.db.read() as session:
        change = replace(plan_edit(session, workspace, actor, name, options), seen=seen or {})
    draft = change.draft
    report = None
    try:
        if dry_run:
            head = draft.resolve(workspace, progress)
            with workspace.db.read() as session:
                draft.require_unique(session)
            report = preview_report(workspace, draft.source, head, progress)
            report = replace(report, warnings=change.warnings)
        elif change.needs_sync:
            lease = take_lease(workspace, actor, name)
            with lease.kept(workspace):
                head = draft.resolve(workspace, progress)
                report = _sync_with_edit(workspace, actor, change, lease, head, progress, job)
        else:
            with workspace.db.write() as session:
                apply_without_sync(session, workspace, actor, change)
    finally:
        discard_unused_cache(workspace, change.old)
        discard_unused_cache(workspace, draft.source)
    present_name = name if dry_run else draft.source.name
    with workspace.db.read() as session:
        return Edited(view_of(session, find(session, Source, present_name)), report)


def plan_edit(session: Session, workspace: Workspace, actor: Actor, name: str, options: SourceOptions) -> SourceEdit:
    """Work out what `options` would change, and refuse whatever can be refused without the network."""
    old = find(session, Source, name)
    draft = make_draft(session, workspace, actor, options, old)
    draft.require_unique(session)
    return SourceEdit(old, draft, warnings=describe_renames(session, new_names(session, old, draft.source.prefix)))


def settings_of(source: Source) -> dict[str, Any]:
    """Return all that an edit can change, in a form that a job can store."""
    settings = {name: plain(getattr(source, name)) for name in SETTINGS}
    return settings | {"credential": source.credential and source.credential.name}


def apply_without_sync(session: Session, workspace: Workspace, actor: Actor, change: SourceEdit) -> SourceView:
    """Store an edit that needs no look upstream."""
    source = find(session, Source, change.old.name, lock=True)
    _apply(session, workspace, actor, change, source)
    return view_of(session, source)


@retry_on_damaged_cache
def _sync_with_edit(
    workspace: Workspace,
    actor: Actor,
    change: SourceEdit,
    lease: Lease,
    head: ResolvedRef,
    progress: Progress,
    job: JobAttempt | None,
) -> Report:
    with fetch(workspace, change.draft.source, head, progress) as fetched:
        scanned = scan(workspace, change.draft.source, fetched, progress)
        progress("recording")
        report = workspace.db.write_retrying(partial(_apply_and_record, workspace, actor, change, lease, scanned, job))
        follow_up(workspace, fetched, report)
        return report


def _apply_and_record(
    workspace: Workspace,
    actor: Actor,
    change: SourceEdit,
    lease: Lease,
    scanned: Scanned,
    job: JobAttempt | None,
    session: Session,
) -> Report:
    source = lease.lock(session)
    _apply(session, workspace, actor, change, source)
    report = plan_and_record(session, actor, source, scanned, None)
    pinned = host_key_of(change.draft.source) if change.changed(("host_key",)) else None
    report = replace(report, warnings=[*report.warnings, *change.warnings], host_key=pinned)
    if job:
        job.store_report(session, report)
    return report


def _apply(session: Session, workspace: Workspace, actor: Actor, change: SourceEdit, source: Source) -> None:
    """Write only what this edit changes to the locked source, so that a concurrent edit of another setting survives."""
    draft = change.draft
    draft.require_unique(session)
    changed = change.changed(SETTINGS)
    _require_as_seen(session, change, source)
    changes = {name: (getattr(source, name), getattr(draft.source, name)) for name in changed}
    if "host_key" in changed:
        changes["host_key"] = (host_key_of(source), host_key_of(draft.source))
        replace_host_key(session, actor, source, draft.source)
    old_credential = source.credential
    credential = draft.store_credential(session, workspace, actor, draft.source.name)
    if "prefix" in changed:
        rename_for_prefix(session, actor, source, draft.source.prefix)
    copy_settings(draft.source, source, changed)
    if "owner" in changed:
        set_owner(session, source, draft.source.owner)
    if "codeowners" in changed:
        session.execute(delete(CodeOwnersFile).where(CodeOwnersFile.source_id == source.id))
    if "repository" in changed:
        session.execute(update(Skill).where(Skill.source_id == source.id).values(repository=source.repository))
    if credential is not old_credential:
        changes["credential"] = (old_credential and old_credential.name, credential and credential.name)
        source.credential = credential
        store.release(session, actor, old_credential)
        schedule(source, 0)
    elif "interval_seconds" in changed:
        schedule(source, source.interval_seconds or 0)
    if draft.is_new_repository:
        source.forge_id = None
        source.replaced = False
    if draft.options.confirm_repository:
        audit.note(session, actor, "confirm", source=source.name, after=source.url)
    _audit_changes(session, actor, source, changes)


def _require_as_seen(session: Session, change: SourceEdit, source: Source) -> None:
    """Refuse an edit that would replace a value which the person has not seen."""
    present = settings_of(source)
    replaced = [name for name in change.changed(SETTINGS) if plain(getattr(change.draft.source, name)) != present[name]]
    if change.draft.new_login or change.draft.options.credential is not None:
        replaced.append("credential")
    if any(present[name] != change.seen[name] for name in replaced if name in change.seen):
        is_edit = (AuditEntry.source == source.name) & (AuditEntry.action == "edit")
        raise Changed(last_change(session, source.name, is_edit))


def _audit_changes(session: Session, actor: Actor, source: Source, changes: dict[str, tuple[Any, Any]]) -> None:
    shown = {name: values for name, values in changes.items() if name not in _DERIVED_SETTINGS}
    if not shown:
        return
    before = ", ".join(f"{name}={old}" for name, (old, _) in shown.items())
    after = ", ".join(f"{name}={new}" for name, (_, new) in shown.items())
    audit.note(session, actor, "edit", source=source.name, before=before, after=after)
