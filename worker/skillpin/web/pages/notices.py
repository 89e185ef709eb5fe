"""Pages for notices and their destinations."""

from fastapi import APIRouter, Response

from skillpin.domain.common.notices import DestinationKind, Frequency
from skillpin.domain.common.units import counted
from skillpin.errors import UsageError
from skillpin.services.accounts.users import user_names
from skillpin.services.notices import destinations
from skillpin.services.review.deferrals.periodic_summaries import set_frequency
from skillpin.web.api.routing import Id
from skillpin.web.pages.accounts.account import account_page
from skillpin.web.pages.core.visit import SignedIn

router = APIRouter()


@router.get("/notices")
def notices_page(visit: SignedIn) -> Response:
    """List the destinations and the latest notices."""
    return visit.render(
        "notices/notices.html",
        destinations=destinations.list_destinations(visit.workspace, visit.actor),
        notices=destinations.list_notices(visit.workspace, visit.actor, window=visit.window),
        users=user_names(visit.workspace, visit.actor),
        has_links=bool(visit.workspace.settings.public_url),
    )


@router.post("/destinations")
def store(visit: SignedIn) -> Response:
    """Add a destination. A webhook's new signing secret is shown once."""
    visit.on_refusal(notices_page)
    kind = DestinationKind.WEBHOOK if visit["kind"] == DestinationKind.WEBHOOK else DestinationKind.APPRISE
    view = destinations.set_destination(
        visit.workspace, visit.actor, visit["name"], kind, visit["url"], visit["owner"], only_new=True
    )
    if view.secret:
        return visit.show_secret(
            "/notices", "Signing secret", view.secret, f"Give this to the receiver of {view.name}."
        )
    return visit.redirect("/notices", f"Stored {view.name}.")


@router.post("/destinations/{id}/frequency")
def choose_frequency(visit: SignedIn, id: Id) -> Response:
    """Choose how often a destination hears of what waits. Its owner does that on their account's page."""
    is_own = visit["back"] == "/account"
    visit.on_refusal(account_page if is_own else notices_page)
    name = destinations.destination_name(visit.workspace, visit.actor, id)
    if visit["frequency"] not in list(Frequency):
        raise UsageError("Choose a notice for each sync, a daily summary or a weekly one.")
    frequency = Frequency(visit["frequency"])
    set_frequency(visit.workspace, visit.actor, name, frequency)
    gets = "a notice for each sync" if frequency == Frequency.EACH else f"a {frequency} summary"
    return visit.redirect("/account" if is_own else "/notices", f"{name} gets {gets}.")


@router.post("/destinations/{id}/acts")
def choose_acts(visit: SignedIn, id: Id) -> Response:
    """Choose the acts that a destination hears of. Its owner does that on their account's page."""
    is_own = visit["back"] == "/account"
    visit.on_refusal(account_page if is_own else notices_page)
    name = destinations.destination_name(visit.workspace, visit.actor, id)
    view = destinations.set_acts(visit.workspace, visit.actor, name, visit.form.getlist("act"))
    return visit.redirect("/account" if is_own else "/notices", f"{name} hears of: {', '.join(view.acts) or 'no act'}.")


@router.post("/destinations/{id}/test")
def send_test_notice(visit: SignedIn, id: Id) -> Response:
    """Send a test notice to a destination now."""
    visit.on_refusal(notices_page)
    name = destinations.destination_name(visit.workspace, visit.actor, id)
    view = destinations.try_destination(visit.workspace, visit.actor, name)
    return visit.redirect("/notices", f"{view.name} took the test notice.")


@router.post("/destinations/{id}/retry")
def retry(visit: SignedIn, id: Id) -> Response:
    """Make a destination's waiting and failed notices due at once."""
    visit.on_refusal(notices_page)
    name = destinations.destination_name(visit.workspace, visit.actor, id)
    view = destinations.retry_destination(visit.workspace, visit.actor, name)
    return visit.redirect("/notices", f"{view.name} has {counted(view.waiting, 'notice')} due.")


@router.post("/destinations/{id}/remove")
def remove(visit: SignedIn, id: Id) -> Response:
    """Remove a destination and its notices."""
    visit.on_refusal(notices_page)
    name = destinations.destination_name(visit.workspace, visit.actor, id)
    view = destinations.remove_destination(visit.workspace, visit.actor, name)
    return visit.redirect("/notices", f"Removed {view.name}.")
