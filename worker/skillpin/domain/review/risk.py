"""The order in which a reviewer reads files: set-up and scripts, then instructions, then the rest."""

import re
from collections.abc import Iterable

from skillpin.domain.review.diff import FileDiff, Kind

RISK_ORDER = (Kind.SETUP, Kind.REQUIREMENTS, Kind.SCRIPTS, Kind.DESCRIPTION, Kind.INSTRUCTIONS, Kind.REFERENCES)

# Files that tell a package manager or a build tool what to fetch and run.
_BUILD_FILE = re.compile(
    r"""(?:^|/) (?:
        package(?:-lock)?\.json | (?:yarn|uv|poetry|cargo)\.lock | pnpm-lock\.yaml | \.npmrc | \.envrc
        | (?:requirements|constraints)[^/]{0,50}\.txt | (?:pyproject|cargo)\.toml | setup\.cfg | go\.mod
        | (?:pip|gem|make|just|docker)file | (?:docker-)?compose\.ya?ml
    ) $""",
    re.VERBOSE | re.IGNORECASE,
)


def risk_of(file: FileDiff) -> Kind:
    """Return the kind that a file is read with. That is its own, but a build file counts among the requirements."""
    is_build_file = file.kind == Kind.REFERENCES and _BUILD_FILE.search(file.path)
    return Kind.REQUIREMENTS if is_build_file else file.kind


def by_risk(files: Iterable[FileDiff]) -> list[FileDiff]:
    """Sort files so that those that can do most harm come first."""
    return sorted(files, key=lambda file: RISK_ORDER.index(risk_of(file)))
