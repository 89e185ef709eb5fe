"""Comparing a folder with its lock file. It needs no database and no network."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from skillpin.domain.outlets.delivery import ServedSkill
from skillpin.domain.skill.discovery import manifest_among
from skillpin.folders.ledger import SkillsFolder
from skillpin.folders.lock_file import read_lock
from skillpin.folders.reading import Fingerprint, fingerprint, is_folder, leaves


@dataclass(frozen=True)
class Drift:
    skill: str
    path: str | None
    """None for the skill's whole folder."""
    change: Literal["added", "removed", "modified", "mode"]


@dataclass(frozen=True)
class Verdict:
    directory: str
    ok: bool
    verified: list[str]
    drift: list[Drift]
    unlocked: list[str]
    """Skills in the folder that skillpin did not write."""


def verify(directory: Path, strict: bool) -> Verdict:
    """Under `strict`, an unlocked skill counts as drift."""
    locked = {skill.name: skill for skill in read_lock(directory).skills}
    drift = [each for skill in locked.values() for each in _compare(directory / skill.name, skill)]
    others = sorted(path.name for path in directory.iterdir() if path.name not in locked and _is_skill(path))
    written = SkillsFolder(directory).skills
    drift += [Drift(name, None, "added") for name in others if strict or name in written]
    verified = sorted(locked.keys() - {each.skill for each in drift})
    return Verdict(str(directory), not drift, verified, drift, [name for name in others if name not in written])


def _is_skill(path: Path) -> bool:
    return path.is_dir() and manifest_among(os.listdir(path)) is not None


def _compare(folder: Path, skill: ServedSkill) -> Iterator[Drift]:
    if not is_folder(folder):
        yield Drift(skill.name, None, "modified" if os.path.lexists(folder) else "removed")
        return
    wanted = {file.path: Fingerprint.of(file) for file in skill.files}
    present = {path for path in leaves(folder) if not is_folder(folder / path)}
    for path in sorted(present | wanted.keys()):
        if path not in wanted or path not in present:
            yield Drift(skill.name, path, "added" if path in present else "removed")
        elif (found := fingerprint(folder / path)) != wanted[path]:
            yield Drift(skill.name, path, "mode" if found.sha256 == wanted[path].sha256 else "modified")
