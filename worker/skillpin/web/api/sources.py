"""Routes for sources. A request that needs Git is queued as a job."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any

from fastapi import Query, Response
from pydantic import Field, create_model

from skillpin.domain.sync.jobs import JobKind
from skillpin.domain.sync.report import Report
from skillpin.services.core.paging import Page
from skillpin.services.credentials.store import login_or_key_from
from skillpin.services.jobs import pausing, requests, source_jobs, webhooks
from skillpin.services.jobs.rows import JobView
from skillpin.services.sources import code_owners, manage
from skillpin.services.sources.manage import SourceView, source_name
from skillpin.services.sources.options import Setting, SourceOptions, Texts, all_settings
from skillpin.web.api.routing import QUEUED, Body, Call, Digest, Id, Label, Paging, Reason, ReasonBody, Routes

routes = Routes("Sources")

_BOUNDED_TYPES: dict[Any, Any] = {str: Label, Texts: Annotated[tuple[Label, ...], Field(max_length=100)]}


@dataclass(frozen=True)
class SourceInFull(SourceView):
    """A source with its last complete report."""

    report: Report
    lost_on_disconnect: list[str]


def _field_for(setting: Setting) -> Any:
    value_type = _BOUNDED_TYPES.get(setting.type, setting.type)
    return value_type | None, Field(None, description=setting.help.text)


if TYPE_CHECKING:
    _Described = Body
else:
    _Described = create_model("Described", __base__=Body, **{each.name: _field_for(each) for each in all_settings()})


class SourceSettings(_Described):
    """The settings of a source. An empty text clears one."""

    restore: Annotated[bool, Field(description="Take back the settings that it had before a disconnect.")] = False
    token: Annotated[Label | None, Field(description="Stored encrypted, and never shown.")] = None
    username: Label | None = None
    ssh_key: Annotated[str | None, Field(max_length=20_000, description="A private deploy key, for SSH.")] = None

    def options(self) -> SourceOptions:
        """Return these settings as the use cases take them."""
        given = self.model_dump(exclude={"token", "username", "ssh_key", "dry_run"})
        return SourceOptions(**given, login=login_or_key_from(self.token, self.username, self.ssh_key))


class ShownOwners(Body):
    """The changes of owners that an admin has seen."""

    digest: Digest


class FirstLook(SourceSettings):
    """A repository to preview."""

    url: Label


class Connection(FirstLook):
    """A repository to connect."""

    commit: Annotated[Label | None, Field(description="The previewed commit. If the ref has moved on, it fails.")] = (
        None
    )


class SourceEdit(SourceSettings):
    """The settings of a source to change. What is left out stays as it is."""

    confirm_repository: bool = False
    with_sync: Annotated[bool, Field(description="Store the change only together with a sync that succeeds.")] = False
    dry_run: bool = False


class Sync(Body):
    """The options of a sync."""

    force: Annotated[bool, Field(description="Scan even if nothing is new.")] = False


class Import(Body):
    """The folder to import."""

    path: Label
    name: Annotated[Label | None, Field(description="Its name in the library, if not its own.")] = None
    digest: Digest | None = None


class WebhookSetUp(Body):
    """What to change about a source's webhook."""

    rotate: bool = False
    secret: Label | None = None
    register_with_forge: bool = False


@routes("POST /previews", **QUEUED)
def preview(call: Call, body: FirstLook) -> Response:
    """Report what connecting would import. Nothing is stored."""
    job = source_jobs.queue_preview_or_connect(call.workspace, call.actor, JobKind.PREVIEW, body.options())
    return call.queued(job)


@routes("POST /sources", **QUEUED)
def connect(call: Call, body: Connection) -> Response:
    """Connect a repository, and pin the skills that it has now."""
    job = source_jobs.queue_preview_or_connect(call.workspace, call.actor, JobKind.CONNECT, body.options())
    return call.queued(job)


