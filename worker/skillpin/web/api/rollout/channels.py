"""Routes for channels and their pins."""

from typing import Annotated

from fastapi import Query
from pydantic import Field

from skillpin.services.core.paging import Page
from skillpin.services.review.gates import Consent
from skillpin.services.rollout import channels, promotion, standing
from skillpin.services.rollout.channels import ChannelSettings, ChannelView
from skillpin.services.rollout.promotion import Promotion
from skillpin.services.rollout.standing import ChannelWithSkills
from skillpin.web.api.routing import Body, Call, Digest, Label, Paging, Reason, ReasonBody, Routes

routes = Routes("Channels")

Names = Annotated[list[Label], Field(max_length=1000)]
Base = Annotated[
    Digest | None, Field(description="The channel's pin that you saw, or an empty string if it lacked the skill.")
]


class ChannelChange(Body):
    """The owners and gates of a channel. What is left out stays as it is."""

    owners: Annotated[Names | None, Field(description="Users or `@teams`. With none, each skill's owner.")] = None
    cooldown: Annotated[Label | None, Field(description="The time in the library first: `3d`, or `none`.")] = None
    required_checks: Names | None = None
    min_outcomes: Annotated[int | None, Field(description="The outcomes that a revision needs first, or 0.")] = None
    min_pass_rate: Annotated[
        float | None, Field(ge=0, le=1, description="The share of them that must have passed, such as 0.9, or 0.")
    ] = None

    def settings(self) -> ChannelSettings:
        """Return these fields as the use cases take them."""
        outcomes = None if self.min_outcomes is None else str(self.min_outcomes)
        rate = None if self.min_pass_rate is None else f"{self.min_pass_rate:.2%}"
        return ChannelSettings(self.owners, self.cooldown, self.required_checks, outcomes, rate)


class NewChannel(ChannelChange):
    """A channel to create."""

    name: Label


class Promoted(Body):
    """A revision for a channel to pin."""

    skill: Label
    digest: Digest
    base: Base = None


class Overriding(ReasonBody):
    """What a person states in order to get past a channel's gates."""

    override: Annotated[bool, Field(description="For admins, with a reason: go past the gates.")] = False

    def consent(self) -> Consent:
        """Return these fields as the use cases take them."""
        return Consent(self.reason, override=self.override)


class Promotions(Overriding):
    """The revisions to promote together."""

    skills: Annotated[list[Promoted], Field(max_length=1000)]


class ChannelRollback(Promoted, Overriding):
    """The channel's earlier revision to pin again."""


class Dropping(ReasonBody):
    """The skill to take out of a channel."""

    skill: Label
    base: Base = None


@routes("GET /channels", key="channels")
def list_channels(call: Call) -> Page[ChannelView]:
    """List the channels by name."""
    return Page(channels.list_channels(call.workspace, call.actor))


@routes("POST /channels", status_code=201)
def create_channel(call: Call, body: NewChannel) -> ChannelWithSkills:
    """Create a channel, as an admin. It starts at the library's present pins."""
    channels.create_channel(call.workspace, call.actor, body.name, body.settings())
    return standing.show_channel(call.workspace, call.actor, body.name)


@routes("GET /channels/{name}")
def show_channel(
    call: Call,
    name: str,
    window: Paging,
    lacking: Annotated[bool, Query(description="Only the skills that are behind or withheld.")] = False,
) -> ChannelWithSkills:
    """Show a channel's pins beside the library's. `GET /skills/{name}/diff` compares the two."""
    return standing.show_channel(call.workspace, call.actor, name, lacking, window=window)


@routes("PATCH /channels/{name}")
def edit_channel(call: Call, name: str, body: ChannelChange) -> ChannelWithSkills:
    """Change a channel's owners and gates, as an admin."""
    channels.edit_channel(call.workspace, call.actor, name, body.settings())
    return standing.show_channel(call.workspace, call.actor, name)


@routes("DELETE /channels/{name}")
def delete_channel(call: Call, name: str, reason: Reason = None) -> ChannelView:
    """Delete a channel that no agent or feed follows, as an admin."""
    return channels.delete_channel(call.workspace, call.actor, name, reason)


@routes("GET /channels/{name}/history", key="moves")
def channel_history(call: Call, name: str, window: Paging, skill: str | None = None) -> Page[standing.MoveView]:
    """List the moves of a channel's pins, newest first."""
    return standing.channel_history(call.workspace, call.actor, name, skill, window)


@routes("POST /channels/{name}/promote")
def promote(call: Call, name: str, body: Promotions) -> ChannelWithSkills:
    """Pin all of the listed revisions in the channel, or none. Each must have been approved for its skill."""
    wanted = [Promotion(each.skill, each.digest, each.base) for each in body.skills]
    promotion.promote(call.workspace, call.actor, name, wanted, body.consent())
    return standing.show_channel(call.workspace, call.actor, name)


@routes("POST /channels/{name}/rollback")
def roll_channel_back(call: Call, name: str, body: ChannelRollback) -> ChannelWithSkills:
    """Pin a revision that the channel had before. The library and other channels stay as they are."""
    earlier = Promotion(body.skill, body.digest, body.base)
    promotion.roll_back(call.workspace, call.actor, name, earlier, body.consent())
    return standing.show_channel(call.workspace, call.actor, name)


@routes("POST /channels/{name}/drop")
def drop_from_channel(call: Call, name: str, body: Dropping) -> ChannelWithSkills:
    """Take a skill out of the channel, until it is promoted again."""
    promotion.drop(call.workspace, call.actor, name, body.skill, body.base, body.reason)
    return standing.show_channel(call.workspace, call.actor, name)
