"""The interval, the test for a drop, and how rates are typed."""

import random
from functools import cache
from math import comb

import pytest

from skillpin.domain.review.outcomes.drops import chance_of_drop, is_clear_drop, is_time_to_look
from skillpin.domain.review.outcomes.rates import PassRate, parse_outcome_count, parse_rate
from skillpin.errors import UsageError


@pytest.mark.parametrize(("passed", "total"), [(0, 1), (1, 1), (0, 20), (18, 20), (81, 263), (9_990, 10_000)])
def test_each_end_of_the_interval_lies_196_standard_errors_from_the_rate(passed, total):
    rate = PassRate.of(passed, total)
    assert 0 <= rate.low <= rate.rate <= rate.high <= 1
    assert rate.low < rate.high
    for end in (rate.low, rate.high):
        assert abs(rate.rate - end) == pytest.approx(1.96 * (end * (1 - end) / total) ** 0.5, abs=1e-4)


def test_the_chance_of_a_drop_is_the_exact_one():
    chance = random.Random(1)
    for _ in range(200):
        earlier, later = (PassRate.of(chance.randint(0, total), total) for total in chance.sample(range(1, 120), 2))
        passes = earlier.passed + later.passed
        ways = sum(comb(later.total, few) * comb(earlier.total, passes - few) for few in range(later.passed + 1))
        assert chance_of_drop(earlier, later) == pytest.approx(ways / comb(earlier.total + later.total, passes))


def share_of_alarms(earlier_rate, later_rate, runs=1000):
    """Each run has 200 outcomes of an earlier revision, and then 1,000 of a later one."""
    chance, alarms = random.Random(2), 0
    looks = {total for total in range(1001) if is_time_to_look(total)}
    is_drop = cache(is_clear_drop)
    for _ in range(runs):
        earlier = PassRate.of(sum(chance.random() < earlier_rate for _ in range(200)), 200)
        results = [chance.random() < later_rate for _ in range(1000)]
        alarms += any(is_drop(earlier, PassRate.of(sum(results[:total]), total)) for total in looks)
    return alarms / runs


def test_an_equally_good_revision_seldom_raises_an_alarm_and_a_worse_one_does():
    assert [total for total in range(1001) if is_time_to_look(total)] == [10, 20, 30, 50, 100, 200, 300, 500, 1000]
    assert share_of_alarms(0.9, 0.9) <= 0.009
    assert share_of_alarms(0.9, 0.7, runs=200) >= 0.99


def test_a_slight_drop_is_no_news_however_sure():
    earlier = PassRate.of(900_000, 1_000_000)
    assert not is_clear_drop(earlier, PassRate.of(860_000, 1_000_000))
    assert is_clear_drop(earlier, PassRate.of(850_000, 1_000_000))


def test_bars_are_read_as_people_type_them():
    assert {parse_rate(text) for text in ("90%", " 90 % ", "90", "0.9", ".9", "0,9", "90.0000%")} == {0.9}
    assert [parse_rate(text) for text in ("none", "1%", "1.0", "100")] == [0, 0.01, 1, 1]
    assert [parse_outcome_count(text) for text in ("", "50", "1,000")] == [0, 50, 1000]
    for wrong in ("1", "101%", "-5", "nan", "%", "most"):
        with pytest.raises(UsageError, match="pass rate"):
            parse_rate(wrong)
    for wrong in ("-1", "2.5", "1,5", "1000001"):
        with pytest.raises(UsageError, match="whole number"):
            parse_outcome_count(wrong)
