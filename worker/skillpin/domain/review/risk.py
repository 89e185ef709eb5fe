"""The order in which a reviewer reads files: set-up and scripts, then instructions, then the rest."""

import re
from collections.abc import Iterable

from skillpin.domain.review.diff import FileDiff, Kind

# Files that a package manager, a build tool or an agent's host acts on without anyone running them by name.
_SET_UP = re.compile(
    r"""(?:^|/) (?:
        package(?:-lock)?\.json | (?:yarn|uv|poetry|cargo)\.lock | pnpm-lock\.yaml | \.npmrc | \.envrc
        | (?:requirements|constraints)[^/]{0,50}\.txt | (?:pyproject|cargo)\.toml | setup\.cfg | go\.mod
        | (?:pip|gem|make|just|docker)file | (?:docker-)?compose\.ya?ml
        | (?:hooks|\.?mcp|plugin|settings|settings\.local)\.json
    ) $ | (?:^|/) (?:hooks|\.github/workflows) /""",
    re.VERBOSE | re.IGNORECASE,
)


def is_set_up(file: FileDiff) -> bool:
    """Tell whether a file that is no script installs or configures something."""
    return file.kind == Kind.REFERENCES and bool(_SET_UP.search(file.path))


def by_risk(files: Iterable[FileDiff]) -> list[FileDiff]:
    """Sort files so that those that can do most harm come first."""
    ranks = {Kind.SCRIPTS: 1, Kind.INSTRUCTIONS: 2}
    return sorted(files, key=lambda file: 0 if is_set_up(file) else ranks.get(file.kind, 3))
