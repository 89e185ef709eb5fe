"""Commands that run the server's processes, diagnose them and migrate the database."""

import gc
import signal
import threading
from contextlib import closing
from typing import Annotated

import typer

from skillpin.cli.context import Cli, Json, start
from skillpin.cli.output import formats
from skillpin.errors import Refusal, UsageError
from skillpin.settings import DEFAULT_PORT

app = typer.Typer()


@app.command()
def serve(
    context: typer.Context,
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free one.")] = DEFAULT_PORT,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    web_only: Annotated[
        bool, typer.Option("--web-only", help="Leave the work to `worker` and `scheduler` processes.")
    ] = False,
    json: Json = False,
) -> None:
    """Run the app, the API, the scheduler and a worker in one process, until stopped."""
    cli, stop = _start_service(context, json, needs_redis=web_only)
    from skillpin.web.server import serve

    serve(cli.workspace, host, port, stop, web_only, on_listening=cli.emit)


@app.command()
def worker(
    context: typer.Context,
    concurrency: Annotated[
        int | None, typer.Option(min=1, max=1000, help="Jobs at once. Default: SKILLPIN_CONCURRENCY.")
    ] = None,
    json: Json = False,
) -> None:
    """Run jobs from Redis in a pool of processes, until stopped."""
    cli, stop = _start_service(context, json, needs_redis=True)
    from skillpin.tasks.worker import Worker

    cli.workspace.close()  # The database is checked; the pool must not inherit its connections.
    slots = concurrency or cli.settings.concurrency
    cli.emit({"slots": slots})
    if not stop.is_set():
        Worker(cli.settings, slots).run_processes()


@app.command()
def scheduler(context: typer.Context, json: Json = False) -> None:
    """Queue due sources for the workers, and mend what a crash left, until stopped."""
    cli, stop = _start_service(context, json, needs_redis=True)
    from skillpin.tasks.broker import Sender
    from skillpin.tasks.scheduler import run_scheduler

    sender = Sender(cli.workspace)
    cli.emit({})
    run_scheduler(cli.workspace, sender, stop)


def _start_service(context: typer.Context, json: bool, needs_redis: bool) -> tuple[Cli, threading.Event]:
    """Prepare a long-running command. SIGTERM or Ctrl-C sets the event, even while libraries still load."""
    from skillpin.logs import log_to_stderr

    cli = start(context, json)
    if needs_redis and not cli.settings.redis_url:
        message = "Separate processes talk through Redis. Set SKILLPIN_REDIS_URL, or run plain `skillpin serve` alone."
        raise Refusal("invalid_setting", message)
    stop = stop_on_signal()
    log_to_stderr(cli.settings)
    if cli.settings.redis:
        from skillpin.services.admin.redis_server import require_usable_redis

        require_usable_redis(cli.settings.redis)
    return cli, stop


def stop_on_signal() -> threading.Event:
    """Return an event that SIGTERM or Ctrl-C sets, for a command that runs until stopped."""
    stop = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        # From a thread: the handler may have interrupted code that holds the event's lock.
        signal.signal(number, lambda *_: threading.Thread(target=stop.set).start())
    gc.set_threshold(20_000)  # Short commands seldom look for garbage; one that runs for months must.
    return stop


@app.command()
def doctor(
    context: typer.Context,
    only: Annotated[list[str] | None, typer.Argument(metavar="[CHECK]...", help="All, if none is named.")] = None,
    this_machine: Annotated[
        bool, typer.Option("--this-machine", help="Count only the workers and schedulers that run here.")
    ] = False,
    json: Json = False,
) -> None:
    """Check Git, the database, Redis, the key, workers and scheduler, and name each fix."""
    from skillpin.services.admin.doctor import NAMES, run_checks

    cli = start(context, json)
    unknown = set(only or ()) - set(NAMES)
    if unknown:
        raise UsageError(f"There is no check {min(unknown)}. The checks are {', '.join(NAMES)}.")
    cli.use_local_library()
    checks = run_checks(cli.settings, only or (), this_machine)
    ok = all(check.status != "failed" for check in checks)
    if not cli.emit({"ok": ok, "checks": checks}):
        cli.table((), [[check.name, formats.status(check.status), check.message] for check in checks])
    if not ok:
        raise typer.Exit(1)


@app.command()
def migrate(context: typer.Context, json: Json = False) -> None:
    """Create or upgrade the database's tables."""
    from skillpin.services.core import schema
    from skillpin.services.core.workspace import Workspace

    cli = start(context, json)
    with closing(Workspace(cli.settings)) as workspace:
        done = schema.migrate(workspace.db)
    if not cli.emit(done):
        verb = "is already at" if done.before == done.version else "is now at"
        cli.say(f"The database {verb} version {done.version}.")
