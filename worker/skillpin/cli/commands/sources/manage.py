"""Commands that connect, sync, list, edit and disconnect sources."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Any

import typer

from skillpin.cli.commands.jobs import Queue, Wait, dispatch_jobs
from skillpin.cli.context import Cli, Json, Reason, SourceName, Yes, complete_source, start
from skillpin.cli.output import formats
from skillpin.cli.output.reports import print_first_import, print_report
from skillpin.cli.output.sources import print_source, print_sources
from skillpin.cli.secret_input import PANEL
from skillpin.cli.source_flags import source_options, with_source_flags
from skillpin.domain.common.names import suggested_prefix
from skillpin.domain.common.units import counted
from skillpin.domain.sources.feed_address import WHY_GONE, is_from_feed
from skillpin.domain.sync.jobs import JobKind
from skillpin.domain.sync.report import Outcome, Report
from skillpin.errors import UsageError

if TYPE_CHECKING:
    from skillpin.services.sources.manage import SourceView

app = typer.Typer()

Url = Annotated[str, typer.Argument(help="The repository: its address, a browser address, OWNER/REPO or ./FOLDER.")]
Strict = Annotated[bool, typer.Option("--strict", help="Exit with 1 if a skill is invalid or collides.")]
Everything = Annotated[bool, typer.Option("--all", help="List every folder, also unchanged and ignored ones.")]


@with_source_flags
def _preview_or_connect(
    context: typer.Context,
    url: Url,
    *,
    queue: Queue = False,
    wait: Wait = False,
    strict: Strict = False,
    everything: Everything = False,
    json: Json = False,
    **flags: Any,
) -> None:
    """Run `preview` or `connect`. They take the same flags, so that one can be repeated as the other."""
    from skillpin.services.sources.connect import connect, preview

    cli = start(context, json)
    options = source_options(cli, url, flags)
    connecting = context.command.name == "connect"
    if queue or wait:
        from skillpin.services.jobs.source_jobs import queue_preview_or_connect

        kind = JobKind.CONNECT if connecting else JobKind.PREVIEW
        job = queue_preview_or_connect(cli.workspace, cli.actor, kind, options)
        (report,) = dispatch_jobs(cli, [job], wait)
    else:
        with cli.progress("Connecting" if connecting else "Previewing") as progress:
            use_case = connect if connecting else preview
            report = use_case(cli.workspace, cli.actor, options, progress)
    if not cli.emit(report):
        print_report(cli, report, everything or not connecting)
        if report.offer_to_restore:
            cli.warn(report.offer_to_restore)
        if report.error:
            cli.hint("Nothing was stored.")
        elif connecting:
            print_first_import(cli, report)
            _hint_at_prefix(cli, report)
            _hint_at_unlisted(cli, report, everything)
            cli.hint("Connected. See the library with", "skillpin skills")
            cli.hint("Keep it in sync with", "skillpin serve")
        else:
            cli.hint("Nothing was stored. To go ahead, repeat this as", "skillpin connect")
    _exit_if_failed([report], strict)


app.command("preview", help="Show what connecting a repository would import. Stores nothing.")(_preview_or_connect)
app.command("connect", help="Connect a repository, and pin the skills that it has now.")(_preview_or_connect)


@app.command()
def sync(
    context: typer.Context,
    sources: Annotated[
        list[str] | None,
        typer.Argument(metavar="[SOURCE]...", help="All, if none is named.", autocompletion=complete_source),
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show what a sync would do. Stores nothing.")] = False,
    force: Annotated[bool, typer.Option("--force", help="Scan even if nothing is new.")] = False,
    queue: Queue = False,
    wait: Wait = False,
    strict: Strict = False,
    everything: Everything = False,
    json: Json = False,
) -> None:
    """Look upstream now, and stage what changed. No pin moves."""
    from skillpin.services.sources.manage import source_names

    cli = start(context, json)
    reports = []
    if dry_run and (queue or wait):
        raise UsageError("--dry-run cannot be queued. Use `skillpin preview URL --queue`.")
    names = source_names(cli.workspace, cli.actor, sources or [])
    for report in _sync(cli, names, dry_run, force or strict, queue, wait):
        reports.append(report)
        if not cli.json:
            print_report(cli, report, everything)
            _hint_at_prefix(cli, report)
    if not cli.emit({"reports": reports}):
        if not reports:
            cli.hint("No source is connected. Begin with", "skillpin connect URL")
        elif not dry_run:
            _hint_at_review(cli, reports)
    _exit_if_failed(reports, strict)


def _sync(cli: Cli, names: list[str], dry_run: bool, force: bool, queue: bool, wait: bool) -> Iterator[Report]:
    from skillpin.services.sync.pipeline import sync_now
    from skillpin.services.sync.preview import preview_sync

    if queue or wait:
        from skillpin.services.jobs.requests import queue_syncs

        yield from dispatch_jobs(cli, queue_syncs(cli.workspace, cli.actor, names, force), wait)
        return
    for name in names:
        with cli.progress(name) as progress:
            if dry_run:
                report = preview_sync(cli.workspace, cli.actor, name, progress)
            else:
                report = sync_now(cli.workspace, cli.actor, name, force, progress)
        yield report


@app.command("sources")
def list_sources(
    context: typer.Context,
    name: Annotated[
        str | None,
        typer.Argument(metavar="[SOURCE]", help="Show this one in full.", autocompletion=complete_source),
    ] = None,
    everything: Everything = False,
    json: Json = False,
) -> None:
    """List sources, or show one with its last complete report."""
    from skillpin.services.sources import manage

    cli = start(context, json)
    if name:
        source, report = manage.show_source(cli.workspace, cli.actor, name)
        if not cli.emit({"sources": [source], "report": report}):
            print_source(cli, source)
            cli.say()
            print_report(cli, report, everything)
            _hint_at_prefix(cli, report)
            _hint_at_unlisted(cli, report, everything)
        return
    found = manage.list_sources(cli.workspace, cli.actor)
    if not cli.emit({"sources": found, "report": None}):
        print_sources(cli, found)


@app.command()
@with_source_flags
def edit(
    context: typer.Context,
    source: SourceName,
    url: Annotated[str | None, typer.Option(help="The repository's new address.")] = None,
    *,
    no_credential: Annotated[
        bool, typer.Option("--no-credential", help="Stop using a token or a deploy key.", rich_help_panel=PANEL)
    ] = False,
    with_sync: Annotated[
        bool, typer.Option("--with-sync", help="Store the change only together with a sync that succeeds.")
    ] = False,
    confirm_repository: Annotated[
        bool, typer.Option("--confirm-repository", help="Accept another repository that has taken the address.")
    ] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show the effect. Stores nothing.")] = False,
    everything: Everything = False,
    json: Json = False,
    **flags: Any,
) -> None:
    """Change a source's settings. An empty value clears a setting such as --subpath, --release or --owner."""
    from skillpin.services.sources.edit import edit

    cli = start(context, json)
    options = replace(source_options(cli, url, flags), confirm_repository=confirm_repository, with_sync=with_sync)
    if no_credential:
        if options.login or options.credential:
            raise UsageError("--no-credential goes with neither a token nor --credential.")
        options = replace(options, credential="")
    with cli.progress(source) as progress:
        edited = edit(cli.workspace, cli.actor, source, options, dry_run, progress)
    if cli.emit({"sources": [edited.source], "report": edited.report}):
        return
    if not dry_run:
        print_source(cli, edited.source)
    if edited.report:
        print_report(cli, edited.report, everything)
    if dry_run:
        cli.hint("Nothing was stored. To go ahead, repeat this without --dry-run.")
    elif edited.report:
        _hint_at_review(cli, [edited.report])


