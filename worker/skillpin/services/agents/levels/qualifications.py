"""Qualifications: levels that an admin records for a person. An agent can have none, and must prove its levels."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import select
from sqlalchemy.orm import Session

from skillpin.domain.common.text import clean_reason
from skillpin.domain.skill.levels import parse_level
from skillpin.errors import Refusal, UsageError
from skillpin.services.core import audit
from skillpin.services.core.access import Actor, require_admin, require_person
from skillpin.services.core.database import now
from skillpin.services.core.paging import ALL_ROWS, Page, Window, read_page
from skillpin.services.core.user_names import find_user
from skillpin.services.core.workspace import Workspace
from skillpin_models import Qualification, User

_MANAGE = "record or remove a qualification"


@dataclass(frozen=True)
class QualificationView:
    """A level that an admin has recorded for a user."""

    id: int
    user: str
    capacity: str
    level: int
    reason: str
    """The evidence, such as a certificate."""
    recorded_by: str
    at: datetime

    def __str__(self) -> str:
        return f"{self.user} ({self.capacity}={self.level})"


def list_qualifications(workspace: Workspace, actor: Actor, window: Window = ALL_ROWS) -> Page[QualificationView]:
    """List the qualifications, newest first."""
    require_person(actor)
    details = (Qualification.capacity, Qualification.level, Qualification.reason, Qualification.recorded_by)
    query = select(Qualification.id, User.name, *details, Qualification.at).join_from(Qualification, User)
    with workspace.db.read() as session:
        return read_page(session, query, [Qualification.id], window, QualificationView, descending=True)


def record_qualification(
    workspace: Workspace, actor: Actor, user: str, level: str, reason: str | None
) -> QualificationView:
    """Record that a user holds a level, written `CAPACITY=LEVEL`. It replaces their qualification in that capacity."""
    require_admin(actor, _MANAGE)
    granted = parse_level(level)
    evidence = clean_reason(reason)
    if not evidence:
        raise UsageError("A qualification needs its evidence. Give a reason, such as the certificate and its date.")

    def work(session: Session) -> QualificationView:
        holder = find_user(session, user)
        in_capacity = select(Qualification).filter_by(user_id=holder.id, capacity=granted.capacity)
        former = session.scalar(in_capacity.with_for_update())
        before = str(_view_of(former, holder)) if former else None
        if former:
            # The new row gets another id, so a form that was to remove the former one is refused.
            session.delete(former)
            session.flush()
        row = Qualification(user_id=holder.id, **vars(granted), reason=evidence, recorded_by=actor.name, at=now())
        session.add(row)
        session.flush()
        view = _view_of(row, holder)
        audit.note(session, actor, "qualification.record", before=before, after=str(view), reason=evidence)
        return view

    return workspace.db.write_retrying(work)


def remove_qualification(
    workspace: Workspace, actor: Actor, qualification_id: int, reason: str | None = None
) -> QualificationView:
    """Remove a qualification. A level that the user's outcomes give them stays."""
    require_admin(actor, _MANAGE)
    with workspace.db.write() as session:
        row = session.get(Qualification, qualification_id, with_for_update=True)
        if not row:
            cause = f"There is no qualification {qualification_id}."
            raise Refusal("qualification_not_found", f"{cause} It may have been removed or replaced. List them again.")
        view = _view_of(row, session.get_one(User, row.user_id))
        audit.note(session, actor, "qualification.remove", before=str(view), reason=reason)
        session.delete(row)
        return view


def _view_of(row: Qualification, user: User) -> QualificationView:
    return QualificationView(row.id, user.name, row.capacity, row.level, row.reason, row.recorded_by, row.at)
