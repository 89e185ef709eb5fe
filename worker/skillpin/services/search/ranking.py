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
from skillpin_models import SearchBucket, SearchDocument


class Ranked(NamedTuple):
    """A document and its score for a query."""

    key: Key
    score: float
    terms: Mapping[str, float]
    """What its fragments should show, and how much each matters."""


def rank_by_words(session: Session, scope: Scope, terms: Sequence[str], limit: int) -> list[Ranked] | None:
    """Rank the skills of `scope`, best first and by name where scores tie. Return None if some are not indexed."""
    ids = _document_ids(session, scope)
    if ids is None:
        return None
    segments = sorted({id // SLOTS for id in ids})
    scores = Scores(_term_weights(session, segments, terms), _slot_mask(segments, ids))
    best = scores.best(limit)
    places = {segments[place // SLOTS] * SLOTS + place % SLOTS: place for place in best}
    keys = _keys(session, places)
    order = sorted(keys, key=lambda id: (-best[places[id]], keys[id]))
    return [Ranked(keys[id], best[places[id]], scores.matched(places[id])) for id in order[:limit]]


def _document_ids(session: Session, scope: Scope) -> list[int] | None:
    """Return the ids of the scope's documents, or None if some skill has none.

    They are fetched as one text, because a row for each would take longer than the rest of the search.
    """
    rows = scope.subquery()
    _, name, digest = rows.c
    query = select(func.count(), func.aggregate_strings(cast(SearchDocument.id, Text), " ")).select_from(rows)
    count, listed = session.execute(query.outerjoin(SearchDocument, is_document_of(name, digest))).one()
    ids = list(map(int, (listed or "").split()))
    return ids if len(ids) == count else None


def _slot_mask(segments: Sequence[int], ids: Sequence[int]) -> bytes:
    """Build a mask with one byte for each slot of these segments, which is set for the documents `ids`."""
    slots = {segment: bytearray(SLOTS) for segment in segments}
    for id in ids:
        slots[id // SLOTS][id % SLOTS] = 255
    return b"".join(slots.values())


def _term_weights(session: Session, segments: Sequence[int], terms: Sequence[str]) -> dict[str, bytes]:
    """Return each term's weight in every slot of these segments."""
    hashes = {term: bucket_of(term) for term in terms}
    query = select(SearchBucket.segment_id, SearchBucket.bucket, SearchBucket.postings).where(
        SearchBucket.segment_id.in_(segments), SearchBucket.bucket.in_(hashes.values())
    )
    buckets = {(segment, bucket): postings for segment, bucket, postings in session.execute(query).all()}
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
