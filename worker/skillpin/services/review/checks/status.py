"""Whether a revision has passed the checks and the cooldown that its skill requires."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import Row, Text, bindparam, cast, select, tuple_
from sqlalchemy.orm import Session

from skillpin.domain.review.standing import SkillState
from skillpin.domain.sync.report import Fault
from skillpin.services.core.database import batches, now
from skillpin.services.library.local_patches.rows import conflict_blocks
from skillpin.services.library.origins import policy_blocks
from skillpin.services.library.rollout.revoked import revocation_blocks
from skillpin.services.policy.store import policy_in_force
from skillpin.services.review.queue_rows import IS_WAITING
from skillpin_models import Revision, Skill, Source, Verdict

_IS_DETACHED = Skill.state == SkillState.DETACHED.value
# Most skills require nothing, and grouping asks about all that wait, so the database leaves those out.
_REQUIREMENTS = (
    select(Skill.name, Skill.required_checks, Source.required_checks, Source.cooldown_seconds, _IS_DETACHED)
    .outerjoin_from(Skill, Source)
    .where(
        (cast(Skill.required_checks, Text) != "[]")
        | (cast(Source.required_checks, Text) != "[]")
        | (Source.cooldown_seconds > 0)
        | _IS_DETACHED
    )
)
_REQUIREMENTS_OF_NAMED = _REQUIREMENTS.where(Skill.name.in_(bindparam("names", expanding=True, type_=Text)))
_REQUIREMENTS_OF_WAITING = _REQUIREMENTS.where(IS_WAITING)
# For more skills than this, it is quicker to ask about all that wait than to name each.
_FEW_SKILLS = 200


@dataclass(frozen=True)
class VerdictView:
    """A check's verdict on one revision."""

    check: str
    digest: str
    passed: bool
    scores: dict[str, float]
    summary: str | None
    url: str | None
    at: datetime

    @classmethod
    def of(cls, row: Verdict) -> "VerdictView":
        """Return the view of a stored verdict."""
        return cls(row.check_name, row.digest, row.passed, row.scores, row.summary, row.url, row.at)


@dataclass(frozen=True)
class CheckView:
    """A required check, with its verdicts on the two revisions of a diff."""

    name: str
    old: VerdictView | None
    new: VerdictView | None

    @property
    def score_names(self) -> list[str]:
        """The names of the scores that either verdict has."""
        return sorted({name for verdict in (self.old, self.new) if verdict for name in verdict.scores})


def required_of(session: Session, skill: Skill) -> list[str]:
    """List the checks that a skill or its source requires."""
    of_source = session.scalar(select(Source.required_checks).where(Source.id == skill.source_id))
    return sorted({*skill.required_checks, *(of_source or ())})


def checks_of(session: Session, skill: Skill, base: str | None, digest: str) -> list[CheckView]:
    """List a skill's required checks, each with its verdicts on `base` and on `digest`."""
    names = required_of(session, skill)
    if not names:
        return []
    rows = session.scalars(
        select(Verdict).where(Verdict.skill_id == skill.id, Verdict.digest.in_([base or "", digest]))
    )
    verdicts = {(row.check_name, row.digest): VerdictView.of(row) for row in rows}
    return [CheckView(name, verdicts.get((name, base or "")), verdicts.get((name, digest))) for name in names]


def blocks_of(session: Session, digests: Mapping[str, str], all_wait: bool = False) -> dict[str, list[Fault]]:
    """Return what keeps each skill from adopting a revision: checks, a cooldown, the policy and a patch's conflict.

    `digests` maps each skill's name to that revision. `all_wait` says that the queue has just listed each skill.
    """
    blocks: dict[str, list[Fault]] = {name: [] for name in digests} | revocation_blocks(session, digests)
    for rows in batches(_requirements_of(session, digests, all_wait)):
        guarded = [(name, digests[name]) for name, *demands in rows if any(demands)]
        if not guarded:
            continue
        first_seen = select(Revision.digest, Revision.seen_at).where(Revision.digest.in_([d for _, d in guarded]))
        seen = dict(session.execute(first_seen).all())
        verdicts = select(Skill.name, Verdict.check_name, Verdict.passed).join_from(Verdict, Skill)
        found = session.execute(verdicts.where(tuple_(Skill.name, Verdict.digest).in_(guarded)))
        passed = {(name, check): outcome for name, check, outcome in found}
        for name, own, of_source, cooldown, detached in rows:
            # Its source's checks are gone with the source, but a failure is still known.
            judged = [check for skill, check in passed if skill == name] if detached else []
            checks = sorted({*own, *(of_source or ()), *judged})
            for check in checks:
                if not passed.get((name, check)):
                    blocks[name].append(check_block(check, passed.get((name, check))))
            if cooldown:
                until = seen[digests[name]] + timedelta(seconds=cooldown)
                if until > now():
                    blocks[name].append(cooldown_block(until))
    for name, of_policy in policy_blocks(session, policy_in_force(session), digests).items():
        blocks[name] += of_policy
    for name, conflict in conflict_blocks(session, digests).items():
        blocks[name].insert(0, conflict)
    return blocks


def _requirements_of(session: Session, names: Collection[str], all_wait: bool) -> list[Row[*tuple[Any, ...]]]:
    if all_wait and len(names) > _FEW_SKILLS:
        return [row for row in session.execute(_REQUIREMENTS_OF_WAITING) if row.name in names]
    return [row for batch in batches(names) for row in session.execute(_REQUIREMENTS_OF_NAMED, {"names": batch})]


def cooldown_block(until: datetime) -> Fault:
    """Return the block of a cooldown that still runs."""
    return Fault("cooling_down", f"Its cooldown runs until {until:%Y-%m-%d %H:%M:%S} UTC.")


def check_block(check: str, passed: bool | None) -> Fault:
    """Return the block of a check that has failed, or that has no verdict."""
    if passed is None:
        return Fault("check_missing", f"The check {check} has no verdict on this revision yet.")
    return Fault("check_failed", f"The check {check} failed on this revision.")
