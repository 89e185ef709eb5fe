"""Giving a skill another name, and following a former name to the skill."""

from sqlalchemy import Select, delete, select
from sqlalchemy.orm import Session

from skillpin.services.core import audit
from skillpin.services.core.access import Actor
from skillpin.services.core.database import upsert
from skillpin.services.library.past import retire_name
from skillpin.services.library.review_rules import require_admin_if_strict
from skillpin.services.library.served import Scope
from skillpin_models import FormerName, Skill


def rename_skill(session: Session, actor: Actor, skill: Skill, name: str, reason: str | None) -> None:
    """Give a locked skill a name that is free. Its former name then leads to it."""
    require_admin_if_strict(session, actor, [skill], "rename")
    before = skill.name
    skill.name = name
    retire_name(session, before)
    session.execute(delete(FormerName).filter_by(name=name))
    upsert(session, FormerName, {"name": before, "skill_id": skill.id}, {"skill_id": skill.id})
    audit.note_skill(session, actor, "rename", skill, before=before, after=name, reason=reason)


def renamed_within(session: Session, scope: Scope, former: str | None = None) -> dict[str, str]:
    """Map the former names of the skills in `scope`, or only `former`, to their names there."""
    query = former_names(scope)
    if former is not None:
        query = query.where(FormerName.name == former)
    return dict(session.execute(query).all())


def former_names(scope: Scope) -> Select[str, str]:
    """Select the former names of the skills in `scope`, each with its name there.

    A name that another skill has taken since leads nowhere.
    """
    skill_id, name, _ = scope.subquery().c
    is_free = ~select(Skill.id).where(Skill.name == FormerName.name).exists()
    return select(FormerName.name, name).where(FormerName.skill_id == skill_id, FormerName.name != name, is_free)
