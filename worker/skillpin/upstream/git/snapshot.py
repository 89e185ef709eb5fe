"""One fetched commit, as a scan reads it."""

import hashlib
from collections.abc import Callable, Collection, Iterator, Mapping
from typing import IO, Protocol

from skillpin.domain.common.limits import Limits
from skillpin.domain.skill.tree import FOLDER, UNMEASURED, Node, parent
from skillpin.upstream.git.history import History
from skillpin.upstream.git.process import GitFailed, GitRunner

# A file is read once to scan it and once to store it. This much content is kept in memory in between.
_MEMORY_CACHE_BYTES = 48 << 20
_CHUNK_BYTES = 1 << 20
# A listing may average this many bytes for each path that the limit allows.
_BYTES_PER_PATH = 256
_FOLDERS_IN_A_COMMAND = 200


class BlobFetcher(Protocol):
    """Downloads the files that a partial clone has left out."""

    def __call__(self, oids: list[str], folders: Callable[[], set[str]]) -> bool:
        """Fetch these files into the cache. Return False if files too large for any skill were skipped.

        `folders` returns the ids of the trees that hold the files.
        """


class GitSnapshot:
    """Lists and reads the files of one commit in the cache. A file is fetched when its size is first asked for."""

    def __init__(
        self, git: GitRunner, commit: str, limits: Limits, fetch: BlobFetcher, fetch_history: Callable[[], History]
    ) -> None:
        self.commit = commit
        self.fetch_history = fetch_history
        self._git = git
        self._limits = limits
        self._fetch = fetch
        self._listed_folders: set[str] = set()
        self._sizes: dict[str, int] = {}
        self._contents: dict[str, bytes] = {}
        self._content_bytes = 0

    def nodes(self, folder: str) -> list[Node]:
        """List every file and folder below `folder`. Raise SyncFailure if there are too many."""
        self._listed_folders.add(folder)
        return self._list(["-r", "-t"], [folder or "."])

    def files_in(self, folders: Collection[str]) -> list[Node]:
        """List what lies directly in these folders, apart from other folders."""
        paths = [f"./{folder}/" if folder else "./" for folder in sorted(folders)]
        nodes = []
        for start in range(0, len(paths), _FOLDERS_IN_A_COMMAND):
            nodes += self._list([], paths[start : start + _FOLDERS_IN_A_COMMAND])
        return [node for node in nodes if node.mode != FOLDER]

    def _list(self, flags: list[str], paths: list[str]) -> list[Node]:
        max_paths = self._limits.max_source_paths
        max_bytes = max_paths * _BYTES_PER_PATH + _CHUNK_BYTES
        nodes: list[Node] = []
        bytes_read = 0
        partial_record = b""
        with self._git.stream("ls-tree", *flags, "-z", self.commit, "--", *paths) as output:
            while chunk := output.read(_CHUNK_BYTES):
                bytes_read += len(chunk)
                records, _, partial_record = (partial_record + chunk).rpartition(b"\0")
                nodes += _parse_tree_records(records)
                if len(nodes) > max_paths or bytes_read > max_bytes:
                    raise self._limits.exceeded("max_source_paths", "paths")
        return nodes

    def sizes(self, oids: Collection[str]) -> Mapping[str, int]:
        """Return the sizes in bytes of at least these files, after fetching those that the cache lacks."""
        if self._missing(oids):
            self._load_cached_sizes()
        missing = self._missing(oids)
        if missing:
            self._fetch_missing(missing)
        return self._sizes

    def read(self, oids: Collection[str]) -> Iterator[tuple[str, bytes]]:
        """Yield each file's id and content, in the order given. Call `sizes` for them first."""
        unread = dict.fromkeys(oid for oid in oids if oid not in self._contents)
        if not unread:
            yield from ((oid, self._contents[oid]) for oid in oids)
            return
        request = "\n".join(unread).encode() + b"\n"
        with self._git.stream("cat-file", "--batch", "--buffer", stdin_bytes=request) as output:
            for oid in oids:
                if oid in unread:
                    yield oid, self._read_blob(output, oid)
                else:
                    yield oid, self._contents[oid]

    def _missing(self, oids: Collection[str]) -> list[str]:
        return [oid for oid in oids if oid not in self._sizes]

    def _fetch_missing(self, oids: list[str]) -> None:
        asked_for_all = self._fetch(oids, lambda: self._trees_holding(set(oids)))
        self._load_cached_sizes()
        still_missing = self._missing(oids)
        if still_missing and asked_for_all:
            raise GitFailed(f"error: the server did not send the file {still_missing[0]}")
        self._sizes |= dict.fromkeys(still_missing, UNMEASURED)

    def _trees_holding(self, oids: set[str]) -> set[str]:
        """Return the id of one tree for each of these files: the deepest, which brings the fewest other files."""
        nodes = [node for folder in sorted(self._listed_folders) for node in self.nodes(folder)]
        trees = {node.path: node.oid for node in nodes if node.mode == FOLDER}
        trees[""] = self._git.run("rev-parse", f"{self.commit}^{{tree}}").decode().strip()
        files = [node for node in nodes if node.oid in oids]
        files.sort(key=lambda node: node.path.count("/"))
        deepest_tree = {node.oid: trees[parent(node.path)] for node in files}
        return set(deepest_tree.values())

    def _load_cached_sizes(self) -> None:
        # Asking about one object would make Git fetch it. Listing all that the cache holds does not.
        listing = self._git.run("cat-file", "--batch-all-objects", "--batch-check", "--unordered", "--buffer")
        for line in listing.decode().splitlines():
            oid, kind, *size = line.split(" ")
            if kind == "blob":
                self._sizes[oid] = int(size[0])

    def _read_blob(self, output: IO[bytes], oid: str) -> bytes:
        """Read the next file from the output of `git cat-file --batch`."""
        size = self._sizes[oid]
        if output.readline() != f"{oid} blob {size}\n".encode():
            raise GitFailed(f"error: the file {oid} is missing")
        content = output.read(size)
        output.read(1)  # A line break follows each file.
        # Git does not check an object when it reads one, so a damaged cache could pass for a change.
        if not _has_id(content, oid):
            raise GitFailed(f"error: the file {oid} is damaged")
        if self._content_bytes + size <= _MEMORY_CACHE_BYTES:
            self._contents[oid] = content
            self._content_bytes += size
        return content


def _parse_tree_records(records: bytes) -> Iterator[Node]:
    """Parse records of `git ls-tree -z`, each of which is MODE TYPE ID, a tab, and the path."""
    if not records:
        return
    for record in records.decode(errors="surrogateescape").split("\0"):
        fields, _, path = record.partition("\t")
        mode, _, oid = fields.split(" ")
        yield Node(path, mode, oid)


def _has_id(content: bytes, oid: str) -> bool:
    """Return whether Git would give a file with this content the id `oid`."""
    algorithm = "sha1" if len(oid) == 40 else "sha256"
    digest = hashlib.new(algorithm, b"blob %d\0" % len(content), usedforsecurity=False)
    digest.update(content)
    return digest.hexdigest() == oid
