"""Walking through the queue, from one entry's page to the next."""

from dataclasses import dataclass, replace

from fastapi import Response

from skillpin.services.review.groups.listing import Stop, list_stops
from skillpin.web.pages.core.visit import Visit
from skillpin.web.pages.review.queue import queue_filter_of


@dataclass(frozen=True)
class Walk:
    """The entries of the queue, and the position of the one that a page shows."""

    stops: list[Stop]
    position: int

    @property
    def here(self) -> Stop:
        """The entry that the page shows, or whose member it shows."""
        return self.stops[self.position]

    @property
    def before(self) -> Stop | None:
        """The entry before this one."""
        return self.stops[self.position - 1] if self.position else None

    @property
    def after(self) -> Stop | None:
        """The entry after this one."""
        return self.stops[self.position + 1] if self.position + 1 < len(self.stops) else None

    def next_skill(self, decided: str | None = None) -> str | None:
        """Name a skill of the entry to show after a decision. If that was on one member, it is the rest's."""
        rest = [name for name in self.here.skills if name != decided]
        if decided and rest:
            return rest[0]
        neighbour = self.after or self.before
        return neighbour.skills[0] if neighbour else None


def walk_from(visit: Visit, name: str) -> Walk | None:
    """Find a skill in the part of the queue that the request asks for, or else in the whole queue."""
    asked_for = queue_filter_of(visit)
    for queue_filter in (asked_for, replace(asked_for, mine=False, kind=None)):
        stops = list_stops(visit.workspace, visit.actor, queue_filter)
        for position, stop in enumerate(stops):
            if name in stop.skills:
                return Walk(stops, position)
    return None


def stop_url(visit: Visit, stop: Stop) -> str:
    """Link to an entry's page, with the request's filters."""
    path = f"/groups/{stop.group}" if stop.group else f"/review/{stop.skills[0]}"
    return visit.link(path, since=None, without=None)


def redirect_to_next(visit: Visit, flash: str) -> Response:
    """Go on to the entry of the skill that the form names as `next`, or to the queue if that no longer waits."""
    walk = walk_from(visit, visit["next"]) if visit["next"] else None
    return visit.redirect(stop_url(visit, walk.here) if walk else visit.link("/", since=None, without=None), flash)
