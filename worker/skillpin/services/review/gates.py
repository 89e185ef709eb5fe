"""The gates that a revision passes before it is pinned: checks, the cooldown, sign-offs and danger findings."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from sqlalchemy.orm import Session

from skillpin.domain.common import remedies
from skillpin.domain.common.limits import Limits
from skillpin.domain.common.text import clean_reason
from skillpin.domain.common.units import counted
from skillpin.domain.review.findings import Finding
from skillpin.domain.sync.report import Fault
from skillpin.errors import Refusal, Remedy, UsageError
from skillpin.services.core import audit
from skillpin.services.core.access import Actor, require_admin
from skillpin.services.library.local_patches.rows import PATCH_CONFLICT
from skillpin.services.library.origins import policy_blocks
from skillpin.services.library.past import clear_quarantines
from skillpin.services.library.pins import ChannelPinMove, PinMove
from skillpin.services.library.policy_dangers import policy_dangers_in
from skillpin.services.library.quarantine.content import quarantined_in
from skillpin.services.library.rollout.revoked import REVOKED, revocation_blocks
from skillpin.services.notices.events import announce_override
from skillpin.services.policy.store import policy_in_force
from skillpin.services.review.checks.channel_gates import promotion_blocks
from skillpin.services.review.checks.status import blocks_of
from skillpin.services.review.findings import findings_by_change
from skillpin.services.review.reading.folds import Change
from skillpin.services.review.sign_offs.records import use_sign_offs
from skillpin.services.review.sign_offs.tallies import SIGN_OFF_MISSING, Tally, tallies_of
from skillpin_models import Channel, Skill

_MOST_NAMED = 5


@dataclass(frozen=True)
class Consent:
    """What a person says when they move a pin: their reason, and which gates they knowingly pass."""

    reason: str | None = None
    acknowledge: bool = False
    """The person has read the findings of severity `danger`."""
    override: bool = False
    """An admin goes past a missing or failed check, a cooldown, or missing sign-offs."""


class Acknowledged(NamedTuple):
    """A revision with danger findings that a person knowingly pins."""

    skill: Skill
    digest: str
    dangers: str


class Overridden(NamedTuple):
    """A revision that an admin pins although something blocks it."""

    skill: Skill
    digest: str
    blocks: Sequence[Fault]


def blocks_for(session: Session, limits: Limits, actor: Actor, changes: Collection[Change]) -> dict[str, list[Fault]]:
    """Return, by skill, what keeps the actor from adopting each change without an override."""
    return _blocks_with(session, actor, changes, tallies_of(session, limits, changes))


def _blocks_with(
    session: Session, actor: Actor, changes: Collection[Change], tallies: Mapping[str, Tally]
) -> dict[str, list[Fault]]:
    blocks = blocks_of(session, {name: digest for name, _, digest in changes})
    for name, tally in tallies.items():
        blocks[name] += tally.blocks_for(actor)
    return blocks


def check_gates(session: Session, limits: Limits, actor: Actor, moves: Sequence[PinMove], consent: Consent) -> None:
    """Refuse the moves unless each passes every gate, and audit any override or acknowledgement.

    The caller has locked the skills. What a gate needs is read for all of them at once, never skill by skill.
    """
    changes = [move.change for move in moves]
    tallies = tallies_of(session, limits, changes)
    blocks = _blocks_with(session, actor, changes, tallies)
    findings = findings_by_change(session, limits, changes)
    overridden: list[Overridden] = []
    acknowledged: list[Acknowledged] = []
    for move in moves:
        skill, digest = move.skill, move.digest
        if blocks[skill.name]:
            _refuse_conflict(skill.name, blocks[skill.name])
            require_override(actor, f"{skill.name} cannot be adopted yet.", blocks[skill.name], consent)
            overridden.append(Overridden(skill, digest, blocks[skill.name]))
        dangers = require_acknowledged(skill.name, findings[move.change], consent)
        if dangers:
            acknowledged.append(Acknowledged(skill, digest, dangers))
    record_overrides(session, actor, overridden, consent.reason)
    record_acknowledgements(session, actor, acknowledged, consent.reason)
    use_sign_offs(session, {move.skill: move.digest for move in moves}, tallies)


def _refuse_conflict(name: str, blocks: Sequence[Fault]) -> None:
    """Refuse a merge that has lost a part of the skill's patch. No override opens this gate."""
    for block in blocks:
        if block.code == PATCH_CONFLICT:
            remedy = remedies.RESOLVE_OR_DROP.about(skill=name)
            raise Refusal(PATCH_CONFLICT, f"{name} cannot be adopted. {block.message}", remedy)


