"""Marking a finding as expected. Only a person can, and the mark holds until the finding's line changes."""

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from skillpin.domain.common import remedies
from skillpin.domain.review.findings.reviewed import ReviewedFinding
from skillpin.errors import Refusal, UsageError
from skillpin.services.core import audit
from skillpin.services.core.access import Actor, require_owner
from skillpin.services.core.database import now
from skillpin.services.core.workspace import Workspace
from skillpin.services.library.locks import lock_skill
from skillpin.services.review.analysis.backlog import catch_up
from skillpin.services.review.findings import findings_in_review
from skillpin.services.review.queue_rows import BASE, WAITING_DIGEST, waiting
from skillpin_models import ExpectedFinding, Skill

_SHORTEST_ID = 8


def mark_expected(workspace: Workspace, actor: Actor, name: str, finding: str, reason: str | None) -> ReviewedFinding:
    """Mark a finding of the revision that waits as expected, which lowers it to `info`. `finding` begins its id."""
    catch_up(workspace, Skill.name == name)
    with workspace.db.write() as session:
        skill = lock_skill(session, name)
        require_owner(actor, skill.owner, f"mark a finding of {name} as expected")
        if not reason or not reason.strip():
            raise UsageError("A mark needs a reason. Say why this finding is expected.")
        found = _find(session, workspace, skill, finding)
        mark = {"skill_id": skill.id, "finding_id": found.id, "actor": actor.name, "reason": reason.strip()}
        session.merge(ExpectedFinding(**mark, at=now()))
        audit.note_skill(session, actor, "finding.expect", skill, after=_described(found), reason=reason)
        return _find(session, workspace, skill, finding)


def unmark_expected(
    workspace: Workspace, actor: Actor, name: str, finding: str, reason: str | None = None
) -> ReviewedFinding:
    """Take the mark off a finding of the revision that waits, which gives it back its severity."""
    catch_up(workspace, Skill.name == name)
    with workspace.db.write() as session:
        skill = lock_skill(session, name)
        require_owner(actor, skill.owner, f"take a mark off a finding of {name}")
        found = _find(session, workspace, skill, finding)
        if found.expected:
            session.execute(delete(ExpectedFinding).filter_by(skill_id=skill.id, finding_id=found.id))
            audit.note_skill(session, actor, "finding.unexpect", skill, before=_described(found), reason=reason)
        return _find(session, workspace, skill, finding)


def _find(session: Session, workspace: Workspace, skill: Skill, given: str) -> ReviewedFinding:
    wanted = given.strip().lower()
    if len(wanted) < _SHORTEST_ID:
        raise UsageError(f"Give at least {_SHORTEST_ID} digits of the finding's id.")
    change = session.execute(waiting(select(BASE, WAITING_DIGEST)).where(Skill.id == skill.id)).first()
    findings = findings_in_review(session, workspace.settings.limits, skill.name, *change) if change else []
    matching = {finding.id: finding for finding in findings if finding.id and finding.id.startswith(wanted)}
    if len(matching) > 1:
        raise UsageError(f"Several findings begin with {wanted}. Give more digits.")
    if not matching:
        cause = f"What waits for review of {skill.name} has no such finding. Its line may have changed."
        raise Refusal("finding_not_found", cause, remedies.READ_DIFF.about(skill=skill.name))
    return next(iter(matching.values()))


def _described(finding: ReviewedFinding) -> str:
    place = f"{finding.path}:{finding.line}" if finding.line else finding.path
    return f"{finding.rule} in {place}: {finding.message}"
