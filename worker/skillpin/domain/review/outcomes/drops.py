"""Decide whether a revision's pass rate is clearly below an earlier revision's.

Every look at the counts is one more chance of a false alarm. So they are compared only at a few fixed totals, four
for each tenfold growth, and each look has a strict threshold. The chances of false alarms at most add up.
"""

import math

from skillpin.domain.review.outcomes.rates import PassRate

FEWEST_OUTCOMES = 10
_FALSE_ALARMS_PER_LOOK = 0.001
_SMALLEST_DROP_IN_POINTS = 5


def is_time_to_look(total: int) -> bool:
    """Tell whether a revision with this many outcomes is compared: at 10, 20, 30, 50, 100, 200 and so on."""
    return total >= FEWEST_OUTCOMES and str(total).rstrip("0") in ("1", "2", "3", "5")


def is_clear_drop(earlier: PassRate, later: PassRate) -> bool:
    """Tell whether the later rate is lower by enough to matter, and by more than chance explains."""
    gap = earlier.passed * later.total - later.passed * earlier.total
    if 100 * gap < _SMALLEST_DROP_IN_POINTS * earlier.total * later.total:
        return False
    return chance_of_drop(earlier, later) < _FALSE_ALARMS_PER_LOOK


def chance_of_drop(earlier: PassRate, later: PassRate) -> float:
    """Return the chance of so few later passes if both revisions are equally good: Fisher's exact test, one-sided."""
    passes = earlier.passed + later.passed
    all_ways = _log_ways(earlier.total + later.total, passes)
    chance = 0.0
    for later_passes in range(later.passed, max(0, passes - earlier.total) - 1, -1):
        ways = _log_ways(later.total, later_passes) + _log_ways(earlier.total, passes - later_passes)
        term = math.exp(ways - all_ways)
        if later.rate < earlier.rate and chance + term == chance:  # The remaining terms are smaller still.
            break
        chance += term
    return chance


def _log_ways(items: int, chosen: int) -> float:
    """Return the logarithm of a binomial coefficient, which may have a million digits itself."""
    return math.lgamma(items + 1) - math.lgamma(chosen + 1) - math.lgamma(items - chosen + 1)
