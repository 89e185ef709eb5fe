"""Keeping the index complete and compact."""

import time
from collections.abc import Sequence
from datetime import timedelta
from typing import NamedTuple

from sqlalchemy import delete, exists, func, select
from sqlalchemy.orm import Session

from skillpin.domain.search.postings import SLOTS
from skillpin.services.core.database import advisory_lock, now
from skillpin.services.core.workspace import Workspace
from skillpin.services.search.documents import EVERY_PIN, IS_OF_PIN, VERSION, Key
from skillpin.services.search.indexing import INDEX_LOCK, SEGMENT_BYTES, add_segment, index_one_segment
from skillpin_models import ChannelPin, Pin, SearchDocument, SearchSegment

# A frozen run may search a former pin, and should not have to index it for every query.
_KEPT_AT_LEAST = timedelta(hours=1)
_MOST_SMALL_SEGMENTS = 8
_SECONDS_BETWEEN_FULL_CHECKS = 300


class Indexer:
    """Keeps the index complete and compact for the scheduler."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._done_up_to: int | None = None
        self._next_full_check = 0.0

    def step(self) -> None:
        """Index or compact one segment, if any needs it. While no pin moves, this reads only one number."""
        with self._workspace.db.read() as session:
            newest_pin = session.scalar(select(func.max(Pin.id)))
        # That number misses a deletion, and a pin that commits after a later one.
        if newest_pin == self._done_up_to and time.monotonic() < self._next_full_check:
            return
        if not index_one_segment(self._workspace, EVERY_PIN) and not compact_index(self._workspace):
            self._done_up_to = newest_pin
            self._next_full_check = time.monotonic() + _SECONDS_BETWEEN_FULL_CHECKS


class _Segment(NamedTuple):
    id: int
    slots: int
    documents: int
    size: int


def compact_index(workspace: Workspace) -> bool:
    """Drop unneeded documents and rewrite at most one segment's worth. Return whether there may be more to do."""
    _drop_unneeded(workspace)
    with workspace.db.read() as session:
        ids = _one_segments_worth(_wasteful(_segments(session)))
        kept = select(SearchDocument.name, SearchDocument.digest).where(SearchDocument.segment_id.in_(ids))
        keys = sorted({Key(*row) for row in session.execute(kept.where(SearchDocument.version == VERSION))})
    if ids:
        add_segment(workspace, keys, replacing=ids)
    return bool(ids)


def _drop_unneeded(workspace: Workspace) -> None:
    is_in_channel = exists().where(ChannelPin.digest == SearchDocument.digest, SearchDocument.version == VERSION)
    unneeded = (SearchDocument.indexed_at < now() - _KEPT_AT_LEAST) & ~exists().where(IS_OF_PIN) & ~is_in_channel
    with workspace.db.read() as session:
        if not session.scalar(select(SearchDocument.id).where(unneeded).limit(1)):
            return
    with workspace.db.write() as session:
        advisory_lock(session, INDEX_LOCK)
        session.execute(delete(SearchDocument).where(unneeded).execution_options(synchronize_session=False))


def _segments(session: Session) -> list[_Segment]:
    """List the segments, smallest first."""
    totals = (func.count(SearchDocument.id), func.coalesce(func.sum(SearchDocument.size), 0))
    query = select(SearchSegment.id, SearchSegment.slots, *totals).outerjoin(SearchDocument).group_by(SearchSegment.id)
    segments = (_Segment(id, slots, documents, int(size)) for id, slots, documents, size in session.execute(query))
    return sorted(segments, key=lambda segment: (segment.size, segment.id))


def _wasteful(segments: Sequence[_Segment]) -> list[_Segment]:
    """Pick the segments to rewrite: those that are at least half empty, or else the small ones once there are many.

    Any two small segments fit into one.
    """
    half_empty = [segment for segment in segments if segment.documents * 2 <= segment.slots]
    if half_empty:
        return half_empty
    small = [segment for segment in segments if segment.documents * 2 < SLOTS and segment.size * 2 < SEGMENT_BYTES]
    return small if len(small) > _MOST_SMALL_SEGMENTS else []


def _one_segments_worth(segments: Sequence[_Segment]) -> list[int]:
    ids: list[int] = []
    documents = 0
    size = 0
    for segment in segments:
        documents += segment.documents
        size += segment.size
        if ids and (documents > SLOTS or size > SEGMENT_BYTES):
            break
        ids.append(segment.id)
    return ids
