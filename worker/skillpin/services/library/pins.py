"""The only code that gives a skill a pin, moves one, or stages an update."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from sqlalchemy import delete, insert, literal, select, tuple_, update
from sqlalchemy.orm import Session

from skillpin.domain.common import remedies
from skillpin.domain.common.text import folded
from skillpin.domain.review.standing import SkillState, Standing, UpdateState, settle, withdraw
from skillpin.domain.skill.revision import match_digest
from skillpin.errors import Refusal
from skillpin.services.core import audit
from skillpin.services.core.access import Actor
from skillpin.services.core.database import assign, batches, insert_rows, now
from skillpin.services.core.owners import set_owner
from skillpin.services.library.library_id import ensure_library_id
from skillpin.services.library.local_patches.standing import Followed, standings_with_patches
from skillpin.services.library.quarantine.withholding import withhold_new_pins
from skillpin.services.library.rollout.revoked import require_not_revoked
from skillpin.services.notices.events import announce_pins, announce_staged
from skillpin_models import (
    AuditEntry,
    Channel,
    ChannelMove,
    ChannelPin,
    Merge,
    PatchedRevision,
    Pin,
    Rejection,
    Revision,
    Skill,
    Source,
    Update,
)

IS_PENDING = Update.state == UpdateState.PENDING.value
# PostgreSQL nests the comparisons of a list of pairs, and runs out of stack on a long one.
_PAIRS_IN_A_QUERY = 2000


class Newcomer(NamedTuple):
    """A folder upstream that is about to become a skill of the library."""

    name: str
    upstream_name: str
    path: str
    digest: str


class PinMove(NamedTuple):
    """A revision that a person is about to make the pin of a locked skill."""

    skill: Skill
    base: str | None
    """The pin that it replaces. None if the skill is not approved yet."""
    digest: str
    commit: str | None
    action: str

    @classmethod
    def of(cls, skill: Skill, digest: str, commit: str | None, action: str) -> "PinMove":
        """Return the move from where the skill's pin is now."""
        return cls(skill, skill.pin if skill.approved else None, digest, commit, action)

    @property
    def change(self) -> tuple[str, str, str]:
        """The skill's name, and the digests before and after. The first digest is empty if there is no base."""
        return self.skill.name, self.base or "", self.digest


class ChannelPinMove(NamedTuple):
    """A revision that a person is about to make a channel's pin of a locked skill."""

    skill: Skill
    base: str | None
    """The channel's pin that it replaces. None if the channel lacks the skill."""
    digest: str | None
    """None takes the skill out of the channel."""
    action: str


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
        withhold_new_pins(session, {("", new.digest) for new in newcomers})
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
    """Move the pin of one locked skill, as `move_pins` does."""
    move_pins(session, actor, [PinMove.of(skill, digest, commit, action)], reason)


def move_pins(session: Session, actor: Actor, moves: Sequence[PinMove], reason: str | None) -> None:
    """Move each skill's pin, approve the skill, and record who did it and why, in a few statements.

    This is the only place where a pin of the library moves, and no sync calls it. The caller has locked the skills.
    """
    require_not_revoked(session, {move.skill.name: move.digest for move in moves}, "cannot be pinned")
    acts = [(move.action, move.skill, {"before": move.base, "after": move.digest, "reason": reason}) for move in moves]
    audit.note_skills(session, actor, acts)
    common: dict[str, object] = {"actor": actor.name, "reason": reason, "at": now()}
    pins = [
        common | {"skill_id": move.skill.id, "digest": move.digest, "commit": move.commit, "action": move.action}
        for move in moves
    ]
    insert_rows(session, Pin, pins)
    for batch in batches([(move.skill.id, move.digest) for move in moves], _PAIRS_IN_A_QUERY):
        session.execute(delete(Rejection).where(tuple_(Rejection.skill_id, Rejection.digest).in_(batch)))
    withhold_new_pins(session, {(move.base or "", move.digest) for move in moves})
    descriptions = _folded_descriptions(session, {move.digest for move in moves})
    for skill, _, digest, commit, _ in moves:
        assign(skill, pin=digest, pin_commit=commit, approved=True, folded_description=descriptions[digest])
    restage(session, *(move.skill for move in moves))
    announce_pins(session, moves, actor.name, reason)


def start_channel(session: Session, actor: Actor, channel: Channel) -> None:
    """Give a new channel the library's present pins."""
    approved = select(literal(channel.id), Skill.id, Skill.pin).where(Skill.approved)
    session.execute(insert(ChannelPin).from_select(["channel_id", "skill_id", "digest"], approved))
    started = {"action": "start", "actor": actor.name, "at": channel.created_at}
    common = [literal(value, getattr(ChannelMove, column).type) for column, value in started.items()]
    copied = select(ChannelPin.channel_id, ChannelPin.skill_id, ChannelPin.digest, *common)
    copied = copied.where(ChannelPin.channel_id == channel.id)
    session.execute(insert(ChannelMove).from_select(["channel_id", "skill_id", "digest", *started], copied))


