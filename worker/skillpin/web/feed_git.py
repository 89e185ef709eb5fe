"""A feed as a read-only Git repository, over smart HTTP."""

import base64
import zlib
from collections.abc import Iterator
from functools import partial
from typing import IO

import anyio
from fastapi import APIRouter, Request, Response
from fastapi.responses import PlainTextResponse, StreamingResponse

from skillpin.domain.common.units import format_size
from skillpin.domain.sources.feed_address import REPOSITORY
from skillpin.errors import Refusal
from skillpin.services.outlets import feed_repository
from skillpin.services.outlets.feeds import PREFIX
from skillpin.settings import VARIABLES
from skillpin.web.site import get_site

router = APIRouter(prefix=f"{PREFIX}{{secret}}")

_SERVICE = "git-upload-pack"
_CHUNK_BYTES = 1 << 20
_GZIP = zlib.MAX_WBITS | 16


@router.get("/info/refs")
def point_to_repository() -> Response:
    """Tell a Git client that was given the feed's own address what that lacks."""
    return PlainTextResponse(f"For Git, add /{REPOSITORY} to a feed's address.", 404)


@router.get(f"/{REPOSITORY}/info/refs")
async def advertise(request: Request, secret: str, service: str = "") -> Response:
    """Tell a Git client what the repository holds."""
    if service != _SERVICE:
        message = "A feed is read-only, and speaks only Git's smart HTTP. To change a skill, push to its source."
        return PlainTextResponse(message, 403)
    return await _answer(request, secret, None, "advertisement")


@router.post(f"/{REPOSITORY}/{_SERVICE}")
async def upload_pack(request: Request, secret: str) -> Response:
    """Send a Git client the refs or the objects that it asks for."""
    body = await request.body()
    if request.headers.get("Content-Encoding") in ("gzip", "x-gzip"):
        body = _unzipped(body, get_site(request).workspace.settings.max_body_bytes)
    return await _answer(request, secret, body, "result")


async def _answer(request: Request, in_path: str, body: bytes | None, kind: str) -> Response:
    """Answer for the feed whose secret is in the path or, if the path only has a label there, is the password."""
    site = get_site(request)
    has_secret_in_path = in_path.startswith("skillpin_feed_")
    secret = in_path if has_secret_in_path else _password(request)
    is_version_2 = "version=2" in request.headers.get("Git-Protocol", "").split(":")
    ask_git = partial(feed_repository.answer_git, site.workspace, secret, body, is_version_2)
    try:
        answer = await anyio.to_thread.run_sync(ask_git, limiter=site.git_threads)
    except Refusal as refusal:
        if refusal.code != "feed_not_found":
            raise
        # Git shows its user only a refusal in plain text.
        if has_secret_in_path:
            return PlainTextResponse(refusal.message, 404)
        return PlainTextResponse(refusal.message, 401, {"WWW-Authenticate": 'Basic realm="skillpin feed"'})
    return StreamingResponse(_chunks(answer), media_type=f"application/x-{_SERVICE}-{kind}")


def _password(request: Request) -> str:
    """Return the password of HTTP's Basic scheme, or an empty text."""
    scheme, _, encoded = request.headers.get("Authorization", "").partition(" ")
    try:
        login = base64.b64decode(encoded).decode() if scheme.lower() == "basic" else ""
    except ValueError:
        return ""
    return login.partition(":")[2]


def _unzipped(body: bytes, limit: int) -> bytes:
    try:
        plain = zlib.decompressobj(_GZIP).decompress(body, limit + 1)
    except zlib.error:
        raise Refusal("bad_request", "The body is not in gzip, though its Content-Encoding says so.") from None
    if len(plain) > limit:
        message = f"Unpacked, the body is over {format_size(limit)}, which {VARIABLES['max_body_bytes']} allows."
        raise Refusal("too_large", message)
    return plain


def _chunks(file: IO[bytes]) -> Iterator[bytes]:
    with file:
        yield from iter(partial(file.read, _CHUNK_BYTES), b"")
