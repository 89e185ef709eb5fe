"""Routes that read renames, and accept and adopt them in one step."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import Query
from pydantic import Field

from skillpin.services.review.renaming import adopting, comparing, reviewing
from skillpin.services.review.renaming.offers import RenameGroup
from skillpin.web.api.review.decisions import Consenting, Listed, Skills, TakeName
from skillpin.web.api.review.filters import Filtering
from skillpin.web.api.routing import Call, Label, Routes

routes = Routes("Review")

Most = Annotated[int | None, Query(ge=1, le=1000, description="Compare only so many members of the group.")]


@dataclass(frozen=True)
class Renames:
    """The renames that wait for review."""

    renames: list[RenameGroup]


class ListedRename(Listed):
    """One reviewed rename. `skill` is the gone skill, and `digest` is what its successor holds."""

    successor: Label | None = None


class RenameAdoptions(Consenting):
    """Renames to accept and adopt together."""

    skills: Annotated[list[ListedRename], Field(max_length=1000)]
    take_name: TakeName = False


@routes("GET /renames")
def list_renames(call: Call, queue_filter: Filtering) -> Renames:
    """List the skills that look renamed upstream. Those that got the same prefix are one group."""
    return Renames(reviewing.list_renames(call.workspace, call.actor, queue_filter))


@routes("GET /renames/{name}")
def read_rename(call: Call, name: str, full: bool = False, most: Most = None) -> comparing.GroupOfRenames:
    """Show what a skill's rename changes, with the others of its group. Either of its names will do."""
    return comparing.read_rename(call.workspace, call.actor, name, full, most)


@routes("POST /renames")
def adopt_renames(call: Call, body: RenameAdoptions) -> Skills:
    """Accept and adopt all of the listed renames, or none of them."""
    reviewed = [adopting.ReviewedRename(item.skill, item.successor, item.digest, item.base) for item in body.skills]
    return Skills(adopting.adopt_renames(call.workspace, call.actor, reviewed, body.consent(), body.take_name))
