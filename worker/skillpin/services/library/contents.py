"""Storing and reading revisions."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, TypeVar

from sqlalchemy import select
from sqlalchemy.orm import Session

from skillpin.domain.common.batching import BATCH_BYTES, in_batches_by_size
from skillpin.domain.skill.discovery import manifest_among
from skillpin.domain.skill.revision import File, digest_of, is_code
from skillpin.domain.skill.tree import Snapshot
from skillpin.domain.sync.folders import Folder
from skillpin.services.core.database import Conflict, advisory_lock, batches, insert_missing, now
from skillpin.services.library.compression import Compressor, Decompressor
from skillpin_models import Blob, Revision, RevisionFile, RevisionTag

if TYPE_CHECKING:
    from skillpin.domain.skill.manifest import Manifest

Key = TypeVar("Key")

CONTENTS_LOCK = "contents"
"""The lock that writers of content share and clean-up takes alone, so it cannot drop what a writer relies on."""


def stored_digests(session: Session, digests: Collection[str]) -> set[str]:
    """Return those of `digests` whose revisions are stored."""
    query = select(Revision.digest)
    return {found for batch in batches(digests) for found in session.scalars(query.where(Revision.digest.in_(batch)))}


def store_revisions(session: Session, folders: Iterable[Folder], snapshot: Snapshot) -> None:
    """Store the revisions of scanned folders that are not stored yet, with the contents of their files.

    Rows are inserted in key order, so that two syncs with the same content cannot deadlock.
    """
    by_digest = {folder.digest: folder.content for folder in folders if folder.digest}
    if not by_digest:
        return
    advisory_lock(session, CONTENTS_LOCK, shared=True)
    contents = {}
    for digest in sorted(by_digest.keys() - stored_digests(session, by_digest)):
        content = by_digest[digest]
        if not content:
            raise Conflict
        contents[digest] = content
    hashes = {oid: file.sha256 for c in contents.values() for file, oid in zip(c.files, c.oids, strict=True)}
    _store_blobs(session, hashes, snapshot)
    revisions = [_revision_row(digest, each.description, each.version, each.files) for digest, each in contents.items()]
    insert_missing(session, Revision, revisions)
    files = [row for digest, content in contents.items() for row in _file_rows(digest, content.files)]
    insert_missing(session, RevisionFile, files)
    tags = [row for digest, content in contents.items() for row in _tag_rows(digest, content.tags)]
    insert_missing(session, RevisionTag, tags)


def store_files(session: Session, files: Sequence[File], contents: Mapping[str, bytes], manifest: "Manifest") -> str:
    """Store a revision of valid files, and return its digest. `contents` has, by SHA-256, those that are not stored."""
    digest = digest_of(files)
    advisory_lock(session, CONTENTS_LOCK, shared=True)
    compressor = Compressor()
    insert_missing(session, Blob, [compressor.row(sha256, data) for sha256, data in sorted(contents.items())])
    insert_missing(session, Revision, [_revision_row(digest, manifest.description, manifest.version, files)])
    insert_missing(session, RevisionFile, _file_rows(digest, files))
    insert_missing(session, RevisionTag, _tag_rows(digest, manifest.tags))
    return digest


def _revision_row(digest: str, description: str, version: str | None, files: Iterable[File]) -> dict[str, object]:
    row = {"digest": digest, "description": description, "version": version or "", "tags_recorded": True}
    return {**row, "code_execution": any(map(is_code, files)), "seen_at": now()}


def _file_rows(digest: str, files: Iterable[File]) -> list[dict[str, object]]:
    return [{"digest": digest, "position": position, **file._asdict()} for position, file in enumerate(sorted(files))]


def _tag_rows(digest: str, tags: Iterable[str]) -> list[dict[str, object]]:
    return [{"digest": digest, "tag": tag} for tag in sorted(tags)]


def _store_blobs(session: Session, hashes: dict[str, str], snapshot: Snapshot) -> None:
    """Store the contents that are missing. `hashes` maps Git's object ids to SHA-256 hashes."""
    stored = {
        found
        for batch in batches(hashes.values())
        for found in session.scalars(select(Blob.sha256).where(Blob.sha256.in_(batch)))
    }
    missing = [oid for oid, sha256 in hashes.items() if sha256 not in stored]
    missing.sort(key=lambda oid: hashes[oid])
    compressor = Compressor()
    rows = []
    size = 0
    for oid, data in snapshot.read(missing):
        rows.append(compressor.row(hashes[oid], data))
        size += len(data)
        if size > BATCH_BYTES:
            insert_missing(session, Blob, rows)
            rows = []
            size = 0
    insert_missing(session, Blob, rows)


def files_of(session: Session, digest: str | None) -> list[File]:
    """List the files of a revision in path order. The list is empty if `digest` is None."""
    return files_by_digest(session, [digest])[digest] if digest else []


def files_by_digest(session: Session, digests: Collection[str]) -> dict[str, list[File]]:
    """List the files of each revision in path order. The list is empty for a digest that is not stored."""
    found: dict[str, list[File]] = {digest: [] for digest in digests}
    query = select(RevisionFile.digest, RevisionFile.path, RevisionFile.mode, RevisionFile.sha256, RevisionFile.size)
    for batch in batches(digests):
        in_path_order = query.where(RevisionFile.digest.in_(batch)).order_by(RevisionFile.position)
        for digest, *file in session.execute(in_path_order):
            found[digest].append(File._make(file))
    return found


def read_contents(session: Session, files: Iterable[File]) -> dict[str, bytes]:
    """Return the contents of these files by their SHA-256. All of them are held in memory at once."""
    query = select(Blob.sha256, Blob.content, Blob.full_size)
    decompressor = Decompressor()
    return {
        sha256: decompressor.content(stored, full_size)
        for batch in batches({file.sha256 for file in files})
        for sha256, stored, full_size in session.execute(query.where(Blob.sha256.in_(batch)))
    }


def in_batches_of_content(files: Mapping[Key, Sequence[File]]) -> Iterator[dict[Key, Sequence[File]]]:
    """Split lists of files into batches whose contents can be held in memory together. No list is split."""
    for batch in in_batches_by_size(files, lambda key: sum(file.size for file in files[key])):
        yield {key: files[key] for key in batch}


def manifest_of(files: Sequence[File]) -> File:
    """Return the SKILL.md among the files of a stored revision, which always has one."""
    path = manifest_among(file.path for file in files)
    return next(file for file in files if file.path == path)


def read_manifests(session: Session, revisions: Iterable[Sequence[File]]) -> Callable[[File], bytes]:
    """Load the SKILL.md of each revision, and return a function that gives the content of any of them."""
    contents = read_contents(session, [manifest_of(files) for files in revisions if files])
    return lambda file: contents[file.sha256]


Pair = tuple[str, str]
"""A change, as the digests before and after it. The first is empty for a new skill."""
