"""Commands for users and their API tokens."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer

from skillpin.cli.context import Cli, Json, Yes, start
from skillpin.cli.output import formats
from skillpin.domain.common.roles import Role
from skillpin.errors import UsageError

if TYPE_CHECKING:
    from skillpin.services.accounts.invitations import Invited
    from skillpin.services.accounts.tokens import TokenView
    from skillpin.services.accounts.users import UserView
    from skillpin.services.admin.user_removal import Grant

user = typer.Typer(help="Add, list and remove the people who use the app and the API.")
token = typer.Typer(help="Create, list and revoke API tokens.")

UserName = Annotated[str, typer.Argument(metavar="USER", help="The user's name.")]


@user.command("add")
def add_user(
    context: typer.Context,
    name: UserName,
    role: Annotated[Role, typer.Option(help="What they may do, beyond their own skills.")] = Role.MEMBER,
    alias: Annotated[
        list[str] | None, typer.Option(metavar="HANDLE", help="Their handle or address on a forge. May be repeated.")
    ] = None,
    json: Json = False,
) -> None:
    """Add a user, and print the one-time link with which they set a password."""
    from skillpin.services.accounts.invitations import invite

    cli = start(context, json)
    _print_link(cli, invite(cli.workspace, cli.actor, name, role, alias or ()))


@user.command("list")
def list_users(context: typer.Context, json: Json = False) -> None:
    """List users."""
    from skillpin.services.accounts import users

    cli = start(context, json)
    _print_users(cli, users.list_users(cli.workspace, cli.actor))


@user.command("role")
def set_role(
    context: typer.Context, name: UserName, role: Annotated[Role, typer.Argument()], json: Json = False
) -> None:
    """Change a user's role."""
    from skillpin.services.accounts import users

    cli = start(context, json)
    _print_users(cli, [users.set_role(cli.workspace, cli.actor, name, role)])


@user.command("alias")
def set_aliases(
    context: typer.Context,
    name: UserName,
    handles: Annotated[list[str], typer.Argument(metavar="HANDLE...", help='Such as @olive. "" for none.')],
    json: Json = False,
) -> None:
    """Replace the handles, addresses and names by which CODEOWNERS files and commits name a user."""
    from skillpin.services.accounts import users

    cli = start(context, json)
    view = users.set_aliases(cli.workspace, cli.actor, name, handles)
    if not cli.emit({"users": [view]}):
        cli.say("The aliases of ", (view.name, "bold"), f": {', '.join(view.aliases) or 'none'}.")


@user.command()
def reset(context: typer.Context, name: UserName, json: Json = False) -> None:
    """Print a one-time link with which a user sets a new password."""
    from skillpin.services.accounts import invitations

    cli = start(context, json)
    _print_link(cli, invitations.reset(cli.workspace, cli.actor, name))


@user.command("remove")
def remove_user(
    context: typer.Context,
    name: UserName,
    to: Annotated[str | None, typer.Option(metavar="USER", help="Who gets their skills. Default: the admins.")] = None,
    revoke: Annotated[
        list[str] | None,
        typer.Option(metavar="all|ID", help="Revoke feeds and tokens that they made, such as feed:3. May be repeated."),
    ] = None,
    yes: Yes = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only list the feeds and tokens that they made.")] = False,
    json: Json = False,
) -> None:
    """Remove a user, with their own tokens and sign-ins."""
    from skillpin.services.admin import user_removal

    cli = start(context, json)
    grants = user_removal.list_grants(cli.workspace, cli.actor, name)
    if dry_run:
        if not cli.emit({"grants": grants}):
            _print_grants(cli, f"{name} made these:" if grants else f"{name} made no feed or token for others.", grants)
        return
    question = f"Remove {name}, and give their skills to {formats.owner(to)}?"
    if grants:
        made = ", ".join(f"{grant.id} for {grant.serves}" for grant in grants)
        question = f"{name} made {made}. To be revoked: {', '.join(revoke or ['none'])}. {question}"
    cli.confirm(question, yes)
    removed = user_removal.remove_user(cli.workspace, cli.actor, name, to, revoke or ())
    if cli.emit({"users": [removed]}):
        return
    cli.say("Removed ", (removed.name, "bold"), f". Their skills belong to {formats.owner(to)}.")
    if removed.revoked:
        _print_grants(cli, "These are revoked:", removed.revoked)
    if removed.kept:
        _print_grants(cli, "They made these, which still work:", removed.kept)
        cli.say("Revoke one with `skillpin feed revoke NUMBER` or `skillpin token revoke NUMBER`.")


