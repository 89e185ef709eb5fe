"""A folder of skills that `export` or `pull` wrote, which may hold other people's files too."""

import json
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Self

from skillpin.domain.common.names import library_name
from skillpin.domain.outlets.delivery import check_contents
from skillpin.domain.skill.revision import EXECUTABLE, File
from skillpin.domain.skill.tree import ancestors
from skillpin.errors import Refusal
from skillpin.folders.reading import Fingerprint, fingerprint, is_folder, leaves
from skillpin.folders.writing import Content, locked_folder, replace_file, replace_folder

LEDGER = ".skillpin-export"

Fetch = Callable[[Sequence[File]], Mapping[str, bytes]]
"""The contents of these files, by SHA-256."""


@dataclass(frozen=True)
class Written:
    name: str
    digest: str
    status: Literal["written", "unchanged"]
    overwritten: list[str]
    """Files of the skill that had been edited there."""
    kept: list[str]
    """Files that skillpin did not write."""


class SkillsFolder:
    """The ledger says which files skillpin wrote: JSON lines of `[skill, {path: SHA-256}]`.

    A line is appended before its files appear, so a killed writer leaves nothing unaccounted for.
    """

    def __init__(self, root: Path) -> None:
        self._root = root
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
        """For writing. It waits for any other writer."""
        with _writing(root), locked_folder(root):
            folder = cls(root)
            yield folder
            folder._compact_ledger()

    @property
    def skills(self) -> set[str]:
        return {name for name, history in self._ours.items() if any(history)}

    def claim(self, name: str, files: Sequence[File]) -> None:
        """Count a folder as skillpin's if it holds these very files, as after a checkout without the ledger."""
        target, wanted = self._root / name, {file.path: file.sha256 for file in files}
        if wanted not in self._ours.get(name, []) and is_folder(target):
            with suppress(OSError):
                if all(fingerprint(target / path).sha256 == sha256 for path, sha256 in wanted.items()):
                    self._ours.setdefault(name, []).append(wanted)

    def has_written(self, name: str, files: Sequence[File]) -> bool:
        return {file.path: file.sha256 for file in files} in self._ours.get(name, [])

    def write(self, name: str, digest: str, files: Sequence[File], fetch: Fetch, overwrite: bool) -> Written:
        """Only what the folder lacks is fetched. Without `overwrite`, a skill with edited files is refused."""
        target = self._root / name
        if os.path.lexists(target) and (name not in self._ours or not is_folder(target)):
            raise Refusal("not_ours", f"skillpin did not write {target}, and left it alone. Move it away.")
        with _writing(target):
            written = self._write(target, digest, files, fetch, overwrite)
        self._ours[name] = [{file.path: file.sha256 for file in files}]
        return written

    def remove(self, name: str, edits_too: bool = False) -> list[str]:
        """Returns the files that stay, because someone else wrote or edited them."""
        target, staying = self._root / name, []
        if is_folder(target):
            found, foreign = self._survey(target)
            staying = sorted(foreign + ([] if edits_too else self._edited(name, found)))
            replace_folder(target, [], staying)
        self._ours[name] = [{}] if staying else []  # A folder that stays is still one that skillpin made.
        return staying

    def _write(self, target: Path, digest: str, files: Sequence[File], fetch: Fetch, overwrite: bool) -> Written:
        name, wanted = target.name, {file.path: file.sha256 for file in files}
        found, foreign = self._survey(target) if target.exists() else ({}, [])
        if found == {file.path: Fingerprint.of(file) for file in files}:
            return Written(name, digest, "unchanged", [], foreign)
        folders = {above for path in wanted for above in ancestors(path)}
        # An empty folder that is left where the skill's files were deleted is in nobody's way.
        foreign = [path for path in foreign if not (path in folders and is_folder(target / path))]
        for path in foreign:
            if path in wanted or path in folders or any(above in wanted for above in ancestors(path)):
                message = f"skillpin did not write {target / path}, which is in the way of {name}. Move it away."
                raise Refusal("not_ours", message)
        edited = [path for path in self._edited(name, found) if found[path].sha256 != wanted.get(path)]
        if edited and not overwrite:
            message = f"{target} has local edits, and was left alone: {', '.join(edited)}. --force overwrites them."
            raise Refusal("local_edits", message)
        contents = _gather(target, files, found, fetch)
        with (self._root / LEDGER).open("a") as ledger:
            ledger.write(f"\n{json.dumps([name, wanted])}\n")
        replace_folder(target, [Content(f.path, contents[f.sha256], f.mode == EXECUTABLE) for f in files], foreign)
        return Written(name, digest, "written", edited, foreign)

    def _survey(self, target: Path) -> tuple[dict[str, Fingerprint], list[str]]:
        """What lies at the paths that skillpin wrote, and all other paths."""
        ours, present = {path for files in self._ours.get(target.name, []) for path in files}, leaves(target)
        found = {path: fingerprint(target / path) for path in present if path in ours}
        return found, [path for path in present if path not in ours]

    def _edited(self, name: str, found: Mapping[str, Fingerprint]) -> list[str]:
        return [path for path in found if all(files.get(path) != found[path].sha256 for files in self._ours[name])]

    def _compact_ledger(self) -> None:
        lines = (json.dumps([name, files]) for name in sorted(self._ours) for files in self._ours[name])
        replace_file(self._root / LEDGER, "".join(f"{line}\n" for line in lines).encode())


def _gather(target: Path, files: Sequence[File], found: Mapping[str, Fingerprint], fetch: Fetch) -> dict[str, bytes]:
    at_hand = {present.sha256: path for path, present in found.items()}
    contents = {file.sha256: (target / at_hand[file.sha256]).read_bytes() for file in files if file.sha256 in at_hand}
    if missing := [file for file in files if file.sha256 not in contents]:
        contents |= fetch(missing)
    check_contents(target.name, files, contents)
    return contents


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        message = (
            f"{path} cannot be written: {error.strerror or error}. Check the path, its permissions and free space."
        )
        raise Refusal("export_failed", message) from None
