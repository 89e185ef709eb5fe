"""Write zip archives that clients know by their hash. The bytes for given files must never change.

The format is written out here, because `zipfile` is free to change its flags and zlib its output.
"""

import struct
import zlib
from collections.abc import Iterable

from skillpin.domain.common import remedies
from skillpin.errors import Refusal

_LOCAL = struct.Struct("<4s26s")
_SHARED = struct.Struct("<5H3L2H")
_CENTRAL = struct.Struct("<4sH26s3H2L")
_END = struct.Struct("<4s4H2LH")
_NEEDS_VERSION = 20
_MADE_ON_UNIX = 3 << 8 | _NEEDS_VERSION
_UTF8_NAMES = 1 << 11
_STORED = 0
_MIDNIGHT = 0
_FIRST_OF_1980 = 1 << 5 | 1


def zip_of(files: Iterable[tuple[str, str, bytes]]) -> bytes:
    """Return a zip archive of the files. Each is a path from the archive's root, a Git mode and its content."""
    entries = sorted((path.encode(), int(mode, 8), content) for path, mode, content in files)
    try:
        return _write(entries)
    except struct.error:
        cause = "A zip archive holds up to 65,535 files and 4 GiB."
        raise Refusal("too_large", cause, remedies.SPLIT_OR_EXPORT) from None


def _write(entries: list[tuple[bytes, int, bytes]]) -> bytes:
    body = bytearray()
    directory = bytearray()
    for name, mode, content in entries:
        header = _header(name, content)
        directory += _CENTRAL.pack(b"PK\1\2", _MADE_ON_UNIX, header, 0, 0, 0, mode << 16, len(body)) + name
        body += _LOCAL.pack(b"PK\3\4", header) + name + content
    end = _END.pack(b"PK\5\6", 0, 0, len(entries), len(entries), len(directory), len(body), 0)
    return b"".join((body, directory, end))


def _header(name: bytes, content: bytes) -> bytes:
    """Pack the fields that a file's own header and its entry in the directory have in common."""
    fixed = (_NEEDS_VERSION, _UTF8_NAMES, _STORED, _MIDNIGHT, _FIRST_OF_1980)
    return _SHARED.pack(*fixed, zlib.crc32(content), len(content), len(content), len(name), 0)
