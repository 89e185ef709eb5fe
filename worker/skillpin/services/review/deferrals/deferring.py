"""Muting a skill, snoozing what waits, and bringing either back. No pin moves here."""

from collections.abc import Mapping, Sequence
from datetime import UTC, date, datetime, time

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from skillpin.domain.common import remedies
from skillpin.errors import Refusal, UsageError
from skillpin.services.core import audit
from skillpin.services.core.access import Actor, require_owner
from skillpin.services.core.database import now, upsert
from skillpin.services.core.workspace import Workspace
from skillpin.services.library.locks import lock_skills
from skillpin.services.library.pins import known_digest
from skillpin.services.library.reach import reach_of
from skillpin.services.review.deferrals.rows import Deferred, deferrals_of
from skillpin.services.review.queue_rows import WAITING_DIGEST, waiting
from skillpin.services.review.renaming.offers import predecessors
from skillpin_models import Deferral, Skill, Update


def mute(workspace: Workspace, actor: Actor, names: Sequence[str], reason: str | None = None) -> list[Deferred]:
    """Keep unused skills out of the queue and out of notices, until something uses them."""

    def work(session: Session) -> list[Deferred]:
        skills = _lock_own(session, actor, names, "mute")
        _refuse_renames(session, skills)
        reaches = reach_of(session, names)
        for skill in skills:
            reach = reaches[skill.name]
            if reach.is_used:
                cause = f"{skill.name} is in use ({reach.summary}), so it cannot be muted."
                raise Refusal("skill_in_use", f"{cause} Snooze its update instead.")
            _store(session, actor, skill, muted=True)
            audit.note_skill(session, actor, "mute", skill, reason=reason)
        return list(deferrals_of(session, names).values())

    return workspace.db.write_retrying(work)


def snooze(
    workspace: Workspace, actor: Actor, seen: Mapping[str, str | None], until: str | None, reason: str | None = None
) -> list[Deferred]:
    """Keep what waits out of the queue until upstream moves, or until the day `until` if that comes first.

    `seen` maps each skill's name to the revision that the person saw, or to None for whichever waits.
    """
    end = _start_of_day(until) if until else None

    def work(session: Session) -> list[Deferred]:
        if end and end <= now():
            raise UsageError(f"{until} has begun already, in UTC. Give a later day.")
        skills = _lock_own(session, actor, list(seen), "snooze")
        _refuse_renames(session, skills)
        for skill in skills:
            update_id, digest = _what_waits(session, skill, seen[skill.name])
            _store(session, actor, skill, muted=False, update_id=update_id, until=end)
            audit.note_skill(session, actor, "snooze", skill, before=digest, after=until or None, reason=reason)
        return list(deferrals_of(session, seen).values())

    return workspace.db.write_retrying(work)


def wake(workspace: Workspace, actor: Actor, names: Sequence[str], reason: str | None = None) -> list[str]:
    """End a mute or a snooze. Return the names of the skills that had one."""

    def work(session: Session) -> list[str]:
        woken = []
        for skill in _lock_own(session, actor, names, "bring back"):
            if session.scalar(delete(Deferral).filter_by(skill_id=skill.id).returning(Deferral.skill_id)):
                audit.note_skill(session, actor, "wake", skill, reason=reason)
                woken.append(skill.name)
        return woken

    return workspace.db.write_retrying(work)


def _lock_own(session: Session, actor: Actor, names: Sequence[str], act: str) -> list[Skill]:
    if not names:
        raise UsageError("No skill is named. Name one or more.")
    skills = lock_skills(session, list(dict.fromkeys(names)))
    for skill in skills:
        require_owner(actor, skill.owner, f"{act} {skill.name}")
    return skills


def _refuse_renames(session: Session, skills: Sequence[Skill]) -> None:
    """Refuse either half of a rename that waits, because its entry would stay in the queue."""
    names = {skill.name for skill in skills}
    for successor, gone in predecessors(session).items():
        if names & {successor, gone}:
            cause = f"{gone} looks renamed to {successor}, and a rename cannot be set aside."
            raise Refusal("rename_waits", f"{cause} Accept the rename, or keep {gone} as it is.")


def _what_waits(session: Session, skill: Skill, seen: str | None) -> tuple[int | None, str]:
    """Return the pending update's id and the digest that waits. Refuse if there is none, or another was seen."""
    row = session.execute(waiting(select(Update.id, WAITING_DIGEST)).where(Skill.id == skill.id)).first()
    if not row:
        raise Refusal("nothing_waits", f"Nothing of {skill.name} waits for review, so there is nothing to snooze.")
    update_id, digest = row
    if seen and known_digest(session, skill, seen) != digest:
        cause = f"What waits for review of {skill.name} is {digest}, not {seen}."
        raise Refusal("stale_review", cause, remedies.READ_DIFF.about(skill=skill.name))
    return update_id, digest


def _store(
    session: Session,
    actor: Actor,
    skill: Skill,
    muted: bool,
    update_id: int | None = None,
    until: datetime | None = None,
) -> None:
    values = {"muted": muted, "update_id": update_id, "until": until, "actor": actor.name, "at": now()}
    upsert(session, Deferral, {"skill_id": skill.id} | values, values)


def _start_of_day(day: str) -> datetime:
    try:
        return datetime.combine(date.fromisoformat(day.strip()), time.min, UTC)
    except ValueError:
        raise UsageError(f"{day!r:.100} is not a date. Write it as year, month and day, like 2031-01-31.") from None
