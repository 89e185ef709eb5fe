"""Routes for users and their tokens."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import Query
from pydantic import Field

from skillpin.domain.common.roles import Role
from skillpin.services.accounts import invitations, tokens, users
from skillpin.services.admin import user_removal
from skillpin.services.core.paging import Page
from skillpin.web.api.routing import Body, Call, Id, Label, Paging, Routes

routes = Routes("Accounts")

Aliases = Annotated[tuple[Label, ...], Field(max_length=1000, description="Handles, addresses and names on forges.")]


@dataclass(frozen=True)
class Grants:
    """What a user made that would go on working without them."""

    grants: list[user_removal.Grant]


@dataclass(frozen=True)
class Me:
    """The person for whom a token acts."""

    name: str
    role: Role | None
    read_only: bool
    teams: list[str]


class AliasChange(Body):
    """A user's new aliases."""

    aliases: Aliases


class RoleChange(Body):
    """A user's new role."""

    role: Role


class NewUser(Body):
    """A user to invite."""

    name: Label
    role: Role = Role.MEMBER
    aliases: Aliases = ()


class TokenRequest(Body):
    """The name and limits of a new token."""

    name: Label = ""
    read_only: bool = False
    expires: Annotated[Label | None, Field(description="Such as 30d. Never later than the calling token.")] = None


@routes("GET /me")
def show_me(call: Call) -> Me:
    """Show the user for whom the token acts."""
    return Me(call.actor.name, call.actor.role, call.actor.read_only, sorted(call.actor.teams))


@routes("GET /users", key="users")
def list_users(call: Call, window: Paging) -> Page[users.UserView]:
    """List the users by name."""
    return users.list_users(call.workspace, call.actor, window)


@routes("POST /users", status_code=201)
def invite_user(call: Call, body: NewUser) -> invitations.Invited:
    """Add a user, and return the one-time link with which they set a password."""
    return invitations.invite(call.workspace, call.actor, body.name, body.role, body.aliases)


@routes("PATCH /users/{name}")
def set_role(call: Call, name: str, body: RoleChange) -> users.UserView:
    """Change a user's role. The last admin cannot be demoted."""
    return users.set_role(call.workspace, call.actor, name, body.role)


@routes("PUT /users/{name}/aliases")
def set_aliases(call: Call, name: str, body: AliasChange) -> users.UserView:
    """Replace the handles by which CODEOWNERS files and commits name a user."""
    return users.set_aliases(call.workspace, call.actor, name, body.aliases)


@routes("POST /users/{name}/reset")
def reset_password(call: Call, name: str) -> invitations.Invited:
    """Create a one-time link with which a user sets a new password."""
    return invitations.reset(call.workspace, call.actor, name)


@routes("GET /users/{name}/grants")
def list_grants(call: Call, name: str) -> Grants:
    """List the feeds, and the tokens of agents and runners, that a user made."""
    return Grants(user_removal.list_grants(call.workspace, call.actor, name))


@routes("DELETE /users/{name}")
def remove_user(
    call: Call,
    name: str,
    to: str | None = None,
    revoke: Annotated[list[str] | None, Query(description="The id of a grant to revoke, or `all`.")] = None,
) -> user_removal.RemovedUser:
    """Remove a user. Their skills and sources go to the user `to`, or to the admins."""
    return user_removal.remove_user(call.workspace, call.actor, name, to, revoke or ())


@routes("GET /tokens", key="tokens")
def list_tokens(call: Call, window: Paging, everyone: bool = False) -> Page[tokens.TokenView]:
    """List your own tokens. With `everyone`, which is for admins, list all tokens."""
    return tokens.list_tokens(call.workspace, call.actor, None if everyone else call.actor.name, window)


@routes("POST /tokens", status_code=201)
def create_token(call: Call, body: TokenRequest) -> tokens.NewToken:
    """Create a token for yourself. It is shown only this once."""
    return tokens.create_token(call.workspace, call.actor, call.actor.name, **body.model_dump())


@routes("DELETE /tokens/{id}")
def revoke_token(call: Call, id: Id) -> tokens.TokenView:
    """Revoke one of your own tokens or, as an admin, anyone's."""
    return tokens.revoke_token(call.workspace, call.actor, id)
