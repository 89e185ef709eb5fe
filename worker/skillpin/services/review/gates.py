"""The gates that a revision passes before it is pinned: required checks, the cooldown, and danger findings."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy.orm import Session

from skillpin.domain.common import remedies
from skillpin.domain.common.limits import Limits
from skillpin.domain.common.text import clean_reason
from skillpin.domain.common.units import counted
from skillpin.domain.review.findings import Finding
from skillpin.errors import Refusal, UsageError
from skillpin.services.core import audit
from skillpin.services.core.access import Actor, require_admin
from skillpin.services.library.past import clear_quarantines
from skillpin.services.library.policy_dangers import policy_dangers_in
from skillpin.services.library.quarantined_content import quarantined_in
from skillpin.services.review.checks.status import blocks_of
from skillpin.services.review.findings import findings_in_review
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


def check_gates(session: Session, limits: Limits, actor: Actor, skill: Skill, digest: str, consent: Consent) -> None:
    """Refuse to pin or approve `digest` unless it passes every gate, and audit any override or acknowledgement.

    The caller has locked the skill.
    """
    base = skill.pin if skill.approved else None
    blocks = blocks_of(session, {skill.name: digest})[skill.name]
    if blocks:
        why = " ".join(block.message for block in blocks)
        if not consent.override:
            raise Refusal(blocks[0].code, f"{skill.name} cannot be adopted yet. {why}", remedies.OVERRIDE)
        require_admin(actor, "override a check or a cooldown")
        if not clean_reason(consent.reason):
            raise UsageError("An override needs a reason. Say why this cannot wait.")
        audit.note_skill(session, actor, "override", skill, before=why, after=digest, reason=consent.reason)
    findings = findings_in_review(session, limits, skill.name, base, digest)
    _acknowledge(session, actor, skill, digest, findings, consent)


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
        record_acknowledgement(session, actor, skill, digest, dangers, consent.reason)


def record_acknowledgement(
    session: Session, actor: Actor, skill: Skill, digest: str, dangers: str, reason: str | None
) -> None:
    """Note that a person pins this revision in the knowledge of its dangers, an earlier quarantine among them."""
    clear_quarantines(session, digest)
    audit.note_skill(session, actor, "acknowledge", skill, before=dangers, after=digest, reason=reason)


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
