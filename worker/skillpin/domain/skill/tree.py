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
    path: str
    mode: str
    oid: str


class Snapshot(Protocol):
    """One commit, or a working folder. A call may be costly, so a scan asks in bulk."""

    def nodes(self, folder: str) -> Iterable[Node]:
        """Everything at and below `folder`, folders included, with paths from the root."""

    def sizes(self, oids: Collection[str]) -> Mapping[str, int]:
        """Make these contents available, and give their sizes."""

    def read(self, oids: Collection[str]) -> Iterator[tuple[str, bytes]]:
        """Yield contents that `sizes` has made available."""


class Tree:
    def __init__(self, nodes: Iterable[Node]) -> None:
        ordered = sorted(nodes)
        self._by_path = {"": Node("", FOLDER, "")} | {node.path: node for node in ordered}
        self._leaves = [node for node in ordered if node.mode != FOLDER]

    def get(self, path: str) -> Node | None:
        return self._by_path.get(path)

    def leaves(self, folder: str) -> Iterator[Node]:
        """Files, symlinks and submodules at any depth below `folder`."""
        prefix = f"{folder}/" if folder else ""
        for at in range(bisect_left(self._leaves, (prefix,)), len(self._leaves)):
            if not self._leaves[at].path.startswith(prefix):
                break
            yield self._leaves[at]


def parent(path: str) -> str:
    return path.rpartition("/")[0]


def basename(path: str) -> str:
    return path.rpartition("/")[2]


def join(folder: str, path: str) -> str:
    return f"{folder}/{path}" if folder and path else folder or path


def is_within(path: str, folder: str) -> bool:
    return not folder or path == folder or path.startswith(f"{folder}/")


def relative(path: str, folder: str) -> str:
    return path[len(folder) + 1 :] if folder else path


def ancestors(path: str) -> Iterator[str]:
    """The folders above `path`, nearest first, without the root."""
    while path := parent(path):
        yield path
