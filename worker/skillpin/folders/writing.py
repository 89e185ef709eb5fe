"""Replace one skill's folder as a whole. Callers hold the lock on the folder above it."""

import fcntl
import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from skillpin.domain.skill.name_clashes import twins
from skillpin.domain.skill.tree import ancestors, basename
from skillpin.errors import Refusal
from skillpin.folders.swap import swap

_DRAFT = ".skillpin-draft"


class Content(NamedTuple):
    """A file to write, with its path from the folder that holds it."""

    path: str
    data: bytes
    executable: bool = False


@contextmanager
def locked_folder(root: Path) -> Iterator[None]:
    """Create a folder if need be, and hold its advisory lock. Wait for any other process that holds it."""
    root.mkdir(parents=True, exist_ok=True)
    lock = os.open(root, os.O_RDONLY)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX)
        shutil.rmtree(root / _DRAFT, ignore_errors=True)  # A killed writer may have left one.
        try:
            yield
        finally:
            shutil.rmtree(root / _DRAFT, ignore_errors=True)
    finally:
        os.close(lock)


def replace_folder(target: Path, files: Sequence[Content], kept: Sequence[str] = ()) -> None:
    """Make a folder hold `files` and those of its present paths that are `kept`. With neither, remove it."""
    with _draft_folder(target.parent) as draft:
        new = draft / target.name
        if not files and not kept:
            if os.path.lexists(target):
                target.rename(new)
            return
        _refuse_twins(draft, target, [*(file.path for file in files), *kept])
        _write_files(new, files)
        for path in kept:
            (new / path).parent.mkdir(parents=True, exist_ok=True)
            _carry_over(target / path, new / path)
        swap(new, target)


def _write_files(new: Path, files: Sequence[Content]) -> None:
    """Make the folder `new`, with these files. Paths are joined as text, which is several times quicker."""
    os.mkdir(new)
    for folder in sorted({folder for file in files for folder in ancestors(file.path)}):
        with suppress(FileExistsError):  # This and "x" are for a disk that folds names in a way of its own.
            os.mkdir(f"{new}/{folder}")
    for file in files:
        with open(f"{new}/{file.path}", "xb") as out:
            out.write(file.data)
            os.fchmod(out.fileno(), 0o755 if file.executable else 0o644)


def replace_file(target: Path, data: bytes) -> None:
    """Replace a file in one step. One that holds `data` already is not touched."""
    if not target.is_file() or target.read_bytes() != data:
        with _draft_folder(target.parent) as draft:
            (draft / target.name).write_bytes(data)
            (draft / target.name).replace(target)


@contextmanager
def _draft_folder(root: Path) -> Iterator[Path]:
    """Provide an empty folder on the same disk as `root`. If it is empty afterwards, it stays for the next use.

    Making and deleting a folder costs more than writing a skill, so `locked_folder` deletes it once, at the end.
    """
    draft = root / _DRAFT
    if not os.path.isdir(draft) or os.path.islink(draft):
        draft.mkdir()
    try:
        yield draft
    finally:
        if os.listdir(draft):
            shutil.rmtree(draft, ignore_errors=True)


def _refuse_twins(draft: Path, target: Path, paths: Sequence[str]) -> None:
    """Refuse paths that this disk takes for one and the same. Only the disk knows which, so it is asked."""
    for one, other in twins(paths):
        probe = draft / basename(one)
        probe.touch()
        confused = os.path.lexists(draft / basename(other))
        probe.unlink()
        if confused:
            raise Refusal(
                "paths_collide",
                f"{target} was not written: this disk takes {one!a} and {other!a} for one name. "
                "Have one renamed, or use a disk that tells letter case and Unicode forms apart.",
            )


def _carry_over(old: Path, new: Path) -> None:
    """Put someone else's file into the new folder, as a hard link where that is possible."""
    if old.is_dir() and not old.is_symlink():
        new.mkdir(exist_ok=True)
        return
    try:
        os.link(old, new, follow_symlinks=False)
    except PermissionError:  # Another user's file, or a disk without hard links.
        if os.path.lexists(new):
            raise
        shutil.copy2(old, new, follow_symlinks=False)
