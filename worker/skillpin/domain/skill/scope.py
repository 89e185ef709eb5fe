"""Decide which part of a repository a source covers."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

from skillpin.domain.common.text import visible
from skillpin.domain.skill.tree import is_within, join, relative
from skillpin.errors import UsageError

_LONGEST_PATH = 1024


@dataclass(frozen=True)
class Scope:
    """A source's subpath and globs. A malformed glob is refused when the scope is made."""

    subpath: str = ""
    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        for globs in (self.include, self.exclude):
            if globs:
                _matcher(globs)

    def covers(self, folder: str) -> bool:
        """Tell whether a skill in `folder` belongs to the source."""
        if not is_within(folder, self.subpath):
            return False
        if self.include and not self._matches(self.include, folder):
            return False
        return not (self.exclude and self._matches(self.exclude, folder))

    def _matches(self, globs: tuple[str, ...], folder: str) -> bool:
        """Tell whether a glob matches the folder. People write globs from the root or from the subpath: both count."""
        spellings = (folder, relative(folder, self.subpath))
        return any(_matcher(globs)(join(path, "SKILL.md")) for path in spellings)


@lru_cache(maxsize=256)
def _matcher(globs: tuple[str, ...]) -> Callable[[str], bool]:
    from pathspec import GitIgnoreSpec  # Slow to load, and most sources have no globs.

    try:
        return GitIgnoreSpec.from_lines(glob.removeprefix("./") for glob in globs).match_file
    except ValueError as error:
        raise UsageError(f"{error}. Globs are written as in .gitignore.") from None


def clean_path(text: str) -> str:
    """Turn a folder as people type it (`./skills/`, `/skills`, with backslashes) into a path from the root."""
    parts = [part for part in text.replace("\\", "/").split("/") if part not in ("", ".")]
    if ".." in parts or visible(text) != text or len(text.encode()) > _LONGEST_PATH:
        raise UsageError(f"{text!r} is not a folder inside a repository. Give it from the root: skills/team.")
    return "/".join(parts)
