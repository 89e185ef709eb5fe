"""What lies in a skill's folder. No link is followed."""

import hashlib
import os
import stat
from pathlib import Path
from typing import NamedTuple, Self

from skillpin.domain.skill.revision import EXECUTABLE, File
from skillpin.domain.skill.tree import join


class Fingerprint(NamedTuple):
    sha256: str
    """Empty for anything but a regular file."""
    executable: bool

    @classmethod
    def of(cls, file: File) -> Self:
        return cls(file.sha256, file.mode == EXECUTABLE)


def is_folder(path: Path) -> bool:
    return path.is_dir() and not path.is_symlink()


def leaves(root: Path, folder: str = "") -> list[str]:
    """Everything below `root` that holds nothing else: files, links and empty folders."""
    paths = []
    for entry in list(os.scandir(root / folder)):
        path = join(folder, entry.name)
        paths += (leaves(root, path) if entry.is_dir(follow_symlinks=False) else []) or [path]
    return sorted(paths)


def fingerprint(path: Path) -> Fingerprint:
    mode = path.lstat().st_mode
    if not stat.S_ISREG(mode):
        return Fingerprint("", False)
    with path.open("rb") as file:
        return Fingerprint(hashlib.file_digest(file, "sha256").hexdigest(), bool(mode & stat.S_IXUSR))