def move_channel_pins(
    session: Session, actor: Actor, channel: Channel, moves: Sequence[ChannelPinMove], reason: str | None
) -> None:
    """Move a channel's pin of each skill, and record who did it and why, in a few statements.

    This is the only place where a channel's pin moves. The caller has locked the skills, and then the channel.
    """
    for batch in batches([move.skill.id for move in moves]):
        session.execute(delete(ChannelPin).where(ChannelPin.channel_id == channel.id, ChannelPin.skill_id.in_(batch)))
    rows = [{"channel_id": channel.id, "skill_id": move.skill.id, "digest": move.digest} for move in moves]
    insert_rows(session, ChannelPin, [row for row in rows if row["digest"]])
    common: dict[str, object] = {"actor": actor.name, "reason": reason, "at": now()}
    insert_rows(session, ChannelMove, [common | row | {"action": m.action} for row, m in zip(rows, moves, strict=True)])
    acts = [
        (
            "promote" if action == "promote" else f"channel.{action}",
            skill,
            {"before": base, "after": f"{digest or 'nothing'} in {channel.name}", "reason": reason},
        )
        for skill, base, digest, action in moves
    ]
    audit.note_skills(session, actor, acts)


def _folded_descriptions(session: Session, digests: Collection[str]) -> dict[str, str]:
    query = select(Revision.digest, Revision.description)
    return {
        digest: folded(description)
        for batch in batches(digests)
        for digest, description in session.execute(query.where(Revision.digest.in_(batch)))
    }


def restage(session: Session, *skills: Skill, announce: bool = True) -> None:
    """Work out again what waits for review after a person's act, from what upstream held at the last good scan.

    If a patched pin or its upstream has changed, this may need a merge, and so must run under `write_retrying`.
    """
    standings = _standings_of(session, skills)
    for skill in skills:
        assign(skill, state=standings[skill.id].state.value)
    apply_standings(session, {id: standing for id, standing in standings.items() if not standing.stage}, None)
    # Only a rollback, a rename or a patch brings something new to review, and each is of one skill.
    for skill in skills:
        standing = standings[skill.id]
        if standing.stage:
            commit = session.scalar(select(Source.commit).where(Source.id == skill.source_id))
            apply_standings(session, {skill.id: standing}, commit)
            if announce:
                announce_staged(session, skill, standing.stage)


def _standings_of(session: Session, skills: Sequence[Skill]) -> dict[int, Standing]:
    pending: dict[int, str] = {}
    rejected = defaultdict(set)
    for batch in batches([skill.id for skill in skills]):
        waiting = select(Update.skill_id, Update.digest).where(Update.skill_id.in_(batch), IS_PENDING)
        pending.update(session.execute(waiting).all())
        rejections = select(Rejection.skill_id, Rejection.digest).where(Rejection.skill_id.in_(batch))
        for skill_id, digest in session.execute(rejections):
            rejected[skill_id].add(digest)
    standings = {}
    followed = []
    for skill in skills:
        if skill.upstream:
            standings[skill.id] = settle(skill.pin, skill.upstream, pending.get(skill.id), rejected[skill.id])
        else:
            standings[skill.id] = withdraw(SkillState(skill.state), pending.get(skill.id))
        state = standings[skill.id].state
        followed.append(Followed(skill.id, skill.pin, skill.upstream, pending.get(skill.id), rejected[skill.id], state))
    return standings | standings_with_patches(session, followed)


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
    """Find the digest that `given` abbreviates, among all that the skill was ever pinned to, offered or patched on."""
    pinned = select(Pin.digest).where(Pin.skill_id == skill.id)
    staged = select(Update.digest).where(Update.skill_id == skill.id)
    patched_on = select(PatchedRevision.upstream).where(PatchedRevision.skill_id == skill.id)
    merged_with = select(Merge.upstream).where(Merge.skill_id == skill.id)
    return match_digest(given, session.scalars(pinned.union(staged, patched_on, merged_with)))


def find_revision(session: Session, skill: Skill, given: str) -> str:
    """Return the digest of the skill's revision that `given` abbreviates, or refuse."""
    digest = known_digest(session, skill, given)
    if digest:
        return digest
    cause = f"{skill.name} has no revision {given}."
    raise Refusal("revision_not_found", cause, remedies.LIST_REVISIONS.about(skill=skill.name))


def require_base(skill: Skill, base: str) -> None:
    """Refuse an edit that began from a revision which is no longer the pin."""
    if not match_digest(base, [skill.pin]):
        cause = f"{skill.name} was changed while you edited, and is now at {skill.pin}."
        raise Refusal("stale_edit", cause, remedies.SAVE_AGAIN)
