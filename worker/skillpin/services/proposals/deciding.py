"""Applying, rejecting and withdrawing proposals."""

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from skillpin.domain.common import remedies
from skillpin.domain.common.text import clean_reason
from skillpin.domain.skill.revision import match_digest
from skillpin.errors import Refusal, UsageError
from skillpin.services.core import audit
from skillpin.services.core.access import Actor, Forbidden, require_editor, require_owner, require_writer
from skillpin.services.core.database import now
from skillpin.services.core.lookup import is_taken
from skillpin.services.core.workspace import Workspace
from skillpin.services.library.authoring import local_skills
from skillpin.services.library.locks import lock_skills_where
from skillpin.services.library.pins import add_local_skill
from skillpin.services.proposals.rows import ProposalView, State, view_of
from skillpin.services.review.findings import findings_in_review
from skillpin.services.review.gates import (
    Acknowledged,
    Consent,
    Overridden,
    record_acknowledgements,
    record_overrides,
    require_acknowledged,
    require_override,
)
from skillpin.services.review.sign_offs import records
from skillpin.services.review.sign_offs.signing import SignedOff
from skillpin.services.review.sign_offs.tallies import tally_of_proposal, view_of_tally
from skillpin_models import Proposal, SignOff, Skill


def apply(workspace: Workspace, actor: Actor, number: int, consent: Consent, base: str | None = None) -> ProposalView:
    """Apply a proposal, which adds a local skill or changes one. A new skill belongs to whoever applies it.

    `base` is the pin that the reviewer compared it with. By default it is the pin that the proposer wrote against.
    """

    def work(session: Session) -> ProposalView:
        proposal, skill = _lock_for_decision(session, actor, number)
        name = skill.name if skill else proposal.name
        _require_base(session, proposal, skill, base)
        pin = skill.pin if skill else None
        tally = tally_of_proposal(session, workspace.settings.limits, proposal, skill)
        blocks = tally.blocks_for(actor) if tally else []
        if blocks:
            require_override(actor, f"Proposal {number} cannot be applied yet.", blocks, consent)
        findings = findings_in_review(session, workspace.settings.limits, name, pin, proposal.digest)
        dangers = require_acknowledged(name, findings, consent)
        digest = proposal.digest
        if name != proposal.name:
            digest = local_skills.store_renamed(session, workspace.settings.limits, digest, name)
        why = f"Proposal {number}, by {proposal.proposer}."
        if consent.reason:
            why += f" {consent.reason}"
        if skill:
            local_skills.pin(session, actor, skill, digest, why)
        else:
            skill = add_local_skill(session, actor, name, actor.account, digest, why)
            proposal.skill_id = skill.id
        if blocks:
            record_overrides(session, actor, [Overridden(skill, skill.pin, blocks)], consent.reason)
        records.use_sign_offs_of_proposal(session, proposal, skill, tally)
        if dangers:
            record_acknowledgements(session, actor, [Acknowledged(skill, skill.pin, dangers)], why)
        return _close(session, actor, proposal, "applied", consent.reason)

    return workspace.db.write_retrying(work)


def sign_off(
    workspace: Workspace, actor: Actor, number: int, reason: str | None = None, withdraw: bool = False
) -> SignedOff:
    """Sign a proposal off or, with `withdraw`, take that back. Signing twice counts once."""
    limits = workspace.settings.limits
    with workspace.db.write() as session:
        proposal, skill = _lock_for_decision(session, actor, number)
        is_own = records.is_own(actor) & (SignOff.proposal_id == number)
        has_signed = session.scalar(select(SignOff.id).where(is_own)) is not None
        about = {"skill_id": proposal.skill_id, "skill": proposal.name}
        if withdraw and not has_signed:
            raise Refusal("sign_off_not_found", f"You have no sign-off on proposal {number} to take back.")
        if withdraw:
            session.execute(delete(SignOff).where(is_own))
            audit.note(session, actor, "sign_off.withdraw", before=proposal.digest, **about)
        elif not has_signed:
            records.refuse_author(actor, proposal.name, tally_of_proposal(session, limits, proposal, skill))
            records.add_sign_offs(session, actor, [{"proposal_id": number, "digest": proposal.digest}], reason)
            audit.note(session, actor, "sign_off", after=proposal.digest, reason=reason, **about)
        tally = tally_of_proposal(session, limits, proposal, skill)
        return SignedOff(proposal.name, proposal.digest, view_of_tally(session, tally))


