"""A channel's gate on outcomes."""

from collections import Counter
from collections.abc import Mapping

from sqlalchemy import select
from sqlalchemy.orm import Session

from skillpin.domain.review.outcomes.rates import Bar, PassRate
from skillpin.domain.sync.report import Fault
from skillpin.services.core.database import batches
from skillpin_models import Channel, RevisionTally, Skill


def outcome_blocks(session: Session, channel: Channel, digests: Mapping[str, str]) -> dict[str, list[Fault]]:
    """Return a block for each revision whose outcomes, from all checks together, miss the channel's bar."""
    if not channel.min_outcomes and not channel.min_pass_rate:
        return {}
    bar = Bar(channel.min_outcomes, channel.min_pass_rate)
    passed: Counter[str] = Counter()
    total: Counter[str] = Counter()
    query = select(Skill.name, RevisionTally).join_from(RevisionTally, Skill)
    for batch in batches(digests):
        for name, tally in session.execute(query.where(Skill.name.in_(batch))):
            if tally.digest == digests[name]:
                passed[name] += tally.passed
                total[name] += tally.total
    missing = [name for name in digests if not bar.is_cleared_by(passed[name], total[name])]
    return {name: [_block(bar, passed[name], total[name])] for name in missing}


def _block(bar: Bar, passed: int, total: int) -> Fault:
    if not total or total < bar.outcomes:
        return Fault("outcomes_missing", f"It needs {bar}, and has {total:,} so far.")
    rate = PassRate.of(passed, total)
    return Fault("pass_rate_low", f"It needs {bar}, and only {rate.counts} passed ({rate.percent}).")
