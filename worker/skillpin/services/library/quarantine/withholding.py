"""Withholding every revision that holds a quarantined skill's instructions, such as a twin or an enclosing skill.

They are listed when the quarantine begins and when a pin moves, so an outlet only has to look a digest up.
"""

from collections import defaultdict
from collections.abc import Collection

from sqlalchemy import delete, func, select, union
from sqlalchemy.orm import Session

from skillpin.domain.common import remedies
from skillpin.domain.common.limits import Limits
from skillpin.domain.review.quarantined_content import Quarantined
from skillpin.domain.skill.revision import File
from skillpin.errors import Refusal
from skillpin.services.core.database import advisory_lock, batches, insert_missing
from skillpin.services.library.contents import Pair, files_by_digest, in_batches_of_content
from skillpin.services.library.past import IN_FORCE
from skillpin.services.library.quarantine.content import content_of, read_texts
from skillpin_models import Pin, Quarantine, RevisionFile, Skill, SnapshotSkill, WithheldRevision

_LOCK = "withholding"
"""A new quarantine takes it alone and moving pins share it, so that neither overlooks the other."""
_FILES_AT_ONCE = 200

WITHHELD_WITH = (
    select(Quarantine.skill)
    .join(WithheldRevision)
    .where(WithheldRevision.digest == Skill.pin, Quarantine.skill_id.is_distinct_from(Skill.id))
    .order_by(Quarantine.id.desc())
    .limit(1)
    .correlate(Skill)
    .scalar_subquery()
)
"""The name of another, quarantined skill whose instructions a skill's pin holds."""


def holders_of(session: Session, limits: Limits, content: Quarantined) -> set[str]:
    """Return the digests of the present and former pins that hold these instructions."""
    ever_pinned = union(select(Pin.digest), select(SnapshotSkill.digest))
    may_hold = func.lower(RevisionFile.path).endswith("skill.md") | (RevisionFile.sha256 == content.manifest.sha256)
    columns = select(RevisionFile.digest, RevisionFile.path, RevisionFile.mode, RevisionFile.sha256, RevisionFile.size)
    rows = session.execute(columns.where(RevisionFile.digest.in_(ever_pinned), may_hold))
    candidates = [(digest, File._make(file)) for digest, *file in rows]
    holders: set[str] = set()
    for batch in batches(candidates, _FILES_AT_ONCE):
        read = read_texts(session, [file for _, file in batch])
        holders.update(digest for digest, file in batch if content.is_held_by(file, read, limits))
    return holders


def withhold_holders(session: Session, limits: Limits, quarantine: Quarantine) -> None:
    """Withhold the revision of a new quarantine, and every revision that holds its instructions."""
    advisory_lock(session, _LOCK)
    holders = holders_of(session, limits, content_of(session, limits, quarantine.digest))
    _withhold(session, quarantine, holders | {quarantine.digest})


def withhold_new_pins(session: Session, moves: Collection[Pair]) -> None:
    """Decide afresh whether revisions that are being pinned are withheld. Each comes after the pin that it replaces.

    A quarantine that has ended applies only if it withheld that pin. Otherwise the gates had the content acknowledged.
    """
    advisory_lock(session, _LOCK, shared=True)
    digests = {digest for _, digest in moves}
    exposed = _exposed_to_quarantines(session, moves)
    for batch in batches(digests):
        session.execute(delete(WithheldRevision).where(WithheldRevision.digest.in_(batch)))
    if not exposed:
        return
    limits = Limits()
    contents = {quarantine: content_of(session, limits, quarantine.digest) for quarantine in exposed}
    holders = defaultdict(list)
    for revisions in in_batches_of_content(files_by_digest(session, digests)):
        read = read_texts(session, [file for files in revisions.values() for file in files])
        for quarantine, content in contents.items():
            for digest in revisions.keys() & exposed[quarantine]:
                if any(content.is_held_by(file, read, limits) for file in revisions[digest]):
                    holders[quarantine].append(digest)
    for quarantine, withheld in holders.items():
        _withhold(session, quarantine, withheld)


def _exposed_to_quarantines(session: Session, moves: Collection[Pair]) -> dict[Quarantine, set[str]]:
    """Return each quarantine that applies to any of the new pins, with the digests of those."""
    quarantines = session.execute(select(Quarantine, IN_FORCE).where(~Quarantine.cleared)).all()
    if not quarantines:
        return {}
    withheld = set(session.execute(select(WithheldRevision.quarantine_id, WithheldRevision.digest)).all())
    exposed = {
        quarantine: {digest for before, digest in moves if in_force or (quarantine.id, before) in withheld}
        for quarantine, in_force in quarantines
    }
    return {quarantine: digests for quarantine, digests in exposed.items() if digests}


def stop_withholding(session: Session, digest: str) -> None:
    """Serve a revision again that was withheld by quarantines which have ended."""
    ended = select(Quarantine.id).where(~IN_FORCE)
    session.execute(delete(WithheldRevision).filter_by(digest=digest).where(WithheldRevision.quarantine_id.in_(ended)))


def deleted_after_quarantine(session: Session) -> set[str]:
    """Return the names of deleted skills whose quarantined revision was never released, unless a skill has it now."""
    query = select(Quarantine.skill).where(Quarantine.skill_id.is_(None), ~Quarantine.cleared)
    return set(session.scalars(query.where(Quarantine.skill.not_in(select(Skill.name).where(Skill.approved)))))


def require_not_withheld(session: Session, skill: Skill) -> None:
    """Refuse a skill that is in quarantine, or that is withheld with another which is."""
    if skill.quarantined_at:
        raise Refusal("quarantined", f"{skill.name} is in quarantine.", remedies.RELEASE.about(skill=skill.name))
    query = select(Quarantine.skill, IN_FORCE).join(WithheldRevision).where(WithheldRevision.digest == skill.pin)
    row = session.execute(query.order_by(IN_FORCE.desc()).limit(1)).first()
    if row:
        origin, in_force = row
        cause = f"{skill.name} is withheld, because it holds the quarantined instructions of {origin}."
        raise Refusal("quarantined", cause, remedies.RELEASE.about(skill=origin if in_force else skill.name))


def _withhold(session: Session, quarantine: Quarantine, digests: Collection[str]) -> None:
    rows = [{"digest": digest, "quarantine_id": quarantine.id} for digest in sorted(digests)]
    insert_missing(session, WithheldRevision, rows)
