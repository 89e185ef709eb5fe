"""Pages on which admins manage teams."""

from fastapi import APIRouter, Response

from skillpin.services.accounts import teams
from skillpin.services.core.access import require_admin
from skillpin.web.pages.core.visit import SignedIn

router = APIRouter()


@router.get("/teams")
def teams_page(visit: SignedIn) -> Response:
    """List the teams."""
    require_admin(visit.actor, "manage teams")
    return visit.render("accounts/teams.html", teams=teams.list_teams(visit.workspace, visit.actor, visit.window))


@router.post("/teams")
def create(visit: SignedIn) -> Response:
    """Create a team."""
    visit.on_refusal(teams_page)
    team = teams.create_team(visit.workspace, visit.actor, visit["name"], members=visit.list_field("members"))
    return visit.redirect("/teams", f"Created {team.owner}.")


@router.post("/teams/{name}/edit")
def edit(visit: SignedIn, name: str) -> Response:
    """Change a team's members and aliases."""
    visit.on_refusal(teams_page)
    joining = visit.list_field("add")
    leaving = visit.form.getlist("remove")
    team = teams.edit_team(visit.workspace, visit.actor, name, joining, leaving, visit["aliases"].split(","))
    return visit.redirect("/teams", f"Saved {team.owner}.")


@router.post("/teams/{name}/delete")
def delete(visit: SignedIn, name: str) -> Response:
    """Delete a team, and pass its skills on."""
    visit.on_refusal(teams_page)
    heir = visit["to"].strip()
    team = teams.delete_team(visit.workspace, visit.actor, name, heir)
    return visit.redirect("/teams", f"Deleted {team.owner}. Its skills and sources belong to {heir or 'the admins'}.")
