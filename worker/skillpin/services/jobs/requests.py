"""Asking for work to be done by a worker."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from skillpin.domain.address import Login, Provider, without_login
from skillpin.domain.jobs import JobKind, JobState, Trigger
from skillpin.domain.plain import plain
from skillpin.services import vault
from skillpin.services.drafts import make_draft
from skillpin.services.jobs.rows import JobView, asked_by, beginning, view_of
from skillpin.services.lookup import find
from skillpin.services.options import SourceOptions
from skillpin.services.workspace import Actor, Workspace
from skillpin.settings import Settings
from skillpin_models import Job, Source


def queue_syncs(workspace: Workspace, actor: Actor, names: Sequence[str], force: bool = False) -> list[JobView]:
    views = []
    for name in names:
        with workspace.db.write() as session:
            views.append(
                view_of(request_sync(session, actor, find(session, Source, name, lock=True), Trigger.MANUAL, force))
            )
    return views


def request_sync(session: Session, actor: Actor, source: Source, trigger: Trigger, force: bool = False) -> Job:
    """For a locked source. It merges into the job that is waiting, if any, which takes the greater urgency."""
    waiting = select(Job).where(Job.source_id == source.id, Job.state == JobState.QUEUED).with_for_update()
    job = session.scalar(waiting.order_by(Job.id.desc()).limit(1))
    if not job:
        job = Job(**beginning(JobKind.SYNC, actor, trigger), source_id=source.id, subject=source.name, host=source.host)
        session.add(job)
    elif trigger.priority < job.priority:
        for column, value in asked_by(actor, trigger).items():
            setattr(job, column, value)
    if force:
        job.options = {"force": True}
    session.flush()
    return job


def queue_first_look(workspace: Workspace, actor: Actor, kind: JobKind, options: SourceOptions) -> JobView:
    """A preview or a connect. Whatever can be refused without the network is refused here and now."""
    with workspace.db.write() as session:
        draft = make_draft(session, workspace, actor, options, None)
        url = draft.address.url if draft.address.is_local else without_login((options.url or "").strip())
        login = draft.new_login
        stored = {"source": plain(replace(options, url=url, login=None)), "operator": actor.operator}
        job = Job(**beginning(kind, actor, Trigger.MANUAL), subject=draft.source.name, host=draft.address.host)
        job.options = stored | {"username": login and login.username}
        if login:
            vault.seal(session, workspace.settings, job, login.token)
        session.add(job)
        session.flush()
        return view_of(job)


def options_of(job: Job, settings: Settings) -> SourceOptions:
    given: dict[str, Any] = {k: tuple(v) if isinstance(v, list) else v for k, v in job.options["source"].items()}
    given["provider"] = given["provider"] and Provider(given["provider"])
    given["login"] = Login(vault.unseal(settings, job), job.options["username"]) if job.ciphertext else None
    return SourceOptions(**given)
