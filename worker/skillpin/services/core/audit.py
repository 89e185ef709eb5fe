"""The audit trail: who did what, when, from what, to what, and why."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from skillpin.services.core.access import Actor, require_admin
from skillpin.services.core.database import insert_rows, now
from skillpin.services.core.paging import ALL_ROWS, Page, Window, read_page
from skillpin.services.core.workspace import Workspace
from skillpin_models import AuditEntry, Skill, Source


@dataclass(frozen=True)
class AuditView:
    """One entry of the audit trail."""

    id: int
    at: datetime
    actor: str
    action: str
    skill: str | None
    source: str | None
    before: str | None
    after: str | None
    reason: str | None


@dataclass(frozen=True)
class AuditFilter:
    """Filters for listing audit entries. A field that is None matches every entry. Days are in UTC and inclusive."""

    skill: str | None = None
    source: str | None = None
    actor: str | None = None
    action: str | None = None
    since: date | None = None
    until: date | None = None


def entry(actor: Actor, action: str, **details: Any) -> dict[str, Any]:
    """Build the row of an audit entry, for callers that insert many at once."""
    empty = dict.fromkeys(("skill_id", "skill", "source", "before", "after", "reason"))
    return empty | {"at": now(), "actor": actor.name, "action": action} | details


def note(session: Session, actor: Actor, action: str, **details: Any) -> None:
    """Add an entry to the audit trail, in the caller's transaction."""
    insert_rows(session, AuditEntry, [entry(actor, action, **details)])


def note_skill(session: Session, actor: Actor, action: str, skill: Skill, **details: Any) -> None:
    """Add an entry about a skill to the audit trail, with the name of its source."""
    source = session.get(Source, skill.source_id) if skill.source_id else None
    note(session, actor, action, skill_id=skill.id, skill=skill.name, source=source and source.name, **details)


def list_entries(
    workspace: Workspace, actor: Actor, audit_filter: AuditFilter, window: Window = ALL_ROWS
) -> Page[AuditView]:
    """List the audit entries that match the filter, newest first."""
    require_admin(actor, "read the audit log", reading=True)
    wanted = {
        "skill": audit_filter.skill,
        "source": audit_filter.source,
        "actor": audit_filter.actor,
        "action": audit_filter.action,
    }
    query = select(*(getattr(AuditEntry, column) for column in AuditView.__dataclass_fields__))
    query = query.filter_by(**{column: value for column, value in wanted.items() if value})
    if audit_filter.since:
        query = query.where(AuditEntry.at >= datetime.combine(audit_filter.since, time.min, UTC))
    if audit_filter.until:
        query = query.where(AuditEntry.at <= datetime.combine(audit_filter.until, time.max, UTC))
    with workspace.db.read() as session:
        return read_page(session, query, [AuditEntry.id], window, AuditView, descending=True)
