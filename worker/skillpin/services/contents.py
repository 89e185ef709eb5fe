"""Storing and reading revisions."""

from collections.abc import Collection, Iterable

from sqlalchemy import select
from sqlalchemy.orm import Session

from skillpin.domain.folders import Folder
from skillpin.domain.revision import File, is_code
from skillpin.domain.tree import Snapshot
from skillpin.services.database import Conflict, batches, insert_missing
from skillpin_models import Blob, Revision, RevisionFile

_BATCH_BYTES = 8 << 20


def stored_digests(session: Session, digests: Collection[str]) -> set[str]:
    query = select(Revision.digest)
    return {found for batch in batches(digests) for found in session.scalars(query.where(Revision.digest.in_(batch)))}


def store_revisions(session: Session, folders: Iterable[Folder], snapshot: Snapshot) -> None:
    """Rows go in by key, so that two syncs with the same content cannot deadlock."""
    by_digest = {folder.digest: folder.content for folder in folders if folder.digest}
    contents = {}
    for digest in sorted(by_digest.keys() - stored_digests(session, by_digest)):
        if not (content := by_digest[digest]):
            raise Conflict
        contents[digest] = content
    hashes = {oid: file.sha256 for c in contents.values() for file, oid in zip(c.files, c.oids, strict=True)}
    _store_blobs(session, hashes, snapshot)
    revisions = [
        {"digest": digest, "description": content.description, "code_execution": any(map(is_code, content.files))}
        for digest, content in contents.items()
    ]
    insert_missing(session, Revision, revisions)
    files = [
        {"digest": digest, "position": position, **file._asdict()}
        for digest, content in contents.items()
        for position, file in enumerate(sorted(content.files))
    ]
    insert_missing(session, RevisionFile, files)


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
    columns = (RevisionFile.path, RevisionFile.mode, RevisionFile.sha256, RevisionFile.size)
    query = select(*columns).where(RevisionFile.digest == digest).order_by(RevisionFile.position)
    return [File(*row) for row in session.execute(query)]


def read_contents(session: Session, files: Iterable[File]) -> dict[str, bytes]:
    """By SHA-256. The files of a revision or two fit in memory."""
    query = select(Blob.sha256, Blob.content)
    return {
        sha256: content
        for batch in batches({file.sha256 for file in files})
        for sha256, content in session.execute(query.where(Blob.sha256.in_(batch)))
    }
