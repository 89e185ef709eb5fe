"""Splitting work on file contents into batches that fit in memory."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")

BATCH_BYTES = 8 << 20
# Each item may become a parameter of a statement, or a part of a request.
_MOST_ITEMS = 2000


def in_batches_by_size(items: Iterable[T], size_of: Callable[[T], int]) -> Iterator[list[T]]:
    """Split `items`, in their order, into batches. Each ends with the item that takes it past `BATCH_BYTES`."""
    batch = []
    size = 0
    for item in items:
        batch.append(item)
        size += size_of(item)
        if size > BATCH_BYTES or len(batch) == _MOST_ITEMS:
            yield batch
            batch = []
            size = 0
    if batch:
        yield batch
