"""What a revision must pass before a channel pins it. `gates.py` applies these, as it does every other gate."""

from collections import defaultdict
from collections.abc import Mapping
from datetime import timedelta

from sqlalchemy import select
from sqlalchemy.orm import Session

from skillpin.domain.review.time_in_library import in_library_since
from skillpin.domain.sync.report import Fault
from skillpin.services.core.database import batches, now
from skillpin.services.library.origins import policy_blocks
from skillpin.services.library.rollout.revoked import revocation_blocks
from skillpin.services.policy.store import policy_in_force
from skillpin.services.review.checks.status import check_block, cooldown_block
from skillpin.services.review.outcomes.gate import outcome_blocks
from skillpin_models import Channel, Pin, Skill, Verdict


def promotion_blocks(
    session: Session, channel: Channel, digests: Mapping[str, str], is_rollback: bool = False
) -> dict[str, list[Fault]]:
    """Return what keeps a channel from pinning each skill's revision: a revocation, its own gates, and the policy.

    A rollback is to a revision that the channel had, so the channel's own gates do not apply.
    """
    gates = [revocation_blocks(session, digests)]
    if not is_rollback:
        gates += [gate(session, channel, digests) for gate in _CHANNEL_GATES]
    gates.append(policy_blocks(session, policy_in_force(session), digests))
    return {name: [block for gate in gates for block in gate.get(name, ())] for name in digests}


def _checks_of_channel(session: Session, channel: Channel, digests: Mapping[str, str]) -> dict[str, list[Fault]]:
    if not channel.required_checks:
        return {}
    query = select(Skill.name, Verdict.digest, Verdict.check_name, Verdict.passed).join_from(Verdict, Skill)
    passed = {
        (name, check): outcome
        for batch in batches(digests)
        for name, digest, check, outcome in session.execute(query.where(Skill.name.in_(batch)))
        if digest == digests[name]
    }
    return {
        name: [
            check_block(check, passed.get((name, check)))
            for check in channel.required_checks
            if not passed.get((name, check))
        ]
        for name in digests
    }


def _cooldown_of_channel(session: Session, channel: Channel, digests: Mapping[str, str]) -> dict[str, list[Fault]]:
    if not channel.cooldown_seconds:
        return {}
    pins = defaultdict(list)
    query = select(Skill.name, Pin.digest, Pin.action, Pin.at).join_from(Pin, Skill).order_by(Pin.id)
    for batch in batches(digests):
        for name, digest, action, at in session.execute(query.where(Skill.name.in_(batch))):
            pins[name].append((digest, action, at))
    wait = timedelta(seconds=channel.cooldown_seconds)
    blocks = {}
    for name, digest in digests.items():
        since = in_library_since(pins[name], digest)
        if since is None:
            blocks[name] = [Fault("rolled_back", "The library has rolled back from it, which ends its cooldown.")]
        elif since + wait > now():
            blocks[name] = [cooldown_block(since + wait)]
    return blocks


_CHANNEL_GATES = (_checks_of_channel, _cooldown_of_channel, outcome_blocks)
"""A channel's own gates. Each reads what it needs for all the skills at once."""
