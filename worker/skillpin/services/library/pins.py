"""The only code that gives a skill a pin, moves one, or stages an update."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from sqlalchemy import delete, select, update
from sqlalchemy.orm import Session

from skillpin.domain.common import remedies
from skillpin.domain.common.text import folded
from skillpin.domain.review.standing import SkillState, Standing, UpdateState, settle, withdraw
from skillpin.domain.skill.revision import match_digest
from skillpin.errors import Refusal
from skillpin.services.core import audit
from skillpin.services.core.access import Actor
from skillpin.services.core.database import batches, insert_rows, now
from skillpin.services.core.owners import set_owner
from skillpin.services.library.library_id import ensure_library_id
from skillpin.services.library.withholding import withhold_new_pins
from skillpin.services.notices.events import announce_staged
from skillpin_models import AuditEntry, Pin, Rejection, Revision, Skill, Source, Update

IS_PENDING = Update.state == UpdateState.PENDING.value


class Newcomer(NamedTuple):
    """A folder upstream that is about to become a skill of the library."""

    name: str
    upstream_name: str
    path: str
    digest: str


def add_skills(
    session: Session, actor: Actor, source: Source, commit: str, newcomers: Sequence[Newcomer], approved: bool
) -> None:
    """Add a source's new skills, each pinned to the revision that it arrives with.

    Rows are inserted in name order, so that two sources that claim the same names cannot deadlock.
    """
    if not newcomers:
        return
    ensure_library_id(session)
    at = now()
    action = "import" if approved else "arrive"
    common = {"source_id": source.id, "repository": source.repository, "owner_id": source.owner_id}
    common |= {"approved": approved, "state": SkillState.CURRENT.value, "pin_commit": commit}
    rows = [
        {"name": name, "upstream_name": upstream_name, "path": path, "pin": digest, "upstream": digest}
        for name, upstream_name, path, digest in sorted(newcomers)
    ]
    descriptions = _folded_descriptions(session, {new.digest for new in newcomers})
    for row in rows:
        row["folded_description"] = descriptions[row["pin"]]
    insert_rows(session, Skill, [row | common | {"created_at": at} for row in rows])
    ids = dict(session.execute(select(Skill.name, Skill.id).where(Skill.source_id == source.id)).all())
    pins = [
        {
            "skill_id": ids[new.name],
            "digest": new.digest,
            "commit": commit,
            "action": action,
            "actor": actor.name,
            "at": at,
        }
        for new in newcomers
    ]
    insert_rows(session, Pin, pins)
    if approved:
        withhold_new_pins(session, {new.digest for new in newcomers})
    entries = [
        audit.entry(actor, action, skill_id=ids[new.name], skill=new.name, source=source.name, after=new.digest)
        for new in newcomers
    ]
    insert_rows(session, AuditEntry, entries)


def add_local_skill(
    session: Session, actor: Actor, name: str, owner: str | None, digest: str, reason: str | None
) -> Skill:
    """Add a skill that has no repository, pinned to `digest` and approved."""
    skill = Skill(name=name, approved=False, state=SkillState.CURRENT.value, pin=digest, created_at=now())
    set_owner(session, skill, owner)
    ensure_library_id(session)
    session.add(skill)
    session.flush()
    move_pin(session, actor, skill, digest, None, "create", reason)
    return skill


def move_pin(
    session: Session, actor: Actor, skill: Skill, digest: str, commit: str | None, action: str, reason: str | None
) -> None:
    """Move a skill's pin to `digest`, approve the skill, and record who did it and why.

    This is the only place where a pin moves, and no sync calls it. The caller has locked the skill.
    """
    audit.note_skill(
        session, actor, action, skill, before=skill.pin if skill.approved else None, after=digest, reason=reason
    )
    session.add(
        Pin(skill_id=skill.id, digest=digest, commit=commit, action=action, actor=actor.name, reason=reason, at=now())
    )
    session.execute(delete(Rejection).where(Rejection.skill_id == skill.id, Rejection.digest == digest))
    withhold_new_pins(session, [digest], before=skill.pin if skill.approved else None)
    skill.folded_description = _folded_descriptions(session, [digest])[digest]
    skill.pin = digest
    skill.pin_commit = commit
    skill.approved = True
    restage(session, skill)


def _folded_descriptions(session: Session, digests: Collection[str]) -> dict[str, str]:
    query = select(Revision.digest, Revision.description)
    return {
        digest: folded(description)
        for batch in batches(digests)
        for digest, description in session.execute(query.where(Revision.digest.in_(batch)))
    }


def restage(session: Session, skill: Skill) -> None:
    """Work out again what waits for review after a person's act, from what upstream held at the last good scan."""
    pending = session.scalar(select(Update.digest).where(Update.skill_id == skill.id, IS_PENDING))
    if skill.upstream:
        rejected = set(session.scalars(select(Rejection.digest).where(Rejection.skill_id == skill.id)))
        standing = settle(skill.pin, skill.upstream, pending, rejected)
    else:
        standing = withdraw(SkillState(skill.state), pending)
    skill.state = standing.state.value
    commit = session.scalar(select(Source.commit).where(Source.id == skill.source_id))
    apply_standings(session, {skill.id: standing}, commit)
    if standing.stage:
        announce_staged(session, skill, standing.stage)


def apply_standings(session: Session, standings: Mapping[int, Standing], commit: str | None) -> None:
    """Close and stage updates, for any number of skills in a few statements."""
    closing = defaultdict(list)
    for skill_id, standing in standings.items():
        if standing.close:
            closing[standing.close.value].append(skill_id)
    at = now()
    for state, skill_ids in closing.items():
        for batch in batches(skill_ids):
            session.execute(
                update(Update).where(Update.skill_id.in_(batch), IS_PENDING).values(state=state, closed_at=at)
            )
    pending = {"commit": commit, "state": UpdateState.PENDING.value, "staged_at": at}
    staged = [
        {"skill_id": id, "digest": standing.stage, **pending} for id, standing in standings.items() if standing.stage
    ]
    insert_rows(session, Update, staged)


def known_digest(session: Session, skill: Skill, given: str) -> str | None:
    """Find the digest that `given` abbreviates, among all that the skill was ever pinned to or offered."""
    pinned = select(Pin.digest).where(Pin.skill_id == skill.id)
    staged = select(Update.digest).where(Update.skill_id == skill.id)
    return match_digest(given, session.scalars(pinned.union(staged)))


def find_revision(session: Session, skill: Skill, given: str) -> str:
    """Return the digest of the skill's revision that `given` abbreviates, or refuse."""
    digest = known_digest(session, skill, given)
    if digest:
        return digest
    cause = f"{skill.name} has no revision {given}."
    raise Refusal("revision_not_found", cause, remedies.LIST_REVISIONS.about(skill=skill.name))
