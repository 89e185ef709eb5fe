"""Routes for reviews by several people."""

from dataclasses import dataclass
from typing import Annotated

from pydantic import Field

from skillpin.services.proposals import deciding
from skillpin.services.review.decisions import Reviewed
from skillpin.services.review.groups.deciding import members_of
from skillpin.services.review.sign_offs import assignments, signing
from skillpin.services.review.sign_offs.signing import SignedOff
from skillpin.web.api.review.decisions import Verdict, Verdicts
from skillpin.web.api.routing import Body, Call, Id, Label, ReasonBody, Routes

routes = Routes("Review")

Superseded = Annotated[bool, Field(description="Sign it even if a newer revision is pending by now.")]


@dataclass(frozen=True)
class SignedOffSkills:
    """The revisions that a request signed off."""

    skills: list[SignedOff]


class Signing(Verdict):
    """The revision to sign off: the one that waits, or an earlier pin to roll back to."""

    superseded: Superseded = False


class Signings(Verdicts):
    """Several revisions to sign off together."""

    superseded: Superseded = False


class GroupSigning(ReasonBody):
    """The members of a group that are not signed off."""

    without: Annotated[tuple[Label, ...], Field(max_length=1000)] = ()


class Assignee(Body):
    """Who is to review a skill."""

    to: Annotated[Label | None, Field(description="One of its owners, or an admin. Empty or null for nobody.")]


@routes("POST /skills/{name}/sign-offs")
def sign_off(call: Call, name: str, body: Signing) -> SignedOff:
    """Approve a revision that needs several reviewers. No pin moves, and signing twice counts once."""
    reviewed = [Reviewed(name, body.digest, body.base)]
    return signing.sign_off(call.workspace, call.actor, reviewed, body.reason, body.superseded)[0]


@routes("POST /sign-offs")
def sign_several_off(call: Call, body: Signings) -> SignedOffSkills:
    """Sign all of the listed revisions off, or none of them."""
    return SignedOffSkills(signing.sign_off(call.workspace, call.actor, body.reviewed(), body.reason, body.superseded))


@routes("DELETE /skills/{name}/sign-offs")
def withdraw_sign_off(call: Call, name: str, digest: str) -> SignedOff:
    """Take your own sign-off back."""
    return signing.withdraw_sign_off(call.workspace, call.actor, name, digest)


@routes("POST /groups/{id}/sign-offs")
def sign_group_off(call: Call, id: str, body: GroupSigning | None = None) -> SignedOffSkills:
    """Sign all members of a group off, or none."""
    body = body or GroupSigning()
    members = members_of(call.workspace, call.actor, id, body.without)
    return SignedOffSkills(signing.sign_off(call.workspace, call.actor, members, body.reason))


@routes("POST /proposals/{id}/sign-offs")
def sign_proposal_off(call: Call, id: Id, body: ReasonBody | None = None) -> SignedOff:
    """Approve a proposal that needs several reviewers."""
    return deciding.sign_off(call.workspace, call.actor, id, body.reason if body else None)


@routes("DELETE /proposals/{id}/sign-offs")
def withdraw_proposal_sign_off(call: Call, id: Id) -> SignedOff:
    """Take your own sign-off of a proposal back."""
    return deciding.sign_off(call.workspace, call.actor, id, withdraw=True)


@routes("PUT /skills/{name}/assignee")
def assign(call: Call, name: str, body: Assignee) -> assignments.Assigned:
    """Ask one person to review what waits for the skill. The assignment ends with the next decision."""
    return assignments.assign(call.workspace, call.actor, name, body.to)
