"""Routes that list, create and revoke feeds."""

from typing import Annotated

from pydantic import Field

from skillpin.services.core.paging import Page
from skillpin.services.outlets import feeds
from skillpin.web.api.routing import Body, Call, Id, Label, Paging, Routes

routes = Routes("Feeds")


class FeedRequest(Body):
    """The name of a new feed, and the skills that it serves."""

    name: Label = ""
    agent: Annotated[Label | None, Field(description="Serve this agent's set. Null is the whole library.")] = None
    channel: Annotated[Label | None, Field(description="Default: the agent's channel, or else the library.")] = None


@routes("GET /feeds", key="feeds")
def list_feeds(call: Call, window: Paging) -> Page[feeds.FeedView]:
    """List the feeds of the agents that you edit. An admin gets all feeds."""
    return feeds.list_feeds(call.workspace, call.actor, window)


@routes("POST /feeds", status_code=201)
def create_feed(call: Call, body: FeedRequest) -> feeds.NewFeed:
    """Create a feed. Its `path` is a secret that is shown only this once. It expires with the calling token."""
    return feeds.create_feed(call.workspace, call.actor, body.agent, body.name, body.channel)


@routes("DELETE /feeds/{id}")
def revoke_feed(call: Call, id: Id) -> feeds.FeedView:
    """Revoke a feed. Its address stops working at once."""
    return feeds.revoke_feed(call.workspace, call.actor, id)