def check_channel_gates(
    session: Session, actor: Actor, channel: Channel, moves: Sequence[ChannelPinMove], consent: Consent
) -> None:
    """Refuse to move a channel's pins unless each revision passes its gates, and audit any override.

    The moves are all promotions or all rollbacks. Findings and sign-offs were settled when the library adopted each.
    """
    is_rollback = any(move.action == "rollback" for move in moves)
    digests = {move.skill.name: move.digest for move in moves if move.digest}
    blocks = promotion_blocks(session, channel, digests, is_rollback)
    overridden = [Overridden(move.skill, digests[move.skill.name], blocks[move.skill.name]) for move in moves]
    overridden = [each for each in overridden if each.blocks]
    for skill, _, its_blocks in overridden:
        refusal = f"{channel.name} cannot take this revision of {skill.name} yet."
        require_override(actor, refusal, its_blocks, consent, remedies.OVERRIDE_CHANNEL)
    record_overrides(session, actor, overridden, consent.reason)


def require_override(
    actor: Actor, refusal: str, blocks: Sequence[Fault], consent: Consent, way_past: Remedy = remedies.OVERRIDE
) -> None:
    """Refuse a blocked revision unless an admin overrides. `refusal` is the first sentence of the message."""
    for block in blocks:
        if block.code == REVOKED:
            raise Refusal(REVOKED, f"{refusal.replace(' yet.', '.')} {block.message}", remedies.LIFT_REVOCATION)
    if not consent.override:
        remedy = remedies.SIGN_OFF if blocks[0].code == SIGN_OFF_MISSING else way_past
        raise Refusal(blocks[0].code, f"{refusal} {_messages(blocks)}", remedy)
    require_admin(actor, "override a check, a cooldown, the policy or missing sign-offs")
    if not clean_reason(consent.reason):
        raise UsageError("An override needs a reason. Say why this cannot wait.")


def record_overrides(session: Session, actor: Actor, overridden: Sequence[Overridden], reason: str | None) -> None:
    """Audit overrides, and announce those that go past missing sign-offs."""
    acts = [
        ("override", skill, {"before": _messages(blocks), "after": digest, "reason": reason})
        for skill, digest, blocks in overridden
    ]
    audit.note_skills(session, actor, acts)
    unsigned = {
        skill: digest for skill, digest, blocks in overridden if any(block.code == SIGN_OFF_MISSING for block in blocks)
    }
    if unsigned:
        announce_override(session, unsigned, actor.name, reason or "")


def _messages(blocks: Sequence[Fault]) -> str:
    return " ".join(block.message for block in blocks)


def check_rollback(session: Session, limits: Limits, actor: Actor, skill: Skill, digest: str, consent: Consent) -> None:
    """Refuse a rollback to quarantined content, or to a danger that the policy declares, unless it is acknowledged.

    The revision was approved once, so checks and the cooldown do not apply. Sign-offs and the policy always do.
    """
    tallies = tallies_of(session, limits, [(skill.name, skill.pin, digest)])
    tally = tallies.get(skill.name)
    blocks = revocation_blocks(session, {skill.name: digest}).get(skill.name, [])
    blocks += policy_blocks(session, policy_in_force(session), {skill.name: digest}).get(skill.name, [])
    blocks += tally.blocks_for(actor) if tally else []
    if blocks:
        require_override(actor, f"{skill.name} cannot be rolled back yet.", blocks, consent)
        record_overrides(session, actor, [Overridden(skill, digest, blocks)], consent.reason)
    use_sign_offs(session, {skill: digest}, tallies)
    findings = quarantined_in(session, limits, skill.pin, digest)
    findings += policy_dangers_in(session, limits, skill.pin, digest)
    _acknowledge(session, actor, skill, digest, findings, consent)


def _acknowledge(
    session: Session, actor: Actor, skill: Skill, digest: str, findings: Sequence[Finding], consent: Consent
) -> None:
    dangers = require_acknowledged(skill.name, findings, consent)
    if dangers:
        record_acknowledgements(session, actor, [Acknowledged(skill, digest, dangers)], consent.reason)


def record_acknowledgements(
    session: Session, actor: Actor, acknowledged: Sequence[Acknowledged], reason: str | None
) -> None:
    """Note that a person pins these revisions in the knowledge of their dangers, an earlier quarantine among them."""
    clear_quarantines(session, *(digest for _, digest, _ in acknowledged))
    acts = [
        ("acknowledge", skill, {"before": dangers, "after": digest, "reason": reason})
        for skill, digest, dangers in acknowledged
    ]
    audit.note_skills(session, actor, acts)


def require_acknowledged(name: str, findings: Sequence[Finding], consent: Consent) -> str:
    """Refuse danger findings that were not acknowledged. Return those that were, for the audit entry."""
    places = [
        f"{finding.rule} in {finding.path}{f':{finding.line}' if finding.line else ''}"
        for finding in findings
        if finding.severity == "danger"
    ]
    if places and not consent.acknowledge:
        named = ", ".join(places[:_MOST_NAMED])
        if len(places) > _MOST_NAMED:
            named += ", and more"
        raise Refusal(
            "danger_unacknowledged",
            f"This revision of {name} has {counted(len(places), 'danger finding')}: {named}.",
            remedies.ACKNOWLEDGE,
        )
    return ", ".join(places)
