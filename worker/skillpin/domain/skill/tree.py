"""The paths of one commit, and the interface through which a scan reads it."""

from bisect import bisect_left
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import NamedTuple, Protocol

from skillpin.domain.skill.revision import EXECUTABLE, REGULAR

FOLDER = "040000"
SYMLINK = "120000"
SUBMODULE = "160000"
FILE_MODES = (REGULAR, EXECUTABLE)
UNMEASURED = 1 << 62
"""The size of a file that was left on the server, because no skill could hold it."""


class Node(NamedTuple):
    """A file, symlink, submodule or folder, with its Git mode and object id."""

    path: str
    mode: str
    oid: str


class Snapshot(Protocol):
    """One commit, or a working folder. A call may be costly, so a scan asks in bulk."""

    def nodes(self, folder: str) -> Iterable[Node]:
        """List everything at and below `folder`, folders included, with paths from the root."""

    def sizes(self, oids: Collection[str]) -> Mapping[str, int]:
        """Make these contents available, and give their sizes."""

    def read(self, oids: Collection[str]) -> Iterator[tuple[str, bytes]]:
        """Yield contents that `sizes` has made available."""


class Tree:
    """An index of a commit's paths."""

    def __init__(self, nodes: Iterable[Node]) -> None:
        ordered = sorted(nodes)
        self._by_path = {"": Node("", FOLDER, "")} | {node.path: node for node in ordered}
        self._leaves = [node for node in ordered if node.mode != FOLDER]

    def get(self, path: str) -> Node | None:
        """Return what lies at `path`, or None. The root is the empty path."""
        return self._by_path.get(path)

    def leaves(self, folder: str) -> Iterator[Node]:
        """Yield the files, symlinks and submodules at any depth below `folder`, sorted by path."""
        prefix = f"{folder}/" if folder else ""
        for at in range(bisect_left(self._leaves, (prefix,)), len(self._leaves)):
            if not self._leaves[at].path.startswith(prefix):
                break
            yield self._leaves[at]


def parent(path: str) -> str:
    """Return the folder that holds `path`. For a path at the root, that is the empty string."""
    return path.rpartition("/")[0]


def basename(path: str) -> str:
    """Return the last part of `path`."""
    return path.rpartition("/")[2]


def join(folder: str, path: str) -> str:
    """Join two paths, either of which may be empty."""
    return f"{folder}/{path}" if folder and path else folder or path


def is_within(path: str, folder: str) -> bool:
    """Tell whether `path` is `folder` or lies below it."""
    return not folder or path == folder or path.startswith(f"{folder}/")


def relative(path: str, folder: str) -> str:
    """Return `path`, which lies within `folder`, as seen from that folder."""
    return path[len(folder) + 1 :] if folder else path


def ancestors(path: str) -> Iterator[str]:
    """Yield the folders above `path`, nearest first, without the root."""
    folder = parent(path)
    while folder:
        yield folder
        folder = parent(folder)
