"""Facts about the library's past that later decisions need. The audit trail is only a record, and is never asked."""

from collections.abc import Collection

from sqlalchemy import delete, exists, select, update
from sqlalchemy.orm import Session

from skillpin.services.core.database import batches, insert_missing, upsert
from skillpin_models import (
    DeletedSkill,
    KeptRevision,
    Pin,
    Quarantine,
    RefusedRevision,
    RetiredName,
    Skill,
    Verdict,
    WithheldRevision,
)

IN_FORCE = exists().where(Skill.id == Quarantine.skill_id, Skill.quarantined_at.is_not(None)).correlate(Quarantine)
"""The quarantine's skill is in quarantine now: it was neither released nor deleted."""


def retire_name(session: Session, name: str) -> None:
    """Note that a skill gave up this name, by being deleted or renamed."""
    insert_missing(session, RetiredName, [{"name": name}])


def retired_names(session: Session) -> set[str]:
    """Return every name that a skill has given up. Another skill may have it now."""
    return set(session.scalars(select(RetiredName.name)))


def remember_refusal(session: Session, digest: str) -> None:
    """Note that a person rejected this revision, or rolled back from it."""
    insert_missing(session, RefusedRevision, [{"digest": digest}])


def refused_digests(session: Session, digests: Collection[str]) -> set[str]:
    """Return those of `digests` that a person once rejected or rolled back from."""
    refused: set[str] = set()
    for batch in batches(digests):
        refused.update(session.scalars(select(RefusedRevision.digest).where(RefusedRevision.digest.in_(batch))))
    return refused


def keep_revisions_of(session: Session, skill: Skill) -> None:
    """Protect from clean-up what a skill had pinned or checked, before the skill is deleted."""
    pinned = select(Pin.digest).where(Pin.skill_id == skill.id)
    checked = select(Verdict.digest).where(Verdict.skill_id == skill.id)
    keep_revisions(session, session.scalars(pinned.union(checked)).all())


def keep_revisions(session: Session, digests: Collection[str]) -> None:
    """Protect these revisions from clean-up for good."""
    insert_missing(session, KeptRevision, [{"digest": digest} for digest in sorted(set(digests))])


def clear_quarantines(session: Session, *digests: str) -> None:
    """Note that a person has released these revisions, or knowingly pinned them. A quarantine in force stays."""
    cleared = select(Quarantine.id).where(Quarantine.cleared)
    for batch in batches(digests):
        session.execute(update(Quarantine).where(Quarantine.digest.in_(batch), ~IN_FORCE).values(cleared=True))
        session.execute(delete(WithheldRevision).where(WithheldRevision.quarantine_id.in_(cleared)))


def remember_deletion(session: Session, skill: Skill) -> None:
    """Note that a skill of a repository is deleted. This outlasts the source."""
    last_seen = {"path": skill.path, "digest": skill.pin}
    key = {"repository": skill.repository, "upstream_name": skill.upstream_name}
    upsert(session, DeletedSkill, key | last_seen, last_seen)
