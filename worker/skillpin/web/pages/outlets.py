"""Pages that create and revoke feeds."""

from fastapi import APIRouter, Response

from skillpin.domain.outlets.marketplace import install_commands
from skillpin.services.outlets import feeds
from skillpin.services.rollout.channels import channel_names
from skillpin.web.api.routing import Id
from skillpin.web.pages.core.visit import SignedIn

router = APIRouter()


@router.get("/feeds")
def feeds_page(visit: SignedIn) -> Response:
    """List the feeds that this user may manage."""
    choices = [("", "The whole library")] if visit.actor.is_admin else []
    choices += [(name, f"The agent {name}") for name in feeds.agents_for_feeds(visit.workspace, visit.actor)]
    listed = feeds.list_feeds(visit.workspace, visit.actor, visit.window)
    channels = channel_names(visit.workspace, visit.actor)
    return visit.render("outlets/feeds.html", feeds=listed, choices=choices, channels=channels)


@router.post("/feeds")
def create_feed(visit: SignedIn) -> Response:
    """Create a feed, and show its secret address once."""
    visit.on_refusal(feeds_page)
    feed = feeds.create_feed(visit.workspace, visit.actor, visit["agent"] or None, visit["name"], visit["channel"])
    command = f"DO_NOT_TRACK=1 npx skills add {visit.base_url}{feed.path}"
    advice = "`DO_NOT_TRACK` keeps the address out of the telemetry of `npx skills`."
    git_url = visit.base_url + feed.git_path
    other_forms = {f"Or in {program}": line for program, line in install_commands(git_url, feed.plugin).items()}
    other_forms["Address for Git, or for another skillpin to connect"] = git_url
    return visit.show_secret("/feeds", f"Install from {feed.serves}", command, advice, other_forms)


@router.post("/feeds/{id}/revoke")
def revoke_feed(visit: SignedIn, id: Id) -> Response:
    """Revoke a feed, so that its address stops working."""
    visit.on_refusal(feeds_page)
    feed = feeds.revoke_feed(visit.workspace, visit.actor, id)
    return visit.redirect("/feeds", f"Revoked {feed.name}.")
