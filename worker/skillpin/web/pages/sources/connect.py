"""The form that connects a repository, and edits a source."""

from dataclasses import replace
from typing import Any

from fastapi import APIRouter, Response

from skillpin.domain.common.units import format_duration
from skillpin.domain.sources.address import Provider
from skillpin.domain.sources.first_import import FirstImport
from skillpin.domain.sources.former_settings import DEFAULT_INTERVAL
from skillpin.domain.sync.jobs import JobKind
from skillpin.errors import UsageError
from skillpin.services.accounts.users import user_names
from skillpin.services.credentials import store
from skillpin.services.credentials.store import login_or_key_from
from skillpin.services.jobs import source_jobs
from skillpin.services.jobs.rows import JobView
from skillpin.services.sources import manage
from skillpin.services.sources.manage import SourceView, source_name
from skillpin.services.sources.options import SourceOptions, parse_reviewers
from skillpin.web.api.routing import Id
from skillpin.web.pages.core.typed import is_changed
from skillpin.web.pages.core.visit import SignedIn, Visit

router = APIRouter()


@router.get("/connect")
def connect_page(visit: SignedIn) -> Response:
    """Show the empty form for a new source."""
    return _render_form(visit, None)


@router.post("/connect")
def connect(visit: SignedIn) -> Response:
    """Queue a preview. If the button below a preview was pressed, queue the connection instead."""
    visit.on_refusal(connect_page)
    kind = JobKind.CONNECT if "commit" in visit.form else JobKind.PREVIEW
    # An empty field asks for the default.
    given = {name: value for name, value in vars(_submitted_options(visit)).items() if value or name == "self_review"}
    options = replace(SourceOptions(**given), commit=visit["commit"] or None)
    if kind == JobKind.CONNECT and not options.host_key:
        options = replace(options, host_key=visit["previewed_host_key"] or None)
    job = source_jobs.queue_preview_or_connect(visit.workspace, visit.actor, kind, options)
    return visit.redirect_to_job(job)


@router.get("/sources/{id}/edit")
def edit_page(visit: SignedIn, id: Id) -> Response:
    """Show the form with a source's present settings."""
    name = source_name(visit.workspace, visit.actor, id)
    return _render_form(visit, manage.get_source(visit.workspace, visit.actor, name))


@router.post("/sources/{id}/edit")
def edit(visit: SignedIn, id: Id) -> Response:
    """Save a source's settings, or queue a job if the change needs a scan."""
    visit.on_refusal(edit_page, id)
    name = source_name(visit.workspace, visit.actor, id)
    source = manage.get_source(visit.workspace, visit.actor, name)
    options = _only_changes(visit, source, _submitted_options(visit))
    # The form sends every setting, but naming the address or the credential anew would mean a change.
    same: dict[str, Any] = {
        key: None for key in ("url", "credential") if getattr(options, key) == (getattr(source, key) or "")
    }
    if "url" not in same:
        # A new address may name a ref and a folder, which fields that were left as they were must not override.
        same |= {key: None for key in ("ref", "subpath") if getattr(options, key) == getattr(source, key)}
    options = replace(
        options,
        **same,
        confirm_repository=bool(visit["confirm_repository"]),
        reset=tuple(name for name in ("ref", "name", "interval") if name in visit.form and not visit[name].strip()),
        # Whether the repository can be read without its token is found out before the token is deleted.
        with_sync=bool(source.credential) and options.credential == "",
    )
    result = source_jobs.edit_or_queue(
        visit.workspace, visit.actor, source.name, options, bool(visit["dry_run"]), yielding=True
    )
    return visit.redirect_to_job(result) if isinstance(result, JobView) else visit.redirect(f"/sources/{id}", "Saved.")


def _render_form(visit: Visit, source: SourceView | None) -> Response:
    stored = [credential.name for credential in store.list_credentials(visit.workspace, visit.actor)]
    render = visit.render_for_editing if source else visit.render
    return render(
        "sources/connect.html", source=source, credentials=stored, owners=user_names(visit.workspace, visit.actor)
    )


def _submitted_options(visit: Visit) -> SourceOptions:
    text = {name: visit[name].strip() for name in visit.form}
    include = tuple(line.strip() for line in visit["include"].splitlines())
    exclude = tuple(line.strip() for line in visit["exclude"].splitlines())
    login = login_or_key_from(visit["token"], text.get("username"), visit["ssh_key"])
    options = SourceOptions(
        url=text.get("url"),
        ref=text.get("ref") or None,
        release=text.get("release"),
        tag_prefix=text.get("tag_prefix"),
        prereleases=bool(visit["prereleases"]),
        subpath=text.get("subpath"),
        prefix=text.get("prefix"),
        name=text.get("name") or None,
        provider=next((provider for provider in Provider if provider == visit["provider"]), None),
        base_url=text.get("base_url"),
        include=include,
        exclude=exclude,
        allow_large=bool(visit["allow_large"]),
        interval=text.get("interval") or None,
        required_checks=tuple(visit.list_field("required_checks")),
        cooldown=text.get("cooldown"),
        reviewers=parse_reviewers(text.get("reviewers") or 1),
        danger_reviewers=parse_reviewers(text.get("danger_reviewers") or 1),
        self_review=text.get("self_review") != "no",
        first_import=_first_import(text.get("first_import")),
        owner=text.get("owner"),
        codeowners=bool(visit["codeowners"]),
        host_key=text.get("host_key"),
        login=login,
        credential=None if login else text.get("credential"),
    )
    return _restoring(options) if visit["restore"] else options


def _first_import(chosen: str | None) -> FirstImport | None:
    try:
        return FirstImport(chosen) if chosen else None
    except ValueError:
        raise UsageError(f"The first import must be one of: {', '.join(FirstImport)}.") from None


def _only_changes(visit: Visit, source: SourceView, options: SourceOptions) -> SourceOptions:
    """Leave out the settings that the person did not touch, since a colleague may change them while a job waits."""
    untouched: dict[str, Any] = {name: None for name in vars(options) if not is_changed(visit.form, name)}
    for checkbox in ("allow_large", "codeowners", "prereleases"):
        if getattr(options, checkbox) == getattr(source, checkbox):
            untouched[checkbox] = None
    return replace(options, **untouched)


def _restoring(options: SourceOptions) -> SourceOptions:
    """Ask for the former settings in place of the fields that are empty or at their default."""
    return replace(
        options,
        restore=True,
        prefix=options.prefix or None,
        include=options.include or None,
        exclude=options.exclude or None,
        allow_large=options.allow_large or None,
        interval=None if options.interval == format_duration(DEFAULT_INTERVAL) else options.interval,
        required_checks=options.required_checks or None,
        cooldown=options.cooldown or None,
        reviewers=None if options.reviewers == 1 else options.reviewers,
        danger_reviewers=None if options.danger_reviewers == 1 else options.danger_reviewers,
        self_review=None if options.self_review else False,
        first_import=None if options.first_import == FirstImport.DANGERS else options.first_import,
        owner=options.owner or None,
        codeowners=options.codeowners or None,
    )
