"""The review queue."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import func, select

from skillpin.services.lookup import find
from skillpin.services.pins import IS_PENDING
from skillpin.services.workspace import Workspace
from skillpin_models import Skill, Source, Update


@dataclass(frozen=True)
class Waiting:
    id: int | None
    """The pending update's; an unapproved skill may have none."""
    skill: str
    digest: str
    base: str | None
    commit: str | None
    source: str | None
    owner: str | None
    staged_at: datetime


@dataclass(frozen=True)
class Queue:
    updates: list[Waiting]
    new: list[Waiting]


def read_queue(
    workspace: Workspace, *, skills: Sequence[str] = (), source: str | None = None, owner: str | None = None
) -> Queue:
    """Oldest first. An unapproved skill is listed once, as new, at the newest revision that upstream gave."""
    query = (
        select(Update.id, Skill.name, func.coalesce(Update.digest, Skill.pin), Skill.pin)
        .add_columns(func.coalesce(Update.commit, Skill.pin_commit), Source.name, Skill.owner)
        .add_columns(func.coalesce(Update.staged_at, Skill.created_at), Skill.approved)
        .select_from(Skill)
        .outerjoin(Update, (Update.skill_id == Skill.id) & IS_PENDING)
        .outerjoin(Source)
        .where(Update.id.is_not(None) | ~Skill.approved)
    )
    queue = Queue([], [])
    with workspace.db.read() as session:
        if skills:
            query = query.where(Skill.id.in_([find(session, Skill, name).id for name in skills]))
        if source:
            query = query.where(Skill.source_id == find(session, Source, source).id)
        if owner:
            query = query.where(Skill.owner == owner)
        for id, name, digest, pin, commit, origin, owned_by, staged_at, approved in session.execute(query):
            waiting = Waiting(id, name, digest, pin if approved else None, commit, origin, owned_by, staged_at)
            (queue.updates if approved else queue.new).append(waiting)
    for items in (queue.updates, queue.new):
        items.sort(key=lambda waiting: (waiting.staged_at, waiting.skill))
    return queue
