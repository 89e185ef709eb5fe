"""Folders for bare repositories. Any of them may be deleted at any time."""

import fcntl
import hashlib
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path


def _folder(root: Path, repository: str, ref: str) -> Path:
    return root / hashlib.sha256(f"{repository}\0{ref}".encode()).hexdigest()[:32]


@contextmanager
def borrow(root: Path, repository: str, ref: str) -> Iterator[Path]:
    """A path for this caller alone. If the usual one is in use, a spare serves, so nobody waits."""
    usual = _folder(root, repository, ref)
    for spare in count():
        folder = usual.with_suffix(f".{spare}") if spare else usual
        with _locked(folder) as mine:
            if mine:
                try:
                    yield folder / "git"
                finally:
                    if spare:
                        wipe(folder)
                return


def discard(root: Path, repository: str, ref: str) -> None:
    """Remove a repository's folder, unless it is in use."""
    _discard(_folder(root, repository, ref))


def discard_all_but(root: Path, kept: Iterable[tuple[str, str]]) -> None:
    """`kept` are pairs of repository and ref."""
    for folder in set(root.glob("*")) - {_folder(root, *pair) for pair in kept}:
        _discard(folder)


def _discard(folder: Path) -> None:
    with suppress(OSError), _locked(folder) as mine:
        if mine:
            wipe(folder)


def wipe(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path, ignore_errors=True)
    else:
        path.unlink(missing_ok=True)


@contextmanager
def _locked(folder: Path) -> Iterator[bool]:
    """The kernel drops the lock with its process, so a crash leaves none behind."""
    for path in (folder.parent, folder):
        if path.is_file():
            path.unlink()
        path.mkdir(mode=0o700, parents=True, exist_ok=True)
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            mine = os.path.samestat(os.fstat(descriptor), folder.stat())
        except (BlockingIOError, FileNotFoundError):
            mine = False
        yield mine
    finally:
        os.close(descriptor)
