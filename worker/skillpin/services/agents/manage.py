"""Creating, changing, listing and deleting agents."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime

from sqlalchemy import ColumnElement, Executable, delete, func, select
from sqlalchemy.orm import Session, aliased

from skillpin.domain.common.names import require_library_name
from skillpin.errors import Refusal, UsageError
from skillpin.services.agents.editors import editable_agent, editors_of
from skillpin.services.core import audit
from skillpin.services.core.access import Actor, require_admin, require_editor, require_person
from skillpin.services.core.agent_sets import skills_of
from skillpin.services.core.database import insert_rows, now
from skillpin.services.core.lookup import find, is_taken
from skillpin.services.core.paging import ALL_ROWS, Page, Window, read_page
from skillpin.services.core.user_names import find_team, find_user, is_team_name
from skillpin.services.core.workspace import Workspace
from skillpin.services.library.usage import HEAD_ID, has_skill
from skillpin_models import Agent, AgentEditor, AgentTeam, Channel, Owner, Seat, Skill, User


@dataclass(frozen=True)
class AgentView:
    """An agent, with its editors and subagents."""

    id: int
    name: str
    code_execution: bool
    supervisor: str | None
    skill_count: int
    created_at: datetime
    channel: str | None
    """Null if it follows the library."""
    subagents: list[str] = field(default_factory=list)
    editors: list[str] = field(default_factory=list)

    def is_editable_by(self, actor: Actor) -> bool:
        """Tell whether the actor is an admin or one of the agent's editors."""
        return actor.is_admin or any(map(actor.answers_for, self.editors))


_OTHER = aliased(Agent)
_SKILL_COUNT = select(func.count(Skill.id)).where(Skill.id.in_(skills_of(HEAD_ID))).correlate(Agent).scalar_subquery()
_ROWS = (
    select(Agent.id, Agent.name, Agent.code_execution, _OTHER.name, _SKILL_COUNT, Agent.created_at, Channel.name)
    .outerjoin_from(Agent, _OTHER, _OTHER.id == Agent.supervisor_id)
    .outerjoin(Channel, Channel.id == func.coalesce(_OTHER.channel_id, Agent.channel_id))
)
_SUBAGENTS = select(Agent.id, _OTHER.name).join_from(Agent, _OTHER, _OTHER.supervisor_id == Agent.id)
_EDITORS = select(Agent.id, User.name).join_from(Agent, AgentEditor, AgentEditor.agent_id == HEAD_ID).join(User)
_TEAMS = select(Agent.id, Owner.name).join_from(Agent, AgentTeam, AgentTeam.agent_id == HEAD_ID).join(Owner)


def list_agents(
    workspace: Workspace, actor: Actor, skill: str | None = None, window: Window = ALL_ROWS
) -> Page[AgentView]:
    """List the agents by name. With `skill`, list only those that have it enabled, subagents included."""
    require_person(actor)
    conditions = []
    if skill:
        conditions.append(has_skill(skill))
    with workspace.db.read() as session:
        return _views(session, *conditions, window=window)


def create_agent(
    workspace: Workspace,
    actor: Actor,
    name: str,
    code_execution: bool = False,
    supervisor: str | None = None,
    editors: Sequence[str] = (),
    channel: str | None = None,
) -> AgentView:
    """Create an agent, with the actor as one of its editors. Only a supervisor's editors may add a subagent to it."""
    if not supervisor:
        require_editor(actor, "create an agent")

    def work(session: Session) -> AgentView:
        head = _supervisor(session, actor, supervisor) if supervisor else None
        if is_taken(session, Agent, require_library_name(name, "an agent")):
            raise Refusal("name_taken", f"An agent is named {name} already. Choose another name.")
        agent = Agent(name=name, code_execution=code_execution, supervisor_id=head and head.id, created_at=now())
        session.add(agent)
        session.flush()
        if editors or not head:
            creator = [actor.account] if actor.account else []
            _set_editors(session, agent, [*editors, *creator])
        if channel:
            _set_channel(session, agent, channel)
        view = view_of(session, agent)
        audit.note(session, actor, "agent.create", after=_describe(view))
        return view

    return workspace.db.write_retrying(work)


