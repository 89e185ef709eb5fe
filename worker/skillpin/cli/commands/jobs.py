"""Commands for jobs, and what `--queue` and `--wait` do."""

from collections.abc import Sequence
from contextlib import ExitStack, closing
from typing import TYPE_CHECKING, Annotated

import typer

from skillpin.cli.context import Cli, Json, SourceFilter, start
from skillpin.cli.output import formats
from skillpin.cli.output.reports import print_report
from skillpin.cli.output.terminal import Line
from skillpin.domain.sync.jobs import JobState
from skillpin.domain.sync.report import Report

if TYPE_CHECKING:
    from skillpin.services.jobs.rows import JobView

app = typer.Typer(help="List, show and cancel queued work.")

Queue = Annotated[bool, typer.Option("--queue", help="Leave the work to a worker, and print its job.")]
Wait = Annotated[bool, typer.Option("--wait", help="Queue the work, and wait for its report.")]
JobId = Annotated[int, typer.Argument(metavar="ID", min=0, max=2**62, help="The job's id.")]


def dispatch_jobs(cli: Cli, jobs: Sequence["JobView"], wait: bool) -> list[Report]:
    """Tell the workers about `jobs`, and wait for their reports. Without `wait`, print the jobs and exit."""
    from skillpin.services.jobs import watching

    with ExitStack() as stack:
        sender = None
        if cli.settings.redis_url:  # Without Redis, `serve` finds the jobs in the database.
            from skillpin.tasks.broker import Sender

            sender = stack.enter_context(closing(Sender(cli.workspace)))

        def wake_workers() -> None:
            if sender:
                sender.dispatch()

        complaint = watching.missing_worker(cli.workspace, cli.actor) if jobs else None
        if complaint:
            cli.warn(complaint)
        if not wait:
            wake_workers()
            _print_jobs(cli, jobs)
            raise typer.Exit
        reports = []
        for job in jobs:
            with cli.progress(job.source) as progress:
                reports.append(watching.wait_for(cli.workspace, cli.actor, job.id, progress, wake_workers))
        return reports


@app.callback(invoke_without_command=True)
def _list_by_default(
    context: typer.Context,
    source: SourceFilter = None,
    state: Annotated[JobState | None, typer.Option(help="Only those in this state.")] = None,
    limit: Annotated[int, typer.Option(min=0, max=10**9, help="The newest so many; 0 for all.")] = 50,
    json: Json = False,
) -> None:
    """List jobs, newest first."""
    cli = start(context, json)
    if not context.invoked_subcommand:
        from skillpin.services.core.paging import Window
        from skillpin.services.jobs import watching

        _print_jobs(cli, watching.list_jobs(cli.workspace, cli.actor, source, state, Window(limit or None)))


app.command("list")(_list_by_default)


@app.command()
def show(context: typer.Context, job: JobId, json: Json = False) -> None:
    """Show a job and its report."""
    from skillpin.services.jobs import watching

    cli = start(context, json)
    view = watching.show_job(cli.workspace, cli.actor, job)
    _print_jobs(cli, [view])
    if view.report and not cli.json:
        cli.say()
        print_report(cli, view.report, everything=view.kind != "sync")


@app.command()
def cancel(context: typer.Context, job: JobId, json: Json = False) -> None:
    """Cancel a job that is queued or running."""
    from skillpin.services.jobs import watching

    cli = start(context, json)
    _print_jobs(cli, [watching.cancel(cli.workspace, cli.actor, job)])


def _print_jobs(cli: Cli, jobs: Sequence["JobView"]) -> None:
    if cli.emit({"jobs": jobs}):
        return
    rows: list[Line] = [
        [
            str(job.id),
            job.kind,
            job.source,
            formats.status(job.state),
            job.requested_by,
            formats.relative_time(job.created_at),
            str(job.attempts),
            job.error.code if job.error else job.progress or "",
        ]
        for job in jobs
    ]
    if not rows:
        cli.hint("There is no such job. Idle polls leave none behind.")
        return
    cli.table(("JOB", "KIND", "SOURCE", "STATE", "BY", "ASKED", "TRIES", "DETAIL"), rows)
    if len(jobs) > 1 or not jobs[0].report:
        cli.hint("See one with", formats.command("jobs", "show", str(jobs[0].id)))
