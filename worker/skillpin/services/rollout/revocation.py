"""Revoking one revision everywhere, choosing what to pin in its place, and lifting a revocation."""

from dataclasses import dataclass

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from skillpin.domain.common import remedies
from skillpin.domain.common.text import clean_reason
from skillpin.domain.skill.revision import match_digest, short
from skillpin.errors import Refusal, UsageError
from skillpin.services.core import audit
from skillpin.services.core.access import Actor, require_admin, require_owner, require_person
from skillpin.services.core.database import now
from skillpin.services.core.lookup import find
from skillpin.services.core.paging import ALL_ROWS, Page, Window, read_page
from skillpin.services.core.workspace import Workspace
from skillpin.services.library.local_patches.rows import patch_of
from skillpin.services.library.locks import lock_skill
from skillpin.services.library.past import remember_refusal
from skillpin.services.library.pins import IS_PENDING, find_revision
from skillpin.services.library.rollout.channel_owners import channels_with, owners_of
from skillpin.services.library.rollout.revoked import REVOCATIONS, RevocationView, revocations_of
from skillpin.services.library.skills import SkillView, view_of
from skillpin.services.notices.events import announce_revocation
from skillpin.services.review import decisions
from skillpin.services.review.analysis.backlog import catch_up
from skillpin.services.review.decisions import Reviewed
from skillpin.services.review.gates import Consent
from skillpin.services.rollout.promotion import Promotion, approved_digests, former_pins, move_locked
from skillpin_models import Channel, ChannelPin, Rejection, Revocation, Skill, Update


@dataclass(frozen=True)
class Place:
    """The pin of a skill in one channel, or in the library."""

    skill: str
    channel: str | None
    """Null for the library."""
    refusal: str | None = None
    """Why the replacement was not pinned here."""

    @property
    def name(self) -> str:
        """The channel's name, or the library's."""
        return self.channel or "the library"


@dataclass(frozen=True, kw_only=True)
class RevokedSkill(SkillView):
    """A skill of which a revision was just revoked, and what became of the pins on that revision."""

    revocation: RevocationView
    replaced_in: list[Place]
    withheld_in: list[Place]
    """Where the revision is still the pin. The skill is withheld there until a person pins another."""
    beneath_patch: bool
    """The pin is this revision with a patch on top. That is another revision, so it is still served."""


def revoke(
    workspace: Workspace, actor: Actor, name: str, digest: str, consent: Consent, replacement: str | None = None
) -> RevokedSkill:
    """Stop serving one revision of a skill, to anyone and for good. `replacement` is pinned wherever it was the pin.

    If the library refuses the replacement, nothing is done. A channel that refuses it, by its owners or its gates,
    does not hold the revocation up: the skill is withheld there.
    """
    reason = clean_reason(consent.reason)
    if replacement:
        catch_up(workspace, Skill.name == name)  # The gates would do it too, but with the write lock held.

    def work(session: Session) -> RevokedSkill:
        skill = lock_skill(session, name)
        require_owner(actor, skill.owner, f"revoke a revision of {name}")
        if not reason:
            raise UsageError("A revocation needs a reason. Whoever meets this revision again will read it.")
        harmful = find_revision(session, skill, digest)
        channels = channels_with(session, skill, harmful)
        revocation = _record(session, actor, skill, harmful, reason)
        tried = _replace(session, workspace, actor, skill, harmful, replacement, consent) if replacement else []
        replaced = [place for place in tried if not place.refusal]
        refused = {(place.skill, place.channel): place for place in tried}
        withheld = [refused.get(key, Place(*key)) for key in _places_pinned_to(session, harmful)]
        involved = {owner for channel in channels for owner in owners_of(session, channel)}
        involved.update(owner for owner in session.scalars(select(Skill.owner).filter_by(pin=harmful)) if owner)
        places = sorted({place.name for place in withheld})
        announce_revocation(session, skill, harmful, actor.name, reason, places, involved)
        view = view_of(session, skill)
        patch = patch_of(session, skill, skill.pin)
        beneath_patch = patch is not None and patch.upstream == harmful
        return RevokedSkill(
            **vars(view), revocation=revocation, replaced_in=replaced, withheld_in=withheld, beneath_patch=beneath_patch
        )

    return workspace.db.write_retrying(work)


def list_revocations(workspace: Workspace, actor: Actor, window: Window = ALL_ROWS) -> Page[RevocationView]:
    """List the revoked revisions, by the name that their skill had."""
    require_person(actor)
    with workspace.db.read() as session:
        return read_page(session, REVOCATIONS, [Revocation.skill, Revocation.digest], window, RevocationView)


