"""A folder on disk, read as if it had been committed and pushed."""

import os
import stat
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from skillpin.domain.common.limits import Limits
from skillpin.domain.skill.revision import EXECUTABLE, REGULAR
from skillpin.domain.skill.tree import FOLDER, SUBMODULE, SYMLINK, Node, ancestors, join
from skillpin.settings import Settings
from skillpin.upstream.git.process import GitFailed, GitRunner


class WorkingFolder:
    """Its root is the Git work tree around the folder, if any, so that links to siblings resolve."""

    def __init__(self, folder: Path, settings: Settings) -> None:
        self.root = next((path for path in (folder, *folder.parents) if (path / ".git").exists()), folder)
        self.subpath = "/".join(folder.relative_to(self.root).parts)
        self._limits: Limits = settings.limits
        self._git = GitRunner(settings.git_timeout)

    def nodes(self, folder: str) -> list[Node]:
        leaves = []
        for path in self._git_paths(folder) or self._walk(folder):
            if mode := self._mode(path):
                leaves.append(Node(path, mode, path))
            if len(leaves) > self._limits.max_source_paths:
                raise self._limits.exceeded("max_source_paths", "paths")
        folders = {folder, *(above for leaf in leaves for above in ancestors(leaf.path))}
        return leaves + [Node(path, FOLDER, "") for path in folders]

    def sizes(self, oids: Collection[str]) -> Mapping[str, int]:
        return {path: (self.root / path).lstat().st_size for path in oids}

    def read(self, oids: Collection[str]) -> Iterator[tuple[str, bytes]]:
        for oid in oids:
            path = self.root / oid
            yield oid, os.fsencode(os.readlink(path)) if path.is_symlink() else path.read_bytes()

    def _git_paths(self, folder: str) -> list[str]:
        """What `git add --all` would commit, so that ignored files count for nothing."""
        if (self.root / ".git").exists():
            command = ("ls-files", "-z", "--cached", "--others", "--exclude-standard", "--", folder or ".")
            with suppress(GitFailed):
                listing = self._git.run("-C", str(self.root), *command)
                return sorted({os.fsdecode(path).rstrip("/") for path in listing.split(b"\0") if path})
        return []

    def _walk(self, folder: str) -> Iterator[str]:
        waiting = [folder]
        while waiting:
            here = waiting.pop()
            for entry in list(os.scandir(self.root / here)):
                if entry.name == ".git":
                    continue
                if entry.is_dir(follow_symlinks=False) and not os.path.lexists(f"{entry.path}/.git"):
                    waiting.append(join(here, entry.name))
                else:
                    yield join(here, entry.name)

    def _mode(self, path: str) -> str | None:
        try:
            mode = (self.root / path).lstat().st_mode
        except (FileNotFoundError, NotADirectoryError):
            return None
        if stat.S_ISREG(mode):
            return EXECUTABLE if mode & stat.S_IXUSR else REGULAR
        return SYMLINK if stat.S_ISLNK(mode) else SUBMODULE if stat.S_ISDIR(mode) else None
