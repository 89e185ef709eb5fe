"""Read the skill that a person hands in from a folder or a zip file."""

import os
import stat
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from skillpin.domain.authoring.draft import Draft, ListedFile, draft_of, is_litter, unusable
from skillpin.domain.authoring.zips import read_zip
from skillpin.domain.common.limits import Limits
from skillpin.domain.common.units import format_size
from skillpin.domain.skill.discovery import manifest_among
from skillpin.domain.skill.tree import join
from skillpin.errors import Refusal

_MOST_PATHS = 50_000


def read_draft(path: Path, name: str, limits: Limits) -> Draft:
    """Return the skill `name` from its folder, a folder around it, its SKILL.md or a zip file."""
    if not path.exists():
        raise Refusal("not_found", f"There is no {path}. Give the skill's folder, or a zip file of it.")
    if path.is_file() and not manifest_among([path.name]):
        if path.suffix.lower() in (".md", ".txt"):
            raise unusable(f"{path} is not named SKILL.md. Rename it, or give the folder of the skill that it is in.")
        if path.stat().st_size > 2 * limits.largest_file:
            raise Refusal("too_large", f"{path} is over {format_size(2 * limits.largest_file)}. Zip only the skill.")
        return read_zip(path.read_bytes(), name, limits, str(path))
    folder = path.parent if path.is_file() else path
    if not manifest_among(os.listdir(folder)) and (folder / name / "SKILL.md").is_file():
        folder /= name
    return draft_of(_listing(folder.resolve()), name, str(folder), limits)


def _listing(root: Path) -> Iterator[ListedFile]:
    unvisited = [""]
    count = 0
    while unvisited:
        folder = unvisited.pop()
        for entry in list(os.scandir(root / folder)):
            path = join(folder, entry.name)
            count += 1
            if count > _MOST_PATHS:
                raise Refusal("too_large", f"{root} holds over {_MOST_PATHS:,} paths. Give the skill's own folder.")
            if is_litter(path):
                continue
            if entry.is_dir(follow_symlinks=False):
                unvisited.append(path)
            else:
                status = entry.stat(follow_symlinks=os.path.isfile(entry))
                yield ListedFile(path, status.st_size, bool(status.st_mode & stat.S_IXUSR), partial(_read, root, path))


def _read(root: Path, path: str) -> bytes:
    """Read a file. A symlink gives the file that it leads to, but never one outside the folder."""
    file = root / path
    if not file.is_file() or not file.resolve().is_relative_to(root):
        what = "a symlink that leads to no file of this folder" if file.is_symlink() else "no regular file"
        raise unusable(f"{file} is {what}. Remove it, or copy the real files in its place.")
    return file.read_bytes()
