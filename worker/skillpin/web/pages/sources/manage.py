"""Pages that list sources, and sync, pause and disconnect them."""

from contextlib import suppress

from fastapi import APIRouter, Response

from skillpin.domain.common import remedies
from skillpin.domain.common.units import counted
from skillpin.errors import Refusal
from skillpin.services.core.access import require_admin
from skillpin.services.core.lookup import names_beginning
from skillpin.services.core.paging import Window
from skillpin.services.jobs import pausing, requests, source_jobs, watching, webhooks
from skillpin.services.jobs.rows import JobView
from skillpin.services.sources import code_owners, manage
from skillpin.services.sources.folders import list_folders
from skillpin.services.sources.manage import source_name
from skillpin.services.sources.options import SourceOptions
from skillpin.web.api.routing import Id
from skillpin.web.pages.core.visit import PAGE_SIZE, SignedIn
from skillpin.web.pages.sources.reports import first_row

router = APIRouter()

_RECENT = Window(10)


@router.get("/sources")
def sources_page(visit: SignedIn, q: str = "", failing: str = "", name: str = "") -> Response:
    """List the sources that match the filters. With `name`, go to that source's own page."""
    if name:
        source = manage.get_source(visit.workspace, visit.actor, name)
        return visit.redirect(f"/sources/{source.id}")
    found = manage.list_sources(visit.workspace, visit.actor, q[:1000], bool(failing) or None, visit.window)
    return visit.render("sources/sources.html", sources=found, filtered=bool(q or failing))


@router.get("/sources/{id}")
def source_page(visit: SignedIn, id: Id) -> Response:
    """Show a source with its folders as they stand now and, to admins, its latest jobs."""
    source = manage.get_source(visit.workspace, visit.actor, source_name(visit.workspace, visit.actor, id))
    state = visit.query.get("state") or None
    listing = list_folders(visit.workspace, visit.actor, source.name, state, first_row(visit), PAGE_SIZE)
    jobs = watching.list_jobs(visit.workspace, visit.actor, source.name, None, _RECENT) if visit.actor.is_admin else []
    lost = manage.lost_on_disconnect(visit.workspace, visit.actor, source.name)
    owners = None
    if source.codeowners and visit.actor.is_admin:
        with suppress(Refusal):  # No sync has read the file yet.
            owners = code_owners.show_code_owners(visit.workspace, visit.actor, source.name)
    return visit.render("sources/source.html", source=source, lost=lost, listing=listing, jobs=jobs, code_owners=owners)


@router.post("/sources/{id}/sync")
def sync(visit: SignedIn, id: Id) -> Response:
    """Queue a sync of the source."""
    visit.on_refusal(source_page, id)
    name = source_name(visit.workspace, visit.actor, id)
    (job,) = requests.queue_syncs(visit.workspace, visit.actor, [name])
    return visit.redirect_to_job(job)


@router.post("/sources/{id}/pause")
def pause(visit: SignedIn, id: Id) -> Response:
    """Pause or resume the source's schedule and webhooks."""
    visit.on_refusal(source_page, id)
    name = source_name(visit.workspace, visit.actor, id)
    source = pausing.set_paused(visit.workspace, visit.actor, name, not visit["resume"])
    return visit.redirect(f"/sources/{id}", f"{source.name} is {'paused' if source.paused else 'no longer paused'}.")


@router.post("/sources/{id}/disconnect")
def disconnect(visit: SignedIn, id: Id) -> Response:
    """Remove the source. Its skills stay pinned."""
    visit.on_refusal(source_page, id)
    name = source_name(visit.workspace, visit.actor, id)
    source = manage.disconnect(visit.workspace, visit.actor, name, visit.reason)
    return visit.redirect("/sources", f"Disconnected {source.name}. Its skills stay pinned, as detached.")


@router.post("/sources/{id}/prefix")
def set_prefix(visit: SignedIn, id: Id) -> Response:
    """Queue the edit that puts a prefix before the names of the source's skills."""
    visit.on_refusal(source_page, id)
    name = source_name(visit.workspace, visit.actor, id)
    options = SourceOptions(prefix=visit["prefix"])
    result = source_jobs.edit_or_queue(visit.workspace, visit.actor, name, options, yielding=True)
    if isinstance(result, JobView):
        return visit.redirect_to_job(result)
    return visit.redirect(f"/sources/{id}", "It has that prefix already.")


@router.get("/sources/{id}/import")
def import_page(visit: SignedIn, id: Id) -> Response:
    """Show a refused import's form on a page of its own, since its dialog may be on any page of a long list."""
    require_admin(visit.actor, "import a skill")
    if not visit.error:
        return visit.redirect(f"/sources/{id}")
    return visit.render("sources/import.html", source_id=id, source=source_name(visit.workspace, visit.actor, id))


@router.post("/sources/{id}/import")
def import_folder(visit: SignedIn, id: Id) -> Response:
    """Queue the import of a folder whose skill was deleted, or whose name collides."""
    require_admin(visit.actor, "import a skill")
    source = source_name(visit.workspace, visit.actor, id)
    visit.on_refusal(import_page, id)
    name = visit["name"].strip()
    if name in names_beginning(visit.workspace, visit.actor, "skill", name):
        raise Refusal("name_taken", f"A skill is named {name} already.", remedies.IMPORT_UNDER_OTHER_NAME)
    job = source_jobs.queue_import(visit.workspace, visit.actor, source, visit["path"], name, visit["digest"])
    return visit.redirect_to_job(job)


@router.get("/sources/{id}/webhook")
def webhook_page(visit: SignedIn, id: Id) -> Response:
    """Show the address and the secret of the source's webhook. Without one, go to the source's page."""
    source = manage.get_source(visit.workspace, visit.actor, source_name(visit.workspace, visit.actor, id))
    hook = webhooks.get_webhook(visit.workspace, visit.actor, source.name)
    if not hook:
        return visit.redirect(f"/sources/{id}")
    return visit.render("sources/webhook.html", source=source, hook=hook)


@router.post("/sources/{id}/webhook")
def set_up_webhook(visit: SignedIn, id: Id) -> Response:
    """Give the source a webhook if it has none. The form may ask to replace its secret, or to register it."""
    act = visit["act"]
    visit.on_refusal(webhook_page if act == "rotate" else source_page, id)
    name = source_name(visit.workspace, visit.actor, id)
    webhooks.set_up(visit.workspace, visit.actor, name, rotate=act == "rotate", register=act == "register")
    flashes = {"rotate": "The secret is replaced.", "register": "The forge now sends pushes here."}
    return visit.redirect(f"/sources/{id}/webhook", flashes.get(act, ""))


@router.get("/sources/{id}/codeowners")
def code_owners_page(visit: SignedIn, id: Id) -> Response:
    """Show the file, the owners that it would change, and its handles that match nobody."""
    view = code_owners.show_code_owners(visit.workspace, visit.actor, source_name(visit.workspace, visit.actor, id))
    return visit.render("sources/code_owners.html", source_id=id, file=view)


@router.post("/sources/{id}/codeowners")
def apply_code_owners(visit: SignedIn, id: Id) -> Response:
    """Make the changes that the page showed."""
    visit.on_refusal(code_owners_page, id)
    name = source_name(visit.workspace, visit.actor, id)
    view = code_owners.apply_code_owners(visit.workspace, visit.actor, name, visit["digest"])
    return visit.redirect(f"/sources/{id}/codeowners", f"Applied. {counted(len(view.changes), 'skill')} changed owner.")
