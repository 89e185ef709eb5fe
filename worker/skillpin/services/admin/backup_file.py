"""The backup's format: gzip around lines of JSON. Every later release must read what this writes.

A header; for each table an object that names its columns, then a list for each row; last, the SHA-256 of all that.
"""

import gzip
import hashlib
import json
import zlib
from base64 import b64encode
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import IO, Any

from skillpin.domain.common import remedies
from skillpin.errors import Refusal

_FORMAT = "skillpin backup"
_VERSION = 1
_LONGEST_HEADER = 4096


@dataclass(frozen=True)
class Header:
    """The first line of a backup, which says what made it and when."""

    schema: str
    release: str
    created_at: datetime


@dataclass(frozen=True)
class Section:
    """The rows of one table in a backup."""

    table: str
    columns: list[str]
    last_id: int | None
    """The highest id ever given out, which a deleted row may have had."""
    rows: Iterable[Sequence[Any]]
    """Bytes are read back as Base64, and times as ISO 8601."""


def write(file: IO[bytes], header: Header, sections: Iterable[Section]) -> int:
    """Write a backup, and return the number of rows in it."""
    checksum = hashlib.sha256()
    rows = 0
    encoder = json.JSONEncoder(separators=(",", ":"), default=_as_text)
    with gzip.GzipFile("", "wb", compresslevel=3, fileobj=file, mtime=0) as packed:

        def write_line(value: object) -> None:
            line = f"{encoder.encode(value)}\n".encode()
            checksum.update(line)
            packed.write(line)

        write_line({"format": _FORMAT, "version": _VERSION, **vars(header)})
        for section in sections:
            write_line({"table": section.table, "columns": section.columns, "last_id": section.last_id})
            for row in section.rows:
                write_line(tuple(row))
                rows += 1
        write_line({"sha256": checksum.hexdigest()})
    return rows


def _as_text(value: bytes | datetime) -> str:
    return value.isoformat() if isinstance(value, datetime) else b64encode(value).decode()


class Reader:
    """Reads a backup in one pass. Its checksum is verified only when `sections` has ended."""

    def __init__(self, file: IO[bytes], name: str) -> None:
        self.name = name
        self.position = 0
        """How many unpacked bytes have been read."""
        self._packed = gzip.GzipFile(fileobj=file, mode="rb")
        self._checksum = hashlib.sha256()
        self._next: Any = None
        self._ended = False
        self.header = self._read_header()
        self._advance()

    def sections(self) -> Iterator[Section]:
        """Yield each table's section. Read all rows of one before asking for the next."""
        while not self._ended:
            match self._next:
                case {"table": str(table), "columns": list(columns), "last_id": int() | None as last_id}:
                    self._advance()
                    yield Section(table, columns, last_id, self._rows())
                case _:
                    raise self.damaged("a line is out of place")

    def read_to_end(self) -> None:
        """Skip the rest of the backup, to verify its checksum."""
        while not self._ended:
            self._advance()

    def damaged(self, cause: str) -> Refusal:
        """Build the refusal for a damaged backup."""
        message = f"{self.name} is damaged: {cause}. Nothing was restored. Use another copy, or an earlier backup."
        return Refusal("backup_damaged", message)

    def newer(self) -> Refusal:
        """Build the refusal for a backup that a newer release made."""
        return Refusal("newer_backup", f"A newer skillpin made {self.name}. Upgrade skillpin to restore it.")

    def _read_header(self) -> Header:
        try:
            line = self._packed.readline(_LONGEST_HEADER)
            found = json.loads(line)
        except (EOFError, zlib.error):
            raise self.damaged("its beginning cannot be unpacked") from None
        except (gzip.BadGzipFile, ValueError, RecursionError):
            line = b""
            found = None
        self._checksum.update(line)
        if not isinstance(found, dict) or found.get("format") != _FORMAT:
            raise Refusal("not_a_backup", f"{self.name} is not a backup.", remedies.GIVE_BACKUP)
        try:
            if found["version"] > _VERSION:
                raise self.newer()
            return Header(str(found["schema"]), str(found["release"]), datetime.fromisoformat(found["created_at"]))
        except (KeyError, TypeError, ValueError):
            raise self.damaged("its header is incomplete") from None

    def _rows(self) -> Iterator[list[Any]]:
        while isinstance(self._next, list):
            row = self._next
            self._advance()
            yield row

    def _advance(self) -> None:
        line = self._line()
        if not line:
            raise self.damaged("it is cut short")
        try:
            self._next = json.loads(line)
        except (ValueError, RecursionError):
            raise self.damaged("a line cannot be read") from None
        if isinstance(self._next, dict) and "sha256" in self._next:
            if self._next["sha256"] != self._checksum.hexdigest() or self._line():
                raise self.damaged("it does not match its checksum")
            self._ended = True
        self._checksum.update(line)

    def _line(self) -> bytes:
        try:
            line = self._packed.readline()
        except EOFError:
            raise self.damaged("it is cut short") from None
        except (gzip.BadGzipFile, zlib.error):
            raise self.damaged("it cannot be unpacked") from None
        self.position += len(line)
        return line
