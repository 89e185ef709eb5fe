"""One fetched commit, as a scan reads it."""

import hashlib
from collections.abc import Callable, Collection, Iterator, Mapping
from typing import IO, Protocol

from skillpin.domain.common.limits import Limits
from skillpin.domain.skill.tree import FOLDER, UNMEASURED, Node, parent
from skillpin.upstream.git.process import GitFailed, GitRunner

# Contents are read once to scan and once to store; this much stays in memory in between.
_REMEMBERED_BYTES = 48 << 20
_CHUNK = 1 << 20
# A listing may average this many bytes for each path that the limit allows.
_BYTES_PER_PATH = 256


class Fetch(Protocol):
    def __call__(self, oids: list[str], folders: Callable[[], set[str]]) -> bool:
        """Bring these files into the cache. False if those that no skill could hold were left out.

        `folders` gives the ids of the trees that hold them.
        """


class GitSnapshot:
    def __init__(self, git: GitRunner, commit: str, limits: Limits, fetch: Fetch) -> None:
        self.commit = commit
        self._git = git
        self._limits = limits
        self._fetch = fetch
        self._listed: set[str] = set()
        self._sizes: dict[str, int] = {}
        self._remembered: dict[str, bytes] = {}
        self._room = _REMEMBERED_BYTES

    def nodes(self, folder: str) -> list[Node]:
        self._listed.add(folder)
        nodes: list[Node] = []
        rest, room = b"", self._limits.max_source_paths * _BYTES_PER_PATH + _CHUNK
        with self._git.stream("ls-tree", "-r", "-t", "-z", self.commit, "--", folder or ".") as output:
            while chunk := output.read(_CHUNK):
                whole, _, rest = (rest + chunk).rpartition(b"\0")
                for record in whole.decode(errors="surrogateescape").split("\0") if whole else ():
                    head, _, path = record.partition("\t")
                    nodes.append(Node(path, head[:6], head.rpartition(" ")[2]))
                if len(nodes) > self._limits.max_source_paths or (room := room - len(chunk)) < 0:
                    raise self._limits.exceeded("max_source_paths", "paths")
        return nodes

    def sizes(self, oids: Collection[str]) -> Mapping[str, int]:
        if self._missing(oids):
            self._list_objects()
        if missing := self._missing(oids):
            complete = self._fetch(missing, lambda: self._trees_with(set(missing)))
            self._list_objects()
            if not complete:
                self._sizes |= dict.fromkeys(self._missing(oids), UNMEASURED)
        if missing := self._missing(oids):
            raise GitFailed(f"error: the server did not send the file {missing[0]}")
        return self._sizes

    def read(self, oids: Collection[str]) -> Iterator[tuple[str, bytes]]:
        """In the order asked."""
        to_read = {oid: None for oid in oids if oid not in self._remembered}
        if not to_read:
            yield from ((oid, self._remembered[oid]) for oid in oids)
            return
        with self._git.stream("cat-file", "--batch", "--buffer", feed="\n".join(to_read).encode() + b"\n") as output:
            for oid in oids:
                yield oid, self._next_blob(output, oid) if oid in to_read else self._remembered[oid]

    def _missing(self, oids: Collection[str]) -> list[str]:
        return [oid for oid in oids if oid not in self._sizes]

    def _trees_with(self, oids: set[str]) -> set[str]:
        nodes = [node for folder in sorted(self._listed) for node in self.nodes(folder)]
        trees = {node.path: node.oid for node in nodes if node.mode == FOLDER}
        trees[""] = self._git.run("rev-parse", f"{self.commit}^{{tree}}").decode().strip()
        # One place for each file is enough, and the deepest brings the least along with it.
        by_depth = sorted((node for node in nodes if node.oid in oids), key=lambda node: node.path.count("/"))
        return set({node.oid: trees[parent(node.path)] for node in by_depth}.values())

    def _list_objects(self) -> None:
        """Asking about one object would make Git fetch it; listing what is here does not."""
        listing = self._git.run("cat-file", "--batch-all-objects", "--batch-check", "--unordered", "--buffer")
        rows = (line.split(" ") for line in listing.decode().splitlines())
        self._sizes |= {row[0]: int(row[2]) for row in rows if row[1] == "blob"}

    def _next_blob(self, output: IO[bytes], oid: str) -> bytes:
        size = self._sizes[oid]
        if output.readline() != f"{oid} blob {size}\n".encode():
            raise GitFailed(f"error: the file {oid} is missing")
        data = output.read(size)
        output.read(1)
        # Git does not check an object when it reads one, so a damaged cache could pass for a change.
        check = hashlib.new("sha1" if len(oid) == 40 else "sha256", b"blob %d\0" % size, usedforsecurity=False)
        check.update(data)
        if check.hexdigest() != oid:
            raise GitFailed(f"error: the file {oid} is damaged")
        if size <= self._room:
            self._remembered[oid] = data
            self._room -= size
        return data