def lift(workspace: Workspace, actor: Actor, digest: str, reason: str | None) -> RevocationView:
    """End a revocation. No pin moves, so the revision is served again only where it is still pinned or locked."""
    require_admin(actor, "lift a revocation")
    if not clean_reason(reason):
        raise UsageError("Lifting a revocation needs a reason. Say why the revision is harmless after all.")
    with workspace.db.write() as session:
        found = match_digest(digest, session.scalars(select(Revocation.digest)))
        row = session.get(Revocation, found, with_for_update=True) if found else None
        if not row:
            cause = f"{digest} is not revoked. The revocation may be lifted already."
            raise Refusal("revocation_not_found", cause, remedies.LIST_REVOCATIONS)
        view = revocations_of(session, [row.digest])[row.digest]
        is_pinned = Rejection.skill_id.in_(select(Skill.id).filter_by(pin=row.digest))
        session.execute(delete(Rejection).where(Rejection.digest == row.digest, is_pinned))
        audit.note(session, actor, "lift", skill_id=row.skill_id, skill=view.skill, after=row.digest, reason=reason)
        session.delete(row)
        return view


def _record(session: Session, actor: Actor, skill: Skill, digest: str, reason: str) -> RevocationView:
    """Store a revocation, and reject the revision, so that it leaves the queue and no sync stages it again."""
    earlier = revocations_of(session, [digest]).get(digest)
    if earlier:
        raise Refusal("already_revoked", f"That revision of {skill.name} is revoked already. {earlier.summary}")
    pending = session.scalar(select(Update.digest).where(Update.skill_id == skill.id, IS_PENDING))
    if skill.approved and digest == pending:
        decisions.reject_locked(session, actor, skill, Reviewed(skill.name, digest), reason)
    decisions.keep_from_returning(session, skill, digest)
    remember_refusal(session, digest)
    row = Revocation(digest=digest, skill_id=skill.id, skill=skill.name, actor=actor.name, reason=reason, at=now())
    session.add(row)
    session.flush()
    audit.note_skill(session, actor, "revoke", skill, before=digest, reason=reason)
    return RevocationView(digest, skill.name, actor.name, reason, row.at)


def _replace(
    session: Session, workspace: Workspace, actor: Actor, skill: Skill, revoked: str, given: str, consent: Consent
) -> list[Place]:
    """Pin the replacement in the library and in each channel that pins the revoked revision."""
    digest = find_revision(session, skill, given)
    if digest == revoked:
        raise UsageError(f"{short(digest)} cannot replace itself. Choose another revision, or none.")
    channels = channels_with(session, skill, revoked)
    places = []
    if skill.approved and skill.pin == revoked:
        _replace_in_library(session, workspace, actor, skill, digest, consent)
        places.append(Place(skill.name, None))
    elif not channels:
        cause = f"{short(revoked)} is not the pin of {skill.name}, in the library or in a channel."
        raise Refusal("not_pinned", f"Nothing was revoked. {cause} Revoke it without a replacement.")
    for channel in channels:
        places.append(_replace_in_channel(session, actor, channel.name, skill, digest, consent))
    return places


def _replace_in_library(
    session: Session, workspace: Workspace, actor: Actor, skill: Skill, digest: str, consent: Consent
) -> None:
    reviewed = Reviewed(skill.name, digest)
    try:
        if digest in approved_digests(session, [skill])[skill.id]:
            decisions.rollback_locked(session, workspace, actor, skill, reviewed, consent)
        else:
            decisions.adopt_locked(session, workspace, actor, {skill: reviewed}, consent, superseded=False)
    except UsageError:
        raise
    except Refusal as refusal:
        cause = f"Nothing was revoked, because its replacement was refused. {refusal.cause}"
        raise Refusal(refusal.code, f"{cause} You can revoke it without one.", refusal.remedy) from None


def _replace_in_channel(
    session: Session, actor: Actor, name: str, skill: Skill, digest: str, consent: Consent
) -> Place:
    channel = find(session, Channel, name, lock=True)
    action = "rollback" if digest in former_pins(session, channel, [skill])[skill.id] else "promote"
    try:
        move_locked(session, actor, channel, {skill: Promotion(skill.name, digest)}, action, consent)
    except Refusal as refusal:
        return Place(skill.name, name, refusal.cause)
    return Place(skill.name, name)


def _places_pinned_to(session: Session, digest: str) -> list[tuple[str, str | None]]:
    """List the skill and the channel of each pin on a revision. Another skill may have the very same files."""
    in_library = session.scalars(select(Skill.name).where(Skill.approved, Skill.pin == digest).order_by(Skill.name))
    places: list[tuple[str, str | None]] = [(name, None) for name in in_library]
    in_channels = select(Skill.name, Channel.name).join_from(ChannelPin, Skill).join_from(ChannelPin, Channel)
    rows = session.execute(in_channels.where(ChannelPin.digest == digest).order_by(Skill.name, Channel.name))
    return places + [(skill, channel) for skill, channel in rows]
