"""The cases of an adoption, as a pure function."""

from dataclasses import replace

import pytest

from skillpin.domain.review.adoption import Adoption, Candidate, decide_adoption

STAGED = Candidate("new", pin="old", approved=True, pending="new", upstream="new", was_superseded=False)
OVERTAKEN = replace(STAGED, pending="newer", upstream="newer", was_superseded=True)
ARRIVED = replace(STAGED, digest="old", approved=False, pending=None, upstream="old")


@pytest.mark.parametrize(
    ("candidate", "plainly", "with_superseded"),
    [
        (STAGED, Adoption.PENDING, Adoption.PENDING),
        (replace(STAGED, pending=None), Adoption.REJECTED, Adoption.REJECTED),
        (OVERTAKEN, Adoption.NEEDS_CONFIRMATION, Adoption.SUPERSEDED),
        (replace(OVERTAKEN, was_superseded=False), Adoption.NOT_OFFERED, Adoption.NOT_OFFERED),
        (replace(STAGED, digest="old"), Adoption.NOT_OFFERED, Adoption.NOT_OFFERED),
        (ARRIVED, Adoption.APPROVE_ARRIVAL, Adoption.APPROVE_ARRIVAL),
        (replace(ARRIVED, pending="new", upstream="new"), Adoption.NEEDS_CONFIRMATION, Adoption.APPROVE_ARRIVAL),
    ],
)
def test_each_case(candidate, plainly, with_superseded):
    assert decide_adoption(candidate, allow_superseded=False) == plainly
    assert decide_adoption(candidate, allow_superseded=True) == with_superseded
