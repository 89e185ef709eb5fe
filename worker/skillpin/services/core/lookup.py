"""Finding things by the names that people give."""

import re
from difflib import get_close_matches
from typing import TypeVar

from sqlalchemy import select
from sqlalchemy.orm import Session

from skillpin.domain.common import remedies
from skillpin.errors import Refusal, UsageError
from skillpin_models import Agent, Credential, Destination, Skill, Source

Named = TypeVar("Named", Skill, Source, Credential, Destination, Agent)

_LISTINGS = {
    Skill: remedies.LIST_SKILLS,
    Source: remedies.LIST_SOURCES,
    Credential: remedies.LIST_CREDENTIALS,
    Destination: remedies.LIST_DESTINATIONS,
    Agent: remedies.LIST_AGENTS,
}
_LONGEST_LABEL = 200


def find(session: Session, table: type[Named], name: str, lock: bool = False) -> Named:
    query = select(table).where(table.name == name)
    row = session.scalar(query.with_for_update().execution_options(populate_existing=True) if lock else query)
    if row:
        return row
    noun = table.__name__.lower()
    names = list(session.scalars(select(table.name)))
    close = [other for other in names if other.endswith(f"/{name}")] or get_close_matches(name, names, n=1)
    if close:
        raise Refusal(f"{noun}_not_found", f"There is no {noun} {name}. Did you mean {close[0]}?")
    raise Refusal(f"{noun}_not_found", f"There is no {noun} {name}.", _LISTINGS[table])


def name_of(session: Session, table: type[Named], row_id: int, fate: str = "removed") -> str:
    if name := session.scalar(select(table.name).where(table.id == row_id)):
        return name
    noun = table.__name__.lower()
    raise Refusal(f"{noun}_not_found", f"There is no {noun} {row_id}. It may have been {fate}.")


def is_taken(session: Session, table: type[Named], name: str) -> bool:
    return session.scalar(select(table.id).where(table.name == name)) is not None


def free_name(session: Session, table: type[Named], wanted: str) -> str:
    """`wanted`, or the first of `wanted-2`, `wanted-3`, ... that is free."""
    stem = wanted[-_LONGEST_LABEL:].lstrip("-") or table.__name__.lower()
    taken = set(session.scalars(select(table.name).where(table.name.startswith(stem, autoescape=True))))
    name, number = stem, 1
    while name in taken:
        number += 1
        name = f"{stem}-{number}"
    return name


def clean_label(text: str, what: str) -> str:
    """A name for a source, a credential or an owner."""
    label = text.strip()
    if not label.isprintable() or not re.fullmatch(rf"[^-(].{{0,{_LONGEST_LABEL - 1}}}", label):
        raise UsageError(
            f"{text!r} cannot name {what}. Use 1 to {_LONGEST_LABEL} printable characters, "
            "beginning with neither - nor (."
        )
    return label


def names_beginning(session: Session, noun: str, prefix: str) -> list[str]:
    name = {"skill": Skill.name, "source": Source.name, "agent": Agent.name}[noun]
    return sorted(session.scalars(select(name).where(name.startswith(prefix, autoescape=True))))
