"""Pass rates with their uncertainty, and the bars that they must clear."""

import math
import re
from dataclasses import dataclass
from fractions import Fraction

from skillpin.domain.common.units import counted
from skillpin.errors import UsageError

MOST_REQUIRED_OUTCOMES = 1_000_000
_Z_OF_95_PERCENT = 1.959964


@dataclass(frozen=True)
class PassRate:
    """How many outcomes passed. `low` and `high` are the 95% Wilson interval of the rate."""

    passed: int
    total: int
    rate: float
    low: float
    high: float

    @classmethod
    def of(cls, passed: int, total: int) -> "PassRate":
        """Work out the rate and its interval. There must be at least one outcome."""
        square = _Z_OF_95_PERCENT**2
        centre = (passed + square / 2) / (total + square)
        spread = _Z_OF_95_PERCENT * math.sqrt(passed * (total - passed) / total + square / 4) / (total + square)
        return cls(passed, total, passed / total, round(abs(centre - spread), 6), round(centre + spread, 6))

    @property
    def counts(self) -> str:
        """The counts in words, such as `18 of 20`."""
        return f"{self.passed:,} of {self.total:,}"

    @property
    def percent(self) -> str:
        """The rate as people read it. It is rounded down, so that it never seems to clear a bar that it misses."""
        return format_rate(1000 * self.passed // self.total / 1000)

    @property
    def interval(self) -> str:
        """The interval as people read it, such as `69.9% to 97.2%`."""
        return f"{format_rate(round(self.low, 3))} to {format_rate(round(self.high, 3))}"


@dataclass(frozen=True)
class Bar:
    """The least number of outcomes, and the least share of them that must have passed."""

    outcomes: int
    pass_rate: float

    def is_cleared_by(self, passed: int, total: int) -> bool:
        """Tell whether these counts reach the bar. No bar is cleared without an outcome."""
        return total >= max(self.outcomes, 1) and passed / total >= self.pass_rate

    def __str__(self) -> str:
        number = counted(max(self.outcomes, 1), "outcome")
        return f"{number} with {format_rate(self.pass_rate)} passed" if self.pass_rate else number


def format_rate(rate: float) -> str:
    """Write a share as a percentage, so that 0.995 becomes `99.5%`."""
    return f"{100 * rate:g}%"


def parse_rate(text: str) -> float:
    """Return the share that `90%`, `90` or `0.9` stands for. `none` and an empty text give 0."""
    spelled = "".join(text.split()).lower().replace(",", ".")
    if spelled in ("", "none"):
        return 0.0
    if spelled == "1":
        raise UsageError("A pass rate of 1 may mean 1% or 100%. Write it with its percent sign.")
    if re.fullmatch(r"([0-9]{1,3}|[0-9]{0,3}\.[0-9]{1,4})%?", spelled):
        share = Fraction(spelled.removesuffix("%"))
        if spelled.endswith("%") or share > 1:
            share /= 100
        if share <= 1 and share == round(share, 4):
            return float(share)
    raise UsageError(f"{text[:40]!r} is no pass rate. Write one from 0% to 100%, such as 90% or 99.95%.")


def parse_outcome_count(text: str) -> int:
    """Return the number of outcomes that a bar asks for. `none` and an empty text give 0."""
    spelled = text.strip().lower()
    if spelled in ("", "none"):
        return 0
    if re.fullmatch(r"[0-9]{1,7}|[0-9]{1,3}(,[0-9]{3}){1,2}", spelled):
        count = int(spelled.replace(",", ""))
        if count <= MOST_REQUIRED_OUTCOMES:
            return count
    raise UsageError(f"{text[:40]!r} is no number of outcomes. Write a whole number up to {MOST_REQUIRED_OUTCOMES:,}.")
