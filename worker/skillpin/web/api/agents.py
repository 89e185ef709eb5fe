"""Routes for agents, their sets of skills and their tokens."""

from typing import Annotated

from pydantic import Field

from skillpin.domain.skill.set_rules import SetRule, read_rules
from skillpin.services.accounts import tokens
from skillpin.services.agents import manage, sets
from skillpin.services.core.paging import Page
from skillpin.web.api.accounts import TokenRequest
from skillpin.web.api.routing import AgentCall, Body, Call, Label, Paging, Reason, ReasonBody, Routes

routes = Routes("Agents")

Names = Annotated[list[Label], Field(max_length=1000)]


class NewAgent(Body):
    """An agent to create."""

    name: Label
    code_execution: bool = False
    supervisor: Annotated[Label | None, Field(description="Makes it a subagent, with that agent's set.")] = None
    editors: Annotated[Names, Field(default_factory=list, description="Users, besides you.")]
    channel: Label | None = None


class AgentChange(Body):
    """The settings of an agent to change."""

    code_execution: bool | None = None
    editors: Annotated[Names | None, Field(description="Replaces them all.")] = None
    channel: Annotated[Label | None, Field(description="An empty string stands for the library.")] = None


class AgentTokenRequest(TokenRequest):
    """The name and limits of an agent's new token."""

    seat: Annotated[Label | None, Field(description="It keeps notes in this seat, such as a customer.")] = None


class SetChange(ReasonBody):
    """The skills and rules to add to a set, or to take out of it."""

    skills: Annotated[Names, Field(default_factory=list)]
    sources: Annotated[Names, Field(default_factory=list, description="Rules: all of each source.")]
    tags: Annotated[Names, Field(default_factory=list, description="Rules: all that have each tag.")]
    patterns: Annotated[Names, Field(default_factory=list, description="Rules: all that are named like `pdf-*`.")]

    def rules(self) -> list[SetRule]:
        """Return the rules as the use cases take them."""
        return read_rules(self.sources, self.tags, self.patterns)


@routes("GET /agents", key="agents")
def list_agents(call: Call, window: Paging, skill: str | None = None) -> Page[manage.AgentView]:
    """List the agents by name. With `skill`, list only those that have it."""
    return manage.list_agents(call.workspace, call.actor, skill, window)


@routes("POST /agents", status_code=201)
def create_agent(call: Call, body: NewAgent) -> manage.AgentView:
    """Create an agent, as an editor or an admin. A subagent is added by its supervisor's editors."""
    return manage.create_agent(call.workspace, call.actor, **body.model_dump())


@routes("GET /agents/{name}")
def show_agent(call: AgentCall, name: str) -> sets.AgentWithSet:
    """Show an agent with its set. An agent's token can see only its own agent."""
    return sets.show_agent(call.workspace, call.actor, name)


@routes("PATCH /agents/{name}")
def edit_agent(call: Call, name: str, body: AgentChange) -> manage.AgentView:
    """Change an agent's settings. What is left out stays as it is."""
    return manage.edit_agent(call.workspace, call.actor, name, **body.model_dump())


@routes("DELETE /agents/{name}")
def delete_agent(call: Call, name: str, reason: Reason = None) -> manage.AgentView:
    """Delete an agent with its tokens, feeds, snapshots and notes."""
    return manage.delete_agent(call.workspace, call.actor, name, reason)


@routes("POST /agents/{name}/enable")
def enable_skills(call: Call, name: str, body: SetChange) -> sets.AgentWithSet:
    """Add all of the skills and rules to the set, or none. Naming a skill that nobody has approved approves it."""
    return sets.enable(call.workspace, call.actor, name, body.skills, body.reason, body.rules())


@routes("POST /agents/{name}/disable")
def disable_skills(call: Call, name: str, body: SetChange) -> sets.AgentWithSet:
    """Take skills and rules out of the set. Existing snapshots keep what they have."""
    return sets.disable(call.workspace, call.actor, name, body.skills, body.reason, body.rules())


@routes("GET /agents/{name}/tokens", key="tokens")
def list_agent_tokens(call: Call, name: str, window: Paging) -> Page[tokens.TokenView]:
    """List an agent's tokens for its editors, who may revoke them with `DELETE /tokens/{id}`."""
    return tokens.list_agent_tokens(call.workspace, call.actor, name, window)


@routes("POST /agents/{name}/tokens", status_code=201)
def create_agent_token(call: Call, name: str, body: AgentTokenRequest) -> tokens.NewToken:
    """Create a token that reads only this agent's set. It is shown only this once."""
    return tokens.create_agent_token(
        call.workspace, call.actor, name, body.name, body.read_only, body.expires, body.seat
    )
