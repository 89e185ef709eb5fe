"""A segment's postings as bytes.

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
    return zlib.crc32(term.encode()) % _BUCKETS


def pack(documents: Sequence[Mapping[str, int]]) -> dict[int, bytes]:
    """The buckets for documents, each a weight by term, in the order of their slots."""
    postings: defaultdict[str, bytearray] = defaultdict(bytearray)
    for slot, weights in enumerate(documents):
        for term, weight in weights.items():
            postings[term].extend((slot, weight))
    buckets = defaultdict(list)
    for term in postings:
        buckets[bucket_of(term)].append(term)
    return {bucket: _pack_bucket(terms, [postings[term] for term in terms]) for bucket, terms in buckets.items()}


def _pack_bucket(terms: list[str], postings: list[bytearray]) -> bytes:
    return b"".join([" ".join(terms).encode(), b"\0", bytes(len(each) // 2 - 1 for each in postings), *postings])


def weights_by_slot(bucket: bytes, term: str) -> bytes:
    """One byte for each slot: the term's weight there, or 0."""
    head, _, rest = bucket.partition(b"\0")
    terms = head.split(b" ")
    if term.encode() not in terms:
        return ABSENT
    at = terms.index(term.encode())
    start = len(terms) + 2 * (sum(rest[:at]) + at)
    postings = rest[start : start + 2 * (rest[at] + 1)]
    # A translation table is just such a row, and in it the later mention of a byte wins.
    return bytes.maketrans(_EVERY_SLOT + postings[::2], ABSENT + postings[1::2])
