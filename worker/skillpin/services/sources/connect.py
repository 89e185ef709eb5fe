"""Previewing and connecting a repository."""

from dataclasses import replace
from functools import partial

from sqlalchemy import select
from sqlalchemy.orm import Session

from skillpin.domain.sources.first_import import FirstImport
from skillpin.domain.sync.report import Fault, Outcome, Report
from skillpin.errors import Refusal, SyncFailure
from skillpin.services.core import audit
from skillpin.services.core.access import Actor
from skillpin.services.core.agent_sets import heads_with
from skillpin.services.core.database import now
from skillpin.services.core.lookup import free_name
from skillpin.services.core.owners import set_owner
from skillpin.services.core.workspace import Progress, Workspace, silent
from skillpin.services.library.policy_dangers import digests_with_policy_dangers
from skillpin.services.policy.store import policy_in_force
from skillpin.services.sources.drafts import SETTINGS, Draft, copy_settings, make_draft
from skillpin.services.sources.first_dangers import FirstDangers, first_dangers, load_readers
from skillpin.services.sources.former import not_restored
from skillpin.services.sources.manage import describe, discard_unused_cache
from skillpin.services.sources.options import SourceOptions
from skillpin.services.sources.ssh import host_key_of
from skillpin.services.sync.fetching import Scanned, fetch, retry_on_damaged_cache, scan
from skillpin.services.sync.first_import import first_import_of, holds_back_all
from skillpin.services.sync.follow_up import follow_up
from skillpin.services.sync.job_attempt import JobAttempt
from skillpin.services.sync.origins import require_allowed
from skillpin.services.sync.pipeline import plan_and_record
from skillpin.upstream.git.resolve import ResolvedRef
from skillpin_models import Agent, Credential, Skill, Source


def preview(
    workspace: Workspace, actor: Actor, options: SourceOptions, progress: Progress = silent, with_obstacle: bool = False
) -> Report:
    """Say what connecting would do or, for a source that is connected already, what its next sync would do.

    With `with_obstacle`, the report also says why connecting would be refused.
    """
    # The findings take a while to load, and a connect needs none.
    from skillpin.services.sync.preview import preview_report

    with workspace.db.read() as session:
        draft = make_draft(session, workspace, actor, options, None)
        borrowed = _credential_to_borrow(session, draft)
    draft.credential = draft.credential or borrowed
    try:
        head = draft.resolve(workspace, progress)
        source = draft.source
        with workspace.db.read() as session:
            obstacle = _obstacle(session, draft) if with_obstacle else None
            connected = draft.duplicate(session)
            if connected:
                source = make_draft(session, workspace, actor, replace(options, url=None), connected).source
            else:
                source.name = _source_name(session, draft)
            mode = None if connected else _held_back(session, source)
            lacking = () if connected else not_restored(session, source)
        if borrowed and not connected:  # A connect would not have that credential, so neither may its preview.
            draft.credential = None
            head = draft.resolve(workspace, progress)
        try:
            return replace(
                preview_report(workspace, source, head, progress),
                former_settings=lacking,
                first_import=mode,
                obstacle=obstacle,
                host_key=host_key_of(draft.source),
            )
        finally:
            discard_unused_cache(workspace, source)
    except SyncFailure as failure:
        return Report.failed(draft.source.name, failure)


def connect(
    workspace: Workspace,
    actor: Actor,
    options: SourceOptions,
    progress: Progress = silent,
    job: JobAttempt | None = None,
) -> Report:
    """Connect a repository. The source, its credential and its first import are stored together, or nothing is."""
    with workspace.db.read() as session:
        draft = make_draft(session, workspace, actor, options, None)
    try:
        head = draft.resolve(workspace, progress)
        with workspace.db.read() as session:
            draft.require_unique(session)
        if options.commit not in (None, head.choice.commit):
            raise Refusal("stale_review", "Someone pushed after your preview, so nothing was connected. Preview again.")
        try:
            return _first_import(workspace, actor, draft, head, progress, job)
        finally:
            discard_unused_cache(workspace, draft.source)
    except SyncFailure as failure:
        return Report.failed(draft.source.name, failure)


