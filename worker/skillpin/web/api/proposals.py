"""Proposals."""

from typing import Annotated

from pydantic import Field

from skillpin.domain.skill.local_skill import Wording
from skillpin.services.core.paging import Page
from skillpin.services.proposals import deciding, reading, rows
from skillpin.services.proposals.making import propose
from skillpin.services.proposals.rows import ProposalView
from skillpin.services.review.gates import Consent
from skillpin.web.api.library import NewSkill
from skillpin.web.api.review import Acknowledge
from skillpin.web.api.routing import AgentCall, Body, Call, Digest, Id, Label, Paging, ReasonBody, Routes

routes = Routes("Proposals")


class NewProposal(NewSkill):
    base: Annotated[Digest | None, Field(description="For a change: the skill's `digest` when you read it.")] = None


class Application(ReasonBody):
    base: Annotated[Digest | None, Field(description="The pin that you compared it with. Default: its own.")] = None
    acknowledge: Acknowledge = False


class Answer(Body):
    reason: Label


@routes("GET /proposals", key="proposals")
def list_proposals(
    call: AgentCall, window: Paging, state: rows.State | None = None, own: bool = False
) -> Page[ProposalView]:
    """Newest first. An agent's token gets the agent's own."""
    return rows.list_proposals(call.workspace, call.actor, state, own, window=window)


@routes("POST /proposals", status_code=201)
def create_proposal(call: AgentCall, body: NewProposal) -> ProposalView:
    """Propose a new local skill, or with `base` a change to one. For any user or agent."""
    wording = Wording(body.name, body.description, body.instructions)
    return propose(call.workspace, call.actor, wording, body.base, body.reason)


@routes("GET /proposals/{id}")
def show_proposal(call: AgentCall, id: Id) -> ProposalView:
    """With the answer, once there is one."""
    return rows.get_proposal(call.workspace, call.actor, id)


@routes("GET /proposals/{id}/diff")
def diff_proposal(call: Call, id: Id) -> reading.ProposalInFull:
    """With its diff and findings, and the most similar skills."""
    return reading.read_proposal(call.workspace, call.actor, id)


@routes("POST /proposals/{id}/apply")
def apply_proposal(call: Call, id: Id, body: Application | None = None) -> ProposalView:
    """For an editor if the skill is new, else for its owner. 409 `stale_review` if the skill has changed."""
    body = body or Application()
    return deciding.apply(call.workspace, call.actor, id, Consent(body.reason, body.acknowledge), body.base)


@routes("POST /proposals/{id}/reject")
def reject_proposal(call: Call, id: Id, body: Answer) -> ProposalView:
    """The proposer can read the reason."""
    return deciding.reject(call.workspace, call.actor, id, body.reason)


@routes("POST /proposals/{id}/withdraw")
def withdraw_proposal(call: AgentCall, id: Id) -> ProposalView:
    """For its proposer."""
    return deciding.withdraw(call.workspace, call.actor, id)
