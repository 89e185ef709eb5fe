"""Compute and match the digests that name revisions. Stored digests depend on the formula: never change it."""

import hashlib
import re
from collections.abc import Iterable
from typing import NamedTuple

from skillpin.errors import Refusal, UsageError

REGULAR = "100644"
EXECUTABLE = "100755"
_PREFIX = "sha256:"


class File(NamedTuple):
    """One file of a revision. Its path starts at the skill's folder, and its mode is Git's."""

    path: str
    mode: str
    sha256: str
    size: int


def digest_of(files: Iterable[File]) -> str:
    """Return the digest of a revision, which covers each file's path, mode and content."""
    ordered = sorted(files, key=lambda file: file.path.encode())
    records = "".join(f"{file.mode} {file.sha256} {file.path}\0" for file in ordered)
    return _PREFIX + hashlib.sha256(records.encode()).hexdigest()


def is_code(file: File) -> bool:
    """Tell whether a file is meant to be run: it is executable, or lies in `scripts/`."""
    return file.mode == EXECUTABLE or file.path.startswith("scripts/")


def short(digest: str) -> str:
    """Return the first twelve hex digits of a digest, as people are shown it."""
    return digest.removeprefix(_PREFIX)[:12]


def match_digest(given: str, known: Iterable[str]) -> str | None:
    """Return the one known digest that `given` spells out or shortens, or None if there is none.

    Eight hex digits are cheap to forge. Pass every digest that the skill ever had, so that a
    look-alike pushed after the review is ambiguous rather than adopted.
    """
    digits = given.strip().lower().removeprefix(_PREFIX)
    if not re.fullmatch(r"[0-9a-f]{8,64}", digits):
        raise UsageError(f"{given!r} is not a digest. Give 8 to 64 hex digits, with or without sha256:.")
    matches = sorted({digest for digest in known if digest.startswith(_PREFIX + digits)})
    if len(matches) > 1:
        raise Refusal(
            "ambiguous_digest", f"{given} fits {' and '.join(matches)}. Give the whole digest that you reviewed."
        )
    return matches[0] if matches else None
