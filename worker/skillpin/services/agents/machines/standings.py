"""Judging the revisions that a folder holds: which are recalled, and which are only behind."""

from collections.abc import Collection
from typing import NamedTuple

from sqlalchemy import select
from sqlalchemy.orm import Session

from skillpin.domain.outlets.holdings import Holdings, Recalled, Standing, Standings, State
from skillpin.services.core.access import Actor
from skillpin.services.core.database import batches
from skillpin.services.core.workspace import Workspace
from skillpin.services.library.library_id import library_id
from skillpin.services.library.quarantine.withholding import deleted_after_quarantine
from skillpin.services.library.scope import readable_agent, readable_channel, scope_of
from skillpin.services.library.served import served
from skillpin_models import FormerName, Pin, Revocation, Skill, WithheldRevision

_APPROVED = select(Skill.id, Skill.name, Pin.digest).join_from(Skill, Pin).where(Skill.approved, Pin.action != "arrive")
# The statement that finds what is served names each digest once.
_DIGESTS_AT_ONCE = 10_000


class Held(NamedTuple):
    """A revision in a folder, and the skill that the folder's name stands for, if the library has one."""

    name: str
    skill_id: int | None
    digest: str


def judge(
    workspace: Workspace, actor: Actor, skills: Holdings, agent: str | None, channel: str | None = None
) -> Standings:
    """Compare held revisions with what is served to `agent`, from a channel, or from the whole library."""
    with workspace.db.read() as session:
        reader = readable_agent(session, actor, agent)
        scope = scope_of(reader.id if reader else None, readable_channel(session, actor, channel))
        pins = {skill_id: digest for skill_id, _, digest in session.execute(served(scope))}
        held = [each for each in identify(session, skills) if pins.get(each.skill_id or 0) != each.digest]
        recalled = recalled_among(session, held)
        approved = _approved(session, held)
        standings = []
        for each in held:
            pin = pins.get(each.skill_id or 0)
            state = recalled.get(each) or _state_unless_recalled(pin, (each.skill_id, each.digest) in approved)
            standings.append(Standing(each.name, each.digest, state, pin))
        return Standings(library_id(session), standings)


def _state_unless_recalled(pin: str | None, was_approved: bool) -> State:
    if not pin:
        return "removed"
    return "behind" if was_approved else "unapproved"


def identify(session: Session, skills: Holdings) -> list[Held]:
    """Find the skill that each folder's name stands for, which may be a former name. The result is sorted by name."""
    ids: dict[str, int] = {}
    for table_name, table_id in ((FormerName.name, FormerName.skill_id), (Skill.name, Skill.id)):
        for batch in batches(skills):
            ids.update(session.execute(select(table_name, table_id).where(table_name.in_(batch))).all())
    return [Held(name, ids.get(name), digest) for name, digest in sorted(skills.items())]


def recalled_among(session: Session, held: Collection[Held]) -> dict[Held, Recalled]:
    """Return those of the revisions that no outlet may serve any more, each with the cause."""
    revoked: set[str] = set()
    withheld: set[str] = set()
    stopped: set[tuple[int | None, str]] = set()
    for batch in batches({each.digest for each in held}, _DIGESTS_AT_ONCE):
        revoked.update(session.scalars(select(Revocation.digest).where(Revocation.digest.in_(batch))))
        withheld.update(session.scalars(select(WithheldRevision.digest).where(WithheldRevision.digest.in_(batch))))
        approved = _APPROVED.where(Pin.digest.in_(batch))
        stopped.update(
            (skill_id, digest) for skill_id, _, digest in session.execute(approved.except_(served(approved)))
        )
    deleted = deleted_after_quarantine(session) if any(not each.skill_id for each in held) else set()
    recalled: dict[Held, Recalled] = {}
    for each in held:
        if each.digest in revoked:
            recalled[each] = "revoked"
        elif each.digest in withheld or (each.skill_id, each.digest) in stopped or each.name in deleted:
            recalled[each] = "quarantined"
    return recalled


def _approved(session: Session, held: Collection[Held]) -> set[tuple[int | None, str]]:
    """Return each skill and digest, among these digests, that a person or a first import has approved."""
    queries = (_APPROVED.where(Pin.digest.in_(batch)) for batch in batches({each.digest for each in held}))
    return {(skill_id, digest) for query in queries for skill_id, _, digest in session.execute(query)}
