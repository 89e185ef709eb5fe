"""A draft: the files that a person hands in for one skill, from a folder, a zip archive or an editor."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from skillpin.domain.common.limits import Limits
from skillpin.domain.common.text import visible
from skillpin.domain.common.units import counted, format_size
from skillpin.domain.skill.discovery import manifest_among
from skillpin.domain.skill.tree import basename, is_within, join, parent, relative
from skillpin.errors import Refusal

# What file managers, archivers, editors, Git, Python, npm and skillpin itself leave among a person's files.
_LITTER = re.compile(
    r"(?:^|/)(?:__MACOSX|__pycache__|node_modules|\.git|\.skillpin-[a-z-]+)(?:/|$)"
    r"|(?:^|/)\.(?:venv|ipynb_checkpoints|(?:pytest|mypy|ruff)_cache)(?:/|$)"
    r"|(?:^|/)(?:\.DS_Store|Icon\r|#[^/]+#|(?:eh)?thumbs\.db|desktop\.ini|\.directory|\.localized|skillpin\.lock)$"
    r"|(?:^|/)(?:\._|~\$|\.#|\.~lock\.)[^/]*$|\.sw[op]$|~$|:Zone\.Identifier$",
    re.IGNORECASE,
)
_ENV_FILE = re.compile(r"(?:^|/)\.env(?:\.(?!example|sample|template|dist)[^/]+)?$", re.IGNORECASE)
_MOST_NAMED = 3


class DraftFile(NamedTuple):
    """One file as it was handed in."""

    data: bytes
    executable: bool | None = None
    """None if its origin cannot tell. The file then keeps the mode that it has."""


@dataclass(frozen=True)
class Draft:
    """Files that a person hands in, by their paths in the skill."""

    files: Mapping[str, DraftFile | None]
    """None removes a file."""
    is_whole: bool = False
    """They are the whole skill, so a file that they lack is removed. Otherwise it stays."""


class ListedFile(NamedTuple):
    """A file of a folder or an archive, which is read only if it belongs to the skill."""

    path: str
    size: int
    executable: bool | None
    read: Callable[[], bytes]


def is_litter(path: str) -> bool:
    """Tell whether a path is one that a program left behind, and that no author means to hand in."""
    return bool(_LITTER.search(path))


def warn_of_env_files(paths: Iterable[str]) -> list[str]:
    """Warn of each .env file. Git usually ignores those, so their authors forget that the folder has them."""
    advice = "If it holds secrets, remove it, revoke this revision and replace the secrets."
    return [f"Whoever gets the skill gets {visible(path)} too. {advice}" for path in paths if _ENV_FILE.search(path)]


def unusable(message: str) -> Refusal:
    """Return the refusal of files that give no valid skill."""
    return Refusal("invalid_skill", message)


def draft_of(listing: Iterable[ListedFile], name: str, origin: str, limits: Limits) -> Draft:
    """Find the skill `name` among the files of a folder or an archive, and read it. `origin` is for messages."""
    listed = [file for file in listing if not is_litter(file.path)]
    root = _root_of([file.path for file in listed], name, origin)
    members = [file for file in listed if is_within(file.path, root)]
    _require_readable(members, origin, limits)
    # Some file systems call every file executable.
    has_modes = not any(file.executable and manifest_among([relative(file.path, root)]) for file in members)
    files: dict[str, DraftFile | None] = {}
    for file in members:
        path = unicodedata.normalize("NFC", relative(file.path, root))  # macOS splits accents from their letters.
        if path in files:
            raise unusable(f"{origin} holds {visible(path)} twice. Keep one.")
        files[path] = DraftFile(file.read(), file.executable if has_modes else None)
    return Draft(files, is_whole=True)


def _root_of(paths: Sequence[str], name: str, origin: str) -> str:
    """Return the skill's folder: the topmost with a SKILL.md or, among several, the one that has its name."""
    folders = {parent(path) for path in paths if manifest_among([basename(path)])}
    if "" in folders:
        return ""
    if not folders:
        raise unusable(f"There is no SKILL.md in {origin}. {_advice_on_missing_manifest(paths)}")
    depth = min(folder.count("/") for folder in folders)
    topmost = sorted(folder for folder in folders if folder.count("/") == depth)
    candidates = [folder for folder in topmost if basename(folder) == name] or topmost
    if len(candidates) > 1:
        named = ", ".join(visible(join(folder, "SKILL.md")) for folder in candidates[:_MOST_NAMED])
        raise unusable(f"{origin} holds {counted(len(candidates), 'skill')}, such as {named}. Give only one of them.")
    return candidates[0]


def _advice_on_missing_manifest(paths: Sequence[str]) -> str:
    for path in paths:
        if basename(path).lower().startswith("skill."):
            return f"If {visible(path)} is meant to be it, rename it."
    if len(paths) == 1 and paths[0].lower().endswith(".zip"):
        return f"Give {visible(paths[0])}, which is inside it."
    return "Give the skill's whole folder."


def _require_readable(members: Sequence[ListedFile], origin: str, limits: Limits) -> None:
    """Refuse what no skill could hold, before any of it is read."""
    most_files = max(limits.max_skill_files, limits.max_large_skill_files)
    size = sum(file.size for file in members)
    if len(members) > most_files or size > limits.largest_file:
        has = f"{counted(len(members), 'file')} and {format_size(size)}"
        limit = f"{counted(limits.max_skill_files, 'file')} and {format_size(limits.max_skill_bytes)}"
        raise Refusal("too_large", f"The skill in {origin} has {has}; the limit is {limit}. Trim it.")
