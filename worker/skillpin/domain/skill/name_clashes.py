"""Names that are one and the same on a disk that ignores letter case or Unicode form."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from itertools import combinations

from skillpin.domain.skill.tree import ancestors, basename, parent

_MOST_COMPARED = 8


def twins(paths: Iterable[str]) -> list[tuple[str, str]]:
    """Pairs of files or folders, each pair in one folder."""
    alike = defaultdict(list)
    for path in sorted({each for leaf in paths for each in (leaf, *ancestors(leaf))}):
        alike[parent(path), _folded(basename(path))].append(path)
    return [pair for group in alike.values() for pair in combinations(group[:_MOST_COMPARED], 2)]


def _folded(name: str) -> str:
    """Through upper case too, as Windows compares."""
    return unicodedata.normalize("NFD", unicodedata.normalize("NFD", name).upper().casefold())
