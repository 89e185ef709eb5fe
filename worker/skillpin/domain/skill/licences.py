"""Recognize the files that state a skill's licence."""

import re

from skillpin.domain.skill.tree import basename

_NAME = re.compile(
    r"(?:(?:un)?licen[cs]e|copying)(?:[-_](?:mit|apache|bsd|[al]?gpl|mpl|cc)[\w.-]{0,12})?(?:\.(?:md|txt|rst))?"
)


def is_licence(path: str) -> bool:
    """Tell by its name, such as LICENSE or COPYING.md, whether a file states a licence."""
    return bool(_NAME.fullmatch(basename(path).lower()))
