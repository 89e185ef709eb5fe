"""Ranking by words. Another way to rank needs only to return the same `Ranked` rows for a scope."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from sqlalchemy import Text, cast, func, select
from sqlalchemy.orm import Session

from skillpin.domain.search.postings import SLOTS, bucket_of, weights_by_slot
from skillpin.domain.search.scores import Scores
from skillpin.services.core.database import batches
from skillpin.services.library.served import Scope
from skillpin.services.search.documents import Key, is_document_of
from skillpin.services.search.indexing import UnstoredSegment
from skillpin_models import SearchBucket, SearchDocument


class Ranked(NamedTuple):
    """A document and its score for a query."""

    key: Key
    score: float
    terms: Mapping[str, float]
    """What its fragments should show, and how much each matters."""


def rank_by_words(
    session: Session, scope: Scope, terms: Sequence[str], limit: int, unstored: Sequence[UnstoredSegment] = ()
) -> list[Ranked] | None:
    """Rank the skills of `scope`, best first and by name where scores tie.

    Return None if some are not indexed, unless `unstored` has the segments for those.
    """
    ids, count = _document_ids(session, scope)
    if len(ids) < count and not unstored:
        return None
    # Numbers below zero keep these segments, and so their documents, apart from the stored ones.
    in_memory = dict(enumerate(unstored, -len(unstored)))
    unstored_keys = {
        id: key for number, segment in in_memory.items() for id, key in enumerate(segment.keys, number * SLOTS)
    }
    ids += unstored_keys
    segments = sorted({id // SLOTS for id in ids})
    scores = Scores(_term_weights(session, segments, terms, in_memory), _slot_mask(segments, ids))
    best = scores.best(limit)
    places = {segments[place // SLOTS] * SLOTS + place % SLOTS: place for place in best}
    keys = _keys(session, places) | {id: unstored_keys[id] for id in places if id in unstored_keys}
    order = sorted(keys, key=lambda id: (-best[places[id]], keys[id]))
    return [Ranked(keys[id], best[places[id]], scores.matched(places[id])) for id in order[:limit]]


def _document_ids(session: Session, scope: Scope) -> tuple[list[int], int]:
    """Return the ids of the scope's documents, and the number of its skills.

    The ids are fetched as one text, because a row for each would take longer than the rest of the search.
    """
    rows = scope.subquery()
    _, name, digest = rows.c
    query = select(func.count(), func.aggregate_strings(cast(SearchDocument.id, Text), " ")).select_from(rows)
    count, listed = session.execute(query.outerjoin(SearchDocument, is_document_of(name, digest))).one()
    return list(map(int, (listed or "").split())), count


def _slot_mask(segments: Sequence[int], ids: Sequence[int]) -> bytes:
    """Build a mask with one byte for each slot of these segments, which is set for the documents `ids`."""
    slots = {segment: bytearray(SLOTS) for segment in segments}
    for id in ids:
        slots[id // SLOTS][id % SLOTS] = 255
    return b"".join(slots.values())


def _term_weights(
    session: Session, segments: Sequence[int], terms: Sequence[str], in_memory: Mapping[int, UnstoredSegment]
) -> dict[str, bytes]:
    """Return each term's weight in every slot of these segments."""
    hashes = {term: bucket_of(term) for term in terms}
    query = select(SearchBucket.segment_id, SearchBucket.bucket, SearchBucket.postings).where(
        SearchBucket.segment_id.in_(segments), SearchBucket.bucket.in_(hashes.values())
    )
    buckets = {(segment, bucket): postings for segment, bucket, postings in session.execute(query).all()}
    for number, unstored in in_memory.items():
        buckets |= {(number, bucket): unstored.buckets.get(bucket, b"") for bucket in hashes.values()}
    return {
        term: b"".join(weights_by_slot(buckets.get((segment, bucket), b""), term) for segment in segments)
        for term, bucket in hashes.items()
    }


def _keys(session: Session, ids: Collection[int]) -> dict[int, Key]:
    query = select(SearchDocument.id, SearchDocument.name, SearchDocument.digest)
    return {
        id: Key(name, digest)
        for batch in batches(ids)
        for id, name, digest in session.execute(query.where(SearchDocument.id.in_(batch)))
    }
