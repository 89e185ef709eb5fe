"""Teams. A team owns things as a user does, and each of its members acts for it."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from sqlalchemy import delete, func, select
from sqlalchemy.orm import Session

from skillpin.errors import Refusal, UsageError
from skillpin.services.core import audit
from skillpin.services.core.access import Actor, require_admin, require_person
from skillpin.services.core.aliases import replace_aliases
from skillpin.services.core.database import insert_missing
from skillpin.services.core.owners import find_or_add_owner, joined, owned_by, split_joined
from skillpin.services.core.paging import ALL_ROWS, Page, Window, read_page
from skillpin.services.core.user_names import clean_team_name, find_team, find_user, owner_named
from skillpin.services.core.workspace import Workspace
from skillpin.services.library import ownership
from skillpin_models import Alias, Destination, Membership, Owner, Skill, User

_MANAGE = "manage teams"


@dataclass(frozen=True)
class TeamView:
    """A team, with its members and the number of skills that it owns."""

    id: int
    name: str
    owner: str
    """The name as it is written wherever an owner is: `@name`."""
    members: list[str]
    aliases: list[str]
    skills: int


_MEMBERS = select(joined(User.name)).join_from(Membership, User).where(Membership.team_id == Owner.id)
_ALIASES = select(joined(Alias.handle)).where(Alias.owner_id == Owner.id)
_SKILLS = select(func.count()).where(Skill.owner_id == Owner.id)
_VIEW = select(Owner.id, Owner.name, *(each.scalar_subquery() for each in (_MEMBERS, _ALIASES, _SKILLS)))


def list_teams(workspace: Workspace, actor: Actor, window: Window = ALL_ROWS) -> Page[TeamView]:
    """List the teams by name. Any person may see them, to know whom to ask."""
    require_person(actor)
    with workspace.db.read() as session:
        return read_page(session, _VIEW.where(Owner.is_team), [Owner.key], window, _view)


def create_team(
    workspace: Workspace, actor: Actor, name: str, aliases: Sequence[str] = (), members: Sequence[str] = ()
) -> TeamView:
    """Create a team. `aliases` are the handles that stand for it in CODEOWNERS files."""
    require_admin(actor, _MANAGE)

    def work(session: Session) -> TeamView:
        team = add_team(session, actor, name)
        _change(session, actor, team, members, (), aliases)
        return view_of(session, team)

    return workspace.db.write_retrying(work)


def edit_team(
    workspace: Workspace,
    actor: Actor,
    name: str,
    add: Sequence[str] = (),
    remove: Sequence[str] = (),
    aliases: Sequence[str] | None = None,
) -> TeamView:
    """Add and remove members. `aliases` replaces the whole list, unless it is None."""
    require_admin(actor, _MANAGE)

    def work(session: Session) -> TeamView:
        team = find_team(session, name, lock=True)
        _change(session, actor, team, add, remove, aliases)
        return view_of(session, team)

    return workspace.db.write_retrying(work)


def delete_team(workspace: Workspace, actor: Actor, name: str, heir: str | None = None) -> TeamView:
    """Delete a team with its destinations. Its skills and sources go to `heir`, or to the admins."""
    require_admin(actor, _MANAGE)

    def work(session: Session) -> TeamView:
        team = find_team(session, name, lock=True)
        new_owner = owner_named(session, actor, heir)
        if new_owner == team.name:
            raise UsageError(f"{team.name} cannot be given its own skills. Name someone else, or nobody.")
        view = view_of(session, team)
        ownership.give_everything(session, actor, team.name, new_owner, f"{team.name} was deleted.")
        audit.note(session, actor, "team.delete", before=_describe(view))
        session.execute(delete(Destination).where(owned_by(Destination, team.name)))
        session.flush()
        session.delete(team)
        return view

    return workspace.db.write_retrying(work)


def add_team(session: Session, actor: Actor, name: str) -> Owner:
    """Add a team without members. The caller checks the permission."""
    owner_name = clean_team_name(name)
    team = find_or_add_owner(session, owner_name)
    session.refresh(team, with_for_update=True)
    if team.is_team:
        raise Refusal("name_taken", f"There is a team {team.name} already. Choose another name.")
    team.name = owner_name
    team.is_team = True
    audit.note(session, actor, "team.create", after=team.name)
    return team


def set_memberships(
    session: Session, actor: Actor, user: User, teams: Collection[str], among: Collection[str] | None = None
) -> None:
    """Make a user a member of exactly these teams, in the caller's transaction. The caller checks the permission.

    With `among`, only those teams are joined or left. Names may have their @ or not, and one that is no team's is
    ignored.
    """
    wanted = _keys(teams)
    candidates = select(Owner).where(Owner.is_team).order_by(Owner.id)
    if among is not None:
        candidates = candidates.where(Owner.key.in_(_keys(among)))
    present = set(session.scalars(select(Membership.team_id).where(Membership.user_id == user.id)))
    for team in session.scalars(candidates).all():
        if team.key in wanted and team.id not in present:
            _change(session, actor, team, [user.name], (), None)
        elif team.key not in wanted and team.id in present:
            _change(session, actor, team, (), [user.name], None)


def view_of(session: Session, team: Owner) -> TeamView:
    """Return the view of one team."""
    return _view(*session.execute(_VIEW.where(Owner.id == team.id)).one())


def _view(team_id: int, owner: str, members: str | None, aliases: str | None, skills: int) -> TeamView:
    return TeamView(team_id, owner.removeprefix("@"), owner, split_joined(members), split_joined(aliases), skills)


def _keys(names: Collection[str]) -> set[str]:
    return {f"@{name.strip().removeprefix('@').lower()}" for name in names}


def _change(
    session: Session,
    actor: Actor,
    team: Owner,
    add: Sequence[str],
    remove: Sequence[str],
    aliases: Sequence[str] | None,
) -> None:
    before = view_of(session, team)
    joining = {find_user(session, name).id for name in add}
    leaving = {find_user(session, name).id for name in remove}
    insert_missing(session, Membership, [{"team_id": team.id, "user_id": user_id} for user_id in sorted(joining)])
    session.execute(delete(Membership).where(Membership.team_id == team.id, Membership.user_id.in_(leaving)))
    if aliases is not None:
        replace_aliases(session, team, aliases)
    after = view_of(session, team)
    if (after.members, after.aliases) != (before.members, before.aliases):
        audit.note(session, actor, "team.edit", before=_describe(before), after=_describe(after))


def _describe(team: TeamView) -> str:
    aliases = f"; aliases: {', '.join(team.aliases)}" if team.aliases else ""
    return f"{team.owner} (members: {', '.join(team.members) or 'none'}{aliases})"
