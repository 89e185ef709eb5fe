"""Carrying patches across a sync: what is staged for a patched skill is the merge, and not upstream's revision."""

from dataclasses import replace

from sqlalchemy.orm import Session

from skillpin.domain.common.problems import Problem
from skillpin.domain.review.standing import SkillState, Standing
from skillpin.domain.sync.plan import REJECTED, Step
from skillpin.domain.sync.report import Outcome
from skillpin.services.core import audit
from skillpin.services.core.access import Actor
from skillpin.services.core.database import insert_rows
from skillpin.services.library.contents import store_revisions
from skillpin.services.library.local_patches.rows import PATCH_CONFLICT, conflict_blocks, waiting_patches
from skillpin.services.library.local_patches.standing import Followed, standings_with_patches
from skillpin.services.sync.fetching import Scanned
from skillpin_models import AuditEntry

_TAKEN = Problem("patch_taken", "info", "Upstream now holds exactly the patched revision, so the patch has ended.")
_BEHIND_PATCH = Problem("patch_waits", "info", "A patch waits for review. This change is staged once that is decided.")


def carry_patches(session: Session, actor: Actor, scanned: Scanned, steps: list[Step]) -> list[Step]:
    """Return the steps with the standing that each skill with a patch is to have. No pin moves."""
    waiting = waiting_patches(session)
    concerned = [step for step in steps if step.skill and (step.skill.patched_from or step.skill.id in waiting)]
    if not concerned:
        return steps
    store_revisions(session, [step.folder for step in concerned if step.folder], scanned.snapshot)
    followed = [
        Followed(skill.id, skill.pin, entry.digest, skill.pending, skill.rejected, standing.state)
        for entry, skill, standing in ((step.entry, step.skill, step.standing) for step in concerned)
        if skill and standing
    ]
    standings = standings_with_patches(session, followed)
    carried = []
    for step in steps:
        if step.skill and step.skill.id in standings:
            step = _with_standing(session, actor, step, standings[step.skill.id], step.skill.id in waiting)
        carried.append(step)
    return carried


def _with_standing(session: Session, actor: Actor, step: Step, standing: Standing, patch_waits: bool) -> Step:
    """Give a step its new standing, and say in its entry what that means for the patch."""
    skill = step.skill
    assert skill
    entry = step.entry
    problems = [problem for problem in entry.problems if problem != REJECTED]
    if standing.state == SkillState.CURRENT:
        entry = replace(entry, outcome=Outcome.UNCHANGED)
    if patch_waits and entry.outcome == Outcome.CHANGED:
        problems.append(_BEHIND_PATCH)
    elif standing.state == SkillState.BEHIND:
        problems.append(REJECTED)
    elif standing.state == SkillState.CURRENT and entry.digest == skill.pin:
        problems.append(_TAKEN)
        about = {"skill_id": skill.id, "skill": skill.name, "before": skill.patched_from, "after": skill.pin}
        insert_rows(session, AuditEntry, [audit.entry(actor, "patch.taken", **about)])
    elif standing.state == SkillState.UPDATE and not patch_waits:
        offered = {skill.name: standing.stage or skill.pending or ""}
        problems += [Problem.warning(PATCH_CONFLICT, one.message) for one in conflict_blocks(session, offered).values()]
    return replace(step, entry=replace(entry, problems=tuple(problems)), standing=standing)
