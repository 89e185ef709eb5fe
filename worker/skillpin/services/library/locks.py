"""Locking skills for a person's act, in the order that a sync locks them: sources first, then skills by id."""

from collections.abc import Sequence

from sqlalchemy import ColumnElement, select
from sqlalchemy.orm import Session

from skillpin.services.core.database import Conflict
from skillpin.services.core.lookup import find
from skillpin_models import Skill, Source


def lock_skills_where(session: Session, which: ColumnElement[bool]) -> Sequence[Skill]:
    """Even an act that leaves the source alone needs its row: PostgreSQL locks it to check the foreign key."""
    theirs = Source.id.in_(select(Skill.source_id).where(which))
    sources = session.scalars(select(Source.id).where(theirs).order_by(Source.id).with_for_update()).all()
    query = select(Skill).where(which).order_by(Skill.id).with_for_update()
    skills = session.scalars(query.execution_options(populate_existing=True)).all()
    if {skill.source_id for skill in skills} - {None, *sources}:
        raise Conflict
    return skills


def lock_skills(session: Session, names: Sequence[str]) -> list[Skill]:
    """In the order of `names`."""
    locked = {skill.name: skill for skill in lock_skills_where(session, Skill.name.in_(names))}
    for name in names:
        if name not in locked:
            find(session, Skill, name)  # Refuses, with advice, unless the skill has only just arrived.
            raise Conflict
    return [locked[name] for name in names]


def lock_skill(session: Session, name: str) -> Skill:
    return lock_skills(session, [name])[0]
