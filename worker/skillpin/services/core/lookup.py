"""Finding things by the names that people give."""

import re
from difflib import get_close_matches
from typing import TypeVar

from sqlalchemy import select
from sqlalchemy.orm import Session

from skillpin.domain.common import remedies
from skillpin.errors import Refusal, UsageError
from skillpin.services.core.access import Actor, require_person
from skillpin.services.core.workspace import Workspace
from skillpin_models import Agent, Channel, Credential, Destination, FormerName, Skill, Source

Named = TypeVar("Named", Skill, Source, Credential, Destination, Agent, Channel)

_LISTINGS = {
    Skill: remedies.LIST_SKILLS,
    Source: remedies.LIST_SOURCES,
    Credential: remedies.LIST_CREDENTIALS,
    Destination: remedies.LIST_DESTINATIONS,
    Agent: remedies.LIST_AGENTS,
    Channel: remedies.LIST_CHANNELS,
}
_LONGEST_LABEL = 200


def find(session: Session, table: type[Named], name: str, lock: bool = False) -> Named:
    """Return the row with this name, or refuse and suggest a similar name."""
    query = select(table).where(table.name == name)
    if lock:
        query = query.with_for_update().execution_options(populate_existing=True)
    row = session.scalar(query)
    if row:
        return row
    noun = table.__name__.lower()
    if table is Skill:
        _refuse_former_name(session, name)
    names = list(session.scalars(select(table.name)))
    similar = [other for other in names if other.endswith(f"/{name}")] or get_close_matches(name, names, n=1)
    if similar:
        raise Refusal(f"{noun}_not_found", f"There is no {noun} {name}. Did you mean {similar[0]}?")
    raise Refusal(f"{noun}_not_found", f"There is no {noun} {name}.", _LISTINGS[table])


def _refuse_former_name(session: Session, name: str) -> None:
    present = session.scalar(select(Skill.name).join(FormerName).where(FormerName.name == name))
    if present:
        raise Refusal("skill_not_found", f"The skill {name} was renamed to {present}. Use that name.")


def name_of(session: Session, table: type[Named], row_id: int, fate: str = "removed") -> str:
    """Return the name of the row with this id. `fate` is what the refusal says may have happened to a missing one."""
    name = session.scalar(select(table.name).where(table.id == row_id))
    if name:
        return name
    noun = table.__name__.lower()
    raise Refusal(f"{noun}_not_found", f"There is no {noun} {row_id}. It may have been {fate}.")


def is_taken(session: Session, table: type[Named], name: str) -> bool:
    """Tell whether a row of the table has this name."""
    return session.scalar(select(table.id).where(table.name == name)) is not None


def free_name(session: Session, table: type[Named], wanted: str) -> str:
    """Return `wanted` if it is free, or else the first free one of `wanted-2`, `wanted-3` and so on."""
    stem = wanted[-_LONGEST_LABEL:].lstrip("-") or table.__name__.lower()
    taken = set(session.scalars(select(table.name).where(table.name.startswith(stem, autoescape=True))))
    name = stem
    number = 1
    while name in taken:
        number += 1
        name = f"{stem}-{number}"
    return name


def clean_label(text: str, what: str) -> str:
    """Trim the name of a source, credential, token, destination or owner, and refuse one that is not valid."""
    label = text.strip()
    if not label.isprintable() or not re.fullmatch(rf"[^-(].{{0,{_LONGEST_LABEL - 1}}}", label):
        raise UsageError(
            f"{text!r} cannot name {what}. Use 1 to {_LONGEST_LABEL} printable characters, "
            "beginning with neither - nor (."
        )
    return label


def names_beginning(workspace: Workspace, actor: Actor, noun: str, prefix: str) -> list[str]:
    """List the names of skills, sources, agents or channels that begin with `prefix`, for shell completion."""
    require_person(actor)
    name = {"skill": Skill.name, "source": Source.name, "agent": Agent.name, "channel": Channel.name}[noun]
    with workspace.db.read() as session:
        return sorted(session.scalars(select(name).where(name.startswith(prefix, autoescape=True))))
