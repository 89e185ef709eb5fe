"""Write and remove skills in a folder that may hold other people's files too. `export` and `pull` both use this."""

import json
import os
import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any, Literal, Self

from skillpin.domain.common.names import library_name
from skillpin.domain.outlets.delivery import check_contents, writable_files
from skillpin.domain.skill.discovery import manifest_among
from skillpin.domain.skill.revision import EXECUTABLE, File
from skillpin.domain.skill.tree import ancestors, basename
from skillpin.errors import Refusal
from skillpin.folders.checkout import LINE_ENDS_ADVICE, differs_only_in_line_ends, has_crlf, keep_line_ends
from skillpin.folders.reading import Fingerprint, fingerprint, is_bytecode, is_file_manager_file, is_folder, leaves
from skillpin.folders.writing import Content, locked_folder, replace_file, replace_folder

LEDGER = ".skillpin-export"
SET_ASIDE = ".skillpin-set-aside"
_LEFT_BEHIND = "left_behind"

Fetch = Callable[[Sequence[File]], Mapping[str, bytes]]
"""A function that returns the contents of the given files, keyed by SHA-256."""


@dataclass(frozen=True)
class Written:
    """What happened to one skill's folder."""

    name: str
    digest: str
    status: Literal["written", "unchanged"]
    overwritten: list[str]
    """Files of the skill that had been edited there."""
    kept: list[str]
    """Files that skillpin did not write."""


@dataclass(frozen=True)
class _Survey:
    """What a skill's folder holds now."""

    ours: dict[str, Fingerprint]
    """What lies at the paths that skillpin wrote."""
    foreign: list[str]
    """The paths that someone else added."""
    bytecode: list[str]
    """The paths of Python's cached bytecode. Like a file manager's files, it is dropped with the old folder."""


