"""Listing proposals."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

from sqlalchemy import func, select, true
from sqlalchemy.orm import Session

from skillpin.domain.common import remedies
from skillpin.errors import Refusal
from skillpin.services.core.access import Actor
from skillpin.services.core.paging import ALL_ROWS, Page, Window, read_page
from skillpin.services.core.workspace import Workspace
from skillpin.services.review.queue_rows import proposal_waits_for
from skillpin_models import Proposal, Revision, Skill

State = Literal["pending", "applied", "rejected", "withdrawn"]


@dataclass(frozen=True)
class ProposalView:
    """A proposal for a new local skill, or for a change to one."""

    id: int
    skill: str
    description: str
    digest: str
    base: str | None
    """The pin that it was written against. Null for a new skill."""
    owner: str | None
    proposer: str
    reason: str | None
    state: State
    created_at: datetime
    closed_at: datetime | None
    closed_by: str | None
    answer: str | None
    """The reason that was given for applying or rejecting it."""

    def may_decide(self, actor: Actor) -> bool:
        """Tell whether the actor may apply or reject it: the owner for a change, an editor for a new skill."""
        return actor.answers_for(self.owner) if self.base else actor.is_editor


def list_proposals(
    workspace: Workspace,
    actor: Actor,
    state: State | None = None,
    own: bool = False,
    to_decide: bool = False,
    window: Window = ALL_ROWS,
) -> Page[ProposalView]:
    """List proposals, newest first. People see all of them, and an agent sees its own."""
    conditions = []
    if state:
        conditions.append(Proposal.state == state)
    if own or actor.agent:
        conditions.append(Proposal.proposer == actor.name)
    if to_decide:
        conditions.append(proposal_waits_for(actor))
    with workspace.db.read() as session:
        return _views(session, *conditions, window=window)


def get_proposal(workspace: Workspace, actor: Actor, number: int) -> ProposalView:
    """Return one proposal, without its diff."""
    with workspace.db.read() as session:
        return view_of(session, number, actor)


def view_of(session: Session, number: int, actor: Actor) -> ProposalView:
    """Return the view of one proposal. To an agent, those of others are reported as missing."""
    is_visible = Proposal.proposer == actor.name if actor.agent else true()
    found = _views(session, Proposal.id == number, is_visible)
    if not found:
        raise Refusal("proposal_not_found", f"There is no proposal {number}.", remedies.LIST_PROPOSALS)
    return found[0]


def _views(session: Session, *conditions: Any, window: Window = ALL_ROWS) -> Page[ProposalView]:
    query = (
        select(Proposal.id, func.coalesce(Skill.name, Proposal.name), Revision.description, Proposal.digest)
        .add_columns(Proposal.base, Skill.owner, Proposal.proposer, Proposal.reason, Proposal.state)
        .add_columns(Proposal.created_at, Proposal.closed_at, Proposal.closed_by, Proposal.answer)
        .join_from(Proposal, Revision, Revision.digest == Proposal.digest)
        .outerjoin(Skill, Skill.id == Proposal.skill_id)
        .where(*conditions)
    )
    return read_page(session, query, [Proposal.id], window, ProposalView, descending=True)
