"""One summary of the queue a day or a week, for a destination that wants no notice for each sync."""

from collections import Counter
from dataclasses import replace
from datetime import timedelta
from typing import Any

from sqlalchemy import or_, select
from sqlalchemy.orm import Session

from skillpin.domain.common.notices import Event, Frequency
from skillpin.services.core import audit
from skillpin.services.core.access import Actor, require_owner
from skillpin.services.core.database import NOW, now
from skillpin.services.core.lookup import find
from skillpin.services.core.owners import TEAMS_OF_DESTINATION, owned_by, split_joined
from skillpin.services.core.workspace import Workspace
from skillpin.services.notices.destinations import DestinationView, view_of
from skillpin.services.notices.events import skill_change, write_notices
from skillpin.services.review.deferrals.rows import deferred_condition
from skillpin.services.review.gone import IS_GONE
from skillpin.services.review.queue_rows import ORDER, WAITING_DIGEST, waiting
from skillpin_models import Destination, Skill

_PERIODS = {Frequency.DAILY: timedelta(days=1), Frequency.WEEKLY: timedelta(weeks=1)}
_MOST_SKILLS_LISTED = 100


def set_frequency(workspace: Workspace, actor: Actor, name: str, frequency: Frequency) -> DestinationView:
    """Choose how often a destination hears of what waits for review. Its owner may, as well as an admin."""
    with workspace.db.write() as session:
        row = find(session, Destination, name, lock=True)
        require_owner(actor, row.owner, "choose how often this destination is notified")
        if row.frequency != frequency:
            change = {"before": f"{name} ({row.frequency})", "after": f"{name} ({frequency})"}
            audit.note(session, actor, "destination.frequency", **change)
            row.frequency = frequency.value
            row.summary_due_at = now() + _PERIODS[frequency] if frequency in _PERIODS else None
        view = view_of(session, row)
        return view if actor.is_admin else replace(view, error=None)


def announce_summaries(workspace: Workspace) -> None:
    """Write the summaries that are due, unless nothing waits. The scheduler calls this."""
    due = select(Destination).where(Destination.summary_due_at <= NOW).with_for_update(skip_locked=True)
    with workspace.db.write() as session:
        for row in session.scalars(due).all():
            assert row.summary_due_at
            period = _PERIODS[Frequency(row.frequency)]
            # The time of day stays, however many summaries a stopped scheduler has missed.
            row.summary_due_at += period * (max(0, (now() - row.summary_due_at) // period) + 1)
            skills = _waiting_for(session, row)
            if skills:
                counts = dict(Counter(skill["change"] for skill in skills))
                data = {"frequency": row.frequency, "counts": counts, "skills": skills[:_MOST_SKILLS_LISTED]}
                write_notices(session, [(row.id, Event.SUMMARY, data)])


def _waiting_for(session: Session, destination: Destination) -> list[dict[str, Any]]:
    """List in the queue's order what waits for a destination's owner and their teams, or for anyone."""
    conditions = []
    if destination.owner:
        teams = session.scalar(select(TEAMS_OF_DESTINATION).where(Destination.id == destination.id))
        conditions.append(or_(*(owned_by(Skill, owner) for owner in (destination.owner, *split_joined(teams)))))
    columns = select(Skill.name, Skill.owner, Skill.approved, Skill.pin)
    in_queue = waiting(columns.add_columns(WAITING_DIGEST)).where(~deferred_condition(session), *conditions)
    staged = session.execute(in_queue.order_by(*ORDER))
    skills = [skill_change(*row) for row in staged]
    gone = session.execute(columns.where(IS_GONE, *conditions).order_by(Skill.name))
    return skills + [skill_change(name, its_owner, approved, pin, None) for name, its_owner, approved, pin in gone]
