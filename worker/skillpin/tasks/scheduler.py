"""The scheduler: it queues due sources, dispatches jobs and notices, and does the periodic upkeep."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from skillpin.errors import Refusal
from skillpin.services.admin.cleaning import clean_on_schedule
from skillpin.services.core.presence import Presence, beat_interval
from skillpin.services.core.workspace import Workspace
from skillpin.services.jobs import upkeep
from skillpin.services.jobs.embedding import EmbeddingBacklog
from skillpin.services.notices.events import announce_expiries
from skillpin.services.review.analysis.backlog import Backlog
from skillpin.services.review.deferrals.periodic_summaries import announce_summaries
from skillpin.services.search.upkeep import Indexer
from skillpin.tasks.broker import Sender

log = logging.getLogger(__name__)

_TICK = 0.2
_PAUSE_AFTER_FAILURE = 2


def run_scheduler(workspace: Workspace, sender: Sender, stop: threading.Event) -> None:
    """Run each duty at its interval, in seconds, until `stop` is set."""
    presence = Presence("scheduler")
    embedding = EmbeddingBacklog(workspace)
    duties: list[tuple[Callable[[], None], float]] = [
        (partial(presence.beat, workspace), beat_interval(workspace.settings)),
        (partial(upkeep.reclaim_expired, workspace), 1),
        (partial(upkeep.claim_due, workspace), 0),
        (sender.dispatch, 0),
        (partial(announce_expiries, workspace), 60),
        (partial(announce_summaries, workspace), 60),
        (sender.dispatch_notices, 1),
        (partial(sender.dispatch_analysis, Backlog(workspace)), 1),
        (partial(upkeep.prune, workspace), min(workspace.settings.keep_jobs, 60)),
        (partial(upkeep.forget_future_times, workspace), 60),
        (partial(upkeep.warn_of_expiry, workspace), 86_400),
        (partial(clean_on_schedule, workspace), 3600),
        (lambda: sender.send_embedding_turn(embedding.open_turn()), 2),
        (Indexer(workspace).step, 2),
    ]
    next_run = [0.0] * len(duties)
    log.info("The scheduler is running.")
    while not stop.is_set():
        pause = _TICK
        for position, (duty, interval) in enumerate(duties):
            if time.monotonic() >= next_run[position]:
                next_run[position] = time.monotonic() + interval
                if not run_and_log_failure(duty):
                    pause = _PAUSE_AFTER_FAILURE
        stop.wait(pause)
    with suppress(Refusal):
        presence.leave(workspace)


def run_and_log_failure(duty: Callable[[], None]) -> bool:
    """Run `duty` and return whether it succeeded. A failure is logged, so that the process lives on."""
    try:
        duty()
    except Refusal as refusal:
        log.error("%s", refusal.message)
    except Exception:
        log.exception("A fault in skillpin.")
    else:
        return True
    return False
