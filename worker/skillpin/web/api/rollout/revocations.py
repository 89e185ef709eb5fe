"""Routes that revoke a revision, and lift a revocation."""

from typing import Annotated

from pydantic import Field

from skillpin.services.core.paging import Page
from skillpin.services.library.rollout.revoked import RevocationView
from skillpin.services.rollout import revocation
from skillpin.web.api.review.decisions import Consenting
from skillpin.web.api.routing import Call, Digest, Paging, Reason, ReasonBody, Routes

routes = Routes("Review")


class Revoking(Consenting):
    """The revision to revoke, and what to pin in its place."""

    digest: Digest
    reason: Reason
    pin: Annotated[Digest | None, Field(description="An earlier pin, or the pending update.")] = None


class Lifting(ReasonBody):
    """Why a revision is harmless after all."""

    reason: Reason


@routes("POST /skills/{name}/revoke")
def revoke_revision(call: Call, name: str, body: Revoking) -> revocation.RevokedSkill:
    """Stop serving one revision for good. Where it stays the pin, the skill is withheld until another is pinned."""
    return revocation.revoke(call.workspace, call.actor, name, body.digest, body.consent(), body.pin)


@routes("GET /revocations", key="revocations")
def list_revocations(call: Call, window: Paging) -> Page[RevocationView]:
    """List the revoked revisions."""
    return revocation.list_revocations(call.workspace, call.actor, window)


@routes("POST /revocations/{digest}/lift")
def lift_revocation(call: Call, digest: str, body: Lifting) -> RevocationView:
    """End a revocation, as an admin. No pin moves."""
    return revocation.lift(call.workspace, call.actor, digest, body.reason)
