"""The policy's `review` part: the least that every review must meet. A source may only ask more."""

from dataclasses import dataclass

from skillpin.domain.review.policy.nodes import Node
from skillpin.domain.review.sign_offs import MOST_REVIEWERS, ReviewRule
from skillpin.domain.sources.first_import import FirstImport

_NUMBERS = [str(number) for number in range(1, MOST_REVIEWERS + 1)]


@dataclass(frozen=True)
class ReviewPolicy:
    """The floors for sign-offs and first imports. A field that is None is not set."""

    reviewers: int | None = None
    danger_reviewers: int | None = None
    self_review: bool | None = None
    first_import: FirstImport | None = None

    @property
    def rule(self) -> ReviewRule:
        """The rule that holds for every skill."""
        return ReviewRule(self.reviewers or 1, self.danger_reviewers or 1, self.self_review is not False)


def read_review(node: Node) -> ReviewPolicy:
    """Read the `review` part."""
    fields = node.fields(("reviewers", "danger_reviewers", "self_review", "first_import"))
    return ReviewPolicy(
        _number(fields.get("reviewers")),
        _number(fields.get("danger_reviewers")),
        _truth(fields.get("self_review")),
        _mode(fields.get("first_import")),
    )


def _number(node: Node | None) -> int | None:
    if node is None:
        return None
    if node.text().strip() not in _NUMBERS:
        raise node.mistake(f"The number of reviewers must be a whole number from 1 to {MOST_REVIEWERS}.")
    return int(node.text())


def _truth(node: Node | None) -> bool | None:
    if node is None:
        return None
    word = node.text().strip().lower()
    if word not in ("true", "false"):
        raise node.mistake("review.self_review must be true or false.")
    return word == "true"


def _mode(node: Node | None) -> FirstImport | None:
    return node.choice(list(FirstImport), "kind of first import") if node else None
