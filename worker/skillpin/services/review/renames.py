"""Accepting that a gone skill was renamed upstream."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from skillpin.errors import Refusal
from skillpin.services.core import audit
from skillpin.services.core.access import Actor, require_owner, require_person
from skillpin.services.core.database import Conflict
from skillpin.services.core.lookup import find
from skillpin.services.core.workspace import Workspace
from skillpin.services.library import pins
from skillpin.services.library.locks import lock_skills
from skillpin.services.library.ownership import forget_deletion, remove_skill
from skillpin.services.library.skills import SUCCESSOR, SkillView, view_of
from skillpin.services.review.inheritance import inherit_checks
from skillpin_models import Skill


def accept_rename(
    workspace: Workspace, actor: Actor, name: str, successor: str | None = None, reason: str | None = None
) -> SkillView:
    """Make a gone skill follow the folder of its successor, and stage the difference for review.

    `successor` is the one that the person saw. If another is offered by now, the request is refused.
    """

    def work(session: Session) -> SkillView:
        offered = view_of(session, find(session, Skill, name)).successor
        skill, *newcomers = lock_skills(session, [name, offered] if offered else [name])
        require_owner(actor, skill.owner, f"accept a rename of {name}")
        if view_of(session, skill).successor != offered:
            raise Conflict
        if not newcomers:
            raise Refusal("no_successor", f"No new skill is offered as a rename of {name}. An admin can relink it.")
        if successor not in (None, offered):
            raise Refusal("stale_review", f"The successor of {name} is now {offered}. Look at that one first.")
        _take_over(session, actor, skill, newcomers[0], reason)
        return view_of(session, skill)

    return workspace.db.write_retrying(work)


def predecessor_of(workspace: Workspace, actor: Actor, name: str) -> str | None:
    """Return the name of the gone skill of which this new skill may be a rename."""
    require_person(actor)
    with workspace.db.read() as session:
        offered_to = Skill.successor_id == find(session, Skill, name).id
        return session.scalar(select(Skill.name).where(offered_to, SUCCESSOR.is_not(None)))


def _take_over(session: Session, actor: Actor, skill: Skill, newcomer: Skill, reason: str | None) -> None:
    """Link `skill` to the newcomer's folder, and delete the newcomer."""
    audit.note_skill(session, actor, "accept", skill, before=skill.path, after=newcomer.path, reason=reason)
    skill.upstream_name = newcomer.upstream_name
    skill.path = newcomer.path
    skill.upstream = newcomer.upstream
    skill.successor_id = None
    skill.gone_at = None
    inherit_checks(session, actor, skill, newcomer)
    remove_skill(session, actor, newcomer, f"It is {skill.name}, renamed.")
    forget_deletion(session, skill.source_id, skill.upstream_name)
    pins.restage(session, skill)
