"""Deleting skills and giving them to other owners."""

from collections.abc import Sequence

from sqlalchemy import delete, select, update
from sqlalchemy.orm import Session

from skillpin.domain.common import remedies
from skillpin.errors import Refusal
from skillpin.services.core import audit
from skillpin.services.core.access import Actor, require_admin, require_owner
from skillpin.services.core.database import insert_missing
from skillpin.services.core.owners import owned_by, set_owner
from skillpin.services.core.user_names import owner_named
from skillpin.services.core.workspace import Workspace
from skillpin.services.library.locks import lock_skill, lock_skills, lock_skills_where
from skillpin.services.library.past import keep_revisions_of, remember_deletion, retire_name
from skillpin.services.library.review_rules import require_admin_if_strict
from skillpin.services.library.rollout.channel_owners import channels_with, require_mover
from skillpin.services.library.skills import SkillView, view_of
from skillpin.services.library.usage import drop_from_snapshots, require_unused
from skillpin_models import Deletion, Skill, Source


def delete_skill(workspace: Workspace, actor: Actor, name: str, reason: str | None = None) -> SkillView:
    """Delete a skill from the library. Later syncs do not import it again."""
    with workspace.db.write() as session:
        skill = lock_skill(session, name)
        require_owner(actor, skill.owner, f"delete {name}")
        if skill.approved:
            require_admin_if_strict(session, actor, [skill], "delete")
        for channel in channels_with(session, skill):
            require_mover(session, actor, channel, [skill], "delete")
        return remove_skill(session, actor, skill, reason)


def remove_skill(session: Session, actor: Actor, skill: Skill, reason: str | None) -> SkillView:
    """Delete a locked skill in the caller's transaction. Refuse while an agent has it enabled."""
    require_unused(session, skill, "deleted")
    view = view_of(session, skill)
    audit.note_skill(session, actor, "delete", skill, before=skill.pin, reason=reason)
    if skill.source_id:
        insert_missing(
            session,
            Deletion,
            [{"source_id": skill.source_id, "upstream_name": skill.upstream_name, "path": skill.path}],
        )
        rescan_next_time(session, skill.source_id)
    if skill.repository:
        remember_deletion(session, skill)
    if skill.quarantined_at:
        drop_from_snapshots(session, skill)
    retire_name(session, skill.name)
    keep_revisions_of(session, skill)
    session.delete(skill)
    return view


def forget_deletion(session: Session, source_id: int | None, upstream_name: str | None) -> None:
    """Let syncs import a folder again whose skill was deleted."""
    session.execute(delete(Deletion).filter_by(source_id=source_id, upstream_name=upstream_name))


def rescan_next_time(session: Session, source_id: int) -> None:
    """Make the source's next sync scan again, even at the same commit, because its last report is out of date."""
    session.execute(update(Source).where(Source.id == source_id).values(fingerprint=None))


def transfer(
    workspace: Workspace, actor: Actor, names: Sequence[str], to: str, reason: str | None = None
) -> list[SkillView]:
    """Give the named skills to another owner. An empty `to` means the admins."""
    with workspace.db.write() as session:
        skills = lock_skills(session, names)
        for skill in skills:
            require_owner(actor, skill.owner, f"give {skill.name} away")
        require_admin_if_strict(session, actor, skills, "transfer")
        return _give(session, actor, skills, owner_named(session, actor, to), reason)


def transfer_all(workspace: Workspace, actor: Actor, owner: str, to: str, reason: str | None = None) -> list[SkillView]:
    """Give all skills and sources of one owner to another. An empty name means the admins."""
    require_admin(actor, "transfer all of an owner's skills")
    with workspace.db.write() as session:
        if not any(
            session.scalar(select(table.id).where(owned_by(table, owner or None)).limit(1)) for table in (Skill, Source)
        ):
            raise Refusal("owner_not_found", f"Nothing belongs to {owner or 'the admins'}.", remedies.SHOW_OWNER)
        return give_everything(session, actor, owner or None, owner_named(session, actor, to), reason)


def give_everything(
    session: Session, actor: Actor, owner: str | None, to: str | None, reason: str | None
) -> list[SkillView]:
    """Give an owner's skills to another, and their sources too, so that skills that arrive later follow."""
    own_source = owned_by(Source, owner)
    has_own_skills = Source.id.in_(select(Skill.source_id).where(owned_by(Skill, owner)))
    sources = select(Source, own_source).where(own_source | has_own_skills).order_by(Source.id)
    for source, is_own in session.execute(sources.with_for_update()).all():
        if is_own:
            audit.note(session, actor, "transfer", source=source.name, before=source.owner, after=to, reason=reason)
            set_owner(session, source, to)
    return _give(session, actor, lock_skills_where(session, owned_by(Skill, owner)), to, reason)


def _give(
    session: Session, actor: Actor, skills: Sequence[Skill], owner: str | None, reason: str | None
) -> list[SkillView]:
    for skill in skills:
        if skill.owner != owner:
            audit.note_skill(session, actor, "transfer", skill, before=skill.owner, after=owner, reason=reason)
            set_owner(session, skill, owner)
    return [view_of(session, skill) for skill in skills]
