"""Giving a source's skills the owners that its CODEOWNERS file names.

The file is upstream's text, so only the version that an admin has applied ever sets an owner.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from skillpin.domain.skill.tree import join
from skillpin.domain.sources.address import Provider
from skillpin.domain.sources.code_owners import CodeOwners, Document
from skillpin.services.core import audit
from skillpin.services.core.access import Actor
from skillpin.services.core.aliases import owners_by_handle
from skillpin.services.core.database import batches, insert_rows
from skillpin.services.core.owners import find_or_add_owner
from skillpin_models import AuditEntry, CodeOwnersFile, Skill, Source

_MOST_NAMED = 10


@dataclass(frozen=True)
class OwnerChange:
    """A skill whose owner differs from the one that CODEOWNERS names."""

    id: int
    skill: str
    owner: str | None
    new_owner: str | None
    handles: list[str]
    """Who owns its SKILL.md. The first that is someone's alias wins, or else the source's owner stands in."""


@dataclass(frozen=True)
class Suggestion:
    """What applying a CODEOWNERS file would do."""

    changes: list[OwnerChange]
    unmatched: list[str]
    """The handles of the source's skills that are nobody's alias."""


def record_code_owners(
    session: Session, actor: Actor, source: Source, found: Document, arrived: Collection[str]
) -> list[str]:
    """Store the file that a sync has found, give the skills that `arrived` their owners, and return any warnings.

    The first sync after an admin has switched CODEOWNERS on applies the file to every skill of the locked source.
    """
    stored = session.get(CodeOwnersFile, source.id)
    is_first = stored is None
    if stored is None:
        stored = CodeOwnersFile(source_id=source.id, applied_path=found.path, applied_text=found.text)
        session.add(stored)
    stored.path, stored.text = found
    applied = Document(stored.applied_path, stored.applied_text)
    warnings = []
    if is_first and not found.path:
        warnings.append("The repository has no CODEOWNERS file, so no owner was set by one.")
    if is_first or arrived:
        suggestion = suggest(session, source, applied, applied, None if is_first else set(arrived))
        change_owners(session, actor, source, suggestion.changes)
        if suggestion.unmatched:
            warnings.append(_unmatched_warning(suggestion.unmatched))
    if found != applied:
        warnings.append("CODEOWNERS has changed. The owners stay as they are until an admin applies it.")
    return warnings


def suggest(
    session: Session, source: Source, document: Document, applied: Document, only: Collection[str] | None = None
) -> Suggestion:
    """Work out what `document` would change. A skill keeps its owner if neither it nor `applied` names any."""
    rules = CodeOwners(document, Provider(source.provider))
    former_rules = rules if applied == document else CodeOwners(applied, Provider(source.provider))
    skills = select(Skill.id, Skill.name, Skill.path, Skill.owner).where(Skill.source_id == source.id)
    named = []
    for skill in session.execute(skills.order_by(Skill.name)):
        if only is not None and skill.name not in only:
            continue
        file = join(skill.path, "SKILL.md")
        handles = rules.handles_of(file)
        if handles or former_rules.handles_of(file):
            named.append((skill, handles))
    all_handles = {handle for _, handles in named for handle in handles}
    owners = owners_by_handle(session, all_handles)
    changes = []
    for skill, handles in named:
        new_owner = next((owners[handle] for handle in handles if handle in owners), source.owner)
        if new_owner != skill.owner:
            changes.append(OwnerChange(skill.id, skill.name, skill.owner, new_owner, handles))
    return Suggestion(changes, sorted(all_handles - owners.keys()))


def change_owners(session: Session, actor: Actor, source: Source, changes: Sequence[OwnerChange]) -> None:
    """Transfer skills of a locked source, with one statement for each new owner."""
    by_owner = defaultdict(list)
    for change in changes:
        by_owner[change.new_owner].append(change.id)
    for owner, skill_ids in by_owner.items():
        owner_id = find_or_add_owner(session, owner).id if owner else None
        for batch in batches(skill_ids):
            session.execute(update(Skill).where(Skill.id.in_(batch)).values(owner_id=owner_id))
    common = {"source": source.name, "reason": "By CODEOWNERS."}
    entries = [
        audit.entry(
            actor, "transfer", skill_id=one.id, skill=one.skill, before=one.owner, after=one.new_owner, **common
        )
        for one in changes
    ]
    insert_rows(session, AuditEntry, entries)


def _unmatched_warning(handles: Sequence[str]) -> str:
    named = ", ".join(handle[:100] for handle in handles[:_MOST_NAMED])
    if len(handles) > _MOST_NAMED:
        named += ", and more"
    return (
        f"These handles in CODEOWNERS are no user's or team's alias: {named}. "
        "The source's owner stands in for a skill that has no other. Add the aliases, then apply CODEOWNERS again."
    )
