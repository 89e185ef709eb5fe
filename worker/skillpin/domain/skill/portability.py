"""Find the files of a skill that will not work, or cannot be written, on the machines that it is delivered to."""

import hashlib
import posixpath
import re
from collections.abc import Iterable, Iterator

from skillpin.domain.common.problems import Invalid, Problem

_LFS_POINTER = b"version https://git-lfs.github.com/spec/"
_MAX_NAME_BYTES = 255
# macOS allows 1,024 bytes for a whole path, and the folder that the skill is written to needs some of them.
_MAX_PATH_BYTES = 768
_NOT_ON_WINDOWS = re.compile(
    r'[<>:"|?*]|[. ](?:/|$)|(?:^|/)(?:con|prn|aux|nul|(?:com|lpt)[1-9])(?: *\.|/|$)', re.IGNORECASE
)


def check_content(path: str, data: bytes) -> Iterator[Problem]:
    """Warn of a file that stands in for one which Git LFS keeps elsewhere."""
    if data.startswith(_LFS_POINTER):
        message = f"{path} is a Git LFS pointer, and is stored as one. Commit the file itself."
        yield Problem.warning("lfs_pointer", message)


def check_names(skill: str, paths: Iterable[str]) -> Iterator[Problem]:
    """Warn of the names that Windows cannot hold, and of a skill's name that an agent keeps for itself."""
    if skill == "synced":
        yield Problem.warning("reserved_name", "Claude Code loads no skill from a folder named synced. Rename it.")
    for path in (skill, *paths):
        if _NOT_ON_WINDOWS.search(path):
            message = f"Windows cannot hold the name {path}, so a checkout of this skill fails there. Rename it."
            yield Problem.warning("windows_name", message)


def check_lengths(paths: Iterable[str]) -> None:
    """Raise `Invalid` for a path that is too long for a disk to hold."""
    for path in paths:
        if writable_path(path) != path:
            raise Invalid(
                "path_too_long",
                f"The path {path[:100]}… is too long to be written to disk. "
                f"Shorten each name to {_MAX_NAME_BYTES} bytes, and the whole path to {_MAX_PATH_BYTES}.",
            )


def writable_path(path: str) -> str:
    """Return the path under which a file is delivered: its own, or a shortened one if no disk could hold that.

    Only a revision that an earlier release pinned can have such a path.
    """
    if len(path.encode()) <= _MAX_NAME_BYTES:
        return path
    names = [name if len(name.encode()) <= _MAX_NAME_BYTES else _shortened(name) for name in path.split("/")]
    shortened_path = "/".join(names)
    if len(shortened_path.encode()) <= _MAX_PATH_BYTES:
        return shortened_path
    return _shortened(path.replace("/", "\0")).replace("\0", "-")


def _shortened(name: str) -> str:
    """Keep a name's beginning and its extension, with a hash between them that keeps it apart from others."""
    checksum = hashlib.sha256(name.encode()).hexdigest()[:16]
    extension = posixpath.splitext(name)[1][:10]
    return f"{name[:40]}-{checksum}{extension}"
