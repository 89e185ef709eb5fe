"""How many people must sign a revision off before it is pinned."""

from dataclasses import dataclass
from typing import Self

MOST_REVIEWERS = 20


@dataclass(frozen=True)
class ReviewRule:
    """What a source or the policy asks of a review. By default one person may decide, whoever wrote the change."""

    reviewers: int = 1
    danger_reviewers: int = 1
    """For a revision with a danger finding. It counts only if it is higher than `reviewers`."""
    self_review: bool = True

    @property
    def is_strict(self) -> bool:
        """Whether any revision may need more than its owner's word."""
        return self != ReviewRule()

    @property
    def depends_on_danger(self) -> bool:
        """Whether a danger finding raises the number."""
        return self.danger_reviewers > self.reviewers

    def at_least(self, floor: "ReviewRule") -> Self:
        """Return the rule that asks all that this one and `floor` ask."""
        return type(self)(
            max(self.reviewers, floor.reviewers),
            max(self.danger_reviewers, floor.danger_reviewers),
            self.self_review and floor.self_review,
        )

    def needed(self, has_danger: bool, authors_known: bool) -> int:
        """Return the number of sign-offs for one revision.

        If its authors must not count and are unknown, any one person might be the author, so it needs two.
        """
        numbers = [self.reviewers]
        if has_danger:
            numbers.append(self.danger_reviewers)
        if not self.self_review and not authors_known:
            numbers.append(2)
        return max(numbers)

    def describe(self) -> str:
        """Say what it asks, as in `2, or 3 for a danger; authors do not count`. Empty for the default."""
        if not self.is_strict:
            return ""
        text = str(self.reviewers)
        if self.depends_on_danger:
            text += f", or {self.danger_reviewers} for a danger"
        return text if self.self_review else f"{text}; authors do not count"
