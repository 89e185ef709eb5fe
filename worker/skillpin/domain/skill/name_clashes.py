"""Find names that are one and the same on a disk that ignores letter case or Unicode form."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from itertools import combinations

from skillpin.domain.skill.tree import ancestors, basename, parent

_MAX_COMPARED = 8


def twins(paths: Iterable[str]) -> list[tuple[str, str]]:
    """Return the pairs of files or folders that lie in one folder and that such a disk cannot tell apart."""
    files_and_folders = {path for leaf in paths for path in (leaf, *ancestors(leaf))}
    groups = defaultdict(list)
    for path in sorted(files_and_folders):
        groups[parent(path), _folded(basename(path))].append(path)
    return [pair for group in groups.values() for pair in combinations(group[:_MAX_COMPARED], 2)]


def _folded(name: str) -> str:
    """Remove letter case and Unicode form from a name. It goes through upper case too, since Windows compares that."""
    return unicodedata.normalize("NFD", unicodedata.normalize("NFD", name).upper().casefold())
