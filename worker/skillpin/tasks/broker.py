"""Configure Celery and send it messages. The broker is Redis, or memory inside `serve`."""

import logging
import threading
from collections.abc import Sequence
from typing import Any

from celery import Celery
from kombu import Queue

from skillpin.domain.common.redis_address import RedisAddress
from skillpin.services.core.workspace import Workspace
from skillpin.services.jobs.dispatch import Message, dispatch, take_back
from skillpin.services.notices.delivery import due_notices
from skillpin.services.review.analysis.backlog import Backlog
from skillpin.settings import Settings

log = logging.getLogger(__name__)

RUN_JOB = "skillpin.run_job"
DELIVER_NOTICE = "skillpin.deliver_notice"
ANALYSE = "skillpin.analyse"
EMBED = "skillpin.embed"
URGENT = "skillpin.urgent"
BACKGROUND = "skillpin.background"
# A frozen Redis would otherwise hang the sender for good. The job's row is stored either way.
_SEND_OPTIONS = {"max_retries": 0, "socket_timeout": 2, "socket_connect_timeout": 2}


_REDIS_OPTIONS = {
    # The database says which messages to send again, so Redis need not note those in hand. If it did, acknowledging
    # one after a reconnect would use the closed connection, and end the worker.
    "ack_emulation": False,
    "queue_order_strategy": "priority",
    "socket_timeout": 10,
    "socket_connect_timeout": 5,
    "socket_keepalive": True,
}
_MEMORY_OPTIONS = {"polling_interval": 0.02}


def make_app(settings: Settings) -> Celery:
    """Build the Celery application, without its tasks."""
    redis = settings.redis
    on_redis = redis is not None
    url = redis.broker_url if redis else "memory://localhost/"
    app = Celery("skillpin", set_as_current=False, fixups=[])
    app.conf.update(
        # These two outrank CELERY_BROKER_URL, which belongs to some other program.
        broker_read_url=url,
        broker_write_url=url,
        broker_use_ssl=dict(redis.tls_options) if redis else {},
        broker_transport_options=_transport_options(redis),
        broker_connection_retry_on_startup=True,
        broker_connection_max_retries=None,
        task_queues=[Queue(URGENT, routing_key=URGENT), Queue(BACKGROUND, routing_key=BACKGROUND)],
        task_default_queue=BACKGROUND,
        task_ignore_result=True,
        task_time_limit=12 * settings.git_timeout + 600,
        # On Redis a busy worker must leave messages to the others. In memory there is no other, and
        # late acknowledgements would make the consumer stall.
        task_acks_late=on_redis,
        worker_prefetch_multiplier=1 if on_redis else 0,
        worker_cancel_long_running_tasks_on_connection_loss=False,
        worker_enable_prefetch_count_reduction=False,
        worker_enable_remote_control=False,
        worker_hijack_root_logger=False,
        worker_redirect_stdouts=False,
    )
    return app


def _transport_options(redis: RedisAddress | None) -> dict[str, Any]:
    if not redis:
        return dict(_MEMORY_OPTIONS)
    options = {**_REDIS_OPTIONS, **redis.client_options}
    if redis.master_name:
        options["master_name"] = redis.master_name
        options["sentinel_kwargs"] = redis.sentinel_options
    return options


class Sender:
    """Sends jobs and notices to the broker. Each process has one, which its threads may share."""

    def __init__(self, workspace: Workspace, app: Celery | None = None) -> None:
        self._workspace = workspace
        self._app = app or make_app(workspace.settings)
        self._lock = threading.Lock()
        self._connection: Any = None
        self._failing = False

    def dispatch(self, resend_all: bool = False) -> None:
        """Send a message for each queued job that may start now."""
        self.send(dispatch(self._workspace, resend_all))

    def send(self, messages: Sequence[Message]) -> None:
        """Send the messages. If the broker fails, nothing is raised, and a later dispatch sends the rest."""
        for sent, message in enumerate(messages):
            if not self._publish(RUN_JOB, message.job, URGENT if message.urgent else BACKGROUND):
                take_back(self._workspace, [unsent.job for unsent in messages[sent:]])
                return

    def dispatch_notices(self) -> None:
        """Send a message for each due notice. One that fails is sent again when its lease ends."""
        for notice_id in due_notices(self._workspace):
            if not self._publish(DELIVER_NOTICE, notice_id, BACKGROUND):
                return

    def dispatch_analysis(self, backlog: Backlog) -> None:
        """Give a worker a turn at the analyses that are missing. If the message fails, the turn expires."""
        turn = backlog.open_turn()
        if turn:
            self._publish(ANALYSE, turn, BACKGROUND)

    def send_embedding_turn(self, turn: int | None) -> None:
        """Give a worker this turn at embedding, if there is one. If the message fails, the turn expires."""
        if turn:
            self._publish(EMBED, turn, BACKGROUND)

    def _publish(self, task: str, row_id: int, queue: str) -> bool:
        with self._lock:
            try:
                self._connection = self._connection or self._app.connection_for_write(transport_options=_SEND_OPTIONS)
                self._app.send_task(
                    task, (row_id,), queue=queue, connection=self._connection, retry=False, ignore_result=True
                )
            except Exception as error:  # Kombu lets the client library's own errors through.
                if not self._failing:
                    log.warning("Redis takes no messages, so jobs wait in the database. %s", error)
                self._failing = True
                self.close()
                return False
            if self._failing:
                log.info("Redis takes messages again.")
            self._failing = False
            return True

    def close(self) -> None:
        """Drop the connection to the broker. The next message opens a new one."""
        connection = self._connection
        self._connection = None
        if connection:
            connection.collect()  # Unlike closing, this says nothing to a server that may not answer.
