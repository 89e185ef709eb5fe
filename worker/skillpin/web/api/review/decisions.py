"""Routes for the review queue, diffs and decisions."""

from dataclasses import dataclass, replace
from typing import Annotated, Literal

from pydantic import Field

from skillpin.services.core.paging import Page
from skillpin.services.library.skills import SkillView
from skillpin.services.review import collisions, decisions, diffs, gone, quarantine, queue, renames
from skillpin.services.review.decisions import Reviewed
from skillpin.services.review.gates import Consent
from skillpin.services.review.reading import marks
from skillpin.web.api.review.filters import Filtering
from skillpin.web.api.routing import Body, Call, Digest, Label, Paging, ReasonBody, Routes

routes = Routes("Review")

Acknowledge = Annotated[bool, Field(description="You have read its findings of severity `danger`.")]

Superseded = Annotated[bool, Field(description="Adopt it even if a newer revision is pending by now.")]

TakeName = Annotated[bool, Field(description="Give the skill its new name here too. Its agents and feeds follow.")]


@dataclass(frozen=True)
class QueuePage(queue.Queue):
    """One page of the review queue."""

    next_cursor: str | None


@dataclass(frozen=True)
class Skills:
    """The skills that a request changed."""

    skills: list[SkillView]


class Verdict(ReasonBody):
    """The revision that a decision is about."""

    digest: Digest
    base: Annotated[Digest | None, Field(description="The pin that you compared it with.")] = None


class Consenting(ReasonBody):
    """What a reviewer states in order to get past findings, checks or a cooldown."""

    acknowledge: Acknowledge = False
    override: Annotated[
        bool, Field(description="For admins, with a reason: go past checks, a cooldown and missing sign-offs.")
    ] = False

    def consent(self) -> Consent:
        """Return these fields as the use cases take them."""
        return Consent(self.reason, self.acknowledge, self.override)


class Adoption(Verdict, Consenting):
    """The revision to adopt."""

    superseded: Superseded = False


class Rollback(Verdict):
    """The earlier revision to pin again."""

    override: Annotated[bool, Field(description="For admins, with a reason: go past sign-offs and the policy.")] = False
    acknowledge: Annotated[bool, Field(description="You know that it brings quarantined content or a danger back.")] = (
        False
    )


class Listed(Body):
    """One reviewed revision among several."""

    skill: Label
    digest: Digest
    base: Digest | None = None


class Viewing(Body):
    """Files of a diff, and whether you have viewed them."""

    digest: Digest
    base: Annotated[Digest | None, Field(description="What you compared it with. Default: the pin.")] = None
    paths: Annotated[list[Label], Field(max_length=1000)]
    viewed: bool = True


class Acceptance(ReasonBody):
    """The rename to accept."""

    successor: Annotated[Label | None, Field(description="Refuse unless this is still the one offered.")] = None
    take_name: TakeName = False


class Quarantining(Body):
    """The reason for a quarantine."""

    reason: Label
    also: Annotated[tuple[Label, ...], Field(max_length=1000, description="Skills to quarantine too.")] = ()
    dry_run: bool = False


class Release(ReasonBody):
    """The reason for ending a quarantine."""

    dry_run: bool = False


class Verdicts(ReasonBody):
    """Several revisions that one decision is about."""

    skills: Annotated[list[Listed], Field(max_length=1000)]

    def reviewed(self) -> list[Reviewed]:
        """Return the revisions as the use cases take them."""
        return [Reviewed(item.skill, item.digest, item.base) for item in self.skills]


class Adoptions(Verdicts, Consenting):
    """Several revisions to adopt together."""

    superseded: Superseded = False


@routes("GET /updates")
def list_updates(
    call: Call, window: Paging, queue_filter: Filtering, kind: Literal["update", "new"] | None = None
) -> QueuePage:
    """List pending updates, and new skills that nobody has approved. `limit` counts both together."""
    page = queue.list_waiting(call.workspace, call.actor, replace(queue_filter, kind=kind), window)
    return QueuePage(**vars(queue.Queue.of(page)), next_cursor=page.next_cursor)