def reject(workspace: Workspace, actor: Actor, number: int, reason: str | None) -> ProposalView:
    """Reject a proposal, with a reason that its proposer will read."""
    with workspace.db.write() as session:
        proposal, _ = _lock_for_decision(session, actor, number)
        reason = clean_reason(reason)
        if not reason:
            raise UsageError("A rejection needs a reason. The proposer will read it.")
        return _close(session, actor, proposal, "rejected", reason)


def withdraw(workspace: Workspace, actor: Actor, number: int) -> ProposalView:
    """Withdraw one of the actor's own proposals."""
    require_writer(actor)
    with workspace.db.write() as session:
        if view_of(session, number, actor).proposer != actor.name:
            raise Forbidden("Only its proposer may withdraw a proposal. Reject it instead.")
        return _close(session, actor, _lock_open(session, number), "withdrawn", None)


def _lock_for_decision(session: Session, actor: Actor, number: int) -> tuple[Proposal, Skill | None]:
    """Check that the actor may decide on a proposal, then lock it and the skill that it changes."""
    view = view_of(session, number, actor)
    skills = lock_skills_where(session, Skill.id == session.get_one(Proposal, number).skill_id)
    skill = skills[0] if skills else None
    if view.base:
        require_owner(actor, skill.owner if skill else None, f"decide on a change to {view.skill}")
    else:
        require_editor(actor, "decide on a new skill")
    return _lock_open(session, number), skill


def _lock_open(session: Session, number: int) -> Proposal:
    proposal = session.get_one(Proposal, number, with_for_update=True, populate_existing=True)
    if proposal.state != "pending":
        raise Refusal("proposal_closed", f"Proposal {number} was {proposal.state} already, by {proposal.closed_by}.")
    return proposal


def obstacle_to(session: Session, proposal: Proposal, skill: Skill | None) -> Refusal | None:
    """Return why a proposal can no longer be applied, if its skill was deleted or its name was taken."""
    if proposal.base and not skill:
        return Refusal("skill_deleted", f"{proposal.name} was deleted since this was proposed. Reject the proposal.")
    if not skill and is_taken(session, Skill, proposal.name):
        message = f"Another skill has taken the name {proposal.name}. Reject the proposal, or delete that skill first."
        return Refusal("name_taken", message)
    return None


def _require_base(session: Session, proposal: Proposal, skill: Skill | None, base: str | None) -> None:
    """Refuse a proposal whose skill was deleted or changed, or whose name was taken, since it was read."""
    obstacle = obstacle_to(session, proposal, skill)
    if obstacle:
        raise obstacle
    if skill and not match_digest(base or proposal.base or "", [skill.pin]):
        raise Refusal(
            "stale_review",
            f"{skill.name} has changed, and is now at {skill.pin}.",
            remedies.READ_PROPOSAL.about(number=proposal.id),
        )


def _close(session: Session, actor: Actor, proposal: Proposal, state: State, answer: str | None) -> ProposalView:
    proposal.state = state
    proposal.closed_at = now()
    proposal.closed_by = actor.name
    proposal.answer = answer
    proposal.answer_unread = actor.name != proposal.proposer
    details = {"skill_id": proposal.skill_id, "skill": proposal.name, "before": proposal.base, "after": proposal.digest}
    audit.note(session, actor, f"proposal.{state}", reason=answer, **details)
    return view_of(session, proposal.id, actor)
