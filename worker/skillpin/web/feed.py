"""A feed's index and archives. The secret in the path is the only credential that its clients can send."""

from fastapi import APIRouter, Request, Response

from skillpin.services.outlets import feed_archives
from skillpin.services.outlets.feeds import PREFIX
from skillpin.web.api.routing import json_response
from skillpin.web.downloads import attachment
from skillpin.web.site import get_site

router = APIRouter(prefix=PREFIX + "{secret}/.well-known/agent-skills")


@router.api_route("/index.json", methods=["GET", "HEAD"])
def feed_index(request: Request, secret: str) -> Response:
    """List the feed's skills, with the address of each archive."""
    return json_response(feed_archives.read_index(get_site(request).workspace, secret))


@router.api_route("/{name}/{revision}.zip", methods=["GET", "HEAD"])
def feed_archive(request: Request, secret: str, name: str, revision: str) -> Response:
    """Send one revision of a skill as a zip archive."""
    content = feed_archives.read_archive(get_site(request).workspace, secret, name, revision)
    return attachment(f"{name}.zip", content, "application/zip")
