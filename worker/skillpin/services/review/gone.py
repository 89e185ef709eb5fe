"""What syncs leave for a person besides diffs: skills that are gone upstream, and names that collide."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import func, select

from skillpin.errors import Refusal
from skillpin.services.core import audit
from skillpin.services.core.access import Actor, require_owner
from skillpin.services.core.paging import WHOLE, Page, Window, read_page
from skillpin.services.core.workspace import Workspace
from skillpin.services.library.locks import lock_skill
from skillpin.services.library.skills import SUCCESSOR, SkillView, view_of
from skillpin_models import Collision, RevisionFile, Skill, Source

IS_MISSED = (Skill.state == "gone") & Skill.gone_at.is_not(None) & Skill.approved


@dataclass(frozen=True)
class Gone:
    skill: str
    source: str
    path: str
    owner: str | None
    since: datetime
    bytes: int
    successor: str | None


@dataclass(frozen=True)
class CollisionView:
    name: str
    source_id: int
    source: str
    path: str
    digest: str
    since: datetime
    bytes: int
    repeated: bool
    """The name is held by another folder of the same source, not by another source's skill or a local one."""


def list_gone(workspace: Workspace, mine: Actor | None = None, window: Window = WHOLE) -> Page[Gone]:
    """Those that nobody has chosen to keep, oldest first."""
    size = select(func.sum(RevisionFile.size)).where(RevisionFile.digest == Skill.pin).scalar_subquery()
    columns = select(Skill.name, Source.name, Skill.path, Skill.owner, Skill.gone_at, size.cast(RevisionFile.size.type))
    query = (
        columns.add_columns(SUCCESSOR)
        .join_from(Skill, Source)
        .where(IS_MISSED, *([mine.owns(Skill.owner)] if mine else []))
    )
    with workspace.db.read() as session:
        return read_page(session, query, [Skill.gone_at, Skill.name], window, Gone)


def list_collisions(workspace: Workspace, mine: Actor | None = None, window: Window = WHOLE) -> Page[CollisionView]:
    """Only admins can import, so each collision is theirs."""
    if mine and not mine.is_admin:
        return Page()
    columns = select(Collision.name, Source.id, Source.name, Collision.path, Collision.digest, Collision.since)
    query = columns.add_columns(Collision.size, Collision.repeated).join_from(Collision, Source)
    with workspace.db.read() as session:
        order = (Collision.since, Collision.source_id, Collision.position)
        return read_page(session, query, order, window, CollisionView)


def keep(workspace: Workspace, actor: Actor, name: str, reason: str | None = None) -> SkillView:
    """Take a gone skill off the queue. It stays pinned, and is followed again if it returns."""
    with workspace.db.write() as session:
        skill = lock_skill(session, name)
        require_owner(actor, skill.owner, f"decide on {name}")
        if skill.state != "gone":
            raise Refusal("not_gone", f"{name} is not gone upstream, so there is nothing to decide.")
        if skill.gone_at:
            skill.gone_at = None
            audit.note_skill(session, actor, "keep", skill, after=skill.pin, reason=reason)
        return view_of(session, skill)
