"""What a feed serves. Archives are built on demand; their hashes are kept, so that an index needs none of them."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

import yaml
from sqlalchemy import select
from sqlalchemy.orm import Session

from skillpin.domain.common.limits import Limits
from skillpin.domain.outlets.archive import zip_of
from skillpin.domain.outlets.rendition import Rendition, render
from skillpin.domain.skill.portability import writable_path
from skillpin.errors import Refusal
from skillpin.services.core.database import Conflict, DatabaseFailure, batches, insert_missing
from skillpin.services.core.workspace import Workspace
from skillpin.services.library.contents import files_by_digest, read_contents
from skillpin.services.library.served import Scope, served
from skillpin.services.outlets.catalog import find_offer
from skillpin.services.outlets.feeds import scope_of_feed
from skillpin_models import ArchiveEntry

_SCHEMA = "https://schemas.agentskills.io/discovery/0.2.0/schema.json"
RENDITION_VERSION = f"2/{yaml.__version__}"
"""Raise the number if a rendition's bytes ever have to change. Clients then see an update of those skills."""
_BATCH_SIZE = 200
_BATCH_BYTES = 16 << 20

_Entry = tuple[str, str, str | None, str | None]
"""A digest, a name, and the hash and description of their archive if those are known."""


class _Archive(NamedTuple):
    digest: str
    name: str
    description: str
    content: bytes


def read_index(workspace: Workspace, secret: str) -> dict[str, Any]:
    """Return a feed's discovery index, which lists each served skill with the hash of its archive."""
    scope = scope_of_feed(workspace, secret)
    worked_out: dict[tuple[str, str], _Entry] = {}
    while True:
        with workspace.db.read() as session:
            rows = [worked_out.get((row[0], row[1]), row) for row in _entries(session, scope)]
        missing = [(digest, name) for digest, name, sha256, _ in rows if not sha256]
        if not missing:
            break
        # A batch at a time and in key order, so that the work outlasts a client that gives up, and cannot deadlock.
        for batch in batches(missing, _BATCH_SIZE):
            worked_out |= _hash_archives(workspace, sorted(batch))
    skills = [
        {
            "name": name,
            "description": description,
            "type": "archive",
            "url": f"{name}/{digest.removeprefix('sha256:')}.zip",
            "digest": f"sha256:{sha256}",
        }
        for digest, name, sha256, description in sorted(rows, key=lambda row: row[1])
    ]
    return {"$schema": _SCHEMA, "skills": skills}


def read_archive(workspace: Workspace, secret: str, name: str, revision: str) -> bytes:
    """Build the zip archive of a skill's pin.

    `revision` is its digest in hex, so one address always gives the same bytes.
    """
    scope = scope_of_feed(workspace, secret)
    with workspace.db.read() as session:
        digest = find_offer(session, scope, name).digest
        if digest != f"sha256:{revision}":
            raise Refusal("revision_not_found", f"That is not the pin of {name}. Read the feed's index again.")
        (archive,) = _build(session, [(digest, name)], workspace.settings.limits)
    return archive.content


def _entries(session: Session, scope: Scope | None) -> Sequence[_Entry]:
    _, name, digest = served(scope).subquery().c
    same = (ArchiveEntry.digest == digest) & (ArchiveEntry.name == name) & (ArchiveEntry.version == RENDITION_VERSION)
    query = select(digest, name, ArchiveEntry.sha256, ArchiveEntry.description).outerjoin(ArchiveEntry, same)
    return session.execute(query).all()


def _hash_archives(workspace: Workspace, keys: Sequence[tuple[str, str]]) -> dict[tuple[str, str], _Entry]:
    """Build the archives of these revisions and return their entries. Store them too, if the database is free."""
    with workspace.db.read() as session:
        rows = [
            {
                "digest": archive.digest,
                "name": archive.name,
                "version": RENDITION_VERSION,
                "sha256": hashlib.sha256(archive.content).hexdigest(),
                "description": archive.description,
            }
            for archive in _build(session, keys, workspace.settings.limits)
        ]
    with suppress(Conflict, DatabaseFailure), workspace.db.impatient().write() as session:
        insert_missing(session, ArchiveEntry, rows)
    return {
        (row["digest"], row["name"]): (row["digest"], row["name"], row["sha256"], row["description"]) for row in rows
    }


def _build(session: Session, keys: Sequence[tuple[str, str]], limits: Limits) -> Iterator[_Archive]:
    for digest, name, rendition in renditions(session, keys, limits):
        yield _Archive(digest, name, rendition.description, zip_of(rendition.files))


def renditions(
    session: Session, keys: Sequence[tuple[str, str]], limits: Limits
) -> Iterator[tuple[str, str, Rendition]]:
    """Yield each digest and name of `keys`, with the rendition that a feed serves for it."""
    files = files_by_digest(session, {digest for digest, _ in keys})
    every_file = [file for found in files.values() for file in found]
    fits_in_memory = sum(file.size for file in every_file) < _BATCH_BYTES
    all_contents = read_contents(session, every_file) if fits_in_memory else None
    for digest, name in keys:
        contents = all_contents or read_contents(session, files[digest])
        rendition = render(name, files[digest], contents, limits)
        members = [file._replace(path=writable_path(file.path)) for file in rendition.files]
        yield digest, name, replace(rendition, files=members)
