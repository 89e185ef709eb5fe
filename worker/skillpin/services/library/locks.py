"""Locking skills for a person's act, in the order that a sync locks them: sources first, then skills by id."""

from collections.abc import Sequence

from sqlalchemy import ColumnElement, select
from sqlalchemy.orm import Session

from skillpin.services.core.database import Conflict
from skillpin.services.core.lookup import find
from skillpin_models import Skill, Source


def lock_skills_where(session: Session, which: ColumnElement[bool]) -> Sequence[Skill]:
    """Lock the skills that match `which`, after their sources, and return them by id.

    Even an act that leaves the source alone needs its row, because PostgreSQL locks it to check the foreign key.
    """
    is_their_source = Source.id.in_(select(Skill.source_id).where(which))
    sources = session.scalars(select(Source.id).where(is_their_source).order_by(Source.id).with_for_update()).all()
    query = select(Skill).where(which).order_by(Skill.id).with_for_update()
    skills = session.scalars(query.execution_options(populate_existing=True)).all()
    if {skill.source_id for skill in skills} - {None, *sources}:
        raise Conflict
    return skills


def lock_skills(session: Session, names: Sequence[str]) -> list[Skill]:
    """Lock the named skills, and return them in the order of `names`. Refuse an unknown name."""
    locked = {skill.name: skill for skill in lock_skills_where(session, Skill.name.in_(names))}
    for name in names:
        if name not in locked:
            find(session, Skill, name)  # Refuses, with advice, unless the skill has only just arrived.
            raise Conflict
    return [locked[name] for name in names]


def lock_skill(session: Session, name: str) -> Skill:
    """Lock the named skill and return it. Refuse an unknown name."""
    return lock_skills(session, [name])[0]
