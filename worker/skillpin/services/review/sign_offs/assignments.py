"""Assigning an entry of the queue to one person."""

from dataclasses import dataclass

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from skillpin.domain.common.roles import Role
from skillpin.errors import Refusal
from skillpin.services.core import audit
from skillpin.services.core.access import Actor, require_owner, require_person
from skillpin.services.core.lookup import find
from skillpin.services.core.user_names import find_user
from skillpin.services.core.workspace import Workspace
from skillpin.services.library.locks import lock_skill
from skillpin.services.notices.events import announce_assignment
from skillpin.services.review.queue_rows import waiting
from skillpin_models import Assignment, Membership, Owner, Skill, User

ASSIGNEE = (
    select(User.name)
    .join_from(Assignment, User)
    .where(Assignment.skill_id == Skill.id)
    .correlate(Skill)
    .scalar_subquery()
)
"""A column for a query of skills: the name of the user whom each one's review is assigned to."""


@dataclass(frozen=True)
class Assigned:
    """Who is to review what waits for a skill."""

    skill: str
    assignee: str | None
    candidates: list[str]
    """The users who may decide on the skill."""


def show_assignment(workspace: Workspace, actor: Actor, name: str) -> Assigned:
    """Return who is to review a skill, and who could."""
    require_person(actor)
    with workspace.db.read() as session:
        return view_of(session, find(session, Skill, name))


def assign(workspace: Workspace, actor: Actor, name: str, to: str | None) -> Assigned:
    """Ask one user to review what waits, or nobody if `to` is empty. The other owners can still decide."""
    with workspace.db.write() as session:
        skill = lock_skill(session, name)
        require_owner(actor, skill.owner, f"assign the review of {name}")
        before = view_of(session, skill)
        user = find_user(session, to) if to else None
        assignee = user.name if user else None
        if assignee == before.assignee:
            return before
        session.execute(delete(Assignment).where(Assignment.skill_id == skill.id))
        if user:
            if not session.scalar(waiting(select(Skill.id)).where(Skill.id == skill.id)):
                raise Refusal("stale_review", f"Nothing of {name} waits for review, so there is nothing to assign.")
            if user.name not in before.candidates:
                raise Refusal("not_a_reviewer", f"{user.name} may not decide on {name}. Choose an owner or an admin.")
            session.add(Assignment(skill_id=skill.id, user_id=user.id))
            announce_assignment(session, skill, user.name, actor.name)
        audit.note_skill(session, actor, "assign", skill, before=before.assignee, after=assignee)
        return Assigned(name, assignee, before.candidates)


def view_of(session: Session, skill: Skill) -> Assigned:
    """Return the view of one skill's assignment."""
    members = select(Membership.user_id).where(Membership.team_id == skill.owner_id)
    owner = select(Owner.user_id).where(Owner.id == skill.owner_id)
    reviewers = select(User.name).where((User.role == Role.ADMIN.value) | User.id.in_(members) | User.id.in_(owner))
    assignee = session.scalar(select(ASSIGNEE).select_from(Skill).where(Skill.id == skill.id))
    return Assigned(skill.name, assignee, list(session.scalars(reviewers.order_by(User.key))))
