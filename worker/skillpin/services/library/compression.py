"""The form in which a file's content is stored. Its hash is always that of the content itself."""

from typing import Any

import zstandard

from skillpin.errors import Refusal

# A sync compresses under the write lock. Higher levels take much longer and save little.
_LEVEL = 1


class DamagedContent(Refusal):
    """A stored content cannot be decompressed."""

    def __init__(self) -> None:
        super().__init__("database_failed", "A stored file is damaged. Have an admin check the database.")


class Compressor:
    """Makes the rows of any number of contents. One thread uses it at a time."""

    def __init__(self) -> None:
        self._zstd = zstandard.ZstdCompressor(_LEVEL)

    def row(self, sha256: str, data: bytes) -> dict[str, Any]:
        """Return the row of `blobs` that stores `data`."""
        return {"sha256": sha256, "content": self._zstd.compress(data), "full_size": len(data)}


class Decompressor:
    """Reads any number of stored contents. One thread uses it at a time."""

    def __init__(self) -> None:
        self._zstd = zstandard.ZstdDecompressor()

    def content(self, stored: bytes, full_size: int | None) -> bytes:
        """Return the content of a row of `blobs`."""
        if full_size is None:
            return stored
        try:
            # The size in a damaged header could be any, and that much memory would be set aside.
            if zstandard.frame_content_size(stored) != full_size:
                raise DamagedContent
            return self._zstd.decompress(stored, allow_extra_data=False)
        except zstandard.ZstdError:
            raise DamagedContent from None
