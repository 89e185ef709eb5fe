"""Reading the library."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import ColumnElement, select
from sqlalchemy.orm import Session

from skillpin.services.lookup import find
from skillpin.services.workspace import Workspace
from skillpin_models import Pin, Revision, Skill, Source, Update


@dataclass(frozen=True)
class SkillView:
    id: int
    name: str
    description: str
    state: str
    digest: str
    """The pin."""
    commit: str | None
    source: str | None
    path: str | None
    upstream_name: str | None
    upstream_digest: str | None
    owner: str | None
    approved: bool
    code_execution: bool
    successor: str | None = None
    quarantined: bool = False


@dataclass(frozen=True)
class PinView:
    id: int
    digest: str
    commit: str | None
    action: str
    actor: str
    reason: str | None
    at: datetime


@dataclass(frozen=True)
class UpdateView:
    id: int
    digest: str
    commit: str | None
    state: str
    staged_at: datetime
    closed_at: datetime | None
    closed_by: str | None
    reason: str | None


@dataclass(frozen=True)
class History:
    """Oldest first."""

    skill: str
    digest: str
    pins: list[PinView]
    updates: list[UpdateView]


def list_skills(
    workspace: Workspace, *, source: str | None = None, state: str | None = None, owner: str | None = None
) -> list[SkillView]:
    with workspace.db.read() as session:
        conditions = [Skill.source_id == find(session, Source, source).id] if source else []
        conditions += [Skill.state == state] if state else []
        conditions += [Skill.owner == owner] if owner else []
        return views(session, *conditions)


def history(workspace: Workspace, name: str) -> History:
    with workspace.db.read() as session:
        skill = find(session, Skill, name)
        pins = select(*(getattr(Pin, column) for column in PinView.__dataclass_fields__))
        updates = select(*(getattr(Update, column) for column in UpdateView.__dataclass_fields__))
        return History(
            skill.name,
            skill.pin,
            [PinView(*row) for row in session.execute(pins.filter_by(skill_id=skill.id).order_by(Pin.id))],
            [UpdateView(*row) for row in session.execute(updates.filter_by(skill_id=skill.id).order_by(Update.id))],
        )


def view_of(session: Session, skill: Skill) -> SkillView:
    return views(session, Skill.id == skill.id)[0]


def views(session: Session, *conditions: ColumnElement[bool]) -> list[SkillView]:
    """By name, in byte order whatever the database's collation."""
    query = (
        select(Skill.id, Skill.name, Revision.description, Skill.state, Skill.pin, Skill.pin_commit)
        .add_columns(Source.name, Skill.path, Skill.upstream_name, Skill.upstream, Skill.owner)
        .add_columns(Skill.approved, Revision.code_execution)
        .select_from(Skill)
        .join(Revision, Revision.digest == Skill.pin)
        .outerjoin(Source)
        .where(*conditions)
    )
    return sorted((SkillView(*row) for row in session.execute(query)), key=lambda view: view.name)
