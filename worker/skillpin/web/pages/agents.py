"""Pages for agents, their sets of skills and their tokens."""

from fastapi import APIRouter, Response

from skillpin.domain.common.units import counted
from skillpin.domain.skill.set_rules import SetRule
from skillpin.services.accounts import tokens
from skillpin.services.accounts.users import user_names
from skillpin.services.agents import manage, sets
from skillpin.services.agents.levels.matching import levels_in_use
from skillpin.services.agents.memory.seats import list_seats
from skillpin.services.core.paging import Window
from skillpin.services.library import skills
from skillpin.services.rollout.channels import channel_names
from skillpin.web.api.routing import Id
from skillpin.web.pages.core.visit import SignedIn, Visit

router = APIRouter()

_MAX_SUGGESTIONS = 10


@router.get("/agents")
def agents_page(visit: SignedIn) -> Response:
    """List the agents."""
    agents = manage.list_agents(visit.workspace, visit.actor, window=visit.window)
    channels = channel_names(visit.workspace, visit.actor)
    has_levels = levels_in_use(visit.workspace, visit.actor)
    return visit.render("agents/agents.html", agents=agents, channels=channels, has_levels=has_levels)


@router.post("/agents")
def create(visit: SignedIn) -> Response:
    """Create an agent, and open its page."""
    visit.on_refusal(agents_page)
    agent = manage.create_agent(visit.workspace, visit.actor, visit["name"].strip(), bool(visit["code_execution"]))
    return visit.redirect(f"/agents/{agent.name}", f"Created {agent.name}.")


@router.get("/agents/{name}")
def agent_page(visit: SignedIn, name: str) -> Response:
    """Show an agent and its set."""
    agent = sets.show_agent(visit.workspace, visit.actor, name)
    if not agent.is_editable_by(visit.actor):
        return visit.render("agents/agent.html", agent=agent, can_edit=False)
    enabled = {skill.name for skill in agent.skills}
    skill_filter = skills.SkillFilter(text=visit.query.get("q", "")[:1000])
    found = skills.list_skills(visit.workspace, visit.actor, skill_filter, Window(len(enabled) + _MAX_SUGGESTIONS + 1))
    offered = [skill for skill in found if skill.name not in enabled]
    return visit.render(
        "agents/agent.html",
        agent=agent,
        can_edit=True,
        offered=offered[:_MAX_SUGGESTIONS],
        more=len(offered) > _MAX_SUGGESTIONS,
        channels=channel_names(visit.workspace, visit.actor),
        users=user_names(visit.workspace, visit.actor),
        tokens=tokens.list_agent_tokens(visit.workspace, visit.actor, name),
        has_notes=bool(list_seats(visit.workspace, visit.actor, name, Window(1))),
    )


@router.post("/agents/{name}/enable")
def enable(visit: SignedIn, name: str) -> Response:
    """Add a skill to the agent's set."""
    visit.on_refusal(agent_page, name)
    agent = sets.enable(visit.workspace, visit.actor, name, [visit["skill"]], visit.reason)
    message = f"Enabled {visit['skill']}."
    if any(skill.name == visit["skill"] and skill.served for skill in agent.skills):
        message += " The next run gets it."
    if any(skill.name == visit["skill"] and skill.state == "update" for skill in agent.skills):
        message += " An update of it waits for review."
    return _back_to_agent(visit, name, message)


@router.post("/agents/{name}/disable")
def disable(visit: SignedIn, name: str) -> Response:
    """Take a skill out of the agent's set."""
    visit.on_refusal(agent_page, name)
    agent = sets.disable(visit.workspace, visit.actor, name, [visit["skill"]])
    if any(skill.name == visit["skill"] for skill in agent.skills):
        return _back_to_agent(visit, name, f"{visit['skill']} is no longer enabled singly, but a rule still admits it.")
    return _back_to_agent(visit, name, f"Disabled {visit['skill']}. Runs that have begun keep it.")


