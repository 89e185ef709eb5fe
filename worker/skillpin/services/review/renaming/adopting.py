"""Accepting renames and adopting what they change, in one transaction."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from sqlalchemy import select
from sqlalchemy.orm import Session

from skillpin.domain.skill.revision import match_digest
from skillpin.errors import Refusal, UsageError
from skillpin.services.core.access import Actor, require_person
from skillpin.services.core.database import insert_missing
from skillpin.services.core.workspace import Workspace
from skillpin.services.library.local_patches.rows import has_patch
from skillpin.services.library.locks import lock_skills
from skillpin.services.library.skills import SkillView, view_of
from skillpin.services.review.decisions import Reviewed, adopt_locked
from skillpin.services.review.gates import Consent, require_override
from skillpin.services.review.renames import lock_rename, take_over
from skillpin.services.review.renaming.comparing import unchecked_commits
from skillpin.services.review.renaming.offers import every_rename
from skillpin_models import Skill, Verdict


@dataclass(frozen=True)
class ReviewedRename:
    """A rename as a person read it."""

    skill: str
    successor: str | None
    digest: str
    base: str | None = None


def members_of(workspace: Workspace, actor: Actor, group: str, without: Collection[str] = ()) -> list[ReviewedRename]:
    """Name each rename of the group with this id that is not left out. Adopting checks them again under locks."""
    require_person(actor)
    with workspace.db.read() as session:
        found = next((each for each in every_rename(session) if each.id == group.strip().lower()), None)
    if not found:
        cause = f"No group of renames has the id {group!r:.50}: a member may have moved, joined or been decided."
        raise Refusal("stale_review", f"{cause} Read the rename again.")
    strangers = set(without) - {member.skill for member in found.members}
    if strangers:
        raise UsageError(f"{min(strangers)} is not in this group, so it cannot be left out. Give its present name.")
    chosen = [member for member in found.members if member.skill not in without]
    return [ReviewedRename(member.skill, member.successor, member.digest, member.base) for member in chosen]


def adopt_renames(
    workspace: Workspace, actor: Actor, reviewed: Sequence[ReviewedRename], consent: Consent, take_names: bool
) -> list[SkillView]:
    """Make each gone skill follow its successor's folder and pin what was read there: all of them, or none.

    With `take_names`, each skill also gets its successor's name. A patched skill keeps its pin for now.
    """
    names = [item.skill for item in reviewed]
    if not names or len(set(names)) < len(names):
        raise UsageError("List one rename or more, and each skill once.")

    def work(session: Session) -> list[SkillView]:
        lock_skills(session, names)  # All of their sources at once, in the order that a sync locks them.
        return [_adopt_rename(session, workspace, actor, item, consent, take_names) for item in reviewed]

    return workspace.db.write_retrying(work)


def _adopt_rename(
    session: Session, workspace: Workspace, actor: Actor, item: ReviewedRename, consent: Consent, take_name: bool
) -> SkillView:
    skill, successor = lock_rename(session, actor, item.skill, item.successor)
    digest = match_digest(item.digest, [successor.upstream or ""])
    if not digest:
        message = f"{successor.name} now holds {successor.upstream}, not {item.digest}. Read the rename again."
        raise Refusal("stale_review", message)
    if has_patch(session, skill):  # What was read lacks the patch, so its merge is staged for a review of its own.
        take_over(session, actor, skill, successor, consent.reason, take_name)
        return view_of(session, skill)
    blocks = unchecked_commits(session, successor.name, digest) if digest != skill.pin else []
    if blocks:  # The gates would refuse it too, but could not say how to go on.
        require_override(actor, f"{skill.name} cannot be adopted yet.", blocks, consent)
    _carry_verdicts(session, skill, successor, digest)
    take_over(session, actor, skill, successor, consent.reason, take_name, announce=False)
    if digest != skill.pin:
        adopt_locked(session, workspace, actor, {skill: Reviewed(skill.name, digest, item.base)}, consent, False)
    return view_of(session, skill)


def _carry_verdicts(session: Session, skill: Skill, successor: Skill, digest: str) -> None:
    """Give the skill the verdicts that this revision got as a new skill. Its own verdicts on it stand."""
    verdicts = select(Verdict.__table__).where(Verdict.skill_id == successor.id, Verdict.digest == digest)
    insert_missing(session, Verdict, [{**row, "skill_id": skill.id} for row in session.execute(verdicts).mappings()])
