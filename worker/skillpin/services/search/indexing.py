"""Adding to the index. The work is done between a read and a short write, and may be done twice."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from skillpin.domain.common.limits import Limits
from skillpin.domain.search.mentions import candidates
from skillpin.domain.search.postings import SLOTS, pack
from skillpin.domain.search.weights import weigh
from skillpin.domain.skill.revision import File
from skillpin.services.core.database import advisory_lock, insert_rows, now
from skillpin.services.core.workspace import Workspace
from skillpin.services.library.served import Scope
from skillpin.services.search.documents import VERSION, Key, read_texts, searchable_files, unindexed
from skillpin_models import MentionCandidates, SearchBucket, SearchDocument, SearchSegment

SEGMENT_BYTES = 8 << 20
INDEX_LOCK = "search index"


class _Document(NamedTuple):
    key: Key
    size: int
    mentions: set[str]


class UnstoredSegment(NamedTuple):
    """A segment that one search has built for itself, because the index could not be written to."""

    keys: list[Key]
    buckets: dict[int, bytes]


def unstored_segments(session: Session, scope: Scope, limits: Limits) -> list[UnstoredSegment]:
    """Index in memory every skill of `scope` that has no document."""
    keys = unindexed(session, scope)
    segments = []
    while keys:
        files = searchable_files(session, {key.digest for key in keys[:SLOTS]})
        fitting = list(_sizes_that_fit(keys, files))
        texts = read_texts(session, {key.digest: files[key.digest] for key in fitting})
        segments.append(UnstoredSegment(fitting, pack([weigh(key.name, texts[key.digest], limits) for key in fitting])))
        keys = keys[len(fitting) :]
    return segments


def catch_up(workspace: Workspace, scope: Scope) -> None:
    """Index every skill of `scope` that has no document.

    It checks again after each segment, as others may index too.
    """
    while index_one_segment(workspace, scope):
        pass


def index_one_segment(workspace: Workspace, scope: Scope, most: int = SLOTS) -> bool:
    """Add at most one segment to the index. Return whether there was anything to add."""
    with workspace.db.read() as session:
        keys = unindexed(session, scope, most)
    if keys:
        add_segment(workspace, keys)
    return bool(keys)


def add_segment(workspace: Workspace, keys: Sequence[Key], replacing: Collection[int] = ()) -> None:
    """Index as many of `keys` as one segment holds, and drop the segments `replacing` in the same transaction."""
    with workspace.db.read() as session:
        files = searchable_files(session, {key.digest for key in keys})
        sizes = _sizes_that_fit(keys, files)
        texts = read_texts(session, {key.digest: files[key.digest] for key in sizes})
    buckets = pack([weigh(key.name, texts[key.digest], workspace.settings.limits) for key in sizes])
    documents = [_Document(key, size, candidates(texts[key.digest])) for key, size in sizes.items()]
    with workspace.db.write() as session:
        advisory_lock(session, INDEX_LOCK)
        session.execute(delete(SearchSegment).where(SearchSegment.id.in_(replacing)))
        _store(session, documents, buckets)


def _sizes_that_fit(keys: Sequence[Key], files: Mapping[str, list[File]]) -> dict[Key, int]:
    """Return the size of each of the first keys that fit into one segment."""
    sizes = {}
    total = 0
    for key in keys[:SLOTS]:
        sizes[key] = sum(file.size for file in files[key.digest])
        total += sizes[key]
        if total >= SEGMENT_BYTES:
            break
    return sizes


def _store(session: Session, documents: Sequence[_Document], buckets: Mapping[int, bytes]) -> None:
    """Write a segment. A document that another process has indexed meanwhile leaves its slot empty."""
    same_digest = SearchDocument.digest.in_([document.key.digest for document in documents])
    known = select(SearchDocument.name, SearchDocument.digest).where(same_digest, SearchDocument.version == VERSION)
    present = {Key(*row) for row in session.execute(known)}
    if all(document.key in present for document in documents):
        return
    segment = SearchSegment(slots=len(documents))
    session.add(segment)
    session.flush()
    new = {id: each for id, each in enumerate(documents, segment.id * SLOTS) if each.key not in present}
    common = {"segment_id": segment.id, "version": VERSION, "indexed_at": now()}
    rows = [{"id": id, **each.key._asdict(), "size": each.size, **common} for id, each in new.items()]
    insert_rows(session, SearchDocument, rows)
    names = [{"document_id": id, "names": f" {' '.join(sorted(each.mentions))} "} for id, each in new.items()]
    insert_rows(session, MentionCandidates, names)
    postings = [{"segment_id": segment.id, "bucket": bucket, "postings": buckets[bucket]} for bucket in sorted(buckets)]
    insert_rows(session, SearchBucket, postings)
