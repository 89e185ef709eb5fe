"""Changing a source's settings."""

from dataclasses import dataclass
from functools import partial

from sqlalchemy import update
from sqlalchemy.orm import Session

from skillpin.domain.sync.report import Report
from skillpin.services.core import audit
from skillpin.services.core.access import Actor
from skillpin.services.core.lookup import find
from skillpin.services.core.workspace import Progress, Workspace, silent
from skillpin.services.credentials import store
from skillpin.services.sources.drafts import SCAN_SETTINGS, SETTINGS, Draft, copy_settings, make_draft
from skillpin.services.sources.manage import SourceView, discard_unused_cache, view_of
from skillpin.services.sources.options import SourceOptions
from skillpin.services.sync import pipeline
from skillpin.services.sync.fetching import Scanned, pull
from skillpin.services.sync.health import schedule
from skillpin.services.sync.record import Recorded, preview_report
from skillpin_models import Skill, Source


@dataclass(frozen=True)
class Edited:
    source: SourceView
    report: Report | None
    """Of the sync that a change to what is scanned brings with it."""


def edit(
    workspace: Workspace,
    actor: Actor,
    name: str,
    options: SourceOptions,
    dry_run: bool = False,
    progress: Progress = silent,
    recorded: Recorded | None = None,
) -> Edited:
    """A new credential, or a change to what is scanned, is stored with a sync under the new settings, or not at all."""
    with workspace.db.read() as session:
        old = find(session, Source, name)
        draft = make_draft(session, workspace, actor, options, old)
        draft.require_unique(session)
    report = None
    try:
        if dry_run:
            progress("resolving")
            head = draft.resolve(workspace)
            with workspace.db.read() as session:
                draft.require_unique(session)
            report = pull(workspace, draft.source, head, partial(preview_report, workspace, draft.source), progress)
        elif needs_sync(old, draft):
            report = _sync_and_apply(workspace, actor, old, draft, progress, recorded)
        else:
            with workspace.db.write() as session:
                apply_now(session, workspace, actor, old, draft)
    finally:
        for source in (old, draft.source):
            discard_unused_cache(workspace, source)
    with workspace.db.read() as session:
        return Edited(view_of(session, find(session, Source, name if dry_run else draft.source.name)), report)


def needs_sync(old: Source, draft: Draft) -> bool:
    options = draft.options
    return bool(
        options.confirm_repository
        or options.credential
        or draft.new_login
        or _differing(old, draft.source, SCAN_SETTINGS)
    )


def apply_now(session: Session, workspace: Workspace, actor: Actor, old: Source, draft: Draft) -> SourceView:
    source = find(session, Source, old.name, lock=True)
    _apply(session, workspace, actor, old, draft, source)
    return view_of(session, source)


def _sync_and_apply(
    workspace: Workspace, actor: Actor, old: Source, draft: Draft, progress: Progress, recorded: Recorded | None
) -> Report:
    def prepare(session: Session, source: Source, _pulled: Scanned) -> None:
        _apply(session, workspace, actor, old, draft, source)

    lease = pipeline.take_over(workspace, actor, old.name)
    with lease.kept(workspace):
        progress("resolving")
        head = draft.resolve(workspace)
        return pipeline.pull_and_record(workspace, actor, lease, draft.source, head, prepare, progress, recorded)


def _differing(old: Source, new: Source, columns: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(column for column in columns if getattr(old, column) != getattr(new, column))


def _apply(session: Session, workspace: Workspace, actor: Actor, old: Source, draft: Draft, source: Source) -> None:
    """Only what this edit changes is written, so a concurrent edit of another setting survives."""
    draft.require_unique(session)
    changed = _differing(old, draft.source, SETTINGS)
    changes = {column: (getattr(source, column), getattr(draft.source, column)) for column in changed}
    former = source.credential
    credential = draft.store_credential(session, workspace, actor, draft.source.name)
    copy_settings(draft.source, source, changed)
    if credential is not former:
        changes["credential"] = (former and former.name, credential and credential.name)
        source.credential = credential
        store.release(session, actor, former)
    if "repository" in changes:
        session.execute(update(Skill).where(Skill.source_id == source.id).values(repository=source.repository))
    if changes.keys() & {"credential", "interval_seconds"}:
        schedule(source, 0 if "credential" in changes else source.interval_seconds or 0)
    if draft.is_new_repository:
        source.forge_id, source.replaced = None, False
    if draft.options.confirm_repository:
        audit.note(session, actor, "confirm", source=source.name, after=source.url)
    changes = {key: pair for key, pair in changes.items() if key not in ("repository", "host")}
    if changes:
        before, after = (", ".join(f"{key}={pair[side]}" for key, pair in changes.items()) for side in (0, 1))
        audit.note(session, actor, "edit", source=source.name, before=before, after=after)
