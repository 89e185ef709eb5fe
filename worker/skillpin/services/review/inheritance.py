"""Passing a skill's own checks and owner on to the new skill that takes its place, so that a rename sheds neither."""

from collections.abc import Collection, Sequence

from sqlalchemy import select
from sqlalchemy.orm import Session

from skillpin.domain.review.standing import SkillState
from skillpin.services.core import audit
from skillpin.services.core.access import Actor
from skillpin.services.core.owners import set_owner
from skillpin.services.library.local_patches.rows import without_patches
from skillpin.services.review.successors import sketches
from skillpin_models import Skill, Source

_MISSING = (SkillState.GONE.value, SkillState.INVALID.value)


def pass_on_review(
    session: Session, actor: Actor, source: Source, arrived: Collection[str], moved: Collection[str]
) -> None:
    """Give each unapproved skill of a locked source the checks of the missing skills that it replaces.

    One that has only now `arrived` gets their owner too. So does an earlier one when upstream has just `moved` it or
    what it replaces, if its owner is still the source's or the source follows CODEOWNERS.
    """
    own = select(Skill).where(Skill.source_id == source.id).order_by(Skill.id).execution_options(populate_existing=True)
    missing = session.scalars(own.where(Skill.state.in_(_MISSING)))
    # With CODEOWNERS, a move to another folder could otherwise choose another owner.
    guarded = [
        skill for skill in missing if skill.required_checks or skill.owner_id != source.owner_id or source.codeowners
    ]
    if not guarded:
        return
    newcomers = session.scalars(own.where(~Skill.approved, Skill.upstream.is_not(None))).all()
    for newcomer, replaced in _replaced_by(session, guarded, newcomers):
        for skill in replaced:
            inherit_checks(session, actor, newcomer, skill)
        owner = replaced[0].owner
        is_news = newcomer.name in moved or replaced[0].name in moved
        has_default_owner = newcomer.owner_id == source.owner_id or source.codeowners
        if owner != newcomer.owner and (newcomer.name in arrived or (is_news and has_default_owner)):
            why = f"It takes the place of {replaced[0].name}."
            audit.note_skill(session, actor, "transfer", newcomer, before=newcomer.owner, after=owner, reason=why)
            set_owner(session, newcomer, owner)


def inherit_checks(session: Session, actor: Actor, heir: Skill, skill: Skill) -> None:
    """Make `heir` require the checks that `skill` requires itself."""
    if set(skill.required_checks) <= set(heir.required_checks):
        return
    checks = sorted({*heir.required_checks, *skill.required_checks})
    change = {"before": ", ".join(heir.required_checks), "after": ", ".join(checks)}
    audit.note_skill(session, actor, "checks.require", heir, reason=f"It takes the place of {skill.name}.", **change)
    heir.required_checks = checks


def _replaced_by(
    session: Session, missing: Sequence[Skill], newcomers: Sequence[Skill]
) -> list[tuple[Skill, list[Skill]]]:
    """Pair newcomers with the missing skills whose folder they have, or which they resemble, the likeliest first."""
    # Imported here, since few syncs need the library behind it.
    from skillpin.domain.review.renames import lookalikes

    old = sketches(session, without_patches(session, {skill.id: skill.pin for skill in missing}))
    new = sketches(session, {skill.id: skill.upstream or skill.pin for skill in newcomers})
    resembled = lookalikes(old, new)
    by_id = {skill.id: skill for skill in missing}
    pairs = []
    for newcomer in newcomers:
        replaced = [skill for skill in missing if skill.path == newcomer.path or skill.successor_id == newcomer.id]
        replaced += [by_id[skill_id] for skill_id in resembled.get(newcomer.id, ())]
        if replaced:
            pairs.append((newcomer, replaced))
    return pairs
