"""How much of a repository is approved when it is connected."""

from enum import StrEnum


class FirstImport(StrEnum):
    """What a first import holds back for review, from the least to the most."""

    TRUST = "trust"
    """Only what the policy forbids."""
    DANGERS = "dangers"
    """Also what has a danger finding or fails a gate."""
    REVIEW = "review"
    """Everything."""

    def at_least(self, floor: "FirstImport | None") -> "FirstImport":
        """Return the stricter of the two."""
        return max(self, floor or self, key=list(FirstImport).index)
