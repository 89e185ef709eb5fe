"""`serve`: the scheduler and a Celery worker in one process, joined by an in-memory broker."""

import logging
import signal
import threading
from collections import Counter

from celery import Celery

from skillpin.domain.report import Report
from skillpin.errors import Refusal
from skillpin.services import schedule
from skillpin.services.workspace import Workspace

log = logging.getLogger(__name__)

_TICK = 0.25


def serve(workspace: Workspace) -> None:
    slots = workspace.settings.concurrency
    app = Celery("skillpin", broker="memory://localhost/")
    app.set_default()  # The pool's threads look tasks up there.
    app.conf.update(
        broker_transport_options={"polling_interval": 0.05},
        task_ignore_result=True,
        worker_enable_remote_control=False,
        worker_hijack_root_logger=False,
    )
    sent: set[int] = set()

    @app.task(name="skillpin.sync_if_due", shared=False)
    def sync_if_due(source_id: int) -> None:
        try:
            if report := schedule.sync_if_due(workspace, source_id):
                _log(report)
        except Refusal as refusal:
            log.error("%s", refusal.message)
        finally:
            sent.discard(source_id)

    stop = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stop.set())
    worker = app.WorkController(
        pool_cls="threads",
        concurrency=slots,
        without_heartbeat=True,
        without_mingle=True,
        without_gossip=True,
    )
    threading.Thread(target=worker.start, daemon=True).start()
    log.info("Syncing sources on their schedules. Ctrl-C stops.")
    while not stop.wait(_TICK):
        try:
            for source_id in set(schedule.due_sources(workspace, 4 * slots)) - sent:
                sent.add(source_id)
                sync_if_due.delay(source_id)
        except Refusal as refusal:
            log.error("%s", refusal.message)
    worker.stop()


def _log(report: Report) -> None:
    if report.error:
        log.warning("%s failed (%s). %s", report.source, report.error.code, report.error.message)
    elif report.status == "ok":
        log.info("%s: %s", report.source, dict(Counter(str(entry.outcome) for entry in report.entries)))