@router.post("/agents/{name}/rules")
def add_rule(visit: SignedIn, name: str) -> Response:
    """Add a rule to the agent's set."""
    visit.on_refusal(agent_page, name)
    rule = SetRule.read(visit["kind"], visit["value"])
    count = sets.enable(visit.workspace, visit.actor, name, (), visit.reason, [rule]).count_of(rule)
    return _back_to_agent(visit, name, f"Enabled {rule.summary}, which is {counted(count, 'approved skill')} now.")


@router.post("/agents/{name}/rules/drop")
def drop_rule(visit: SignedIn, name: str) -> Response:
    """Take a rule out of the agent's set."""
    visit.on_refusal(agent_page, name)
    rule = SetRule.read(visit["kind"], visit["value"])
    sets.disable(visit.workspace, visit.actor, name, (), rules=[rule])
    return _back_to_agent(visit, name, f"Dropped the rule: {rule.summary}. Runs that have begun keep their skills.")


@router.post("/agents/{name}/code-execution")
def switch_code_execution(visit: SignedIn, name: str) -> Response:
    """Record whether the agent can run the scripts of its skills."""
    visit.on_refusal(agent_page, name)
    agent = manage.edit_agent(visit.workspace, visit.actor, name, code_execution=bool(visit["on"]))
    return _back_to_agent(visit, name, f"Code execution is {'on' if agent.code_execution else 'off'}.")


@router.post("/agents/{name}/channel")
def set_channel(visit: SignedIn, name: str) -> Response:
    """Make the agent follow a channel, or the library."""
    visit.on_refusal(agent_page, name)
    agent = manage.edit_agent(visit.workspace, visit.actor, name, channel=visit["channel"])
    return _back_to_agent(
        visit, name, f"It follows {agent.channel or 'the library'}. Runs that have begun keep theirs."
    )


@router.post("/agents/{name}/editors")
def set_editors(visit: SignedIn, name: str) -> Response:
    """Replace the users who may change the agent."""
    visit.on_refusal(agent_page, name)
    agent = manage.edit_agent(visit.workspace, visit.actor, name, editors=visit.form.getlist("editor"))
    return _back_to_agent(visit, name, f"Its editors are {', '.join(agent.editors) or 'the admins alone'}.")


@router.post("/agents/{name}/subagents")
def add_subagent(visit: SignedIn, name: str) -> Response:
    """Create a subagent that shares this agent's set."""
    visit.on_refusal(agent_page, name)
    created = manage.create_agent(
        visit.workspace, visit.actor, visit["name"].strip(), bool(visit["code_execution"]), name
    )
    return _back_to_agent(visit, name, f"Added {created.name}, which shares this set.")


@router.post("/agents/{name}/tokens")
def create_token(visit: SignedIn, name: str) -> Response:
    """Create a token for the agent, and show it once."""
    visit.on_refusal(agent_page, name)
    read_only = bool(visit["read_only"])
    seat = visit["seat"].strip() or None
    token = tokens.create_agent_token(
        visit.workspace, visit.actor, name, visit["name"], read_only, visit["expires"], seat
    )
    return visit.show_secret(f"/agents/{name}", "New token", token.token)


@router.post("/agents/{name}/tokens/{id}/revoke")
def revoke_token(visit: SignedIn, name: str, id: Id) -> Response:
    """Revoke one of the agent's tokens."""
    visit.on_refusal(agent_page, name)
    token = tokens.revoke_token(visit.workspace, visit.actor, id)
    return _back_to_agent(visit, name, f"Revoked {token.name}.")


@router.post("/agents/{name}/delete")
def delete(visit: SignedIn, name: str) -> Response:
    """Delete the agent."""
    visit.on_refusal(agent_page, name)
    agent = manage.delete_agent(visit.workspace, visit.actor, name, visit.reason)
    return visit.redirect("/agents", f"Deleted {agent.name}.")


def _back_to_agent(visit: Visit, name: str, flash: str) -> Response:
    return visit.redirect(visit.link(f"/agents/{name}"), flash)
