"""Deleting a new skill so that an older one can follow its folder, after a rename or a relink."""

from sqlalchemy import update
from sqlalchemy.orm import Session

from skillpin.domain.common import remedies
from skillpin.errors import Refusal
from skillpin.services.core.access import Actor
from skillpin.services.library.local_patches.rows import waiting_patches
from skillpin.services.library.ownership import remove_skill
from skillpin.services.review.inheritance import inherit_checks
from skillpin_models import Comment, Skill


def absorb_newcomer(session: Session, actor: Actor, skill: Skill, newcomer: Skill, reason: str) -> None:
    """Give `skill` the newcomer's checks and comments, and delete the newcomer. Both are locked."""
    if newcomer.quarantined_at:
        cause = f"{newcomer.name} is in quarantine, so {skill.name} cannot follow its folder."
        raise Refusal("quarantined", cause, remedies.RELEASE.about(skill=newcomer.name))
    if newcomer.id in waiting_patches(session):
        cause = f"A patch of {newcomer.name} waits for review, and would be lost if {skill.name} followed its folder."
        raise Refusal("patch_waits", cause, remedies.DROP_PATCH_FIRST.about(skill=newcomer.name))
    inherit_checks(session, actor, skill, newcomer)
    session.execute(update(Comment).filter_by(skill_id=newcomer.id).values(skill_id=skill.id))
    remove_skill(session, actor, newcomer, reason)
