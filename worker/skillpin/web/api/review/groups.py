"""Routes for groups: pending updates that make the same edit."""

from typing import Annotated

from pydantic import Field

from skillpin.services.core.paging import Page
from skillpin.services.review.groups import deciding, listing
from skillpin.web.api.review.decisions import Consenting, Skills
from skillpin.web.api.review.filters import Filtering
from skillpin.web.api.routing import Call, Label, Paging, ReasonBody, Routes

routes = Routes("Review")


class GroupRejection(ReasonBody):
    """Which of a group's members a decision is about."""

    without: Annotated[list[Label], Field(description="Members to leave out. They stay pending.")] = []  # noqa: RUF012


class GroupAdoption(GroupRejection, Consenting):
    """Which of a group's members to adopt, and what the reviewer states."""


@routes("GET /groups", key="groups")
def list_groups(call: Call, window: Paging, queue_filter: Filtering) -> Page[listing.Group]:
    """List the pending updates in groups that make the same edit. Each update is in exactly one."""
    return listing.list_groups(call.workspace, call.actor, queue_filter, window)


@routes("GET /groups/{id}")
def read_group(call: Call, id: str, queue_filter: Filtering, full: bool = False) -> deciding.GroupReview:
    """Return a group's one diff, and each member's own findings and gates. Filter as when it was listed."""
    return deciding.read_group(call.workspace, call.actor, id, full, queue_filter)


@routes("POST /groups/{id}/adopt")
def adopt_group(call: Call, id: str, body: GroupAdoption | None = None) -> Skills:
    """Adopt all of a group's members, or none. 409 `stale_review` if any of them has moved."""
    body = body or GroupAdoption()
    return Skills(deciding.adopt_group(call.workspace, call.actor, id, body.consent(), body.without))


@routes("POST /groups/{id}/reject")
def reject_group(call: Call, id: str, body: GroupRejection | None = None) -> Skills:
    """Reject all of a group's members, or none. 409 `stale_review` if any of them has moved."""
    body = body or GroupRejection()
    return Skills(deciding.reject_group(call.workspace, call.actor, id, body.reason, body.without))
