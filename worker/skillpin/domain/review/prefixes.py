"""Recognise a repository that has put one prefix before the names of its skills."""

from collections import defaultdict
from collections.abc import Mapping


def prefix_of(old: str, new: str) -> str | None:
    """Return the words that were put before `old` to give `new`, such as `acme-`, or None."""
    return new.removesuffix(old) if new.endswith(f"-{old}") else None


def prefixed_successors(gone: Mapping[int, str], newcomers: Mapping[int, str]) -> dict[int, int]:
    """Map gone skills to the new ones that have their names after the most common prefix. Both are names by id.

    One such pair could be chance, so it takes two.
    """
    gone_ids = {name: skill_id for skill_id, name in gone.items()}
    by_prefix: dict[str, dict[int, int]] = defaultdict(dict)
    for new_id, name in sorted(newcomers.items()):
        for end, character in enumerate(name, 1):
            if character == "-" and name[end:] in gone_ids:
                by_prefix[name[:end]][gone_ids[name[end:]]] = new_id
    pairs = max(by_prefix.values(), key=len, default={})
    return pairs if len(pairs) > 1 else {}
