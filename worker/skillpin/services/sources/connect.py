"""Previewing and connecting a repository."""

from dataclasses import replace
from functools import partial

from sqlalchemy import select
from sqlalchemy.orm import Session

from skillpin.domain.sync.report import Report
from skillpin.errors import Refusal, SyncFailure
from skillpin.services.core import audit
from skillpin.services.core.access import Actor
from skillpin.services.core.database import now
from skillpin.services.core.lookup import free_name
from skillpin.services.core.workspace import Progress, Workspace, silent
from skillpin.services.sources.drafts import SETTINGS, Draft, copy_settings, make_draft
from skillpin.services.sources.manage import describe, discard_unused_cache
from skillpin.services.sources.options import SourceOptions
from skillpin.services.sync.fetching import Scanned, pull
from skillpin.services.sync.record import Recorded, preview_report, record, recorder
from skillpin_models import Source


def preview(workspace: Workspace, actor: Actor, options: SourceOptions, progress: Progress = silent) -> Report:
    """What connecting would do; for what is connected already, what its next sync would do."""
    with workspace.db.read() as session:
        draft = make_draft(session, workspace, actor, options, None)
        siblings = select(Source).where(Source.repository == draft.source.repository).order_by(Source.id)
        borrowed = None
        if not draft.credential and not draft.new_login:
            borrowed = draft.credential = next((s.credential for s in session.scalars(siblings) if s.credential), None)
    try:
        progress("resolving")
        head = draft.resolve(workspace)
        with workspace.db.read() as session:
            source = draft.source
            if twin := draft.twin(session):
                source = make_draft(session, workspace, actor, replace(options, url=None), twin).source
            else:
                source.name = _name(session, draft)
        if borrowed and not twin:  # A connect would not have that credential, so neither may its preview.
            draft.credential = None
            head = draft.resolve(workspace)
        try:
            return pull(workspace, source, head, partial(preview_report, workspace, source), progress)
        finally:
            discard_unused_cache(workspace, source)
    except SyncFailure as failure:
        return Report.failed(draft.source.name, failure)


def connect(
    workspace: Workspace,
    actor: Actor,
    options: SourceOptions,
    progress: Progress = silent,
    recorded: Recorded | None = None,
) -> Report:
    """The source, its credential and its first import are stored together, or nothing is."""
    with workspace.db.read() as session:
        draft = make_draft(session, workspace, actor, options, None)
    store = recorder(workspace, partial(_store, workspace, actor, draft), progress, recorded)
    try:
        progress("resolving")
        head = draft.resolve(workspace)
        with workspace.db.read() as session:
            draft.require_unique(session)
        if options.commit not in (None, head.choice.commit):
            raise Refusal("stale_review", "Someone pushed after your preview, so nothing was connected. Preview again.")
        try:
            return pull(workspace, draft.source, head, store, progress)
        finally:
            discard_unused_cache(workspace, draft.source)
    except SyncFailure as failure:
        return Report.failed(draft.source.name, failure)


def _name(session: Session, draft: Draft) -> str:
    return draft.source.name if draft.options.name else free_name(session, Source, draft.source.name)


def _store(workspace: Workspace, actor: Actor, draft: Draft, scanned: Scanned, session: Session) -> Report:
    draft.require_unique(session)
    source = Source(created_at=now())
    copy_settings(draft.source, source, SETTINGS)
    source.name = _name(session, draft)
    source.credential = draft.store_credential(session, workspace, actor, source.name)
    session.add(source)
    session.flush()
    audit.note(session, actor, "connect", source=source.name, after=describe(source))
    return record(session, actor, source, scanned, approve=True)
