"""Compare a pulled folder with its lock file. Only asking the library about its revisions needs a network."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from skillpin.domain.outlets.delivery import Supplier
from skillpin.domain.outlets.holdings import Standing
from skillpin.domain.skill.discovery import manifest_among
from skillpin.domain.skill.revision import File
from skillpin.folders.checkout import LINE_ENDS_ADVICE, differs_only_in_line_ends, ignored_file_warnings
from skillpin.folders.ledger import SkillsFolder
from skillpin.folders.lock_file import read_lock
from skillpin.folders.reading import Fingerprint, fingerprint, is_bytecode, is_file_manager_file, is_folder, leaves
from skillpin.folders.vouching import standings_of


@dataclass(frozen=True)
class Drift:
    """One difference between a folder and its lock file."""

    skill: str
    path: str | None
    """The file's path in the skill, or None for the skill's whole folder."""
    change: Literal["added", "removed", "modified", "mode"]


@dataclass(frozen=True)
class VerifyResult:
    """Whether a folder holds what its lock file says, and where it does not."""

    directory: str
    ok: bool
    verified: list[str]
    drift: list[Drift]
    unlocked: list[str]
    """Skills in the folder that skillpin did not write."""
    bytecode: list[str]
    """Files that Python cached while it ran a skill's scripts. They are not checked."""
    causes: list[str]
    """What Git did to cause some of the drift, and how to prevent it."""
    standings: list[Standing]
    """What the library says of the revisions that it does not serve now. It is empty if the library was not asked."""


def verify(directory: Path, strict: bool, supplier: Supplier | None = None) -> VerifyResult:
    """Check every locked skill. Under `strict`, an unlocked skill and Python's cached bytecode count as drift too.

    With a `supplier`, a revision that its library has recalled fails as well.
    """
    lock = read_lock(directory)
    locked = {skill.name: lock.files_on_disk(skill) for skill in lock.skills}
    drift = []
    bytecode = []
    for name, files in locked.items():
        for difference in _compare(directory / name, files):
            is_cached = difference.change == "added" and is_bytecode(difference.path or "")
            if is_cached:
                bytecode.append(f"{name}/{difference.path}")
            if strict or not is_cached:
                drift.append(difference)
    others = sorted(path.name for path in directory.iterdir() if path.name not in locked and _is_skill(path))
    folder = SkillsFolder(directory)
    written = folder.skills
    drift += [Drift(name, None, "added") for name in others if strict or name in written]
    holdings = {skill.name: skill.digest for skill in lock.skills} | folder.left_behind
    standings = standings_of(supplier, lock, holdings) if supplier else []
    failed = {difference.skill for difference in drift} | {each.skill for each in standings if not each.is_harmless}
    return VerifyResult(
        str(directory),
        ok=not failed,
        verified=sorted(locked.keys() - failed),
        drift=drift,
        unlocked=[name for name in others if name not in written],
        bytecode=bytecode,
        causes=_causes(directory, locked, drift),
        standings=standings,
    )


def _is_skill(path: Path) -> bool:
    return path.is_dir() and manifest_among(os.listdir(path)) is not None


def _compare(folder: Path, files: Sequence[File]) -> Iterator[Drift]:
    """Yield the differences between a skill's folder and the files that it should hold."""
    name = folder.name
    if not is_folder(folder):
        yield Drift(name, None, "modified" if os.path.lexists(folder) else "removed")
        return
    wanted = {file.path: Fingerprint.of(file) for file in files}
    present = {path for path in leaves(folder) if not is_folder(folder / path)}
    for path in sorted(present | wanted.keys()):
        if path not in present:
            yield Drift(name, path, "removed")
        elif path in wanted:
            found = fingerprint(folder / path)
            if found.sha256 != wanted[path].sha256:
                yield Drift(name, path, "modified")
            elif found != wanted[path]:
                yield Drift(name, path, "mode")
        elif not is_file_manager_file(folder / path):
            yield Drift(name, path, "added")


def _causes(directory: Path, locked: Mapping[str, Sequence[File]], drift: Sequence[Drift]) -> list[str]:
    """Explain the drift that a commit and a checkout bring about: converted line ends, and ignored files."""
    converted = []
    incomplete = {}
    for difference in drift:
        files = locked.get(difference.skill, ())
        file = next((file for file in files if file.path == difference.path), None)
        if not file:
            continue
        path = f"{difference.skill}/{file.path}"
        if difference.change == "modified" and differs_only_in_line_ends(directory / path, file.sha256):
            converted.append(path)
        elif difference.change == "removed":
            incomplete[difference.skill] = files
    causes = ignored_file_warnings(directory, incomplete)
    if converted:
        more = f" and {len(converted) - 1:,} more" if len(converted) > 1 else ""
        causes.append(f"Only the line ends differ in {converted[0]}{more}. {LINE_ENDS_ADVICE}")
    return causes