@routes("GET /sources", key="sources")
def list_sources(
    call: Call, window: Paging, q: Annotated[str | None, Query(max_length=1000)] = None, failing: bool | None = None
) -> Page[SourceView]:
    """List the sources by name. `q` is a part of the name or the address."""
    return manage.list_sources(call.workspace, call.actor, q, failing, window)


@routes("GET /sources/{id}")
def show_source(call: Call, id: Id) -> SourceInFull:
    """Show a source with its last complete report."""
    view, report = manage.show_source(call.workspace, call.actor, source_name(call.workspace, call.actor, id))
    lost = manage.lost_on_disconnect(call.workspace, call.actor, view.name)
    return SourceInFull(**vars(view), report=report, lost_on_disconnect=lost)


@routes("PATCH /sources/{id}", response_model=SourceView, responses={202: {"model": JobView}})
def edit_source(call: Call, id: Id, body: SourceEdit) -> SourceView | Response:
    """Change a source's settings.

    A dry run, a new credential or a change to what is scanned is queued as a job (202). Anything else is done at
    once.
    """
    name = source_name(call.workspace, call.actor, id)
    result = source_jobs.edit_or_queue(call.workspace, call.actor, name, body.options(), body.dry_run)
    return call.queued(result) if isinstance(result, JobView) else result


@routes("DELETE /sources/{id}")
def disconnect(call: Call, id: Id, reason: Reason = None) -> manage.Disconnected:
    """Remove a source. Its skills stay pinned, as detached."""
    return manage.disconnect(call.workspace, call.actor, source_name(call.workspace, call.actor, id), reason)


@routes("POST /sources/{id}/sync", **QUEUED)
def sync(call: Call, id: Id, body: Sync | None = None) -> Response:
    """Look upstream now, and stage what changed. No pin moves."""
    name = source_name(call.workspace, call.actor, id)
    force = bool(body and body.force)
    (job,) = requests.queue_syncs(call.workspace, call.actor, [name], force)
    return call.queued(job)


@routes("POST /sources/{id}/pause")
def pause(call: Call, id: Id, body: ReasonBody | None = None) -> SourceView:
    """Stop syncing a source on its schedule and on webhooks."""
    name = source_name(call.workspace, call.actor, id)
    return pausing.set_paused(call.workspace, call.actor, name, True, body.reason if body else None)


@routes("POST /sources/{id}/resume")
def resume(call: Call, id: Id, body: ReasonBody | None = None) -> SourceView:
    """Resume a paused source. It is due at once."""
    name = source_name(call.workspace, call.actor, id)
    return pausing.set_paused(call.workspace, call.actor, name, False, body.reason if body else None)


@routes("POST /sources/{id}/import", **QUEUED)
def import_folder(call: Call, id: Id, body: Import) -> Response:
    """Bring in a deleted skill, or a colliding one under another name."""
    name = source_name(call.workspace, call.actor, id)
    return call.queued(source_jobs.queue_import(call.workspace, call.actor, name, body.path, body.name, body.digest))


@routes("POST /sources/{id}/webhook")
def set_webhook_up(call: Call, id: Id, body: WebhookSetUp | None = None) -> webhooks.WebhookView:
    """Return the address and secret of a source's webhook. The secret is created when first needed."""
    name = source_name(call.workspace, call.actor, id)
    body = body or WebhookSetUp()
    return webhooks.set_up(
        call.workspace, call.actor, name, rotate=body.rotate, secret=body.secret, register=body.register_with_forge
    )


@routes("GET /sources/{id}/codeowners")
def show_code_owners(call: Call, id: Id) -> code_owners.CodeOwnersView:
    """Show which owners the source's CODEOWNERS file would change, and its handles that match nobody."""
    return code_owners.show_code_owners(call.workspace, call.actor, source_name(call.workspace, call.actor, id))


@routes("POST /sources/{id}/codeowners")
def apply_code_owners(call: Call, id: Id, body: ShownOwners) -> code_owners.CodeOwnersView:
    """Make the changes that were shown. The answer is 409 `stale_review` if they differ by now."""
    name = source_name(call.workspace, call.actor, id)
    return code_owners.apply_code_owners(call.workspace, call.actor, name, body.digest)