@app.command()
def disconnect(
    context: typer.Context, source: SourceName, reason: Reason = None, yes: Yes = False, json: Json = False
) -> None:
    """Remove a source. Its skills stay pinned, as detached."""
    from skillpin.services.sources import manage

    cli = start(context, json)
    skills = counted(manage.show_source(cli.workspace, cli.actor, source)[0].skills, "skill")
    lost = ", ".join(manage.lost_on_disconnect(cli.workspace, cli.actor, source))
    warning = f" It loses {lost}." if lost else ""
    cli.confirm(f"Disconnect {source}? Its {skills} will stay pinned, without updates.{warning}", yes)
    removed = manage.disconnect(cli.workspace, cli.actor, source, reason)
    if not cli.emit({"sources": [removed], "report": None}):
        scope = _scope_flags(removed)
        cli.say("Disconnected ", (source, "bold"), f". Detached and still pinned: {skills}.")
        if lost:
            cli.warn(f"It has lost {lost}.")
            scope.append("--restore")
        cli.hint("To attach them again, connect the repository:", formats.command("connect", removed.url, *scope))


def _scope_flags(source: "SourceView") -> list[str]:
    """Return the flags that make a connect find the same skills as this source."""
    scope = ["--ref", source.ref]
    if source.release_range:
        scope = ["--release", source.release_range]
    if source.tag_prefix:
        scope += ["--tag-prefix", source.tag_prefix]
    if source.prereleases:
        scope.append("--prereleases")
    if source.subpath:
        scope += ["--subpath", source.subpath]
    for glob in source.include:
        scope += ["--include", glob]
    for glob in source.exclude:
        scope += ["--exclude", glob]
    return scope


def _exit_if_failed(reports: Sequence[Report], strict: bool) -> None:
    if any(report.error or (strict and report.skipped) for report in reports):
        raise typer.Exit(1)


def _hint_at_review(cli: Cli, reports: Sequence[Report]) -> None:
    entries = [entry for report in reports for entry in report.entries]
    outcomes = {entry.outcome for entry in entries if all(problem.code != "rejected" for problem in entry.problems)}
    if outcomes & {Outcome.NEW, Outcome.CHANGED}:
        cli.hint("No pin has moved. Read what is waiting with", "skillpin review")
    if any(entry.outcome == Outcome.GONE and is_from_feed(entry.path) for entry in entries):
        cli.warn(WHY_GONE)
    if Outcome.GONE in outcomes:
        cli.hint("Gone skills keep working. See which were renamed with", "skillpin renames")


def _hint_at_prefix(cli: Cli, report: Report) -> None:
    if report.has_taken_names:
        command = formats.command("edit", report.source, "--prefix", suggested_prefix(report.source))
        cli.hint("To keep both skills of a name, put a prefix before this source's names:", command)


def _hint_at_unlisted(cli: Cli, report: Report, everything: bool) -> None:
    if not everything and any(entry.problems for entry in report.entries):
        cli.hint("See every folder, warning and reason with", formats.command("sources", report.source, "--all"))