class SkillsFolder:
    """A folder of skills, with a ledger of the files that skillpin wrote there.

    The ledger has JSON lines of `[skill, {path: SHA-256}]`. A line is appended before its files appear, so a killed
    writer leaves nothing unaccounted for. A line of another shape, which earlier releases skip, has `left_behind`.
    """

    def __init__(self, root: Path) -> None:
        self._root = root
        self._ledger: dict[str, list[dict[str, str]]] = {}
        self._left_behind: dict[str, str] = {}
        with suppress(FileNotFoundError):
            for line in (root / LEDGER).read_bytes().splitlines():
                with suppress(ValueError, TypeError, AttributeError, KeyError):
                    self._read_line(json.loads(line))

    def _read_line(self, entry: Any) -> None:
        if isinstance(entry, dict):
            self._left_behind = {name: str(digest) for name, digest in entry[_LEFT_BEHIND].items()}
            return
        name, hashes = entry
        if library_name(name) == name:
            self._ledger.setdefault(name, []).append(dict(hashes))

    @classmethod
    @contextmanager
    def open(cls, root: Path) -> Iterator[Self]:
        """Open a folder for writing, after waiting for any other writer."""
        with _refusing_disk_errors(root), locked_folder(root):
            folder = cls(root)
            yield folder
            folder._compact_ledger()

    @property
    def skills(self) -> set[str]:
        """Return the names of the skills that skillpin has written here and not removed."""
        return {name for name, history in self._ledger.items() if any(history)}

    @property
    def folders(self) -> set[str]:
        """Return the names in `skills`, and those of removed skills whose folder stayed for someone's edits."""
        return {name for name, history in self._ledger.items() if history}

    @property
    def left_behind(self) -> dict[str, str]:
        """Return the digest of each revision that edits have kept in place, although the lock file has moved on."""
        return {name: digest for name, digest in self._left_behind.items() if self.loads(name)}

    def note_left_behind(self, digests: Mapping[str, str]) -> None:
        """Record which revisions those are now. Call it before the lock file is replaced."""
        if digests != self._left_behind:
            self._left_behind = dict(digests)
            self._append({_LEFT_BEHIND: self._left_behind})

    def loads(self, name: str) -> bool:
        """Tell whether a folder that skillpin wrote still has a SKILL.md for agents to load."""
        with suppress(OSError):
            return bool(self._ledger.get(name) and manifest_among(os.listdir(self._root / name)))
        return False

    def claim(self, name: str, files: Sequence[File]) -> None:
        """Count a folder as skillpin's if it holds these very files, as after a checkout without the ledger."""
        target = self._root / name
        if self.has_written(name, files) or not is_folder(target):
            return
        with suppress(OSError):
            if all(fingerprint(target / file.path).sha256 == file.sha256 for file in files):
                self._ledger.setdefault(name, []).append(_hashes(files))

    def has_written(self, name: str, files: Sequence[File]) -> bool:
        """Tell whether the ledger lists these very files for a skill."""
        return _hashes(files) in self._ledger.get(name, [])

    def gather(self, name: str, files: Sequence[File], fetch: Fetch) -> dict[str, bytes]:
        """Return the checked contents of the files by SHA-256. Only those that the skill's folder lacks are fetched."""
        target = self._root / name
        contents = {}
        if name in self._ledger:
            with _refusing_disk_errors(target):
                paths_by_hash = {found.sha256: path for path, found in self._survey(target).ours.items()}
                at_hand = [file.sha256 for file in files if file.sha256 in paths_by_hash]
                contents = {sha256: (target / paths_by_hash[sha256]).read_bytes() for sha256 in at_hand}
        missing = [file for file in files if file.sha256 not in contents]
        if missing:
            contents |= fetch(missing)
        check_contents(name, files, contents)
        return contents

    def write(self, name: str, digest: str, files: Sequence[File], fetch: Fetch, overwrite: bool) -> Written:
        """Make a skill's folder hold these files. Without `overwrite`, a skill with edited files is refused."""
        target = self._root / name
        if os.path.lexists(target) and (name not in self._ledger or not is_folder(target)):
            raise Refusal("not_ours", f"skillpin did not write {target}, and left it alone. Move it away.")
        files = writable_files(files)
        with _refusing_disk_errors(target):
            written = self._write(target, digest, files, fetch, overwrite)
        self._ledger[name] = [_hashes(files)]
        self._left_behind.pop(name, None)
        return written

    def remove(self, name: str, edits_too: bool = False) -> list[str]:
        """Remove a skill, and return the files that stay because someone else wrote or edited them."""
        target = self._root / name
        staying = []
        if is_folder(target):
            survey = self._survey(target)
            edited = [] if edits_too else self._edited(name, survey)
            staying = sorted(survey.foreign + edited)
            replace_folder(target, [], staying)
        self._ledger[name] = [{}] if staying else []  # A folder that stays is still one that skillpin made.
        return staying

    def withhold(self, name: str) -> list[str]:
        """Remove a skill that must not load. Move aside what someone added or edited, and return the new paths."""
        leftovers = self.remove(name)
        if not leftovers:
            return []
        destination = self._place_to_set_aside(name)
        shutil.move(self._root / name, self._root / destination)
        self._ledger[name] = []
        moved = []
        for path in leftovers:
            # Some agents search even hidden folders for that name.
            new_path = f"{path}.withheld" if manifest_among([basename(path)]) else path
            (self._root / destination / path).rename(self._root / destination / new_path)
            moved.append(f"{destination}/{new_path}")
        return moved

    def _place_to_set_aside(self, name: str) -> str:
        """Return a path that is free, so that edits which were set aside earlier stay too."""
        (self._root / SET_ASIDE).mkdir(exist_ok=True)
        paths = (f"{SET_ASIDE}/{name}.{number}" for number in count(1))
        return next(path for path in paths if not os.path.lexists(self._root / path))

    def _write(self, target: Path, digest: str, files: Sequence[File], fetch: Fetch, overwrite: bool) -> Written:
        name = target.name
        wanted = _hashes(files)
        survey = self._survey(target)
        is_unchanged = survey.ours == {file.path: Fingerprint.of(file) for file in files}
        if is_unchanged and not (overwrite and survey.bytecode):
            return Written(name, digest, "unchanged", [], survey.foreign)
        kept = _foreign_files_to_keep(target, survey.foreign, wanted)
        edited = [path for path in self._edited(name, survey) if survey.ours[path].sha256 != wanted.get(path)]
        if edited and not overwrite:
            raise self._local_edits(target, edited)
        contents = self.gather(name, files, fetch)
        self._append([name, wanted])
        if any(has_crlf(contents[file.sha256]) for file in files):
            keep_line_ends(self._root, name)
        new_files = [Content(file.path, contents[file.sha256], file.mode == EXECUTABLE) for file in files]
        replace_folder(target, new_files, kept)
        return Written(name, digest, "written", edited, kept)

    def _local_edits(self, target: Path, edited: list[str]) -> Refusal:
        """Return the refusal for a skill with edited files. What Git did to their line ends is named as such."""
        history = self._ledger[target.name]

        def is_converted(path: str) -> bool:
            return any(differs_only_in_line_ends(target / path, hashes.get(path, "")) for hashes in history)

        paths = ", ".join(edited)
        if all(is_converted(path) for path in edited):
            message = f"{target} was left alone, since the line ends differ in {paths}. {LINE_ENDS_ADVICE}"
        else:
            message = f"{target} has local edits, and was left alone: {paths}. --force overwrites them."
        return Refusal("local_edits", message)

    def _survey(self, target: Path) -> _Survey:
        written_paths = {path for hashes in self._ledger.get(target.name, []) for path in hashes}
        survey = _Survey({}, [], [])
        for path in leaves(target) if is_folder(target) else ():
            if path in written_paths:
                survey.ours[path] = fingerprint(target / path)
            elif is_bytecode(path):
                survey.bytecode.append(path)
            elif not is_file_manager_file(target / path):
                survey.foreign.append(path)
        return survey

    def _edited(self, name: str, survey: _Survey) -> list[str]:
        """Return the paths that skillpin wrote and that now hold something which it never wrote there."""
        return [
            path
            for path, found in survey.ours.items()
            if all(hashes.get(path) != found.sha256 for hashes in self._ledger[name])
        ]

    def _append(self, entry: object) -> None:
        with (self._root / LEDGER).open("a") as ledger:
            ledger.write(f"\n{json.dumps(entry)}\n")

    def _compact_ledger(self) -> None:
        lines = [json.dumps([name, hashes]) for name in sorted(self._ledger) for hashes in self._ledger[name]]
        if self._left_behind:
            lines.append(json.dumps({_LEFT_BEHIND: self._left_behind}, sort_keys=True))
        replace_file(self._root / LEDGER, "".join(f"{line}\n" for line in lines).encode())


def _hashes(files: Sequence[File]) -> dict[str, str]:
    return {file.path: file.sha256 for file in files}


def _foreign_files_to_keep(target: Path, foreign: list[str], wanted: Mapping[str, str]) -> list[str]:
    """Return the files of others that stay beside the wanted ones. Refuse if one of them is in the way."""
    folders = {folder for path in wanted for folder in ancestors(path)}
    # An empty folder that is left where the skill's files were deleted is in nobody's way.
    kept = [path for path in foreign if not (path in folders and is_folder(target / path))]
    for path in kept:
        if path in wanted or path in folders or any(folder in wanted for folder in ancestors(path)):
            message = f"skillpin did not write {target / path}, which is in the way of {target.name}. Move it away."
            raise Refusal("not_ours", message)
    return kept


@contextmanager
def _refusing_disk_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        cause = f"{path} cannot be written: {error.strerror or error}."
        raise Refusal("export_failed", f"{cause} Check the path, its permissions and free space.") from None
