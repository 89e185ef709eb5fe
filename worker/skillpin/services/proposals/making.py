"""Making a proposal."""

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from skillpin.domain.authoring.draft import Draft
from skillpin.domain.common.text import clean_reason
from skillpin.domain.skill.local_skill import Wording
from skillpin.errors import Refusal
from skillpin.services.core import audit
from skillpin.services.core.access import Actor, require_person, require_writer
from skillpin.services.core.database import now
from skillpin.services.core.workspace import Workspace
from skillpin.services.library.authoring import local_skills
from skillpin.services.library.authoring.editing import store_checked
from skillpin.services.library.pins import require_base
from skillpin.services.library.scope import readable_agent, scope_of_agent
from skillpin.services.library.served import served
from skillpin.services.notices.events import announce_proposal
from skillpin.services.proposals.rows import ProposalView, view_of
from skillpin.services.review.queue_rows import IS_OPEN_PROPOSAL
from skillpin_models import Proposal, Skill

# An agent in a loop must not bury the queue.
MOST_PENDING = 50


def propose(
    workspace: Workspace,
    actor: Actor,
    wording: Wording,
    base: str | None = None,
    reason: str | None = None,
    draft: Draft | None = None,
) -> ProposalView:
    """Propose a new local skill or, with `base`, a change to the local skill of that name and pin.

    If the actor has made the same proposal already and it still waits, that one is returned.
    """
    if not actor.agent:
        require_person(actor)
    require_writer(actor)
    wording = wording.tidied()

    def work(session: Session) -> ProposalView:
        skill = _skill_to_change(session, actor, wording.name, base)
        digest = store_checked(session, local_skills.build(session, workspace.settings.limits, skill, wording, draft))
        pin = skill.pin if skill else None
        if digest == pin:
            raise Refusal("no_change", f"{wording.name} says exactly that already. Change something first.")
        own_pending = select(Proposal.id).where(IS_OPEN_PROPOSAL, Proposal.proposer == actor.name)
        same = session.scalar(own_pending.filter_by(digest=digest, base=pin))
        if same:
            return view_of(session, same, actor)
        if session.execute(own_pending.with_only_columns(func.count())).scalar_one() >= MOST_PENDING:
            message = f"{MOST_PENDING} of your proposals wait already. Withdraw one, or wait for an answer."
            raise Refusal("too_many_proposals", message)
        proposal = Proposal(
            name=wording.name,
            skill_id=skill.id if skill else None,
            digest=digest,
            base=pin,
            proposer=actor.name,
            reason=clean_reason(reason),
            state="pending",
            created_at=now(),
        )
        session.add(proposal)
        session.flush()
        details = {"skill_id": proposal.skill_id, "skill": wording.name, "before": pin, "after": digest}
        audit.note(session, actor, "propose", reason=proposal.reason, **details)
        announce_proposal(session, proposal, skill.owner if skill else None)
        return view_of(session, proposal.id, actor)

    return workspace.db.write_retrying(work)


def _skill_to_change(session: Session, actor: Actor, name: str, base: str | None) -> Skill | None:
    """Return the skill that the proposal changes, or None if it adds one.

    No refusal names another skill, because an agent may know only its own set.
    """
    skill = session.scalar(select(Skill).where(Skill.name == name))
    if skill and not base:
        message = f"A skill is named {name} already. Choose another name, or give its digest as the base of a change."
        raise Refusal("name_taken", message)
    if base and not (skill and _can_read(session, actor, skill)):
        raise Refusal("skill_not_found", f"There is no skill {name} to change. For a new one, give no base.")
    if skill and base:
        local_skills.require_local(skill)
        require_base(skill, base)
    return skill


def _can_read(session: Session, actor: Actor, skill: Skill) -> bool:
    agent = readable_agent(session, actor, None)
    return not agent or skill.id in session.scalars(served(scope_of_agent(agent.id)))
