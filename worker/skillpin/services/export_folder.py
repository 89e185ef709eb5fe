"""A folder of exported skills, which may hold other people's files too."""

import fcntl
import hashlib
import json
import os
import shutil
import stat
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Self

from skillpin.domain.names import library_name
from skillpin.domain.revision import EXECUTABLE, File
from skillpin.domain.tree import ancestors, join
from skillpin.errors import Refusal
from skillpin.services.swap import swap

LEDGER = ".skillpin-export"
_DRAFT = ".skillpin-draft"


@dataclass(frozen=True)
class Written:
    name: str
    digest: str
    status: Literal["written", "unchanged"]
    overwritten: list[str]
    """Exported files that had been edited there."""
    kept: list[str]
    """Files that skillpin did not write."""


class ExportFolder:
    """The ledger says which files skillpin wrote: JSON lines of `[skill, {path: SHA-256}]`.

    A line is appended before its files appear, so a killed export leaves nothing unaccounted for.
    """

    def __init__(self, root: Path) -> None:
        self._root, self._draft = root, root / _DRAFT
        self._ours: dict[str, list[dict[str, str]]] = {}
        with suppress(FileNotFoundError):
            for line in (root / LEDGER).read_bytes().splitlines():
                with suppress(ValueError, TypeError, AttributeError):
                    name, files = json.loads(line)
                    if library_name(name) == name:
                        self._ours.setdefault(name, []).append(dict(files))

    @classmethod
    @contextmanager
    def open(cls, root: Path) -> Iterator[Self]:
        try:
            root.mkdir(parents=True, exist_ok=True)
            lock = os.open(root, os.O_RDONLY)
            try:
                fcntl.flock(lock, fcntl.LOCK_EX)
                folder = cls(root)
                yield folder
                folder._compact_ledger()
            finally:
                os.close(lock)
        except OSError as error:
            raise _cannot_write(root, error) from None

    def write(self, name: str, digest: str, files: Sequence[File], contents: Mapping[str, bytes]) -> Written:
        target = self._root / name
        if os.path.lexists(target) and (name not in self._ours or target.is_symlink() or not target.is_dir()):
            raise Refusal("not_ours", f"skillpin did not write {target}, and left it alone. Move it away.")
        try:
            written = self._write(target, digest, files, contents)
        except OSError as error:
            raise _cannot_write(target, error) from None
        self._ours[name] = [{file.path: file.sha256 for file in files}]
        return written

    @property
    def skills(self) -> set[str]:
        return {name for name, history in self._ours.items() if any(history)}

    def remove(self, name: str) -> list[str]:
        """Returns the files that stay, because someone else wrote or edited them."""
        target, staying = self._root / name, []
        if target.is_dir() and not target.is_symlink():
            staying = [path for path in _leaves(target) if not self._is_as_written(name, path)]
            if staying:
                self._replace(target, [], {}, staying)
            else:
                with self._drafting():
                    target.rename(self._draft / name)
        self._ours[name] = [{}] if staying else []  # A folder that stays is still one that skillpin made.
        return staying

    def _is_as_written(self, name: str, path: str) -> bool:
        sha256, _ = _fingerprint(self._root / name / path)
        return any(files.get(path) == sha256 for files in self._ours.get(name, []))

    def _write(self, target: Path, digest: str, files: Sequence[File], contents: Mapping[str, bytes]) -> Written:
        name, wanted = target.name, {file.path: file.sha256 for file in files}
        present = _leaves(target) if target.exists() else []
        foreign = self._foreign(name, present)
        found = {path: _fingerprint(target / path) for path in set(present) - set(foreign)}
        if found == {file.path: (file.sha256, file.mode == EXECUTABLE) for file in files}:
            return Written(name, digest, "unchanged", [], foreign)
        folders = {above for path in wanted for above in ancestors(path)}
        for path in foreign:
            if path in wanted or path in folders or any(above in wanted for above in ancestors(path)):
                message = f"skillpin did not write {target / path}, which is in the way of {name}. Move it away."
                raise Refusal("not_ours", message)
        edited = [path for path in found if not self._is_as_written(name, path)]
        with (self._root / LEDGER).open("a") as ledger:
            ledger.write(f"\n{json.dumps([name, wanted])}\n")
        self._replace(target, files, contents, foreign)
        return Written(name, digest, "written", sorted(edited), foreign)

    def _foreign(self, name: str, paths: list[str]) -> list[str]:
        return [path for path in paths if not any(path in files for files in self._ours.get(name, []))]

    def _replace(self, target: Path, files: Sequence[File], contents: Mapping[str, bytes], foreign: list[str]) -> None:
        with self._drafting():
            new = self._draft / target.name
            for file in files:
                (new / file.path).parent.mkdir(parents=True, exist_ok=True)
                # "x": where the disk folds letter case, two paths must not become one file.
                with (new / file.path).open("xb") as out:
                    out.write(contents[file.sha256])
                    os.fchmod(out.fileno(), 0o755 if file.mode == EXECUTABLE else 0o644)
            for path in foreign:
                (new / path).parent.mkdir(parents=True, exist_ok=True)
                _carry_over(target / path, new / path)
            swap(new, target)

    @contextmanager
    def _drafting(self) -> Iterator[None]:
        shutil.rmtree(self._draft, ignore_errors=True)
        self._draft.mkdir()
        try:
            yield
        finally:
            shutil.rmtree(self._draft, ignore_errors=True)

    def _compact_ledger(self) -> None:
        lines = (json.dumps([name, files]) for name in sorted(self._ours) for files in self._ours[name])
        with self._drafting():
            (self._draft / LEDGER).write_text("".join(f"{line}\n" for line in lines))
            (self._draft / LEDGER).replace(self._root / LEDGER)


def _leaves(root: Path, folder: str = "") -> list[str]:
    """Everything below `root` that holds nothing else: files, links and empty folders."""
    paths = []
    for entry in list(os.scandir(root / folder)):
        path = join(folder, entry.name)
        paths += (_leaves(root, path) if entry.is_dir(follow_symlinks=False) else []) or [path]
    return sorted(paths)


def _fingerprint(path: Path) -> tuple[str, bool]:
    mode = path.lstat().st_mode
    if not stat.S_ISREG(mode):
        return "", False
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest(), bool(mode & stat.S_IXUSR)


def _carry_over(old: Path, new: Path) -> None:
    if old.is_dir() and not old.is_symlink():
        new.mkdir(exist_ok=True)
        return
    try:
        os.link(old, new, follow_symlinks=False)
    except PermissionError:  # Another user's file, or a disk without hard links.
        shutil.copy2(old, new, follow_symlinks=False)


def _cannot_write(path: Path, error: OSError) -> Refusal:
    cause = error.strerror or str(error)
    return Refusal(
        "export_failed", f"{path} cannot be written: {cause}. Check the path, its permissions and free space."
    )
