"""Read from Git itself which commits changed a folder, for hosts that have no API to ask."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace

from skillpin.domain.common.text import storable
from skillpin.domain.skill.tree import parent
from skillpin.domain.sources.provenance import Commit
from skillpin.errors import SyncFailure
from skillpin.upstream.git.process import GitRunner

DEPTH = 100
"""How many commits back from the ref the history is fetched."""
_MOST_COMMITS = 2000
_MOST_BYTES = 32 << 20
_LONGEST_TEXT = 300
# No path begins with a slash, so that tells a commit from the files that follow it.
_FORMAT = "--format=/%H%x20%P%n%aI%n%an%n%ae%n%s"
# Comparing trees needs no file's content, unless Git looks for renames. -c lists what a merge changed by itself.
_LOG = ("log", "-z", "--name-only", "--no-renames", "--no-mailmap", "--root", "-c", "--topo-order", _FORMAT)


@dataclass(frozen=True)
class _Entry:
    commit: Commit
    parents: list[str]
    folders: set[str] = field(default_factory=set)
    """Every folder in or below which the commit changed a file."""


class History:
    """The latest commits of a ref, newest first, each with the folders that it changed."""

    def __init__(self, git: GitRunner, ref: str, cut_at: Collection[str]) -> None:
        """Read the history. `cut_at` are the commits whose parents were not fetched, so their changes are unknown."""
        with git.stream(*_LOG, f"--max-count={_MOST_COMMITS}", ref, "--") as output:
            log = output.read(_MOST_BYTES + 1)
            if len(log) > _MOST_BYTES:
                raise SyncFailure("limit_exceeded", "The latest commits change too many files to be listed.")
        self._entries = _parse(log)
        self._cut_at = cut_at
        self._ancestors: dict[str | None, set[str]] = {}

    def commits_between(self, base: str | None, head: str | None, folder: str) -> list[Commit]:
        """List the commits that `head` has and `base` lacks, and that changed `folder`."""
        new = self._reachable_from(head).difference(self._reachable_from(base), self._cut_at)
        return [entry.commit for oid, entry in self._entries.items() if oid in new and folder in entry.folders]

    def _reachable_from(self, start: str | None) -> set[str]:
        if start not in self._ancestors:
            reached = {start} if start else set()
            for oid, entry in self._entries.items():  # A commit comes before its parents.
                if oid in reached:
                    reached.update(entry.parents)
            self._ancestors[start] = reached
        return self._ancestors[start]


def _parse(log: bytes) -> dict[str, _Entry]:
    entries: dict[str, _Entry] = {}
    folders: set[str] = set()
    for record in log.decode(errors="replace").split("\0"):
        if record.startswith("/") and record.count("\n") >= 4:
            entry = _parse_commit(record[1:])
            entries.setdefault(entry.commit.id, entry)
            folders = entry.folders
            continue
        path = record.removeprefix("\n")
        while path and parent(path) not in folders:
            path = parent(path)
            folders.add(path)
    return entries


def _parse_commit(record: str) -> _Entry:
    ids, authored_at, author, email, title = record.split("\n", 4)
    oid, _, parents = ids.partition(" ")
    commit = Commit(oid, _shortened(title), _shortened(author), _shortened(authored_at), "unknown", None)
    return _Entry(replace(commit, author_email=_shortened(email)), parents.split())


def _shortened(text: str) -> str:
    return storable(text[:_LONGEST_TEXT])
