"""Commands for teams."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from skillpin.cli.context import Cli, Json, Yes, start
from skillpin.cli.output import formats

if TYPE_CHECKING:
    from skillpin.services.accounts.teams import TeamView

app = typer.Typer(help="Create teams, which own skills, sources and agents as @NAME.")

TeamName = Annotated[str, typer.Argument(metavar="TEAM", help="The team's name.")]
Users = Annotated[list[str], typer.Argument(metavar="USER...", help="The users' names.")]


@app.command()
def create(
    context: typer.Context,
    name: TeamName,
    alias: Annotated[
        list[str] | None, typer.Option(metavar="HANDLE", help="Its handle in CODEOWNERS files. May be repeated.")
    ] = None,
    json: Json = False,
) -> None:
    """Create a team."""
    from skillpin.services.accounts import teams

    cli = start(context, json)
    team = teams.create_team(cli.workspace, cli.actor, name, alias or ())
    if not cli.emit(team):
        cli.say("Created ", (team.owner, "bold"), ".")
        cli.hint("Give it members with", f"skillpin team add {team.name} USER")


@app.command("list")
def list_teams(context: typer.Context, json: Json = False) -> None:
    """List teams."""
    from skillpin.services.accounts import teams

    cli = start(context, json)
    found = teams.list_teams(cli.workspace, cli.actor)
    if cli.emit({"teams": found}):
        return
    if found:
        _print_table(cli, found)
    else:
        cli.hint("There is no team. Create one with", "skillpin team create NAME")


@app.command()
def add(context: typer.Context, name: TeamName, users: Users, json: Json = False) -> None:
    """Add users to a team."""
    from skillpin.services.accounts import teams

    cli = start(context, json)
    _print_team(cli, teams.edit_team(cli.workspace, cli.actor, name, add=users))


@app.command()
def remove(context: typer.Context, name: TeamName, users: Users, json: Json = False) -> None:
    """Take users out of a team."""
    from skillpin.services.accounts import teams

    cli = start(context, json)
    _print_team(cli, teams.edit_team(cli.workspace, cli.actor, name, remove=users))


@app.command("alias")
def set_aliases(
    context: typer.Context,
    name: TeamName,
    handles: Annotated[list[str], typer.Argument(metavar="HANDLE...", help='Such as @acme/platform. "" for none.')],
    json: Json = False,
) -> None:
    """Replace the handles that stand for a team in CODEOWNERS files."""
    from skillpin.services.accounts import teams

    cli = start(context, json)
    _print_team(cli, teams.edit_team(cli.workspace, cli.actor, name, aliases=handles))


@app.command()
def delete(
    context: typer.Context,
    name: TeamName,
    to: Annotated[str | None, typer.Option(metavar="OWNER", help="Who gets its skills. Default: the admins.")] = None,
    yes: Yes = False,
    json: Json = False,
) -> None:
    """Delete a team, with its destinations. Its members keep their accounts."""
    from skillpin.services.accounts import teams

    cli = start(context, json)
    cli.confirm(f"Delete the team {name}, and give its skills and sources to {formats.owner(to)}?", yes)
    team = teams.delete_team(cli.workspace, cli.actor, name, to)
    if not cli.emit(team):
        cli.say("Deleted ", (team.owner, "bold"), f". Its skills and sources belong to {formats.owner(to)}.")


def _print_team(cli: Cli, team: "TeamView") -> None:
    if not cli.emit(team):
        _print_table(cli, [team])


def _print_table(cli: Cli, teams: Sequence["TeamView"]) -> None:
    rows = [[team.owner, f"{team.skills:,}", ", ".join(team.aliases), ", ".join(team.members)] for team in teams]
    cli.table(("TEAM", "SKILLS", "ALIASES", "MEMBERS"), rows)
