"""Which checks one skill needs, besides those of its source."""

from collections.abc import Iterable
from dataclasses import dataclass

from sqlalchemy import select
from sqlalchemy.orm import Session

from skillpin.domain.common.names import check_names
from skillpin.errors import Refusal
from skillpin.services.core import audit
from skillpin.services.core.access import Actor, require_admin, require_owner, require_person
from skillpin.services.core.lookup import find
from skillpin.services.core.workspace import Workspace
from skillpin.services.library.locks import lock_skill
from skillpin.services.review.checks.status import VerdictView, required_of
from skillpin_models import Skill, Verdict

_MOST_LISTED = 100


@dataclass(frozen=True)
class SkillChecks:
    """The checks that a skill requires, and their verdicts."""

    skill: str
    own: list[str]
    required: list[str]
    """Its own and its source's."""
    verdicts: list[VerdictView]
    """The newest hundred, on any of its revisions."""


def show_checks(workspace: Workspace, actor: Actor, name: str) -> SkillChecks:
    """Return the checks that a skill requires, with their latest verdicts."""
    require_person(actor)
    with workspace.db.read() as session:
        return view_of(session, find(session, Skill, name))


def require_checks(
    workspace: Workspace, actor: Actor, name: str, checks: Iterable[str], reason: str | None = None
) -> SkillChecks:
    """Replace the checks that a skill requires itself. Its owner may add one, but only an admin may drop one."""
    with workspace.db.write() as session:
        skill = lock_skill(session, name)
        require_owner(actor, skill.owner, f"require checks of {name}")
        wanted = check_names(checks)
        if set(skill.required_checks) - set(wanted):
            require_admin(actor, "stop requiring a check")
        if wanted and not skill.repository:
            raise Refusal("local_skill", f"{name} is written here. Checks guard what comes from a repository.")
        if wanted != skill.required_checks:
            before = ", ".join(skill.required_checks)
            after = ", ".join(wanted)
            audit.note_skill(session, actor, "checks.require", skill, before=before, after=after, reason=reason)
            skill.required_checks = wanted
        return view_of(session, skill)


def view_of(session: Session, skill: Skill) -> SkillChecks:
    """Return the checks of one skill."""
    newest = select(Verdict).filter_by(skill_id=skill.id).order_by(Verdict.at.desc()).limit(_MOST_LISTED)
    verdicts = [VerdictView.of(row) for row in session.scalars(newest)]
    return SkillChecks(skill.name, skill.required_checks, required_of(session, skill), verdicts)
