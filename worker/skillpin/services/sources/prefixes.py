"""Renaming a source's skills when its prefix changes. Each keeps its pin and its history."""

from fnmatch import fnmatchcase

from sqlalchemy import select
from sqlalchemy.orm import Session

from skillpin.domain.common.names import LONGEST_NAME
from skillpin.domain.common.units import counted
from skillpin.errors import Refusal
from skillpin.services.core.access import Actor
from skillpin.services.core.database import batches
from skillpin.services.library.locks import lock_skills_where
from skillpin.services.library.names import rename_skill
from skillpin_models import Agent, AgentRule, Skill, Source


def new_names(session: Session, source: Source, prefix: str) -> dict[str, str]:
    """Map the names of a source's skills to those that they get with `prefix`. Refuse unless all of them are free.

    A name that a person chose for a skill stays.
    """
    if prefix == source.prefix:
        return {}
    own = session.execute(select(Skill.name, Skill.upstream_name).filter_by(source_id=source.id).order_by(Skill.name))
    names = {name: f"{prefix}{upstream}" for name, upstream in own if name == f"{source.prefix}{upstream}"}
    for name in names.values():
        if len(name) > LONGEST_NAME:
            raise Refusal(
                "name_too_long", f"The name {name} would be over {LONGEST_NAME} characters. Shorten the prefix."
            )
    for batch in batches(set(names.values()) - set(names)):
        taken = session.scalar(select(Skill.name).where(Skill.name.in_(batch)).order_by(Skill.name).limit(1))
        if taken:
            raise Refusal("name_taken", f"Another skill is named {taken} already. Choose another prefix.")
    return names


def rename_for_prefix(session: Session, actor: Actor, source: Source, prefix: str) -> None:
    """Rename the skills of a locked source that still has its old prefix."""
    skills = {skill.name: skill for skill in lock_skills_where(session, Skill.source_id == source.id)}
    names = new_names(session, source, prefix)
    # `x` can become `a-x` only once the source's own `a-x` has become `a-a-x`.
    for name in sorted(names, key=len, reverse=len(prefix) > len(source.prefix)):
        rename_skill(session, actor, skills[name], names[name], "The prefix of its source changed.")
        session.flush()


def describe_renames(session: Session, names: dict[str, str]) -> list[str]:
    """Return sentences on these renames, and on the rules of agents' sets that then match other skills."""
    if not names:
        return []
    old, new = next(iter(names.items()))
    sentences = [f"The prefix renames {counted(len(names), 'skill')}, such as {old} to {new}. No pin moves."]
    patterns = select(Agent.name, AgentRule.value).join(AgentRule).where(AgentRule.kind == "pattern")
    for agent, pattern in sorted(session.execute(patterns)):
        before = {new for old, new in names.items() if fnmatchcase(old, pattern)}
        after = {new for new in names.values() if fnmatchcase(new, pattern)}
        for verb, skills in (("stops", before - after), ("starts", after - before)):
            if skills:
                matched = f"{counted(len(skills), 'skill')}, such as {min(skills)}"
                sentences.append(f"The pattern {pattern} of the agent {agent} {verb} matching {matched}.")
    return sentences
