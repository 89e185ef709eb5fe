"""Deleting skills and giving them to other owners."""

from collections.abc import Sequence

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from skillpin.errors import Refusal
from skillpin.services import audit
from skillpin.services.database import insert_missing
from skillpin.services.locks import lock_skill, lock_skills, lock_skills_where
from skillpin.services.lookup import clean_label
from skillpin.services.skills import SkillView, view_of
from skillpin.services.workspace import Actor, Workspace
from skillpin_models import Deletion, Skill, Source


def delete_skill(workspace: Workspace, actor: Actor, name: str, reason: str | None = None) -> SkillView:
    with workspace.db.write() as session:
        return remove_skill(session, actor, lock_skill(session, name), reason)


def remove_skill(session: Session, actor: Actor, skill: Skill, reason: str | None) -> SkillView:
    view = view_of(session, skill)
    audit.note_skill(session, actor, "delete", skill, before=skill.pin, reason=reason)
    if skill.source_id:
        insert_missing(
            session,
            Deletion,
            [{"source_id": skill.source_id, "upstream_name": skill.upstream_name, "path": skill.path}],
        )
        rescan_next_time(session, skill.source_id)
    session.delete(skill)
    return view


def rescan_next_time(session: Session, source_id: int) -> None:
    """The source's last report no longer tells the truth, even at the same commit."""
    session.execute(update(Source).where(Source.id == source_id).values(fingerprint=None))


def transfer(
    workspace: Workspace, actor: Actor, names: Sequence[str], to: str, reason: str | None = None
) -> list[SkillView]:
    """An empty `to` means the admins."""
    with workspace.db.write() as session:
        return _give(session, actor, lock_skills(session, names), to, reason)


def transfer_all(workspace: Workspace, actor: Actor, owner: str, to: str, reason: str | None = None) -> list[SkillView]:
    """Their sources go too, or later arrivals would still be theirs. An empty name means the admins."""
    with workspace.db.write() as session:
        theirs = Skill.owner == (owner or None)
        concerned = (Source.owner == (owner or None)) | Source.id.in_(select(Skill.source_id).where(theirs))
        locked = session.scalars(select(Source).where(concerned).order_by(Source.id).with_for_update())
        sources = [source for source in locked if source.owner == (owner or None)]
        skills = lock_skills_where(session, theirs)
        if not sources and not skills:
            raise Refusal(
                "owner_not_found", f"Nothing belongs to {owner or 'the admins'}. `skillpin show SKILL` names its owner."
            )
        for source in sources:
            source.owner = _owner(to)
            audit.note(
                session, actor, "transfer", source=source.name, before=owner or None, after=source.owner, reason=reason
            )
        return _give(session, actor, skills, to, reason)


def _owner(name: str) -> str | None:
    return clean_label(name, "an owner") if name else None


def _give(session: Session, actor: Actor, skills: Sequence[Skill], to: str, reason: str | None) -> list[SkillView]:
    owner = _owner(to)
    for skill in skills:
        if skill.owner != owner:
            audit.note_skill(session, actor, "transfer", skill, before=skill.owner, after=owner, reason=reason)
            skill.owner = owner
    return [view_of(session, skill) for skill in skills]
