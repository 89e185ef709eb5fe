"""A reviewer's own marks: the revisions that they have looked at, and the files that they marked as viewed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from skillpin.domain.review.edits.edit import sign
from skillpin.errors import Refusal
from skillpin.services.core.access import Actor, require_person, require_writer
from skillpin.services.core.database import batches, insert_missing, now
from skillpin.services.core.lookup import find
from skillpin.services.core.workspace import Workspace
from skillpin.services.library.contents import files_of
from skillpin.services.library.pins import find_revision
from skillpin_models import AdoptedPassage, Reading, Skill, ViewedFile


@dataclass(frozen=True)
class Viewed:
    """The files of a diff that the reviewer has marked as viewed."""

    viewed: list[str]


def mark_viewed(
    workspace: Workspace,
    actor: Actor,
    name: str,
    digest: str,
    base: str | None,
    paths: Sequence[str],
    is_viewed: bool = True,
) -> Viewed:
    """Mark files as viewed, or take the marks off, in the diff of `digest` against `base` or else the pin."""
    require_person(actor)
    require_writer(actor)

    def work(session: Session) -> Viewed:
        skill = find(session, Skill, name)
        new = find_revision(session, skill, digest)
        old = skill.pin if skill.approved else None
        if base:
            old = find_revision(session, skill, base)
        signatures = _signatures(session, old, new)
        for path in paths:
            if path not in signatures:
                raise Refusal(
                    "file_not_found", f"This change to {name} does not touch {path}. Name a file of its diff."
                )
            mark = {"skill_id": skill.id, "reviewer": actor.name, "signature": signatures[path]}
            if is_viewed:
                insert_missing(session, ViewedFile, [mark])
            else:
                session.execute(delete(ViewedFile).filter_by(**mark))
        return Viewed(viewed_paths(session, actor, skill, old, new))

    return workspace.db.write_retrying(work)


def viewed_paths(session: Session, actor: Actor, skill: Skill, old: str | None, new: str) -> list[str]:
    """List the files whose diff between two revisions is one that the actor marked as viewed."""
    marks = set(session.scalars(select(ViewedFile.signature).filter_by(skill_id=skill.id, reviewer=actor.name)))
    if not marks:
        return []
    return [path for path, signature in _signatures(session, old, new).items() if signature in marks]


def note_readings(workspace: Workspace, actor: Actor, digests: Mapping[int, str]) -> None:
    """Note that the actor has looked at these revisions, which are given by their skills' ids."""
    if actor.read_only:
        return
    known = select(Reading.skill_id, Reading.digest).where(Reading.reviewer == actor.name)
    unread = set(digests.items())
    with workspace.db.read() as session:
        for batch in batches(digests):
            unread.difference_update(session.execute(known.where(Reading.skill_id.in_(batch))).all())
    common = {"reviewer": actor.name, "at": now()}
    rows = [common | {"skill_id": skill_id, "digest": digest} for skill_id, digest in sorted(unread)]
    if rows:
        key = (Reading, actor.name, frozenset(unread))
        workspace.side_writes.submit(key, lambda session: insert_missing(session, Reading, rows))


def clear_marks(session: Session, skills: Sequence[Skill]) -> None:
    """Drop everyone's marks on these skills, once an adoption has ended their review."""
    for batch in batches([skill.id for skill in skills]):
        session.execute(delete(Reading).where(Reading.skill_id.in_(batch)))
        session.execute(delete(ViewedFile).where(ViewedFile.skill_id.in_(batch)))


def forget_reviewer(session: Session, name: str) -> None:
    """Drop all that a removed user had read, so that nothing is folded for a later user of that name."""
    for table in (Reading, ViewedFile, AdoptedPassage):
        session.execute(delete(table).filter_by(reviewer=name))


def _signatures(session: Session, old: str | None, new: str) -> dict[str, str]:
    """Sign the diff of each file that differs between two revisions."""
    before = {file.path: file for file in files_of(session, old)}
    after = {file.path: file for file in files_of(session, new)}
    changed = (path for path in sorted(before.keys() | after.keys()) if before.get(path) != after.get(path))
    return {path: sign([before.get(path), after.get(path)]) for path in changed}
