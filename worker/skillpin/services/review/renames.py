"""Accepting that a gone skill was renamed upstream."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from skillpin.errors import Refusal
from skillpin.services.core import audit
from skillpin.services.core.access import Actor, require_owner, require_person
from skillpin.services.core.database import Conflict, insert_missing
from skillpin.services.core.lookup import find
from skillpin.services.core.workspace import Workspace
from skillpin.services.library import pins
from skillpin.services.library.locks import lock_skills
from skillpin.services.library.names import rename_skill
from skillpin.services.library.ownership import forget_deletion
from skillpin.services.library.skills import SUCCESSOR, SkillView, view_of
from skillpin.services.review.renaming.newcomers import absorb_newcomer
from skillpin_models import RevisionOrigin, Skill


def accept_rename(
    workspace: Workspace,
    actor: Actor,
    name: str,
    successor: str | None = None,
    reason: str | None = None,
    take_name: bool = False,
) -> SkillView:
    """Make a gone skill follow the folder of its successor, and stage the difference for review."""

    def work(session: Session) -> SkillView:
        skill, newcomer = lock_rename(session, actor, name, successor)
        take_over(session, actor, skill, newcomer, reason, take_name)
        return view_of(session, skill)

    return workspace.db.write_retrying(work)


def lock_rename(session: Session, actor: Actor, name: str, successor: str | None) -> tuple[Skill, Skill]:
    """Lock a gone skill and its successor, for the gone skill's owner.

    `successor` is the one that the person saw. If another is offered by now, the request is refused.
    """
    offered = view_of(session, find(session, Skill, name)).successor
    skill, *newcomers = lock_skills(session, [name, offered] if offered else [name])
    require_owner(actor, skill.owner, f"accept a rename of {name}")
    if view_of(session, skill).successor != offered:
        raise Conflict
    if not newcomers:
        raise Refusal("no_successor", f"No new skill is offered as a rename of {name}. An admin can relink it.")
    if successor not in (None, offered):
        raise Refusal("stale_review", f"The successor of {name} is now {offered}. Look at that one first.")
    return skill, newcomers[0]


def predecessor_of(workspace: Workspace, actor: Actor, name: str) -> str | None:
    """Return the name of the gone skill of which this new skill may be a rename."""
    require_person(actor)
    with workspace.db.read() as session:
        offered_to = Skill.successor_id == find(session, Skill, name).id
        return session.scalar(select(Skill.name).where(offered_to, SUCCESSOR.is_not(None)))


def take_over(
    session: Session,
    actor: Actor,
    skill: Skill,
    newcomer: Skill,
    reason: str | None,
    take_name: bool,
    announce: bool = True,
) -> None:
    """Link `skill` to the newcomer's folder, and delete the newcomer. `announce` notifies of what that stages."""
    audit.note_skill(session, actor, "accept", skill, before=skill.path, after=newcomer.path, reason=reason)
    skill.upstream_name = newcomer.upstream_name
    skill.path = newcomer.path
    skill.upstream = newcomer.upstream
    skill.successor_id = None
    skill.gone_at = None
    _carry_origins(session, skill, newcomer)
    absorb_newcomer(session, actor, skill, newcomer, f"It is {skill.name}, renamed.")
    forget_deletion(session, skill.source_id, skill.upstream_name)
    if take_name:
        session.flush()  # The newcomer must have let go of the name.
        rename_skill(session, actor, skill, newcomer.name, reason)
    pins.restage(session, skill, announce=announce)


def _carry_origins(session: Session, skill: Skill, newcomer: Skill) -> None:
    """Give the skill what syncs saw of the newcomer's revisions, since the policy's gates judge by that."""
    origins = select(RevisionOrigin.__table__).where(RevisionOrigin.skill_id == newcomer.id)
    rows = [{**row, "skill_id": skill.id} for row in session.execute(origins).mappings()]
    insert_missing(session, RevisionOrigin, rows)
