"""The Celery worker: a pool of processes of its own, or of threads inside `serve`."""

import logging
import os
import threading
import time
import warnings
from collections.abc import Callable
from contextlib import closing
from functools import partial
from typing import Any

from celery import Celery, bootsteps, signals
from celery.exceptions import CPendingDeprecationWarning, SecurityWarning

from skillpin import logs
from skillpin.errors import Refusal
from skillpin.services.core.presence import Presence, beat_interval
from skillpin.services.core.workspace import Workspace
from skillpin.services.jobs import upkeep
from skillpin.services.jobs.dispatch import urgent_job
from skillpin.services.jobs.embedding import take_embedding_turn
from skillpin.services.jobs.execution import run_job
from skillpin.services.notices.delivery import deliver
from skillpin.services.review.analysis.backlog import take_turn
from skillpin.services.review.notice_summaries import with_summaries
from skillpin.settings import Settings
from skillpin.tasks.broker import ANALYSE, DELIVER_NOTICE, EMBED, RUN_JOB, Sender, make_app
from skillpin.tasks.scheduler import run_and_log_failure

log = logging.getLogger(__name__)

_NO_CLUSTER_EVENTS: dict[str, Any] = {"without_heartbeat": True, "without_mingle": True, "without_gossip": True}
_PRUNE_CACHE_EVERY = 3600


def _silence_reconnect_warning(**_: Any) -> None:
    """Silence Celery's advice on a setting that `make_app` has already chosen.

    Celery gives it whenever Redis is lost. Its set-up undoes earlier filters, so this runs afterwards.
    """
    warnings.filterwarnings("ignore", "(?s).*cancel_long_running_tasks", CPendingDeprecationWarning)


class WorkerStopped(Refusal):
    """Celery met an error that it cannot recover from. It logs that, and returns as if all were well."""

    def __init__(self) -> None:
        super().__init__("worker_stopped", "The worker has stopped after an error. The log above has the cause.")


