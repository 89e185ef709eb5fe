"""A feed as a Git repository. Each request is answered from a commit of what the database serves at that moment."""

from collections.abc import Collection, Iterator, Mapping
from functools import partial
from typing import IO

from sqlalchemy import select

from skillpin.domain.outlets import marketplace
from skillpin.domain.outlets.rendition import ServedFile
from skillpin.errors import Refusal, SyncFailure
from skillpin.services.accounts.secrets import hashed
from skillpin.services.core.database import batches
from skillpin.services.core.workspace import Workspace
from skillpin.services.library.served import Scope, served
from skillpin.services.outlets.feed_archives import RENDITION_VERSION, renditions
from skillpin.services.outlets.feeds import UNKNOWN_FEED, scope_of_feed
from skillpin.upstream.git import cache
from skillpin.upstream.git.process import GitFailed
from skillpin.upstream.git.serving import ClientRequest, Contents, ServedRepository
from skillpin_models import Feed

_BATCH_SIZE = 200


def answer_git(workspace: Workspace, secret: str, body: bytes | None, is_version_2: bool) -> IO[bytes]:
    """Answer one request of a Git client, whose first has no body. The caller closes the file."""
    scope = scope_of_feed(workspace, secret)
    with workspace.db.read() as session:
        feed = session.scalar(select(Feed).where(Feed.sha256 == hashed(secret)))
    if not feed:
        raise Refusal("feed_not_found", UNKNOWN_FEED)
    request = ClientRequest(body, is_version_2)
    try:
        try:
            return _answer(workspace, feed, scope, request)
        except (GitFailed, OSError):  # The cache may be damaged, or may have been deleted meanwhile.
            return _build_and_answer(workspace, feed, scope, request, afresh=True)
    except (GitFailed, OSError, SyncFailure) as error:
        cause = f"The repository of feed {feed.id} could not be served from {workspace.settings.cache}: {error}"
        raise Refusal("internal_error", cause) from None


def _answer(workspace: Workspace, feed: Feed, scope: Scope | None, request: ClientRequest) -> IO[bytes]:
    with cache.feed_folder(workspace.settings.cache, feed.id, shared=True) as path:
        repository = ServedRepository(workspace.settings, path)
        if repository.holds(_contents(feed, _pins(workspace, scope))):
            return repository.answer(request)
    return _build_and_answer(workspace, feed, scope, request)


def _build_and_answer(
    workspace: Workspace, feed: Feed, scope: Scope | None, request: ClientRequest, afresh: bool = False
) -> IO[bytes]:
    """Bring the repository up to date. The pins are read under the lock, so older ones never replace newer ones."""
    with cache.feed_folder(workspace.settings.cache, feed.id, shared=False) as path:
        repository = ServedRepository(workspace.settings, path)
        if afresh:
            repository.discard()
        pins = _pins(workspace, scope)
        contents = _contents(feed, pins)
        if not repository.holds(contents):
            repository.rebuild(contents, partial(_read_folders, workspace, pins))
        return repository.answer(request)


def _pins(workspace: Workspace, scope: Scope | None) -> dict[str, str]:
    with workspace.db.read() as session:
        return {name: digest for _, name, digest in session.execute(served(scope))}


def _contents(feed: Feed, pins: Mapping[str, str]) -> Contents:
    version = f"{marketplace.LAYOUT_VERSION}/{RENDITION_VERSION}"
    folders = {marketplace.skill_folder(name): f"{digest} {version}" for name, digest in pins.items()}
    return Contents(marketplace.wrapping_files(feed.name), folders)


def _read_folders(workspace: Workspace, pins: Mapping[str, str], folders: Collection[str]) -> Iterator[ServedFile]:
    wanted = [(digest, name) for name, digest in sorted(pins.items()) if marketplace.skill_folder(name) in folders]
    for batch in batches(wanted, _BATCH_SIZE):
        with workspace.db.read() as session:
            for _, name, rendition in renditions(session, batch, workspace.settings.limits):
                for file in marketplace.without_reserved_files(rendition.files):
                    yield file._replace(path=f"{marketplace.skill_folder(name)}/{file.path}")
