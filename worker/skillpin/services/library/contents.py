"""Storing and reading revisions."""

import hashlib
from collections.abc import Callable, Collection, Iterable, Sequence

from sqlalchemy import select
from sqlalchemy.orm import Session

from skillpin.domain.skill.discovery import manifest_among
from skillpin.domain.skill.revision import REGULAR, File, digest_of, is_code
from skillpin.domain.skill.tree import Snapshot
from skillpin.domain.sync.folders import Folder
from skillpin.services.core.database import Conflict, advisory_lock, batches, insert_missing, now
from skillpin_models import Blob, Revision, RevisionFile

_BATCH_BYTES = 8 << 20
STORING = "contents"
"""Those who store share this turn, so that clean-up cannot drop what they have found to be there already."""


def stored_digests(session: Session, digests: Collection[str]) -> set[str]:
    query = select(Revision.digest)
    return {found for batch in batches(digests) for found in session.scalars(query.where(Revision.digest.in_(batch)))}


def store_revisions(session: Session, folders: Iterable[Folder], snapshot: Snapshot) -> None:
    """Rows go in by key, so that two syncs with the same content cannot deadlock."""
    by_digest = {folder.digest: folder.content for folder in folders if folder.digest}
    if not by_digest:
        return
    advisory_lock(session, STORING, shared=True)
    contents = {}
    for digest in sorted(by_digest.keys() - stored_digests(session, by_digest)):
        if not (content := by_digest[digest]):
            raise Conflict
        contents[digest] = content
    hashes = {oid: file.sha256 for c in contents.values() for file, oid in zip(c.files, c.oids, strict=True)}
    _store_blobs(session, hashes, snapshot)
    revisions = [_revision(digest, content.description, content.files) for digest, content in contents.items()]
    insert_missing(session, Revision, revisions)
    files = [
        {"digest": digest, "position": position, **file._asdict()}
        for digest, content in contents.items()
        for position, file in enumerate(sorted(content.files))
    ]
    insert_missing(session, RevisionFile, files)


def store_manifest(session: Session, data: bytes, description: str) -> str:
    """A revision of nothing but a SKILL.md. Returns its digest."""
    file = File("SKILL.md", REGULAR, hashlib.sha256(data).hexdigest(), len(data))
    digest = digest_of([file])
    advisory_lock(session, STORING, shared=True)
    insert_missing(session, Blob, [{"sha256": file.sha256, "content": data}])
    insert_missing(session, Revision, [_revision(digest, description, [file])])
    insert_missing(session, RevisionFile, [{"digest": digest, "position": 0, **file._asdict()}])
    return digest


def _revision(digest: str, description: str, files: Iterable[File]) -> dict[str, object]:
    return {"digest": digest, "description": description, "code_execution": any(map(is_code, files)), "seen_at": now()}


def _store_blobs(session: Session, hashes: dict[str, str], snapshot: Snapshot) -> None:
    stored = {
        found
        for batch in batches(hashes.values())
        for found in session.scalars(select(Blob.sha256).where(Blob.sha256.in_(batch)))
    }
    rows, size = [], 0
    for oid, data in snapshot.read(
        sorted((oid for oid in hashes if hashes[oid] not in stored), key=hashes.__getitem__)
    ):
        rows.append({"sha256": hashes[oid], "content": data})
        if (size := size + len(data)) > _BATCH_BYTES:
            insert_missing(session, Blob, rows)
            rows, size = [], 0
    insert_missing(session, Blob, rows)


def files_of(session: Session, digest: str | None) -> list[File]:
    """In path order; none for no revision."""
    return files_by_digest(session, [digest])[digest] if digest else []


def files_by_digest(session: Session, digests: Collection[str]) -> dict[str, list[File]]:
    """Each in path order; none for a digest that is not stored."""
    found: dict[str, list[File]] = {digest: [] for digest in digests}
    query = select(RevisionFile.digest, RevisionFile.path, RevisionFile.mode, RevisionFile.sha256, RevisionFile.size)
    for batch in batches(digests):
        for digest, *file in session.execute(
            query.where(RevisionFile.digest.in_(batch)).order_by(RevisionFile.position)
        ):
            found[digest].append(File._make(file))
    return found


def read_contents(session: Session, files: Iterable[File]) -> dict[str, bytes]:
    """By SHA-256. The files of a revision or two fit in memory."""
    query = select(Blob.sha256, Blob.content)
    return {
        sha256: content
        for batch in batches({file.sha256 for file in files})
        for sha256, content in session.execute(query.where(Blob.sha256.in_(batch)))
    }


def manifest_of(files: Sequence[File]) -> File:
    """Of a stored revision, which always has one."""
    path = manifest_among(file.path for file in files)
    return next(file for file in files if file.path == path)


def read_manifests(session: Session, revisions: Iterable[Sequence[File]]) -> Callable[[File], bytes]:
    """A reader that knows the SKILL.md of each."""
    contents = read_contents(session, [manifest_of(files) for files in revisions if files])
    return lambda file: contents[file.sha256]


Pair = tuple[str, str]
"""A base, empty for none, and a digest."""
