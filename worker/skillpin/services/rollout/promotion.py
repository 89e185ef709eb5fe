"""Moving a channel's pins. Each move names the revision that the person saw."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from sqlalchemy import select
from sqlalchemy.orm import Session

from skillpin.domain.common import remedies
from skillpin.domain.skill.revision import match_digest, short
from skillpin.errors import Refusal, UsageError
from skillpin.services.core.access import Actor
from skillpin.services.core.database import batches
from skillpin.services.core.lookup import find
from skillpin.services.core.workspace import Workspace
from skillpin.services.library import pins
from skillpin.services.library.locks import lock_skill, lock_skills
from skillpin.services.library.pins import ChannelPinMove
from skillpin.services.library.rollout.channel_owners import owners_of, require_mover
from skillpin.services.library.served import QUARANTINED_DIGESTS
from skillpin.services.notices.events import announce_channel_moves
from skillpin.services.review.gates import Consent, check_channel_gates
from skillpin_models import Channel, ChannelMove, ChannelPin, Pin, Skill


@dataclass(frozen=True)
class Promotion:
    """A revision of a skill that a person wants a channel to pin."""

    skill: str
    digest: str
    base: str | None = None
    """The channel's pin that it was compared with, or the empty string if the channel lacked the skill."""


def promote(
    workspace: Workspace, actor: Actor, channel: str, promotions: Sequence[Promotion], consent: Consent
) -> None:
    """Pin all the revisions in a channel, or none. Each must have been approved for its skill."""
    names = [each.skill for each in promotions]
    if len(set(names)) < len(names):
        raise UsageError("A skill is listed twice. List each once.")

    def work(session: Session) -> None:
        wanted = dict(zip(lock_skills(session, names), promotions, strict=True))
        move_locked(session, actor, find(session, Channel, channel, lock=True), wanted, "promote", consent)

    workspace.db.write_retrying(work)


def roll_back(workspace: Workspace, actor: Actor, channel: str, earlier: Promotion, consent: Consent) -> None:
    """Pin a revision that this channel had before. The library and the other channels stay as they are."""

    def work(session: Session) -> None:
        wanted = {lock_skill(session, earlier.skill): earlier}
        move_locked(session, actor, find(session, Channel, channel, lock=True), wanted, "rollback", consent)

    workspace.db.write_retrying(work)


def drop(
    workspace: Workspace, actor: Actor, channel: str, name: str, base: str | None = None, reason: str | None = None
) -> None:
    """Take a skill out of a channel, which undoes its first promotion."""

    def work(session: Session) -> None:
        skill = lock_skill(session, name)
        found = find(session, Channel, channel, lock=True)
        require_mover(session, actor, found, [skill], "drop")
        pin = _pins_of(session, found, [skill]).get(skill.id)
        _require_base(session, found, skill, pin, base)
        if not pin:
            raise Refusal("not_in_channel", f"{channel} does not have {name}, so there is nothing to take out.")
        _move(session, actor, found, [ChannelPinMove(skill, pin, None, "drop")], reason)

    workspace.db.write_retrying(work)


def move_locked(
    session: Session, actor: Actor, channel: Channel, wanted: Mapping[Skill, Promotion], action: str, consent: Consent
) -> None:
    """Promote or roll back locked skills in a locked channel. Any refusal comes before the first write."""
    skills = list(wanted)
    require_mover(session, actor, channel, skills, "promote" if action == "promote" else "roll back")
    present = _pins_of(session, channel, skills)
    candidates = approved_digests(session, skills) if action == "promote" else former_pins(session, channel, skills)
    quarantined = set(session.scalars(QUARANTINED_DIGESTS))
    moves = []
    for skill, item in wanted.items():
        pin = present.get(skill.id)
        _require_base(session, channel, skill, pin, item.base)
        digest = match_digest(item.digest, candidates[skill.id])
        if not digest:
            raise _not_on_offer(channel, item, action)
        if digest == pin:
            raise Refusal("already_pinned", f"{channel.name} pins {skill.name} to {short(digest)} already.")
        # The library's own pin may go ahead of its release, so that a fix is in place when the quarantine ends.
        if digest in quarantined and digest != skill.pin:
            cause = f"{short(digest)} of {skill.name} was quarantined, or holds instructions that were."
            raise Refusal("quarantined", f"{cause} No channel would serve it. Choose another revision.")
        moves.append(ChannelPinMove(skill, pin, digest, action))
    check_channel_gates(session, actor, channel, moves, consent)
    _move(session, actor, channel, moves, consent.reason)


def approved_digests(session: Session, skills: Sequence[Skill]) -> dict[int, set[str]]:
    """Return, by skill id, the revisions that the library has or had pinned with a person's approval."""
    digests = defaultdict(set)
    query = select(Pin.skill_id, Pin.digest).where(Pin.action != "arrive")
    for batch in batches([skill.id for skill in skills]):
        for skill_id, digest in session.execute(query.where(Pin.skill_id.in_(batch))):
            digests[skill_id].add(digest)
    return digests


def former_pins(session: Session, channel: Channel, skills: Sequence[Skill]) -> dict[int, set[str]]:
    """Return, by skill id, the revisions that a channel has or had pinned."""
    digests = defaultdict(set)
    query = select(ChannelMove.skill_id, ChannelMove.digest).where(ChannelMove.channel_id == channel.id)
    for skill_id, digest in session.execute(query.where(ChannelMove.skill_id.in_([skill.id for skill in skills]))):
        if digest:
            digests[skill_id].add(digest)
    return digests


def _move(
    session: Session, actor: Actor, channel: Channel, moves: Sequence[ChannelPinMove], reason: str | None
) -> None:
    pins.move_channel_pins(session, actor, channel, moves, reason)
    announce_channel_moves(session, channel.name, owners_of(session, channel), moves, actor.name, reason)


def _pins_of(session: Session, channel: Channel, skills: Sequence[Skill]) -> dict[int, str]:
    query = select(ChannelPin.skill_id, ChannelPin.digest).where(ChannelPin.channel_id == channel.id)
    return {
        skill_id: digest
        for batch in batches([skill.id for skill in skills])
        for skill_id, digest in session.execute(query.where(ChannelPin.skill_id.in_(batch)))
    }


def _require_base(session: Session, channel: Channel, skill: Skill, pin: str | None, base: str | None) -> None:
    """Refuse if the channel's pin is not the one that the person saw, and say who moved it."""
    if base is None or (not base and not pin) or (base and pin and match_digest(base, [pin])):
        return
    cause = f"{channel.name} now pins {skill.name} to {short(pin)}." if pin else f"{channel.name} lacks {skill.name}."
    movers = select(ChannelMove.actor).filter_by(channel_id=channel.id, skill_id=skill.id)
    mover = session.scalar(movers.order_by(ChannelMove.id.desc()).limit(1))
    if mover:
        cause += f" {mover} moved it last."
    raise Refusal("stale_review", cause, remedies.SEE_CHANNEL.about(channel=channel.name))


def _not_on_offer(channel: Channel, item: Promotion, action: str) -> Refusal:
    if action == "promote":
        cause = f"{item.skill} never had {item.digest} approved. The library adopts a revision before any channel."
        return Refusal("not_approved", cause, remedies.SEE_HISTORY.about(skill=item.skill))
    remedy = remedies.SEE_CHANNEL_HISTORY.about(channel=channel.name, skill=item.skill)
    return Refusal("revision_not_found", f"{channel.name} never had {item.digest} of {item.skill}.", remedy)
