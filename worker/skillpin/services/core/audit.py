"""The audit trail: who did what, when, from what, to what, and why."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from typing import Any

from sqlalchemy import ColumnElement, func, select
from sqlalchemy.orm import InstrumentedAttribute, Session

from skillpin.domain.common.text import folded
from skillpin.services.core.access import Actor, require_admin
from skillpin.services.core.database import batches, insert_rows, now
from skillpin.services.core.paging import ALL_ROWS, Page, Window, read_page
from skillpin.services.core.workspace import Workspace
from skillpin_models import AuditEntry, Skill, Source

SkillAct = tuple[str, Skill, Mapping[str, Any]]
"""An action, the skill that it was done to, and the other columns of its audit entry."""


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
    """Filters for listing audit entries. A field that is None matches every entry.

    Letter case does not count, and a skill is followed across its renames. Days are in UTC and inclusive.
    """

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
    note_skills(session, actor, [(action, skill, details)])


def note_skills(session: Session, actor: Actor, acts: Sequence[SkillAct]) -> None:
    """Add an entry for each of any number of acts on skills, in two statements."""
    names = select(Source.id, Source.name)
    sources: dict[int | None, str] = {
        source_id: name
        for batch in batches({skill.source_id for _, skill, _ in acts if skill.source_id})
        for source_id, name in session.execute(names.where(Source.id.in_(batch)))
    }
    entries = [
        entry(actor, action, skill_id=skill.id, skill=skill.name, source=sources.get(skill.source_id), **details)
        for action, skill, details in acts
    ]
    insert_rows(session, AuditEntry, entries)


def list_entries(
    workspace: Workspace, actor: Actor, audit_filter: AuditFilter, window: Window = ALL_ROWS
) -> Page[AuditView]:
    """List the audit entries that match the filter, newest first."""
    require_admin(actor, "read the audit log", reading=True)
    query = select(*(getattr(AuditEntry, column) for column in AuditView.__dataclass_fields__))
    if audit_filter.skill:
        query = query.where(_is_about_skill(folded(audit_filter.skill)))
    if audit_filter.action:
        query = query.where(AuditEntry.action == folded(audit_filter.action))
    if audit_filter.since:
        query = query.where(AuditEntry.at >= datetime.combine(audit_filter.since, time.min, UTC))
    if audit_filter.until:
        query = query.where(AuditEntry.at <= datetime.combine(audit_filter.until, time.max, UTC))
    with workspace.db.read() as session:
        if audit_filter.actor:
            query = query.where(_equals_in_any_case(session, AuditEntry.actor, audit_filter.actor))
        if audit_filter.source:
            query = query.where(_equals_in_any_case(session, AuditEntry.source, audit_filter.source))
        return read_page(session, query, [AuditEntry.id], window, AuditView, descending=True)


def recorded_actions(workspace: Workspace, actor: Actor) -> list[str]:
    """List every action that the audit trail holds an entry of, in alphabetical order."""
    require_admin(actor, "read the audit log", reading=True)
    # Stepping through the index from one action to the next costs the same however long the trail is.
    first = select(func.min(AuditEntry.action).label("action"))
    found = first.cte(recursive=True)
    following = first.where(AuditEntry.action > found.c.action).scalar_subquery()
    found = found.union_all(select(following).where(found.c.action.is_not(None)))
    with workspace.db.read() as session:
        return sorted(session.scalars(select(found.c.action).where(found.c.action.is_not(None))))


def _is_about_skill(name: str) -> ColumnElement[bool]:
    """Build the condition for entries about any skill that has had this name, under whatever name they were made."""
    ids = select(AuditEntry.skill_id).where(AuditEntry.skill == name).correlate(None)
    all_names = select(AuditEntry.skill).where(AuditEntry.skill_id.in_(ids)).correlate(None)
    # The proposal of a new skill was made before the skill had an id.
    proposed = AuditEntry.skill_id.is_(None) & AuditEntry.skill.in_(all_names)
    return (AuditEntry.skill == name) | AuditEntry.skill_id.in_(ids) | proposed


def _equals_in_any_case(session: Session, column: InstrumentedAttribute[Any], wanted: str) -> ColumnElement[bool]:
    """Build the condition from the spellings in use, since SQLite knows the letter case of ASCII only."""
    in_use = session.scalars(select(column).where(column.is_not(None)).distinct())
    return column.in_([spelling for spelling in in_use if folded(spelling) == folded(wanted)])
