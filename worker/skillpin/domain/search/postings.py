"""Pack the postings of one segment of the search index into bytes, and read them back.

A segment has up to 256 documents, so a posting takes two bytes: a slot and a weight. Terms are hashed
into buckets. A bucket holds its terms with spaces between them, a NUL, a byte for each term with its
number of postings less one, and then the postings.
"""

import zlib
from collections import defaultdict
from collections.abc import Mapping, Sequence

SLOTS = 256
ABSENT = bytes(SLOTS)
_BUCKETS = 1024
_EVERY_SLOT = bytes(range(SLOTS))


def bucket_of(term: str) -> int:
    """Return the number of the bucket in which a term is stored."""
    return zlib.crc32(term.encode()) % _BUCKETS


def pack(documents: Sequence[Mapping[str, int]]) -> dict[int, bytes]:
    """Pack documents into buckets, keyed by bucket number.

    Each document maps its terms to their weights. Its position in `documents` is its slot.
    """
    postings: defaultdict[str, bytearray] = defaultdict(bytearray)
    for slot, weights in enumerate(documents):
        for term, weight in weights.items():
            postings[term].extend((slot, weight))
    buckets = defaultdict(list)
    for term in postings:
        buckets[bucket_of(term)].append(term)
    return {bucket: _pack_bucket(terms, [postings[term] for term in terms]) for bucket, terms in buckets.items()}


def _pack_bucket(terms: list[str], postings: list[bytearray]) -> bytes:
    header = " ".join(terms).encode()
    counts = bytes(len(of_term) // 2 - 1 for of_term in postings)
    return b"".join([header, b"\0", counts, *postings])


def weights_by_slot(bucket: bytes, term: str) -> bytes:
    """Read a term from its bucket as one byte for each slot: the term's weight in that document, or 0."""
    header, _, body = bucket.partition(b"\0")
    terms = header.split(b" ")
    if term.encode() not in terms:
        return ABSENT
    position = terms.index(term.encode())
    earlier_postings = sum(body[:position]) + position
    own_postings = body[position] + 1
    start = len(terms) + 2 * earlier_postings
    postings = body[start : start + 2 * own_postings]
    slots = postings[::2]
    weights = postings[1::2]
    # A translation table is a row of 256 bytes too, and in it the later mention of a byte wins.
    return bytes.maketrans(_EVERY_SLOT + slots, ABSENT + weights)
