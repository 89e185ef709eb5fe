"""Jobs that are not a plain sync: what each stores when it is asked for, and what a worker then calls."""

from dataclasses import replace
from typing import Any

from sqlalchemy.orm import Session

from skillpin.domain.common.json_values import plain
from skillpin.domain.common.names import require_library_name
from skillpin.domain.skill.scope import clean_path
from skillpin.domain.sources.address import Login, Provider, without_login
from skillpin.domain.sources.deploy_keys import DeployKey
from skillpin.domain.sync.jobs import JobKind, Trigger
from skillpin.domain.sync.report import Report
from skillpin.services.core.access import Actor, require_admin
from skillpin.services.core.lookup import find
from skillpin.services.core.workspace import Progress, Workspace
from skillpin.services.credentials import vault
from skillpin.services.jobs.rows import JobView, new_job_fields, view_of
from skillpin.services.sources import connect, edit, linking
from skillpin.services.sources.drafts import Draft, make_draft
from skillpin.services.sources.manage import SourceView, source_name
from skillpin.services.sources.options import SourceOptions
from skillpin.services.sync.job_attempt import JobAttempt
from skillpin.settings import Settings
from skillpin_models import Job, Skill, Source


def queue_preview_or_connect(workspace: Workspace, actor: Actor, kind: JobKind, options: SourceOptions) -> JobView:
    """Queue a preview or a connect. Whatever can be refused without the network is refused at once."""
    with workspace.db.write() as session:
        return _queue_draft(session, workspace, actor, kind, make_draft(session, workspace, actor, options, None))


def edit_or_queue(
    workspace: Workspace, actor: Actor, name: str, options: SourceOptions, dry_run: bool = False, yielding: bool = False
) -> SourceView | JobView:
    """Store an edit at once or, if it needs a look upstream, queue it.

    A `yielding` edit fails, and stores nothing, if someone changes one of its settings while it waits.
    """
    with workspace.db.write() as session:
        change = edit.plan_edit(session, workspace, actor, name, options)
        if not dry_run and not change.needs_sync:
            return edit.apply_without_sync(session, workspace, actor, change)
        seen = edit.settings_of(change.old) if yielding else None
        return _queue_draft(
            session, workspace, actor, JobKind.EDIT, change.draft, source_id=change.old.id, dry_run=dry_run, seen=seen
        )


def queue_import(
    workspace: Workspace, actor: Actor, source: str, path: str, as_name: str | None, digest: str | None
) -> JobView:
    """Queue the import of a deleted or colliding skill."""
    require_admin(actor, "import a skill")
    as_name = require_library_name(as_name) if as_name else None
    with workspace.db.write() as session:
        return _queue_link(session, actor, JobKind.IMPORT, source, path, as_name=as_name, digest=digest)


def queue_relink(workspace: Workspace, actor: Actor, name: str, source: str, path: str, reason: str | None) -> JobView:
    """Queue the relinking of a gone or detached skill."""
    require_admin(actor, "relink a skill")
    with workspace.db.write() as session:
        skill = find(session, Skill, name).name
        return _queue_link(session, actor, JobKind.RELINK, source, path, name=skill, reason=reason)


def run_source_job(workspace: Workspace, actor: Actor, job: Job, progress: Progress, attempt: JobAttempt) -> Report:
    """Call the use case that a job stands for, with the options that were stored when it was asked for."""
    if job.kind == JobKind.PREVIEW:
        return connect.preview(workspace, actor, _options(job, workspace.settings), progress, with_obstacle=True)
    if job.kind == JobKind.CONNECT:
        return connect.connect(workspace, actor, _options(job, workspace.settings), progress, attempt)
    source = source_name(workspace, actor, job.options["source_id"])
    if job.kind == JobKind.EDIT:
        options = _options(job, workspace.settings)
        seen = job.options.get("seen")
        report = edit.edit(workspace, actor, source, options, job.options["dry_run"], progress, attempt, seen).report
        return report or Report(source, None, "unchanged")
    act = linking.import_folder if job.kind == JobKind.IMPORT else linking.relink
    return act(workspace, actor, source_name=source, progress=progress, job=attempt, **job.options["link"]).report


def _queue_draft(
    session: Session, workspace: Workspace, actor: Actor, kind: JobKind, draft: Draft, **more: Any
) -> JobView:
    given = draft.options
    login = draft.new_login
    url = given.url
    if url:
        url = draft.address.url if draft.address.is_local else without_login(url.strip())
    job = Job(**new_job_fields(kind, actor, Trigger.MANUAL), subject=draft.source.name, host=draft.address.host)
    username = login.username if isinstance(login, Login) else None
    stored = {"source": plain(replace(given, url=url, login=None)), "username": username}
    job.options = stored | {"operator": actor.operator, "is_deploy_key": isinstance(login, DeployKey), **more}
    if login:
        vault.seal(session, workspace.settings, job, login.token if isinstance(login, Login) else login.private_key)
    return _add(session, job)


def _queue_link(session: Session, actor: Actor, kind: JobKind, source_name: str, path: str, **more: Any) -> JobView:
    source = find(session, Source, source_name)
    job = Job(**new_job_fields(kind, actor, Trigger.MANUAL), subject=source.name, host=source.host)
    job.options = {"source_id": source.id, "link": {"path": clean_path(path), **more}}
    return _add(session, job)


def _add(session: Session, job: Job) -> JobView:
    """Store the job. Its row names no source, so it never merges with a sync; it takes the lease as a person does."""
    session.add(job)
    session.flush()
    return view_of(job)


def _options(job: Job, settings: Settings) -> SourceOptions:
    given: dict[str, Any] = {k: tuple(v) if isinstance(v, list) else v for k, v in job.options["source"].items()}
    given["provider"] = given["provider"] and Provider(given["provider"])
    if job.ciphertext:
        secret = vault.unseal(settings, job)
        is_deploy_key = job.options.get("is_deploy_key")
        given["login"] = DeployKey.read(secret) if is_deploy_key else Login(secret, job.options["username"])
    return SourceOptions(**given)
