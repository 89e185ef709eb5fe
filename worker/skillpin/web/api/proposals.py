"""Routes that make proposals and decide on them."""

from typing import Annotated

from pydantic import Field

from skillpin.services.core.paging import Page
from skillpin.services.proposals import deciding, reading, rows
from skillpin.services.proposals.making import propose
from skillpin.services.proposals.rows import ProposalView
from skillpin.services.review.gates import Consent
from skillpin.web.api.library import NewSkill
from skillpin.web.api.review.decisions import Acknowledge
from skillpin.web.api.routing import AgentCall, Body, Call, Digest, Id, Label, Paging, ReasonBody, Routes

routes = Routes("Proposals")


class NewProposal(NewSkill):
    """A proposed local skill, or a proposed change to one."""

    base: Annotated[Digest | None, Field(description="For a change: the skill's `digest` when you read it.")] = None


class Application(ReasonBody):
    """What a reviewer states in order to apply a proposal."""

    base: Annotated[Digest | None, Field(description="The pin that you compared it with. Default: its own.")] = None
    acknowledge: Acknowledge = False
    override: Annotated[bool, Field(description="For admins, with a reason: go on without the sign-offs.")] = False


class Answer(Body):
    """The reason for rejecting a proposal."""

    reason: Label


@routes("GET /proposals", key="proposals")
def list_proposals(
    call: AgentCall, window: Paging, state: rows.State | None = None, own: bool = False, to_decide: bool = False
) -> Page[ProposalView]:
    """List proposals, newest first. An agent's token gets only that agent's own."""
    return rows.list_proposals(call.workspace, call.actor, state, own, to_decide, window)


@routes("POST /proposals", status_code=201)
def create_proposal(call: AgentCall, body: NewProposal) -> ProposalView:
    """Propose a new local skill, or with `base` a change to one. Any user or agent may do so."""
    draft = body.draft(body.name, call.workspace.settings.limits)
    return propose(call.workspace, call.actor, body.wording(body.name), body.base, body.reason, draft)


@routes("GET /proposals/{id}")
def show_proposal(call: AgentCall, id: Id) -> ProposalView:
    """Show a proposal, with its answer once there is one."""
    return rows.get_proposal(call.workspace, call.actor, id)


@routes("GET /proposals/{id}/diff")
def diff_proposal(call: Call, id: Id) -> reading.ProposalInFull:
    """Show a proposal with its diff, its findings and the most similar skills."""
    return reading.read_proposal(call.workspace, call.actor, id)


@routes("POST /proposals/{id}/apply")
def apply_proposal(call: Call, id: Id, body: Application | None = None) -> ProposalView:
    """Create or change the skill as proposed.

    An editor may apply a new skill, and the owner a change. The answer is 409 `stale_review` if the skill has changed
    meanwhile.
    """
    body = body or Application()
    return deciding.apply(
        call.workspace, call.actor, id, Consent(body.reason, body.acknowledge, body.override), body.base
    )


@routes("POST /proposals/{id}/reject")
def reject_proposal(call: Call, id: Id, body: Answer) -> ProposalView:
    """Reject a proposal. The proposer can read the reason."""
    return deciding.reject(call.workspace, call.actor, id, body.reason)


@routes("POST /proposals/{id}/withdraw")
def withdraw_proposal(call: AgentCall, id: Id) -> ProposalView:
    """Withdraw a proposal of your own."""
    return deciding.withdraw(call.workspace, call.actor, id)
