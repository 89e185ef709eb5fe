"""Routes for notices and their destinations."""

from typing import Annotated

from pydantic import Field

from skillpin.domain.common.notices import ACTS, DestinationKind, Frequency
from skillpin.services.core.paging import Page
from skillpin.services.notices import destinations
from skillpin.services.notices.destinations import DestinationView, NoticeView
from skillpin.services.review.deferrals import periodic_summaries
from skillpin.web.api.routing import Body, Call, Id, Label, Paging, Routes

routes = Routes("Notices")


class NewDestination(Body):
    """A place to send notices to."""

    name: Label
    kind: DestinationKind
    url: Annotated[str, Field(description="An Apprise address, or for a webhook an HTTPS one.")]
    owner: Annotated[Label | None, Field(description="Tell it only of what this user owns.")] = None


class FrequencyBody(Body):
    """How often to hear of what waits for review."""

    frequency: Frequency


class ActsBody(Body):
    """The acts on pins to hear of."""

    acts: Annotated[list[Label], Field(max_length=100, description=f"Any of {', '.join(ACTS)}.")]


@routes("GET /me/destinations", key="destinations")
def own_destinations(call: Call) -> Page[DestinationView]:
    """List the destinations that hear only of what you own."""
    return Page(destinations.own_destinations(call.workspace, call.actor))


@routes("PUT /destinations/{id}/frequency")
def set_frequency(call: Call, id: Id, body: FrequencyBody) -> DestinationView:
    """Choose a notice for each sync, or one summary a day or a week. The destination's owner may too."""
    return periodic_summaries.set_frequency(call.workspace, call.actor, _destination_name(call, id), body.frequency)


@routes("PUT /destinations/{id}/acts")
def set_acts(call: Call, id: Id, body: ActsBody) -> DestinationView:
    """Choose the acts that a destination hears of. Its owner may too."""
    return destinations.set_acts(call.workspace, call.actor, _destination_name(call, id), body.acts)


@routes("GET /destinations", key="destinations")
def list_destinations(call: Call, window: Paging) -> Page[DestinationView]:
    """List the destinations. Their addresses are never shown."""
    return destinations.list_destinations(call.workspace, call.actor, window)


@routes("POST /destinations")
def set_destination(call: Call, body: NewDestination) -> DestinationView:
    """Add a destination, or replace the one with that name. Only this answer has a webhook's new `secret`."""
    return destinations.set_destination(call.workspace, call.actor, body.name, body.kind, body.url, body.owner)


@routes("POST /destinations/{id}/test")
def try_destination(call: Call, id: Id) -> DestinationView:
    """Send a test notice now. If it is not delivered, the error says why."""
    return destinations.try_destination(call.workspace, call.actor, _destination_name(call, id))


@routes("POST /destinations/{id}/retry")
def retry_destination(call: Call, id: Id) -> DestinationView:
    """Make a destination's waiting and failed notices due at once."""
    return destinations.retry_destination(call.workspace, call.actor, _destination_name(call, id))


@routes("DELETE /destinations/{id}")
def remove_destination(call: Call, id: Id) -> DestinationView:
    """Remove a destination and its notices."""
    return destinations.remove_destination(call.workspace, call.actor, _destination_name(call, id))


@routes("GET /notices", key="notices")
def list_notices(call: Call, window: Paging, destination: str | None = None) -> Page[NoticeView]:
    """List notices, newest first. `destination` is a destination's name."""
    return destinations.list_notices(call.workspace, call.actor, destination, window)


def _destination_name(call: Call, destination_id: int) -> str:
    return destinations.destination_name(call.workspace, call.actor, destination_id)
