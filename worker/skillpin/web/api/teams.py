"""Routes for teams."""

from typing import Annotated

from pydantic import Field

from skillpin.services.accounts import teams
from skillpin.services.core.paging import Page
from skillpin.web.api.routing import Body, Call, Label, Paging, Routes

routes = Routes("Accounts")

Names = Annotated[tuple[Label, ...], Field(max_length=1000)]


class NewTeam(Body):
    """A team to create."""

    name: Label
    members: Names = ()
    aliases: Annotated[Names, Field(description="Its handles in CODEOWNERS files, such as @acme/platform.")] = ()


class TeamChange(Body):
    """The users who join and leave a team, and its new aliases."""

    add: Names = ()
    remove: Names = ()
    aliases: Annotated[Names | None, Field(description="Replaces the whole list.")] = None


@routes("GET /teams", key="teams")
def list_teams(call: Call, window: Paging) -> Page[teams.TeamView]:
    """List the teams by name."""
    return teams.list_teams(call.workspace, call.actor, window)


@routes("POST /teams", status_code=201)
def create_team(call: Call, body: NewTeam) -> teams.TeamView:
    """Create a team. It is written `@name` wherever an owner is."""
    return teams.create_team(call.workspace, call.actor, body.name, body.aliases, body.members)


@routes("PATCH /teams/{name}")
def edit_team(call: Call, name: str, body: TeamChange) -> teams.TeamView:
    """Change a team's members or aliases."""
    return teams.edit_team(call.workspace, call.actor, name, body.add, body.remove, body.aliases)


@routes("DELETE /teams/{name}")
def delete_team(call: Call, name: str, to: str | None = None) -> teams.TeamView:
    """Delete a team. Its skills and sources go to the owner `to`, or to the admins."""
    return teams.delete_team(call.workspace, call.actor, name, to)
