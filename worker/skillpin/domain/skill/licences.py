"""Recognize the files that state a skill's licence, and tell which licence a revision states."""

import re
from collections.abc import Collection
from typing import NamedTuple

from skillpin.domain.skill.spdx import UNKNOWN, all_of, expression_of, ids_in
from skillpin.domain.skill.tree import basename

_NAME = re.compile(
    r"(?:(?:un)?licen[cs]e|copying)(?:[-_](?:mit|apache|bsd|[al]?gpl|mpl|cc)[\w.-]{0,12})?(?:\.(?:md|txt|rst))?"
)
# A `license` of only these words, such as "Complete terms in LICENSE.txt", leaves the matter to the file.
_POINTER_WORD = re.compile(r"see|complete|full|terms|details|in|for|has|the|file|licen[cs]e|copying|txt|md|rst")


class Licence(NamedTuple):
    """A revision's licence, and where that is stated."""

    spdx: str = UNKNOWN
    stated_in: str | None = None
    """`frontmatter`, `file` for one of the skill's own, or `repository`. None if nothing states a licence."""


def is_licence(path: str) -> bool:
    """Tell by its name, such as LICENSE or COPYING.md, whether a file states a licence."""
    return bool(_NAME.fullmatch(basename(path).lower()))


def own_licence(declared: object, of_files: Collection[str]) -> Licence:
    """Return what a revision itself states, from its frontmatter's `license` and the licences of its own files.

    Where they differ, all of them hold, so a line of frontmatter cannot hide the terms in a file.
    """
    if not declared or _points_to_a_file(declared):
        return Licence(all_of(of_files), "file") if of_files else Licence()
    expression = expression_of(declared) if isinstance(declared, str) else None
    if not expression:
        return Licence(UNKNOWN, "frontmatter")
    further = set(of_files) - ids_in(expression)
    return Licence(all_of([expression, *further]), "file" if further else "frontmatter")


def _points_to_a_file(declared: object) -> bool:
    words = re.findall(r"\w+", declared.lower()) if isinstance(declared, str) else []
    return bool(words) and all(_POINTER_WORD.fullmatch(word) for word in words)
