"""Pages for the credentials of private repositories."""

from fastapi import APIRouter, Response

from skillpin.errors import UsageError
from skillpin.services.credentials import store
from skillpin.services.sync import forge_details
from skillpin.web.api.routing import Id
from skillpin.web.pages.core.visit import SignedIn, Visit

router = APIRouter()


@router.get("/credentials")
def credentials_page(visit: SignedIn) -> Response:
    """List the credentials, without their secrets."""
    found = store.list_credentials(visit.workspace, visit.actor, visit.window)
    return visit.render("credentials/credentials.html", credentials=found)


@router.post("/credentials")
def add(visit: SignedIn) -> Response:
    """Store a new credential."""
    visit.on_refusal(credentials_page)
    secret = _submitted_secret(visit)
    view = store.add_credential(visit.workspace, visit.actor, visit["name"].strip(), secret, visit["host"].strip())
    return visit.redirect("/credentials", f"Stored {view.name}.")


@router.post("/credentials/{id}/replace")
def replace(visit: SignedIn, id: Id) -> Response:
    """Replace a credential's secret."""
    visit.on_refusal(credentials_page)
    name = store.credential_name(visit.workspace, visit.actor, id)
    view = store.set_credential(visit.workspace, visit.actor, name, _submitted_secret(visit), None)
    return visit.redirect("/credentials", f"Stored {view.name}.")


@router.post("/credentials/{id}/check")
def check(visit: SignedIn, id: Id) -> Response:
    """Ask a credential's host whether it still accepts it."""
    visit.on_refusal(credentials_page)
    name = store.credential_name(visit.workspace, visit.actor, id)
    view = forge_details.check_credential(visit.workspace, visit.actor, name)
    return visit.redirect("/credentials", f"{view.host} accepts {view.name}.")


@router.post("/credentials/{id}/remove")
def remove(visit: SignedIn, id: Id) -> Response:
    """Remove a credential that no source uses."""
    visit.on_refusal(credentials_page)
    name = store.credential_name(visit.workspace, visit.actor, id)
    view = store.remove_credential(visit.workspace, visit.actor, name)
    return visit.redirect("/credentials", f"Removed {view.name}.")


def _submitted_secret(visit: Visit) -> store.Secret:
    given = {field: visit[field].strip() for field in ("token", "username", "app_id", "private_key", "ssh_key")}
    number = visit["installation_id"].strip() or "0"
    if not (number.isascii() and number.isdigit() and len(number) < 16):
        raise UsageError("The installation's id is a number. It ends the address of the installation's page.")
    return store.secret_from(**given, installation_id=int(number), generate_ssh_key=bool(visit["generate_ssh_key"]))