def edit_agent(
    workspace: Workspace,
    actor: Actor,
    name: str,
    code_execution: bool | None = None,
    editors: Sequence[str] | None = None,
    channel: str | None = None,
) -> AgentView:
    """Change an agent's settings. An argument that is None changes nothing.

    `editors` replaces the whole list, and an empty `channel` makes it follow the library.
    """

    def work(session: Session) -> AgentView:
        find(session, Agent, name, lock=True)
        agent = editable_agent(session, actor, name, "change")
        before = view_of(session, agent)
        if code_execution is not None:
            agent.code_execution = code_execution
        if editors is not None and sorted(editors) != editors_of(session, agent):
            _set_editors(session, agent, editors)
        if channel is not None and channel != (before.channel or ""):
            _set_channel(session, agent, channel)
        view = view_of(session, agent)
        if view != before:
            audit.note(session, actor, "agent.edit", before=_describe(before), after=_describe(view))
        return view

    return workspace.db.write_retrying(work)


def delete_agent(workspace: Workspace, actor: Actor, name: str, reason: str | None = None) -> AgentView:
    """Delete an agent with its tokens, feeds, snapshots and notes. Its skills stay in the library."""
    with workspace.db.write() as session:
        find(session, Agent, name, lock=True)
        agent = editable_agent(session, actor, name, "delete")
        view = view_of(session, agent)
        if view.subagents:
            raise Refusal("has_subagents", f"{name} supervises {', '.join(view.subagents)}. Delete those first.")
        if session.scalar(select(Seat.id).where(Seat.agent_id == agent.id).limit(1)):
            require_admin(actor, f"erase notes, and deleting {name} would erase those of its seats")
        audit.note(session, actor, "agent.delete", before=_describe(view), reason=reason)
        session.delete(agent)
        return view


def view_of(session: Session, agent: Agent) -> AgentView:
    """Return the view of one agent."""
    return _views(session, Agent.id == agent.id)[0]


def _views(session: Session, *conditions: ColumnElement[bool], window: Window = ALL_ROWS) -> Page[AgentView]:
    rows = read_page(session, _ROWS.where(*conditions), [Agent.name], window, AgentView)
    shown = Agent.id.in_([row.id for row in rows])
    subagents = _names_by_agent(session, _SUBAGENTS.where(shown))
    editors = _names_by_agent(session, _EDITORS.where(shown).union_all(_TEAMS.where(shown)))
    views = (replace(row, subagents=subagents[row.id], editors=editors[row.id]) for row in rows)
    return Page(views, rows.next_cursor)


def _names_by_agent(session: Session, pairs: Executable) -> dict[int, list[str]]:
    names = defaultdict(list)
    for agent_id, name in sorted(map(tuple, session.execute(pairs))):
        names[agent_id].append(name)
    return names


def _supervisor(session: Session, actor: Actor, name: str) -> Agent:
    agent = editable_agent(session, actor, name, "add a subagent to")
    if agent.supervisor_id:
        head = view_of(session, agent).supervisor
        raise UsageError(f"{name} is a subagent itself. Name its supervisor, {head}: they all share one set.")
    return agent


def _set_editors(session: Session, agent: Agent, names: Sequence[str]) -> None:
    if agent.supervisor_id:
        raise UsageError(f"A subagent has its supervisor's editors. Change {view_of(session, agent).supervisor}.")
    user_ids = {find_user(session, name).id for name in names if not is_team_name(name)}
    team_ids = {find_team(session, name).id for name in names if is_team_name(name)}
    session.execute(delete(AgentEditor).where(AgentEditor.agent_id == agent.id))
    insert_rows(session, AgentEditor, [{"agent_id": agent.id, "user_id": id} for id in sorted(user_ids)])
    session.execute(delete(AgentTeam).where(AgentTeam.agent_id == agent.id))
    insert_rows(session, AgentTeam, [{"agent_id": agent.id, "team_id": id} for id in sorted(team_ids)])


def _set_channel(session: Session, agent: Agent, name: str) -> None:
    if agent.supervisor_id:
        raise UsageError(f"A subagent follows its supervisor's channel. Change {view_of(session, agent).supervisor}.")
    agent.channel_id = find(session, Channel, name).id if name else None


def _describe(agent: AgentView) -> str:
    who = f"under {agent.supervisor}" if agent.supervisor else f"editors: {', '.join(agent.editors) or 'the admins'}"
    if agent.channel:
        who += f"; channel {agent.channel}"
    return f"{agent.name} (code execution {'on' if agent.code_execution else 'off'}; {who})"
