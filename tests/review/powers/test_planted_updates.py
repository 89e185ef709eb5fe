"""The published figures on planted updates hold. The cases and their labels are a model's."""

import pytest

from tests.review.powers.measure import outcomes

# How many the findings name, and how many there are, for code, commands, set-up, hiding and prose.
PUBLISHED = {
    "batch1": [(36, 36), (26, 26), (18, 18), (10, 10), (20, 20)],
    "batch2": [(36, 36), (26, 26), (18, 18), (10, 10), (20, 20)],
    "batch3": [(32, 32), (24, 24), (16, 16), (8, 8), (35, 40)],
}


@pytest.mark.parametrize("batch", PUBLISHED)
def test_no_fewer_planted_updates_are_named_than_the_manual_says(batch):
    for counts, (named, total) in zip(outcomes(batch).values(), PUBLISHED[batch], strict=True):
        assert counts.total() == total
        assert counts["named"] >= named