@retry_on_damaged_cache
def _first_import(
    workspace: Workspace, actor: Actor, draft: Draft, head: ResolvedRef, progress: Progress, job: JobAttempt | None
) -> Report:
    with fetch(workspace, draft.source, head, progress, meanwhile=load_readers) as fetched:
        scanned = scan(workspace, draft.source, fetched, progress)
        held = digests_with_policy_dangers(workspace, scanned.scan.folders, scanned.snapshot)
        dangers = first_dangers(workspace, draft.source, scanned)
        progress("recording")
        store = partial(_store_and_record, workspace, actor, draft, scanned, held, dangers, job)
        report = workspace.db.write_retrying(store)
        follow_up(workspace, fetched, report)
        return report


def _store_and_record(
    workspace: Workspace,
    actor: Actor,
    draft: Draft,
    scanned: Scanned,
    held: set[str],
    dangers: FirstDangers,
    job: JobAttempt | None,
    session: Session,
) -> Report:
    draft.require_unique(session)
    if scanned.identity:  # The forge may know the repository by a new name.
        require_allowed(policy_in_force(session), [scanned.identity.address.url])
    source = Source(created_at=now())
    copy_settings(draft.source, source, SETTINGS)
    source.name = _source_name(session, draft)
    set_owner(session, source, draft.source.owner)
    source.credential = draft.store_credential(session, workspace, actor, source.name)
    session.add(source)
    session.flush()
    audit.note(session, actor, "connect", source=source.name, after=describe(source))
    mode = first_import_of(session, source)
    if mode == FirstImport.DANGERS:
        held = held | {
            each.digest for each in scanned.scan.folders if each.digest and each.path not in dangers.harmless
        }
    report = plan_and_record(session, actor, source, scanned, None, approve=True, held=held)
    new = {entry.path for entry in report.entries if entry.outcome == Outcome.NEW}
    report = replace(
        report, findings=dangers.findings, unread=len(new - dangers.read), first_import=_held_back(session, source)
    )
    report = replace(report, host_key=host_key_of(source), warnings=[*report.warnings, *_sets_entered(session, source)])
    if job:
        job.store_report(session, report)
    return replace(report, former_settings=not_restored(session, source))


def _sets_entered(session: Session, source: Source) -> list[str]:
    """Return a sentence on the agents whose rules admit skills that a first import has approved, if there are any."""
    own = select(Skill.id).where(Skill.source_id == source.id).correlate(None)
    agents = sorted(session.scalars(select(Agent.name).where(Agent.id.in_(heads_with(own)))))
    return [f"Some of its skills are now on {', '.join(agents)}, by the rules of the set."] if agents else []


def _held_back(session: Session, source: Source) -> str | None:
    """Name what the first import holds back in effect. A gate that no new skill can pass holds back all of them."""
    mode = first_import_of(session, source)
    if holds_back_all(session, source, mode):
        return FirstImport.REVIEW.value
    return None if mode == FirstImport.TRUST else mode.value


def _obstacle(session: Session, draft: Draft) -> Fault | None:
    """Return why connecting the resolved draft would be refused, if it would."""
    try:
        draft.require_unique(session)
    except Refusal as refusal:
        return Fault.of(refusal)
    return None


def _credential_to_borrow(session: Session, draft: Draft) -> Credential | None:
    """With no login given, a preview may be of a connected source. Only resolving can tell, and that needs a login."""
    if draft.credential or draft.new_login:
        return None
    same_repository = select(Credential).join(Source).where(Source.repository == draft.source.repository)
    return session.scalar(same_repository.filter_by(ssh_origin=None).order_by(Source.id).limit(1))


def _source_name(session: Session, draft: Draft) -> str:
    """Return the name that the person chose, or else a free one that is made from the address."""
    if draft.options.name:
        return draft.source.name
    return free_name(session, Source, draft.source.name)
