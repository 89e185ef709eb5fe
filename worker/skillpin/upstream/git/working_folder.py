"""A folder on disk, read as if it had been committed and pushed."""

import os
import stat
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path

from skillpin.domain.common.limits import Limits
from skillpin.domain.skill.revision import EXECUTABLE, REGULAR
from skillpin.domain.skill.tree import FOLDER, SUBMODULE, SYMLINK, Node, ancestors, join
from skillpin.settings import Settings
from skillpin.upstream.git.process import GitFailed, GitRunner


class WorkingFolder:
    """Offers a folder's files to a scan, as `GitSnapshot` offers a commit's. A file's id is its path.

    The root is the Git work tree around the folder, if there is one, so that links to sibling folders resolve.
    """

    def __init__(self, folder: Path, settings: Settings) -> None:
        self.root = _work_tree_of(folder) or folder
        self.subpath = "/".join(folder.relative_to(self.root).parts)
        self._limits: Limits = settings.limits
        self._git = GitRunner(settings.git_timeout)

    def nodes(self, folder: str) -> list[Node]:
        """List every file and folder below `folder`. Raise SyncFailure if there are too many."""
        leaves = []
        for path in self._committable_paths(folder) or self._walk(folder):
            mode = self._git_mode(path)
            if mode:
                leaves.append(Node(path, mode, path))
            if len(leaves) > self._limits.max_source_paths:
                raise self._limits.exceeded("max_source_paths", "paths")
        folders = {folder}
        for leaf in leaves:
            folders.update(ancestors(leaf.path))
        return leaves + [Node(path, FOLDER, "") for path in folders]

    def sizes(self, oids: Collection[str]) -> Mapping[str, int]:
        """Return the size in bytes of each of these files."""
        return {path: (self.root / path).lstat().st_size for path in oids}

    def read(self, oids: Collection[str]) -> Iterator[tuple[str, bytes]]:
        """Yield each file's id and content. As in Git, the content of a symbolic link is its target."""
        for oid in oids:
            path = self.root / oid
            if path.is_symlink():
                yield oid, os.fsencode(os.readlink(path))
            else:
                yield oid, path.read_bytes()

    def _committable_paths(self, folder: str) -> list[str]:
        """List what `git add --all` would commit, which leaves out ignored files. Outside a work tree, list nothing."""
        if not (self.root / ".git").exists():
            return []
        command = ("ls-files", "-z", "--cached", "--others", "--exclude-standard", "--", folder or ".")
        try:
            listing = self._git.run("-C", str(self.root), *command)
        except GitFailed:
            return []
        return sorted({os.fsdecode(path).rstrip("/") for path in listing.split(b"\0") if path})

    def _walk(self, folder: str) -> Iterator[str]:
        """Yield the paths below `folder`. A nested repository is one path, like a submodule."""
        unvisited = [folder]
        while unvisited:
            current = unvisited.pop()
            for entry in list(os.scandir(self.root / current)):
                if entry.name == ".git":
                    continue
                path = join(current, entry.name)
                if entry.is_dir(follow_symlinks=False) and not os.path.lexists(f"{entry.path}/.git"):
                    unvisited.append(path)
                else:
                    yield path

    def _git_mode(self, path: str) -> str | None:
        """Return the mode that Git would record for `path`, or None if Git would not commit it."""
        try:
            mode = (self.root / path).lstat().st_mode
        except (FileNotFoundError, NotADirectoryError):
            return None
        if stat.S_ISREG(mode):
            return EXECUTABLE if mode & stat.S_IXUSR else REGULAR
        if stat.S_ISLNK(mode):
            return SYMLINK
        if stat.S_ISDIR(mode):
            return SUBMODULE
        return None


def _work_tree_of(folder: Path) -> Path | None:
    for candidate in (folder, *folder.parents):
        if (candidate / ".git").exists():
            return candidate
    return None
