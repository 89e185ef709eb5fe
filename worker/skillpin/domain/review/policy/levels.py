"""The policy's `levels` part: the outcomes that it takes to hold a level."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from skillpin.domain.review.outcomes.rates import Bar, parse_outcome_count, parse_rate
from skillpin.domain.review.policy.nodes import Node
from skillpin.errors import UsageError

Number = TypeVar("Number", int, float)

_DEFAULT_BAR = Bar(20, 0.8)


@dataclass(frozen=True)
class LevelsPolicy:
    """The bar for a level. A field that is None is not set, and has its default."""

    min_outcomes: int | None = None
    min_pass_rate: float | None = None

    @property
    def bar(self) -> Bar:
        """What a worker's own outcomes on one revision must clear."""
        return Bar(self.min_outcomes or _DEFAULT_BAR.outcomes, self.min_pass_rate or _DEFAULT_BAR.pass_rate)


def read_levels(node: Node) -> LevelsPolicy:
    """Read the `levels` part."""
    fields = node.fields(("min_outcomes", "min_pass_rate"))
    return LevelsPolicy(
        _above_zero(fields.get("min_outcomes"), parse_outcome_count),
        _above_zero(fields.get("min_pass_rate"), parse_rate),
    )


def _above_zero(node: Node | None, parse: Callable[[str], Number]) -> Number | None:
    if node is None:
        return None
    try:
        number = parse(node.text())
    except UsageError as error:
        raise node.mistake(error.message) from None
    if not number:
        raise node.mistake("A level rests on outcomes that passed. Give a value above 0, or remove the key.")
    return number
