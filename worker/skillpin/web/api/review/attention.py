"""Routes for comments, and for muting and snoozing."""

from dataclasses import dataclass
from typing import Annotated

from pydantic import Field

from skillpin.services.library.comments import CommentView
from skillpin.services.review import commenting
from skillpin.services.review.deferrals import deferring
from skillpin.services.review.deferrals.rows import Deferred
from skillpin.web.api.routing import Body, Call, Digest, Label, ReasonBody, Routes

routes = Routes("Review")


class NewComment(Body):
    """A comment on a revision, on one of its files, or on a line."""

    digest: Digest
    text: str
    path: Label | None = None
    line: int | None = None
    removed: Annotated[bool, Field(description="The path and the line are the pin's.")] = False


class NamedSkills(ReasonBody):
    """Some skills, by name."""

    skills: Annotated[list[Label], Field(max_length=1000)]


class SeenSkill(Body):
    """A skill that waits for review."""

    skill: Label
    digest: Annotated[Digest | None, Field(description="Refuse unless this is still what waits.")] = None


class Snooze(ReasonBody):
    """What to snooze, and for how long at most."""

    skills: Annotated[list[SeenSkill], Field(max_length=1000)]
    until: Annotated[Label | None, Field(description="A day in UTC, as `YYYY-MM-DD`.")] = None


@dataclass(frozen=True)
class Deferrals:
    """The skills that were set aside."""

    deferred: list[Deferred]


@dataclass(frozen=True)
class Woken:
    """The skills that had been muted or snoozed."""

    woken: list[str]


@routes("POST /skills/{name}/comments")
def add_comment(call: Call, name: str, body: NewComment) -> CommentView:
    """Comment on an update or one of its lines. The skill's diff and its history hold the comments."""
    place = commenting.Place(body.path, body.line, body.removed)
    return commenting.add_comment(call.workspace, call.actor, name, body.digest, body.text, place)


@routes("POST /mute")
def mute(call: Call, body: NamedSkills) -> Deferrals:
    """Keep unused skills out of the queue and out of notices, until something uses them."""
    return Deferrals(deferring.mute(call.workspace, call.actor, body.skills, body.reason))


@routes("POST /snooze")
def snooze(call: Call, body: Snooze) -> Deferrals:
    """Keep what waits out of the queue until upstream moves, or until a day if that comes first."""
    seen = {item.skill: item.digest for item in body.skills}
    return Deferrals(deferring.snooze(call.workspace, call.actor, seen, body.until, body.reason))


@routes("POST /wake")
def wake(call: Call, body: NamedSkills) -> Woken:
    """End the mute or the snooze of each skill."""
    return Woken(deferring.wake(call.workspace, call.actor, body.skills, body.reason))
