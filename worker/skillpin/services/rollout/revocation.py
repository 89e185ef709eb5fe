"""Revoking one revision everywhere, choosing what to pin in its place, and lifting a revocation."""

from collections.abc import Collection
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
from skillpin.services.library.locks import lock_skill
from skillpin.services.library.past import remember_refusal
from skillpin.services.library.pins import IS_PENDING, find_revision
from skillpin.services.library.rollout.channel_owners import channels_with, owners_of
from skillpin.services.library.rollout.revoked import REVOCATIONS, REVOKED_DIGESTS, RevocationView, revocations_of
from skillpin.services.library.skills import SkillView, view_of
from skillpin.services.notices.events import announce_revocation
from skillpin.services.review import decisions
from skillpin.services.review.analysis.backlog import catch_up
from skillpin.services.review.decisions import Reviewed
from skillpin.services.review.gates import Consent
from skillpin.services.rollout.promotion import Promotion, approved_digests, former_pins, move_locked
from skillpin_models import Channel, ChannelPin, PatchedRevision, Rejection, Revocation, Skill, Update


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
    revoked_patches: list[str]
    """The revisions that are this one with a patch on top, and were revoked with it."""
    kept_patch: str | None
    """The replacement, if it is such a revision. It is taken to be the mend, and is not revoked."""


def revoke(
    workspace: Workspace, actor: Actor, name: str, digest: str, consent: Consent, replacement: str | None = None
) -> RevokedSkill:
    """Stop serving one revision of a skill, to anyone and for good. `replacement` is pinned wherever it was the pin.

    Each patch of the revision is revoked with it, unless it is the replacement.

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
        chosen = find_revision(session, skill, replacement) if replacement else None
        if chosen == harmful:
            raise UsageError(f"{short(harmful)} cannot replace itself. Choose another revision, or none.")
        patches = _patches_on(session, harmful)
        kept = chosen if patches.pop(chosen or "", None) else None
        revoked = [harmful, *patches]
        channels = _channels_on(session, skill, revoked)
        revocation = _record(session, actor, skill, harmful, reason, skill)
        for patched, its_skill in patches.items():
            _record(session, actor, its_skill, patched, f"It is a patch of {short(harmful)}. {reason}", skill)
        tried = _replace(session, workspace, actor, skill, revoked, chosen, consent) if chosen else []
        if chosen and not tried and not kept:
            cause = f"{short(harmful)} is not the pin of {skill.name}, in the library or in a channel."
            raise Refusal("not_pinned", f"Nothing was revoked. {cause} Revoke it without a replacement.")
        replaced = [place for place in tried if not place.refusal]
        refused = {(place.skill, place.channel): place for place in tried}
        withheld = [refused.get(key, Place(*key)) for key in _places_pinned_to(session, revoked)]
        involved = {owner for channel in channels for owner in owners_of(session, channel)}
        involved.update(filter(None, session.scalars(select(Skill.owner).where(Skill.pin.in_(revoked)))))
        places = sorted({place.name for place in withheld})
        announce_revocation(session, skill, harmful, actor.name, reason, places, involved)
        return RevokedSkill(
            **vars(view_of(session, skill)),
            revocation=revocation,
            replaced_in=replaced,
            withheld_in=withheld,
            revoked_patches=list(patches),
            kept_patch=kept,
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


def _patches_on(session: Session, digest: str) -> dict[str, Skill]:
    """Return the skill of each patch of a revision that is not revoked yet. Another skill may have the same files."""
    is_wanted = (PatchedRevision.upstream == digest) & PatchedRevision.digest.not_in(REVOKED_DIGESTS)
    query = select(PatchedRevision.digest, Skill).join_from(PatchedRevision, Skill).where(is_wanted)
    return dict(session.execute(query.order_by(PatchedRevision.at, Skill.id)).all())


def _channels_on(session: Session, skill: Skill, digests: Collection[str]) -> list[Channel]:
    channels = (channel for digest in digests for channel in channels_with(session, skill, digest))
    return sorted(channels, key=lambda channel: channel.name)


def _record(session: Session, actor: Actor, skill: Skill, digest: str, reason: str, locked: Skill) -> RevocationView:
    """Store a revocation. If it is of the `locked` skill, reject the revision too, so that it leaves the queue."""
    earlier = revocations_of(session, [digest]).get(digest)
    if earlier:
        raise Refusal("already_revoked", f"That revision of {skill.name} is revoked already. {earlier.summary}")
    if skill is locked:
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
    session: Session,
    workspace: Workspace,
    actor: Actor,
    skill: Skill,
    revoked: list[str],
    digest: str,
    consent: Consent,
) -> list[Place]:
    """Pin the replacement in the library and in each channel that pins one of the revoked revisions."""
    channels = _channels_on(session, skill, revoked)
    places = []
    if skill.approved and skill.pin in revoked:
        _replace_in_library(session, workspace, actor, skill, digest, consent)
        places.append(Place(skill.name, None))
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


def _places_pinned_to(session: Session, digests: Collection[str]) -> list[tuple[str, str | None]]:
    """List the skill and the channel of each pin on these revisions. Another skill may have the very same files."""
    in_library = session.scalars(select(Skill.name).where(Skill.approved, Skill.pin.in_(digests)).order_by(Skill.name))
    places: list[tuple[str, str | None]] = [(name, None) for name in in_library]
    in_channels = select(Skill.name, Channel.name).join_from(ChannelPin, Skill).join_from(ChannelPin, Channel)
    rows = session.execute(in_channels.where(ChannelPin.digest.in_(digests)).order_by(Skill.name, Channel.name))
    return places + [(skill, channel) for skill, channel in rows]
