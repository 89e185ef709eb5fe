"""Managing users."""

from fastapi import APIRouter, Response

from skillpin.domain.common.roles import Role
from skillpin.errors import UsageError
from skillpin.services.accounts import invitations, users
from skillpin.web.pages.core.visit import SignedIn, Visit

router = APIRouter()


@router.get("/users")
def users_page(visit: SignedIn) -> Response:
    return _users(visit, None)


@router.post("/users")
def invite(visit: SignedIn) -> Response:
    visit.on_refusal(users_page)
    return _users(visit, invitations.invite(visit.workspace, visit.actor, visit["name"], _role(visit)))


@router.post("/users/{name}/reset")
def reset(visit: SignedIn, name: str) -> Response:
    visit.on_refusal(users_page)
    return _users(visit, invitations.reset(visit.workspace, visit.actor, name))


@router.post("/users/{name}/role")
def set_role(visit: SignedIn, name: str) -> Response:
    visit.on_refusal(users_page)
    user = users.set_role(visit.workspace, visit.actor, name, _role(visit))
    return visit.redirect(
        "/" if user.name == visit.actor.name else "/users", f"The role of {user.name} is {user.role}."
    )


@router.post("/users/{name}/remove")
def remove(visit: SignedIn, name: str) -> Response:
    visit.on_refusal(users_page)
    user = users.remove_user(visit.workspace, visit.actor, name, visit["to"].strip())
    return visit.redirect(
        "/users", f"Removed {user.name}. Their skills belong to {visit['to'].strip() or 'the admins'}."
    )


def _users(visit: Visit, invited: invitations.Invited | None) -> Response:
    return visit.render(
        "accounts/users.html", users=users.list_users(visit.workspace, visit.actor, visit.window), invited=invited
    )


def _role(visit: Visit) -> Role:
    try:
        return Role(visit["role"])
    except ValueError:
        raise UsageError(f"Choose a role: {', '.join(Role)}.") from None
