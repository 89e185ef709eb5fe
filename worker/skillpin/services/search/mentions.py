"""Finding which skills mention each other by name."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass

from sqlalchemy import select
from sqlalchemy.orm import Session

from skillpin.domain.search.mentions import candidates
from skillpin.services.core.access import Actor, require_person
from skillpin.services.core.database import DatabaseFailure, batches
from skillpin.services.core.lookup import find
from skillpin.services.core.workspace import Workspace
from skillpin.services.library.pins import find_revision
from skillpin.services.search.documents import EVERY_PIN, IS_OF_PIN, read_texts, searchable_files
from skillpin.services.search.indexing import catch_up, index_one_segment
from skillpin_models import MentionCandidates, SearchDocument, Skill

_INDEXED_IN_PASSING = 50
_OF_PINS = (
    select(Skill.name, MentionCandidates.names)
    .join(SearchDocument, IS_OF_PIN)
    .join(MentionCandidates, MentionCandidates.document_id == SearchDocument.id)
)


@dataclass(frozen=True)
class Mentions:
    """The skills that one skill mentions, and those that mention it."""

    uses: list[str]
    used_by: list[str]
    """Of the pins that are indexed so far."""


def mentions_of(workspace: Workspace, actor: Actor, name: str, digest: str | None = None) -> Mentions:
    """Find the skills that a skill mentions and that mention it. `digest` picks a revision other than the pin."""
    require_person(actor)
    with suppress(DatabaseFailure):
        index_one_segment(workspace.impatient(), EVERY_PIN, _INDEXED_IN_PASSING)
    with workspace.db.read() as session:
        skill = find(session, Skill, name)
        revision = find_revision(session, skill, digest) if digest else skill.pin
        mentioned = _candidates_in(session, revision)
        mentioning = select(MentionCandidates.document_id).where(MentionCandidates.names.contains(f" {name} "))
        users = session.scalars(
            select(Skill.name).join(SearchDocument, IS_OF_PIN).where(SearchDocument.id.in_(mentioning))
        ).all()
        # A skill that was imported under another name still calls itself by its own.
        uses = _in_library(session, mentioned) - {name, skill.upstream_name}
        namesakes = session.scalars(select(Skill.name).where(Skill.upstream_name == name))
        return Mentions(sorted(uses), sorted(set(users) - {name, *namesakes}))


def missing_mentions(workspace: Workspace, names: Collection[str]) -> dict[str, list[str]]:
    """For each of these skills, list the library's skills that it mentions and that are not among them."""
    mentioned: dict[str, set[str]] = {}
    for batch in batches(names):
        with suppress(DatabaseFailure):
            catch_up(workspace.impatient(), EVERY_PIN.where(Skill.name.in_(batch)))
        with workspace.db.read() as session:
            rows = session.execute(_OF_PINS.add_columns(Skill.upstream_name).where(Skill.name.in_(batch)))
            mentioned |= {name: set(listed.split()) - {own} for name, listed, own in rows}
            not_indexed = select(Skill).where(Skill.name.in_(set(batch) - mentioned.keys()))
            for skill in session.scalars(not_indexed).all():
                mentioned[skill.name] = _candidates_in(session, skill.pin) - {skill.upstream_name}
    with workspace.db.read() as session:
        absent = _in_library(session, set().union(*mentioned.values()).difference(names))
    return {name: sorted(mentioned.get(name, set()) & absent) for name in names}


def _candidates_in(session: Session, digest: str) -> set[str]:
    return candidates(read_texts(session, searchable_files(session, [digest]))[digest])


def _in_library(session: Session, names: Collection[str]) -> set[str]:
    query = select(Skill.name)
    return {found for batch in batches(names) for found in session.scalars(query.where(Skill.name.in_(batch)))}
