"""Write skills into the file system in which an agent's code runs."""

import json
import posixpath
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Protocol

from skillpin.domain.common.names import library_name
from skillpin.domain.outlets.delivery import MALFORMED
from skillpin.domain.skill.discovery import MANIFEST
from skillpin.errors import Refusal
from skillpin.folders.writing import Content, locked_folder, replace_folder

_RECORD_FOLDER = ".skillpin"
_RECORD = "placed.json"


class Sandbox(Protocol):
    """A file system that takes absolute POSIX paths."""

    def read(self, path: str) -> bytes | None:
        """Return a file's content, or None if there is no such file."""

    def replace(self, folder: str, files: Sequence[Content]) -> None:
        """Make `folder` hold these files and no others. With none, remove it if it is there."""


class LocalSandbox:
    """A folder that stands for the sandbox's `/`. With `/` itself, the model's paths are this machine's."""

    def __init__(self, folder: Path | str) -> None:
        self._top = Path(folder).resolve()

    def read(self, path: str) -> bytes | None:
        """Return a file's content, or None if there is no such file."""
        file = self._local_path(path)
        return file.read_bytes() if file.is_file() else None

    def replace(self, folder: str, files: Sequence[Content]) -> None:
        """Make `folder` hold these files and no others. With none, remove it if it is there."""
        parent, name = posixpath.split(posixpath.normpath(folder))
        root = self._local_path(parent)
        with locked_folder(root):
            replace_folder(root / name, files)

    def _local_path(self, path: str) -> Path:
        """Return where a path of the sandbox lies on this machine. Refuse one that a link leads out of it."""
        local_path = (self._top / path.lstrip("/")).resolve()
        if local_path.is_relative_to(self._top):
            return local_path
        raise Refusal("outside_sandbox", f"{path} leads out of {self._top}. Remove the link, or use a new sandbox.")


def place(
    sandbox: Sandbox, root: str, digests: Mapping[str, str], files_of: Callable[[str], Sequence[Content]]
) -> list[str]:
    """Make `root` hold the skills in `digests`, and return the names of those that had to be written.

    The sandbox itself holds the record of what is in it, so any process may go on where another stopped.
    """
    placed = _read_record(sandbox, root)
    stale = [name for name, digest in digests.items() if placed.get(name) != digest]
    gone = [name for name in placed if name not in digests]
    if not stale and not gone:
        return []
    for folder in (posixpath.join(root, name) for name in stale if name not in placed):
        if sandbox.read(f"{folder}/{MANIFEST}") is not None:
            raise Refusal("not_ours", f"skillpin did not write {folder}, and left it alone. Choose another root.")
    # Noted first with no digest: whatever an interruption leaves is written or removed again.
    _write_record(sandbox, root, placed | dict.fromkeys(stale + gone, ""))
    for name in gone:
        sandbox.replace(posixpath.join(root, name), [])
    for name in stale:
        sandbox.replace(posixpath.join(root, name), files_of(name))
    _write_record(sandbox, root, digests)
    return stale


def _read_record(sandbox: Sandbox, root: str) -> dict[str, str]:
    """Return the digests of the skills that were placed, by name. Code in the sandbox may have damaged the file."""
    data = sandbox.read(posixpath.join(root, _RECORD_FOLDER, _RECORD))
    try:
        return {name: str(digest) for name, digest in json.loads(data or "{}").items() if library_name(name) == name}
    except MALFORMED:
        return {}


def _write_record(sandbox: Sandbox, root: str, digests: Mapping[str, str]) -> None:
    sandbox.replace(posixpath.join(root, _RECORD_FOLDER), [Content(_RECORD, json.dumps(dict(digests)).encode())])