class Worker:
    """Runs jobs, delivers notices, analyses changes and embeds skills, `slots` at a time."""

    def __init__(self, settings: Settings, slots: int) -> None:
        self._settings = settings
        self._presence = Presence("worker", slots)
        self._by_process: dict[int, tuple[Workspace, Sender]] = {}
        self._lock = threading.Lock()
        self._stopping = False
        self._app = self._make_app()
        self._controller: Any = None
        self._thread: threading.Thread | None = None

    def run_processes(self) -> None:
        """Run a pool of processes until SIGTERM or Ctrl-C. Raise WorkerStopped if it ends for any other reason."""

        def when_stopping(**_: Any) -> None:
            if not self._stopping:
                self._stopping = True
                deadline = threading.Timer(self._settings.shutdown_grace, self._requeue_and_exit)
                deadline.daemon = True
                deadline.start()

        signals.worker_shutting_down.connect(when_stopping, weak=False)
        warnings.simplefilter("ignore", SecurityWarning)  # It is about root and pickle; messages are JSON.
        signals.celeryd_after_setup.connect(_silence_reconnect_warning, weak=False)
        with open(os.devnull, "w") as nowhere:
            os.dup2(nowhere.fileno(), 1)  # Celery prints its own notices there, past the log.
        self._app.Worker(pool_cls="prefork", concurrency=self._presence.slots, quiet=True, **_NO_CLUSTER_EVENTS).start()
        self._with_new_connection(self._sign_off)
        if not self._stopping:
            raise WorkerStopped

    def start_threads(self) -> None:
        """Start a pool of threads in the background, for `serve`."""
        self._controller = self._app.WorkController(
            pool_cls="threads", concurrency=self._presence.slots, **_NO_CLUSTER_EVENTS
        )
        self._thread = threading.Thread(target=self._controller.start, daemon=True)
        self._thread.start()

    def is_alive(self) -> bool:
        """Return whether the pool of threads is still running."""
        return bool(self._thread and self._thread.is_alive())

    def stop_threads(self) -> None:
        """Stop the pool of threads. If its jobs outlast the grace period, requeue them and exit."""
        self._stopping = True
        stopper = threading.Thread(target=self._controller.stop, daemon=True)
        stopper.start()
        stopper.join(self._settings.shutdown_grace)
        if stopper.is_alive():
            self._requeue_and_exit()
        self._with_new_connection(self._sign_off)

    def _requeue_and_exit(self) -> None:
        """Return the running jobs to the queue and exit. The pool and Git end with this process."""
        self._with_new_connection(self._sign_off)
        logging.shutdown()
        os._exit(0)

    def _sign_off(self, workspace: Workspace) -> None:
        upkeep.hand_back(workspace, self._presence.id)
        self._presence.leave(workspace)

    def _with_new_connection(self, duty: Callable[[Workspace], None]) -> None:
        """Run `duty` on a connection that is closed at once, so that no forked process inherits it."""
        with closing(Workspace(self._settings)) as workspace:
            run_and_log_failure(partial(duty, workspace))

    def _workspace_and_sender(self) -> tuple[Workspace, Sender]:
        with self._lock:
            if os.getpid() not in self._by_process:
                workspace = Workspace(self._settings)
                self._by_process[os.getpid()] = workspace, Sender(workspace, self._app)
            return self._by_process[os.getpid()]

    def _deliver(self, notice_id: int) -> None:
        if not self._stopping:
            workspace, sender = self._workspace_and_sender()
            deliver(workspace, notice_id, with_summaries)
            sender.dispatch_notices()

    def _analyse(self, turn: int) -> None:
        if not self._stopping:
            workspace, _ = self._workspace_and_sender()
            take_turn(workspace, turn)

    def _embed(self, turn: int) -> None:
        if not self._stopping:
            workspace, sender = self._workspace_and_sender()
            sender.send_embedding_turn(take_embedding_turn(workspace, turn))

    def _run(self, job_id: int) -> None:
        if self._stopping:
            return
        workspace, sender = self._workspace_and_sender()
        if not self._settings.redis_url:
            self._run_urgent_jobs_before(job_id)
            if self._stopping:
                return
        sender.send(run_job(workspace, job_id, self._presence.id))

    def _run_urgent_jobs_before(self, job_id: int) -> None:
        """Run the jobs that people wait for. Redis serves those first, but in memory all messages share one queue."""
        workspace, sender = self._workspace_and_sender()
        while not self._stopping:
            urgent = urgent_job(workspace)
            if not urgent or urgent == job_id:
                return
            sender.send(run_job(workspace, urgent, self._presence.id))

    def _make_app(self) -> Celery:
        app = make_app(self._settings)
        app.set_default()  # The pool looks tasks up there.
        signals.setup_logging.connect(lambda **_: None, weak=False)  # Celery leaves the log alone if anyone listens.
        worker = self

        @app.task(name=RUN_JOB, shared=False)
        def run(job_id: int) -> None:
            with logs.about(job=job_id):
                run_and_log_failure(partial(worker._run, job_id))

        @app.task(name=DELIVER_NOTICE, shared=False)
        def deliver_notice(notice_id: int) -> None:
            run_and_log_failure(partial(worker._deliver, notice_id))

        @app.task(name=ANALYSE, shared=False)
        def analyse(turn: int) -> None:
            run_and_log_failure(partial(worker._analyse, turn))

        @app.task(name=EMBED, shared=False)
        def embed(turn: int) -> None:
            run_and_log_failure(partial(worker._embed, turn))

        class Heartbeat(bootsteps.StartStopStep):
            """Reports that the worker is alive. As a step of the consumer, it stops when the broker is lost."""

            requires = ("celery.worker.consumer.tasks:Tasks",)
            timer: Any = None
            next_prune = 0.0

            def start(self, parent: Any) -> None:
                self.beat()
                self.timer = parent.timer.call_repeatedly(beat_interval(worker._settings), self.beat)
                log.info("The worker is ready, with %s slots.", worker._presence.slots)

            def stop(self, parent: Any) -> None:
                if self.timer:
                    self.timer.cancel()

            shutdown = stop

            def beat(self) -> None:
                worker._with_new_connection(worker._presence.beat)
                if time.monotonic() >= self.next_prune:
                    self.next_prune = time.monotonic() + _PRUNE_CACHE_EVERY
                    worker._with_new_connection(upkeep.prune_cache)

        app.steps["consumer"].add(Heartbeat)
        return app
