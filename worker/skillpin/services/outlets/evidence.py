"""Collecting the evidence for an audit."""

from collections import defaultdict
from dataclasses import replace

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from skillpin.domain.outlets.evidence import Evidence, EvidenceFormat, write_evidence
from skillpin.domain.review.findings import RULES_VERSION
from skillpin.services.core.access import Actor, require_admin
from skillpin.services.core.database import batches, now
from skillpin.services.core.workspace import Workspace
from skillpin.services.library.local_patches.rows import patches_of
from skillpin.services.library.origins import origins_of
from skillpin.services.library.served import served
from skillpin.services.review.analysis.rows import Subject
from skillpin.services.review.analysis.sharing import analyse
from skillpin_models import Inventory, Pin, Proposal, SignOff, Skill


def export_evidence(workspace: Workspace, actor: Actor, format: EvidenceFormat) -> str:
    """Return a document of every served skill, with its origin, licence, powers and approval."""
    require_admin(actor, "export the evidence for an audit", reading=True)
    with workspace.db.read() as session:
        at = now()
        skills = _records(session)
    powers = _powers(workspace, {skill.digest for skill in skills})
    return write_evidence(
        [replace(skill, powers=powers.get(skill.digest, ["unknown"])) for skill in skills], format, at
    )


def _records(session: Session) -> list[Evidence]:
    """List the served skills by name, as yet without their powers."""
    latest_pins = select(func.max(Pin.id)).group_by(Pin.skill_id)
    is_served = Skill.id.in_(served().with_only_columns(Skill.id).correlate(None))
    query = select(Skill, Pin).join_from(Skill, Pin).where(is_served, Pin.id.in_(latest_pins))
    rows = session.execute(query.order_by(Skill.name)).all()
    origins = origins_of(session, {skill.name: pin.digest for skill, pin in rows})
    signers = _signers(session)
    beneath = {key: patch.upstream for key, patch in patches_of(session, [skill.id for skill, _ in rows]).items()}
    return [
        Evidence(
            name=skill.name,
            digest=pin.digest,
            origin=origins[skill.name].place or "local",
            path=skill.path,
            commit=pin.commit,
            licence=origins[skill.name].licence.spdx,
            licence_stated_in=origins[skill.name].licence.stated_in,
            powers=[],
            patched_from=beneath.get((skill.id, pin.digest)),
            owner=skill.owner,
            approved_by=pin.actor,
            approved_at=pin.at,
            approval=pin.action,
            reason=pin.reason,
            signed_off_by=signers[skill.id, pin.digest],
        )
        for skill, pin in rows
    ]


def _signers(session: Session) -> defaultdict[tuple[int, str], list[str]]:
    """Return who signed off each skill's present pin, by the skill's id and the digest. Proposals count."""
    signers: defaultdict[tuple[int, str], list[str]] = defaultdict(list)
    its_skill = func.coalesce(SignOff.skill_id, Proposal.skill_id)
    later_pins = select(func.count()).where(Pin.skill_id == its_skill, Pin.at > SignOff.used_at)
    query = select(its_skill, SignOff.digest, SignOff.signer).outerjoin_from(SignOff, Proposal)
    # A sign-off counts for one move. If its revision was left and pinned again, two more pins have followed it.
    query = query.where(SignOff.used_at.is_not(None), later_pins.scalar_subquery() < 2)
    for skill_id, digest, signer in session.execute(query.order_by(SignOff.id)):
        if skill_id and signer not in signers[skill_id, digest]:
            signers[skill_id, digest].append(signer)
    return signers


def _powers(workspace: Workspace, digests: set[str]) -> dict[str, list[str]]:
    """Return each revision's powers as short texts. Those that are not listed yet are worked out first."""
    analyse(workspace, [Subject(None, digest) for digest in digests])
    query = select(Inventory.digest, Inventory.powers).where(Inventory.version == RULES_VERSION)
    with workspace.db.read() as session:
        return {
            digest: list(dict.fromkeys(f"{power['kind']} {power['target'] or ''}".strip() for power in powers))
            for batch in batches(digests)
            for digest, powers in session.execute(query.where(Inventory.digest.in_(batch)))
        }
