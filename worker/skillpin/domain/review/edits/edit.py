"""An update's edit: what is left to read of it, and the signatures by which it is known in another skill."""

import hashlib
import json
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from skillpin.domain.review.edits.folds import Fold, Side, count_lines


@dataclass(frozen=True)
class Passage:
    """One block of an edit. Once a reviewer has adopted it, it is folded for them in other skills."""

    signature: str
    path: str
    runs: Sequence[tuple[Side, int, int]]
    """The side and the first and last number of each run of its lines that is not folded anyway."""


@dataclass(frozen=True)
class Edit:
    """What an update changes, apart from the skill that it changes."""

    signature: str
    """Equal for two updates that make the same edit."""
    own_name: str | None
    """The skill's name, if the edit holds it. The signatures are then true only for a skill of that name."""
    folds: Sequence[Fold]
    passages: Sequence[Passage]
    """Those that have lines to read and no finding."""


def sign(value: object) -> str:
    """Hash a value that is made of lists, strings and numbers."""
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:32]


def adopted_folds(passages: Iterable[Passage], adopted: Mapping[str, str]) -> list[Fold]:
    """Fold the passages that were adopted elsewhere. `adopted` maps their signatures to the skill where that was."""
    return [
        Fold(passage.path, side, first, last, "adopted", adopted[passage.signature])
        for passage in passages
        if passage.signature in adopted
        for side, first, last in passage.runs
    ]


def lines_left(changed_lines: int, folds: Iterable[Fold]) -> int:
    """Count the added and removed lines that are left to read after folding."""
    return changed_lines - count_lines(folds)


def group_id(members: Iterable[tuple[str, str, str]]) -> str:
    """Name a group by the name, base and digest of each member, so that the id changes if any of them moves."""
    lines = "\n".join(sorted(map("\t".join, members)))
    return hashlib.sha256(lines.encode()).hexdigest()[:32]


def is_group_id(text: str) -> bool:
    """Tell whether a text has the form of a group's id."""
    return bool(re.fullmatch(r"[0-9a-f]{32}", text))