@routes("GET /gone", key="gone")
def list_gone(call: Call, window: Paging, mine: bool = False) -> Page[gone.Gone]:
    """List the skills that upstream no longer has, and that nobody has chosen to keep."""
    return gone.list_gone(call.workspace, call.actor, mine, window)


@routes("GET /collisions", key="collisions")
def list_collisions(call: Call, window: Paging) -> Page[collisions.CollisionView]:
    """List the folders that were skipped because their name is taken."""
    return collisions.list_collisions(call.workspace, call.actor, window=window)


@routes("GET /skills/{name}/diff")
def diff(call: Call, name: str, digest: str | None = None, base: str | None = None, full: bool = False) -> diffs.Diff:
    """Compare what waits for review with the pin. `digest` and `base` compare any two revisions."""
    return diffs.diff(call.workspace, call.actor, name, digest, base, full)


@routes("PUT /skills/{name}/viewed")
def set_viewed(call: Call, name: str, body: Viewing) -> marks.Viewed:
    """Mark files of a diff as viewed, or take the marks off. A mark is your own, and lasts until the file changes."""
    return marks.mark_viewed(call.workspace, call.actor, name, body.digest, body.base, body.paths, body.viewed)


@routes("POST /skills/{name}/adopt")
def adopt(call: Call, name: str, body: Adoption) -> SkillView:
    """Move the pin to the revision that you reviewed. 409 `stale_review` if that is no longer the one that waits."""
    reviewed = Reviewed(name, body.digest, body.base)
    return decisions.adopt(call.workspace, call.actor, [reviewed], body.consent(), body.superseded)[0]


@routes("POST /adoptions")
def adopt_several(call: Call, body: Adoptions) -> Skills:
    """Adopt all of the listed revisions, or none of them."""
    return Skills(decisions.adopt(call.workspace, call.actor, body.reviewed(), body.consent(), body.superseded))


@routes("POST /rejections")
def reject_several(call: Call, body: Verdicts) -> Skills:
    """Reject all of the listed revisions, or none of them."""
    return Skills(decisions.reject_several(call.workspace, call.actor, body.reviewed(), body.reason))


@routes("POST /skills/{name}/reject")
def reject(call: Call, name: str, body: Verdict) -> SkillView:
    """Reject a revision, so that it is not staged again. Rejecting an unapproved skill deletes it."""
    return decisions.reject(call.workspace, call.actor, Reviewed(name, body.digest, body.base), body.reason)


@routes("POST /skills/{name}/rollback")
def rollback(call: Call, name: str, body: Rollback) -> SkillView:
    """Pin a revision that the skill had before."""
    consent = Consent(body.reason, body.acknowledge, body.override)
    return decisions.rollback(call.workspace, call.actor, Reviewed(name, body.digest, body.base), consent)


@routes("POST /skills/{name}/keep")
def keep(call: Call, name: str, body: ReasonBody | None = None) -> SkillView:
    """Keep a gone skill as it is, and take it off the queue."""
    return gone.keep(call.workspace, call.actor, name, body.reason if body else None)


@routes("POST /skills/{name}/accept")
def accept_rename(call: Call, name: str, body: Acceptance | None = None) -> SkillView:
    """Make a gone skill follow the folder of its `successor`, and stage the difference."""
    body = body or Acceptance()
    return renames.accept_rename(call.workspace, call.actor, name, body.successor, body.reason, body.take_name)


@routes("POST /skills/{name}/quarantine")
def quarantine_skill(call: Call, name: str, body: Quarantining) -> quarantine.QuarantinedSkill:
    """Take a skill out of every outlet at once, with those that hold its instructions. Nothing is deleted."""
    return quarantine.quarantine(call.workspace, call.actor, name, body.reason, body.also, body.dry_run)


@routes("POST /skills/{name}/release")
def release_skill(call: Call, name: str, body: Release | None = None) -> quarantine.ReleasedSkill:
    """End a skill's quarantine."""
    body = body or Release()
    return quarantine.release(call.workspace, call.actor, name, body.reason, body.dry_run)
