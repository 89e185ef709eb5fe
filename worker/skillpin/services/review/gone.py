"""Skills that are gone upstream, and wait for a person to keep or delete them."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import func, select

from skillpin.errors import Refusal
from skillpin.services.core import audit
from skillpin.services.core.access import Actor, require_owner, require_person
from skillpin.services.core.owners import belongs_to
from skillpin.services.core.paging import ALL_ROWS, Page, Window, read_page
from skillpin.services.core.workspace import Workspace
from skillpin.services.library.locks import lock_skill
from skillpin.services.library.skills import SUCCESSOR, SkillView, view_of
from skillpin_models import RevisionFile, Skill, Source

IS_GONE = (Skill.state == "gone") & Skill.gone_at.is_not(None) & Skill.approved
_BYTES = select(func.sum(RevisionFile.size)).where(RevisionFile.digest == Skill.pin).scalar_subquery()
_GONE = (
    select(Skill.name, Source.name, Skill.path, Skill.owner, Skill.gone_at, _BYTES.cast(RevisionFile.size.type))
    .add_columns(SUCCESSOR)
    .join_from(Skill, Source)
    .where(IS_GONE)
)


@dataclass(frozen=True)
class Gone:
    """A skill whose folder is gone upstream."""

    skill: str
    source: str
    path: str
    owner: str | None
    since: datetime
    bytes: int
    successor: str | None


def list_gone(
    workspace: Workspace, actor: Actor, mine: bool = False, window: Window = ALL_ROWS, renamed: bool = True
) -> Page[Gone]:
    """List the gone skills that nobody has chosen to keep, oldest first. `renamed` includes those with a successor."""
    require_person(actor)
    query = _GONE.where(belongs_to(Skill, actor)) if mine else _GONE
    if not renamed:
        query = query.where(SUCCESSOR.is_(None))
    with workspace.db.read() as session:
        return read_page(session, query, [Skill.gone_at, Skill.name], window, Gone)


def keep(workspace: Workspace, actor: Actor, name: str, reason: str | None = None) -> SkillView:
    """Take a gone skill off the queue. It stays pinned, and is followed again if it returns."""
    with workspace.db.write() as session:
        skill = lock_skill(session, name)
        require_owner(actor, skill.owner, f"decide on {name}")
        if skill.state != "gone":
            raise Refusal("not_gone", f"{name} is not gone upstream, so there is nothing to decide.")
        if skill.gone_at:
            skill.gone_at = None
            audit.note_skill(session, actor, "keep", skill, after=skill.pin, reason=reason)
        return view_of(session, skill)
