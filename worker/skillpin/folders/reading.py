"""Look at what lies in a skill's folder, without following any symlink."""

import hashlib
import os
import stat
from pathlib import Path
from typing import NamedTuple, Self

from skillpin.domain.skill.revision import EXECUTABLE, File
from skillpin.domain.skill.tree import basename, join, parent

_FILE_MANAGER_FILES = {".ds_store", "thumbs.db", "ehthumbs.db", "desktop.ini", ".directory", ".localized"}
_APPLE_DOUBLE = b"\0\x05\x16\x07"


class Fingerprint(NamedTuple):
    """All that is compared of a file: its content's hash, and whether it is executable."""

    sha256: str
    """It is empty for anything but a regular file."""
    executable: bool

    @classmethod
    def of(cls, file: File) -> Self:
        """Return the fingerprint that a file of a revision has once it is written."""
        return cls(file.sha256, file.mode == EXECUTABLE)


def is_folder(path: Path) -> bool:
    """Tell whether a path is a real folder, and not a symlink to one."""
    return path.is_dir() and not path.is_symlink()


def is_bytecode(path: str) -> bool:
    """Tell whether a path is one under which Python caches a module that it has imported."""
    return basename(parent(path)) == "__pycache__" and path.endswith(".pyc")


def is_file_manager_file(path: Path) -> bool:
    """Tell whether a file is one that Finder, Explorer or Dolphin leaves in the folders that it shows."""
    if path.is_symlink() or not path.is_file():
        return False
    if path.name.startswith("._"):
        with path.open("rb") as file:
            return file.read(len(_APPLE_DOUBLE)) == _APPLE_DOUBLE
    return path.name.lower() in _FILE_MANAGER_FILES


def leaves(root: Path, folder: str = "") -> list[str]:
    """List everything below `root` that holds nothing else: files, symlinks and empty folders."""
    paths = []
    for entry in list(os.scandir(root / folder)):
        path = join(folder, entry.name)
        children = leaves(root, path) if entry.is_dir(follow_symlinks=False) else []
        paths += children or [path]
    return sorted(paths)


def fingerprint(path: Path) -> Fingerprint:
    """Hash what lies at a path."""
    mode = path.lstat().st_mode
    if not stat.S_ISREG(mode):
        return Fingerprint("", False)
    with path.open("rb") as file:
        return Fingerprint(hashlib.file_digest(file, "sha256").hexdigest(), bool(mode & stat.S_IXUSR))
