"""The audit trail: who did what, when, from what, to what, and why."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from skillpin.services.database import insert_rows, now
from skillpin.services.workspace import Actor, Workspace
from skillpin_models import AuditEntry, Skill, Source


@dataclass(frozen=True)
class AuditView:
    id: int
    at: datetime
    actor: str
    action: str
    skill: str | None
    source: str | None
    before: str | None
    after: str | None
    reason: str | None


def entry(actor: Actor, action: str, **details: Any) -> dict[str, Any]:
    """A row for `insert_rows`."""
    empty = dict.fromkeys(("skill_id", "skill", "source", "before", "after", "reason"))
    return empty | {"at": now(), "actor": actor.name, "action": action} | details


def note(session: Session, actor: Actor, action: str, **details: Any) -> None:
    insert_rows(session, AuditEntry, [entry(actor, action, **details)])


def note_skill(session: Session, actor: Actor, action: str, skill: Skill, **details: Any) -> None:
    source = session.get(Source, skill.source_id) if skill.source_id else None
    note(session, actor, action, skill_id=skill.id, skill=skill.name, source=source and source.name, **details)


def read_trail(
    workspace: Workspace,
    *,
    skill: str | None = None,
    source: str | None = None,
    actor: str | None = None,
    action: str | None = None,
    limit: int | None = None,
) -> list[AuditView]:
    """The newest `limit` entries that match, oldest first."""
    wanted = {"skill": skill, "source": source, "actor": actor, "action": action}
    query = select(*(getattr(AuditEntry, column) for column in AuditView.__dataclass_fields__))
    query = query.filter_by(**{column: value for column, value in wanted.items() if value})
    with workspace.db.read() as session:
        rows = session.execute(query.order_by(AuditEntry.id.desc()).limit(limit)).all()
    return [AuditView(*row) for row in reversed(rows)]
