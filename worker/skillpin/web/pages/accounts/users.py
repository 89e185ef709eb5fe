"""Pages on which admins manage users."""

from fastapi import APIRouter, Response

from skillpin.domain.common.roles import Role
from skillpin.errors import UsageError
from skillpin.services.accounts import invitations, users
from skillpin.services.accounts.confirmation import is_recent
from skillpin.services.admin import user_removal
from skillpin.web.pages.core.visit import SignedIn, Visit

router = APIRouter()


@router.get("/users")
def users_page(visit: SignedIn) -> Response:
    """List the users."""
    page = users.list_users(visit.workspace, visit.actor, visit.window)
    grants = user_removal.grants_by_user(visit.workspace, visit.actor, [user.name for user in page])
    lapsed = [user for user in page if not is_recent(visit.workspace.settings, user.confirmed_at)]
    return visit.render("accounts/users.html", users=page, grants=grants, lapsed=lapsed)


@router.post("/users")
def invite(visit: SignedIn) -> Response:
    """Add a user, and show the one-time link with which they set a password."""
    visit.on_refusal(users_page)
    invited = invitations.invite(visit.workspace, visit.actor, visit["name"], _submitted_role(visit))
    return _show_link(visit, invited)


@router.post("/users/{name}/reset")
def reset(visit: SignedIn, name: str) -> Response:
    """Show a one-time link with which a user sets a new password."""
    visit.on_refusal(users_page)
    return _show_link(visit, invitations.reset(visit.workspace, visit.actor, name))


@router.post("/users/{name}/role")
def set_role(visit: SignedIn, name: str) -> Response:
    """Change a user's role."""
    visit.on_refusal(users_page)
    user = users.set_role(visit.workspace, visit.actor, name, _submitted_role(visit))
    return visit.redirect(
        "/" if user.name == visit.actor.name else "/users", f"The role of {user.name} is {user.role}."
    )


@router.post("/users/{name}/aliases")
def set_aliases(visit: SignedIn, name: str) -> Response:
    """Replace a user's aliases."""
    visit.on_refusal(users_page)
    user = users.set_aliases(visit.workspace, visit.actor, name, visit["aliases"].split(","))
    return visit.redirect("/users", f"The aliases of {user.name}: {', '.join(user.aliases) or 'none'}.")


@router.post("/users/{name}/remove")
def remove(visit: SignedIn, name: str) -> Response:
    """Remove a user, pass their skills on, and revoke the ticked feeds and tokens that they made."""
    visit.on_refusal(users_page)
    new_owner = visit["to"].strip()
    user = user_removal.remove_user(visit.workspace, visit.actor, name, new_owner, visit.form.getlist("revoke"))
    message = f"Removed {user.name}. Their skills and sources belong to {new_owner or 'the admins'}."
    if user.revoked or user.kept:
        message += f" Feeds and tokens that they made: {len(user.revoked)} revoked, {len(user.kept)} still working."
    return visit.redirect("/users", message)


def _show_link(visit: Visit, invited: invitations.Invited) -> Response:
    expiry = f"{invited.link.expires_at:%Y-%m-%d %H:%M} UTC"
    purpose = "lets them into their account" if visit.workspace.settings.oidc_issuer else "sets their password"
    advice = f"Give this link to {invited.user.name}. It {purpose}, works once and expires at {expiry}."
    return visit.show_secret("/users", "One-time link", visit.base_url + invited.link.path, advice)


def _submitted_role(visit: Visit) -> Role:
    try:
        return Role(visit["role"])
    except ValueError:
        raise UsageError(f"Choose a role: {', '.join(Role)}.") from None
