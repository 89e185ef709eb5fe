"""The policy: one YAML document of the installation's own rules.

Each top-level key is a part. To add one, write a dataclass and its reader, and name them in `Policy` and `_PARTS`.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from skillpin.domain.common.json_values import plain
from skillpin.domain.review.policy.findings import FindingsPolicy, read_findings
from skillpin.domain.review.policy.levels import LevelsPolicy, read_levels
from skillpin.domain.review.policy.nodes import MAX_POLICY_BYTES, Node, parse_yaml
from skillpin.domain.review.policy.origins import LicencesPolicy, SourcesPolicy, read_licences, read_sources
from skillpin.domain.review.policy.review import ReviewPolicy, read_review
from skillpin.domain.review.policy.tags import read_tags

__all__ = ["MAX_POLICY_BYTES", "FindingsPolicy", "Policy", "parse_policy", "read_policy"]


@dataclass(frozen=True)
class Policy:
    """The installation's own rules. With none set, skillpin behaves as it does without a policy."""

    findings: FindingsPolicy = field(default_factory=FindingsPolicy)
    review: ReviewPolicy = field(default_factory=ReviewPolicy)
    sources: SourcesPolicy = field(default_factory=SourcesPolicy)
    licences: LicencesPolicy = field(default_factory=LicencesPolicy)
    levels: LevelsPolicy = field(default_factory=LevelsPolicy)
    tags: tuple[str, ...] = ()
    """The vocabulary of tags. If it is empty, a skill may have any."""

    def as_json(self) -> dict[str, Any]:
        """Return the policy in the shape of its document, without the keys that are not set."""
        return _without_unset(plain(self))


_PARTS: dict[str, Callable[[Node], Any]] = {
    "findings": read_findings,
    "review": read_review,
    "sources": read_sources,
    "licences": read_licences,
    "levels": read_levels,
    "tags": read_tags,
}


def parse_policy(text: str) -> Policy:
    """Read a policy, or refuse it with the line of its first mistake."""
    return read_policy(parse_yaml(text))


def read_policy(node: Node) -> Policy:
    """Read a policy that is a whole document, or a part of another."""
    return Policy(**{key: _PARTS[key](part) for key, part in node.fields(_PARTS).items()})


def _without_unset(mapping: dict[str, Any]) -> dict[str, Any]:
    pruned = {key: _without_unset(value) if isinstance(value, dict) else value for key, value in mapping.items()}
    return {key: value for key, value in pruned.items() if value not in (None, [], {})}
