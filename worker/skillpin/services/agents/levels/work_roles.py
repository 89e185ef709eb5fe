"""Work roles: named lists of required levels. They have nothing to do with a user's role, which grants permissions."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import select
from sqlalchemy.orm import Session

from skillpin.domain.common.names import require_library_name
from skillpin.domain.skill.levels import Level, parse_requirements
from skillpin.errors import Refusal, UsageError
from skillpin.services.core import audit
from skillpin.services.core.access import Actor, require_admin, require_person
from skillpin.services.core.workspace import Workspace
from skillpin_models import WorkRole

_MANAGE = "set or delete a work role"
_MOST_SUGGESTED = 20


@dataclass(frozen=True)
class WorkRoleView:
    """A work role, and the levels that it requires."""

    id: int
    name: str
    requires: list[Level]

    @classmethod
    def of(cls, row: WorkRole) -> "WorkRoleView":
        """Return the view of a stored work role."""
        return cls(row.id, row.name, sorted(Level(*each) for each in row.requires.items()))

    @property
    def written(self) -> str:
        """Its levels as a person types them."""
        return ", ".join(map(str, self.requires))

    def __str__(self) -> str:
        return f"{self.name} ({self.written})"


def list_work_roles(workspace: Workspace, actor: Actor) -> list[WorkRoleView]:
    """List the work roles by name."""
    require_person(actor)
    with workspace.db.read() as session:
        return sorted(map(WorkRoleView.of, session.scalars(select(WorkRole))), key=lambda role: role.name)


def set_work_role(
    workspace: Workspace, actor: Actor, name: str, levels: Sequence[str], must_be_new: bool = False
) -> WorkRoleView:
    """Create a work role, or replace its levels. Each is written `CAPACITY=LEVEL`."""
    require_admin(actor, _MANAGE)
    require_library_name(name, "a work role")
    required = parse_requirements(levels)
    if not required:
        raise UsageError('A work role requires at least one level. Give one such as "service orientation=4".')

    def work(session: Session) -> WorkRoleView:
        row = session.scalar(select(WorkRole).filter_by(name=name).with_for_update())
        if row and must_be_new:
            raise Refusal("name_taken", f"A work role is named {name} already. Edit it, or choose another name.")
        before = str(WorkRoleView.of(row)) if row else None
        row = row or WorkRole(name=name)
        row.requires = required
        session.add(row)
        session.flush()
        view = WorkRoleView.of(row)
        if str(view) != before:
            audit.note(session, actor, "work_role.set", before=before, after=str(view))
        return view

    return workspace.db.write_retrying(work)


def delete_work_role(workspace: Workspace, actor: Actor, name: str) -> WorkRoleView:
    """Delete a work role. Nobody loses a level by it."""
    require_admin(actor, _MANAGE)
    with workspace.db.write() as session:
        row = find_work_role(session, name)
        view = WorkRoleView.of(row)
        audit.note(session, actor, "work_role.delete", before=str(view))
        session.delete(row)
        return view


def find_work_role(session: Session, name: str) -> WorkRole:
    """Return the work role of this name, or refuse and name those that exist."""
    row = session.scalar(select(WorkRole).filter_by(name=name))
    if row:
        return row
    names = session.scalars(select(WorkRole.name).order_by(WorkRole.name).limit(_MOST_SUGGESTED)).all()
    advice = f"Choose one such as {', '.join(names)}." if names else "None is set yet. An admin can set one."
    raise Refusal("work_role_not_found", f"There is no work role {name[:100]!r}. {advice}")
