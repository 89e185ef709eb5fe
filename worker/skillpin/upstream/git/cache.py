"""The cache of bare repositories, one folder for each repository and ref, and for each feed.

Any of them may be deleted at any time.
"""

import fcntl
import hashlib
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path


@contextmanager
def locked_folder(root: Path, repository: str, ref: str) -> Iterator[Path]:
    """Lock the cache folder of a repository and ref, and yield the path of the bare repository in it.

    If another process holds the folder, a temporary one is used in its place, so nobody waits.
    """
    usual_folder = _folder(root, repository, ref)
    for attempt in count():
        is_temporary = attempt > 0
        folder = usual_folder.with_suffix(f".{attempt}") if is_temporary else usual_folder
        with _try_lock(folder) as is_locked:
            if not is_locked:
                continue
            try:
                yield folder / "git"
            finally:
                if is_temporary:
                    wipe(folder)
            return


@contextmanager
def feed_folder(root: Path, feed_id: int, shared: bool) -> Iterator[Path]:
    """Wait for the lock on a feed's folder, and yield the path of the bare repository in it. Readers share the lock."""
    folder = _feed_folder(root, feed_id)
    while True:
        with _try_lock(folder, fcntl.LOCK_SH if shared else fcntl.LOCK_EX) as is_locked:
            if is_locked:
                yield folder / "git"
                return


def discard(root: Path, repository: str, ref: str) -> None:
    """Remove the folder of a repository and ref, unless it is in use."""
    _remove_if_unused(_folder(root, repository, ref))


def discard_all_but(root: Path, kept: Iterable[tuple[str, str]], feed_ids: Iterable[int]) -> None:
    """Remove every folder that is not in use, except those of the (repository, ref) pairs in `kept` and these feeds."""
    kept_folders = {_folder(root, repository, ref) for repository, ref in kept}
    kept_folders |= {_feed_folder(root, feed_id) for feed_id in feed_ids}
    for folder in set(root.glob("*")) - kept_folders:
        _remove_if_unused(folder)


def wipe(path: Path) -> None:
    """Delete whatever is at `path`: a folder, a file, a link or nothing."""
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path, ignore_errors=True)
    else:
        path.unlink(missing_ok=True)


def _folder(root: Path, repository: str, ref: str) -> Path:
    return root / hashlib.sha256(f"{repository}\0{ref}".encode()).hexdigest()[:32]


def _feed_folder(root: Path, feed_id: int) -> Path:
    return root / f"feed-{feed_id}"


def _remove_if_unused(folder: Path) -> None:
    with suppress(OSError), _try_lock(folder) as is_locked:
        if is_locked:
            wipe(folder)


@contextmanager
def _try_lock(folder: Path, operation: int = fcntl.LOCK_EX | fcntl.LOCK_NB) -> Iterator[bool]:
    """Create the folder, and yield whether its lock was acquired. The kernel releases the lock after a crash."""
    for path in (folder.parent, folder):
        if path.is_file():
            path.unlink()
        path.mkdir(mode=0o700, parents=True, exist_ok=True)
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        try:
            fcntl.flock(descriptor, operation)
            # The previous holder may have deleted the folder since it was opened.
            is_locked = os.path.samestat(os.fstat(descriptor), folder.stat())
        except (BlockingIOError, FileNotFoundError):
            is_locked = False
        yield is_locked
    finally:
        os.close(descriptor)
