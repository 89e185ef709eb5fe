"""Read a skill's tags, and compare them with the policy's vocabulary."""

from collections.abc import Sequence
from difflib import get_close_matches

from skillpin.domain.common.problems import Problem
from skillpin.domain.common.text import visible
from skillpin.domain.skill.frontmatter import Frontmatter
from skillpin.domain.skill.set_rules import tag_key

_MOST_WARNINGS = 10
_MOST_KEYS = 100


def tags_of(frontmatter: Frontmatter) -> list[str]:
    """Return the tags under `tags` and under `metadata.tags`."""
    metadata = frontmatter.fields.get("metadata")
    nested = metadata.get("tags") if isinstance(metadata, dict) else None
    return as_tags(frontmatter.fields.get("tags")) + as_tags(nested)


def tag_keys(frontmatter: Frontmatter) -> tuple[str, ...]:
    """Return the first tags, in the form in which the rules of a set match them."""
    keys = dict.fromkeys(filter(None, map(tag_key, tags_of(frontmatter))))
    return tuple(keys)[:_MOST_KEYS]


def as_tags(value: object) -> list[str]:
    """Read tags that are written as a list, or as text with commas."""
    if isinstance(value, str):
        value = value.split(",")
    if not isinstance(value, list):
        return []
    return [item.strip() for item in value if isinstance(item, str)]


def unknown_tags(frontmatter: Frontmatter, vocabulary: Sequence[str]) -> list[Problem]:
    """Warn of each tag that is not in the vocabulary, in any letter case. An empty vocabulary allows all."""
    line = frontmatter.lines.get("tags") or frontmatter.lines.get("metadata")
    return unknown_among(tags_of(frontmatter), vocabulary, line)


def unknown_among(tags: Sequence[str], vocabulary: Sequence[str], line: int | None = None) -> list[Problem]:
    """Warn as `unknown_tags` does, of tags that were read before."""
    if not vocabulary:
        return []
    known = {tag.casefold(): tag for tag in vocabulary}
    unknown = [tag for tag in dict.fromkeys(tags) if tag and tag.casefold() not in known]
    warnings = []
    for tag in unknown[:_MOST_WARNINGS]:
        advice = "Use one of its tags, or add this one."
        for close in get_close_matches(tag[:100].casefold(), list(known), 1):
            advice = f"Did you mean {known[close]}?"
        warnings.append(Problem.warning("unknown_tag", f'The policy has no tag "{visible(tag[:100])}". {advice}', line))
    return warnings