def _print_grants(cli: Cli, heading: str, grants: Sequence["Grant"]) -> None:
    cli.say(heading)
    if grants:
        cli.table(("Id", "Name", "For"), [[grant.id, grant.name, grant.serves] for grant in grants])


@token.command("create")
def create_token(
    context: typer.Context,
    owner: Annotated[str | None, typer.Argument(metavar="[USER]", help="The user's name.")] = None,
    agent: Annotated[str | None, typer.Option(help="For this agent instead: it reads only the agent's set.")] = None,
    seat: Annotated[
        str | None, typer.Option(help="With --agent: it keeps notes in this seat, such as a customer.")
    ] = None,
    check: Annotated[str | None, typer.Option(help="For this check's runner instead.")] = None,
    name: Annotated[str, typer.Option(help="What it is for.")] = "",
    read_only: Annotated[bool, typer.Option("--read-only", help="It changes nothing.")] = False,
    expires: Annotated[str | None, typer.Option(metavar="30d", help="Default: never.")] = None,
    json: Json = False,
) -> None:
    """Create a token that acts as a user, an agent or a check's runner. It is shown only this once."""
    from skillpin.services.accounts import tokens

    cli = start(context, json)
    if seat is not None and not agent:
        raise UsageError("A seat belongs to an agent. Give --agent too.")
    creators: list[tuple[str | None, Callable[..., tokens.NewToken]]] = [
        (owner, tokens.create_token),
        (agent, partial(tokens.create_agent_token, seat=seat)),
        (check, tokens.create_runner_token),
    ]
    chosen = [(holder, create) for holder, create in creators if holder]
    if len(chosen) != 1:
        raise UsageError("Give one of USER, --agent and --check.")
    ((holder, create),) = chosen
    created = create(cli.workspace, cli.actor, holder, name, read_only, expires)
    if not cli.emit(created):
        cli.say(created.token)
        cli.hint("It is not shown again. Send it as `Authorization: Bearer`.")


@token.command("list")
def list_tokens(
    context: typer.Context,
    owner: Annotated[str | None, typer.Argument(metavar="[USER]", help="Default: everyone's.")] = None,
    json: Json = False,
) -> None:
    """List tokens."""
    from skillpin.services.accounts import tokens

    cli = start(context, json)
    _print_tokens(cli, tokens.list_tokens(cli.workspace, cli.actor, owner))


@token.command("revoke")
def revoke_token(
    context: typer.Context,
    number: Annotated[int, typer.Argument(metavar="ID", min=0, max=2**62, help="From `token list`.")],
    json: Json = False,
) -> None:
    """End a token at once."""
    from skillpin.services.accounts import tokens

    cli = start(context, json)
    view = tokens.revoke_token(cli.workspace, cli.actor, number)
    if not cli.emit({"tokens": [view]}):
        cli.say("Revoked ", (view.name, "bold"), ".")


def _print_link(cli: Cli, invited: "Invited") -> None:
    if not cli.emit(invited):
        cli.say(formats.address(cli.settings, invited.link.path))
        until = formats.local_time(invited.link.expires_at)
        purpose = "lets them into their account" if cli.settings.oidc_issuer else "sets their password"
        cli.hint(f"Give this link to {invited.user.name}. It {purpose} once, until {until}.")


def _print_users(cli: Cli, views: Sequence["UserView"]) -> None:
    if cli.emit({"users": views}):
        return
    rows = [[view.name, view.role, f"{view.skills:,}", _password_state(view)] for view in views]
    if rows:
        cli.table(("USER", "ROLE", "SKILLS", "PASSWORD"), rows)
    else:
        cli.hint("There is no user. Add one with", "skillpin user add NAME --role admin")


def _password_state(view: "UserView") -> str:
    if view.single_sign_on:
        return "single sign-on"
    return "set" if view.has_password else "not set"


def _print_tokens(cli: Cli, views: Sequence["TokenView"]) -> None:
    if cli.emit({"tokens": views}):
        return
    rows = [
        [
            str(view.id),
            view.holder,
            view.powers,
            formats.expiry(view.expires_at),
            formats.relative_time(view.used_at),
            view.name,
        ]
        for view in views
    ]
    if rows:
        cli.table(("ID", "FOR", "MAY", "EXPIRES", "USED", "NAME"), rows)
    else:
        cli.hint("There is no token. Make one with", "skillpin token create USER")
