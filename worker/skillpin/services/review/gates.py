"""The gates that a revision passes before it is pinned: required checks, the cooldown, and danger findings."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from sqlalchemy.orm import Session

from skillpin.domain.common import remedies
from skillpin.domain.common.limits import Limits
from skillpin.domain.common.text import clean_reason
from skillpin.domain.common.units import counted
from skillpin.domain.review.findings import Finding
from skillpin.domain.sync.report import Fault
from skillpin.errors import Refusal, UsageError
from skillpin.services.core import audit
from skillpin.services.core.access import Actor, require_admin
from skillpin.services.core.audit import SkillAct
from skillpin.services.library.past import clear_quarantines
from skillpin.services.library.pins import PinMove
from skillpin.services.library.policy_dangers import policy_dangers_in
from skillpin.services.library.quarantined_content import quarantined_in
from skillpin.services.review.checks.status import blocks_of
from skillpin.services.review.findings import findings_by_change
from skillpin_models import Skill

_MOST_NAMED = 5


@dataclass(frozen=True)
class Consent:
    """What a person says when they move a pin: their reason, and which gates they knowingly pass."""

    reason: str | None = None
    acknowledge: bool = False
    """The person has read the findings of severity `danger`."""
    override: bool = False
    """An admin goes past a missing or failed check, or a cooldown."""


class Acknowledged(NamedTuple):
    """A revision with danger findings that a person knowingly pins."""

    skill: Skill
    digest: str
    dangers: str


def check_gates(session: Session, limits: Limits, actor: Actor, moves: Sequence[PinMove], consent: Consent) -> None:
    """Refuse the moves unless each passes every gate, and audit any override or acknowledgement.

    The caller has locked the skills. What a gate needs is read for all of them at once, never skill by skill.
    """
    blocks = blocks_of(session, {move.skill.name: move.digest for move in moves})
    findings = findings_by_change(session, limits, [move.change for move in moves])
    overrides: list[SkillAct] = []
    acknowledged: list[Acknowledged] = []
    for move in moves:
        skill, digest = move.skill, move.digest
        if blocks[skill.name]:
            why = _require_override(actor, skill.name, blocks[skill.name], consent)
            overrides.append(("override", skill, {"before": why, "after": digest, "reason": consent.reason}))
        dangers = require_acknowledged(skill.name, findings[move.change], consent)
        if dangers:
            acknowledged.append(Acknowledged(skill, digest, dangers))
    audit.note_skills(session, actor, overrides)
    record_acknowledgements(session, actor, acknowledged, consent.reason)


def _require_override(actor: Actor, name: str, blocks: Sequence[Fault], consent: Consent) -> str:
    """Refuse a blocked revision unless an admin overrides. Return what blocked it, for the audit entry."""
    why = " ".join(block.message for block in blocks)
    if not consent.override:
        raise Refusal(blocks[0].code, f"{name} cannot be adopted yet. {why}", remedies.OVERRIDE)
    require_admin(actor, "override a check or a cooldown")
    if not clean_reason(consent.reason):
        raise UsageError("An override needs a reason. Say why this cannot wait.")
    return why


def check_rollback(session: Session, limits: Limits, actor: Actor, skill: Skill, digest: str, consent: Consent) -> None:
    """Refuse a rollback to quarantined content, or to a danger that the policy declares, unless it is acknowledged.

    The revision was approved once, so the other gates do not apply.
    """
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
