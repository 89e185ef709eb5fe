"""Recording an outcome: it counts once, in two tallies, and may show that a revision is worse than the last."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import select
from sqlalchemy.orm import Session

from skillpin.domain.common import remedies
from skillpin.domain.common.limits import Limits
from skillpin.domain.common.names import require_library_name
from skillpin.domain.review.outcomes.drops import FEWEST_OUTCOMES, is_clear_drop, is_time_to_look
from skillpin.domain.review.outcomes.rates import PassRate
from skillpin.domain.skill.revision import match_digest
from skillpin.errors import Refusal, UsageError
from skillpin.services.core.access import Actor, Forbidden, require_writer
from skillpin.services.core.database import insert_missing, now
from skillpin.services.core.user_names import find_user
from skillpin.services.core.workspace import Workspace
from skillpin.services.notices.events import announce_drop
from skillpin.services.review.outcomes.comparing import approved_in_order, level_claimed_by
from skillpin_models import Agent, ClaimedLevel, FormerName, Outcome, RevisionTally, Skill, User, WorkerTally

LONGEST_KEY = 200


@dataclass(frozen=True)
class GradedWork:
    """A piece of work that an agent or a user did with one revision of a skill, and whether it passed."""

    key: str
    skill: str
    digest: str
    passed: bool
    agent: str | None = None
    user: str | None = None


@dataclass(frozen=True)
class OutcomeView:
    """An outcome as it was counted."""

    check: str
    key: str
    skill: str
    digest: str
    passed: bool
    agent: str | None
    user: str | None
    at: datetime
    repeated: bool
    """Whether the key was known. The other fields are then those of its first post, and nothing was counted."""


def record_outcome(workspace: Workspace, actor: Actor, check: str, graded: GradedWork) -> OutcomeView:
    """Count an outcome, unless this check has posted its key for this skill before."""
    _require_evaluator(actor, check)
    key = graded.key.strip()
    if not 0 < len(key) <= LONGEST_KEY or not key.isprintable():
        raise UsageError(f"An outcome's key is 1 to {LONGEST_KEY} printable characters, such as the id of the run.")
    if bool(graded.agent) == bool(graded.user):
        raise UsageError("Say who did the work: name either an agent or a user.")

    def work(session: Session) -> OutcomeView:
        skill = _lock_skill(session, graded.skill)
        known = session.get(Outcome, (skill.id, check, key))
        if known:
            return _view_of(known, skill, repeated=True)
        approved = approved_in_order(session, skill)
        digest = match_digest(graded.digest, approved)
        if not digest:
            cause = f"{skill.name} never had {graded.digest} approved."
            raise Refusal("revision_not_found", f"{cause} Give the digest that the work was done with.")
        worker = find_user(session, graded.user) if graded.user else _find_agent(session, graded.agent or "")
        outcome = Outcome(skill_id=skill.id, check_name=check, key=key, digest=digest, passed=graded.passed, at=now())
        outcome.agent_name = worker.name if graded.agent else None
        outcome.user_name = worker.name if graded.user else None
        session.add(outcome)
        _count_for_worker(session, outcome, worker)
        tally = _count_for_revision(session, workspace.settings.limits, outcome)
        if is_time_to_look(tally.total) and not tally.dropped_from:
            _look_for_drop(session, skill, tally, approved[: approved.index(digest)])
        return _view_of(outcome, skill, repeated=False)

    return workspace.db.write_retrying(work)


def _require_evaluator(actor: Actor, check: str) -> None:
    if actor.agent:
        raise Forbidden("An agent cannot grade work. That takes the token of a check.", remedies.CREATE_CHECK_TOKEN)
    if actor.check != check and not actor.operator:
        raise Forbidden(f"This token is not for the check {check[:100]}.", remedies.CREATE_CHECK_TOKEN)
    require_writer(actor)
    require_library_name(check, "a check")


def _lock_skill(session: Session, name: str) -> Skill:
    """Lock a skill, to guard its tallies. Its row stays as it is, so its source needs no lock.

    A run may know it by a former name. The refusal suggests no other, since an evaluator may not read the library.
    """
    locking = select(Skill).with_for_update(key_share=True)
    renamed = Skill.id.in_(select(FormerName.skill_id).where(FormerName.name == name))
    skill = session.scalar(locking.where(Skill.name == name)) or session.scalar(locking.where(renamed))
    if not skill:
        raise Refusal("skill_not_found", f"There is no skill {name[:100]}. Check the name.")
    return skill


def _find_agent(session: Session, name: str) -> Agent:
    agent = session.scalar(select(Agent).where(Agent.name == name))
    if not agent:
        raise Refusal("agent_not_found", f"There is no agent {name[:100]}. Check the name, or name a user instead.")
    return agent


def _count_for_worker(session: Session, outcome: Outcome, worker: Agent | User) -> None:
    column = "agent_id" if isinstance(worker, Agent) else "user_id"
    key = {column: worker.id, "skill_id": outcome.skill_id, "digest": outcome.digest}
    tally = session.scalar(select(WorkerTally).filter_by(**key)) or WorkerTally(**key, passed=0, total=0)
    tally.passed += outcome.passed
    tally.total += 1
    tally.last_at = outcome.at
    session.add(tally)


def _count_for_revision(session: Session, limits: Limits, outcome: Outcome) -> RevisionTally:
    key = {"skill_id": outcome.skill_id, "digest": outcome.digest, "check_name": outcome.check_name}
    tally = session.get(RevisionTally, key)
    if not tally:
        claim = level_claimed_by(session, limits, outcome.digest)
        if claim:
            insert_missing(session, ClaimedLevel, [{"digest": outcome.digest, **vars(claim)}])
        tally = RevisionTally(**key, passed=0, total=0)
        session.add(tally)
    tally.passed += outcome.passed
    tally.total += 1
    return tally


def _look_for_drop(session: Session, skill: Skill, tally: RevisionTally, earlier_digests: list[str]) -> None:
    """Compare a revision with the latest earlier one that the same check has graded enough. Announce a drop once."""
    tallies = session.scalars(select(RevisionTally).filter_by(skill_id=skill.id)).all()
    graded = {one.digest: one for one in tallies if one.check_name == tally.check_name and one.total >= FEWEST_OUTCOMES}
    earlier = next((graded[digest] for digest in reversed(earlier_digests) if digest in graded), None)
    if not earlier:
        return
    before = PassRate.of(earlier.passed, earlier.total)
    after = PassRate.of(tally.passed, tally.total)
    if not is_clear_drop(before, after):
        return
    was_announced = any(one.dropped_from for one in tallies if one.digest == tally.digest)
    tally.dropped_from = earlier.digest
    if not was_announced:
        announce_drop(session, skill, tally, earlier)


def _view_of(row: Outcome, skill: Skill, repeated: bool) -> OutcomeView:
    return OutcomeView(
        row.check_name, row.key, skill.name, row.digest, row.passed, row.agent_name, row.user_name, row.at, repeated
    )
