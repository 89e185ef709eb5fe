"""`serve`: HTTP, the scheduler and a worker in one process."""

import gc
import logging
import os
import socket
import threading
from collections.abc import Callable
from contextlib import ExitStack

import uvicorn

from skillpin.errors import Refusal
from skillpin.logs import announce
from skillpin.services.accounts.invitations import first_admin_link
from skillpin.services.core.workspace import Workspace
from skillpin.tasks.broker import Sender
from skillpin.tasks.scheduler import run_scheduler
from skillpin.tasks.worker import Worker, WorkerStopped
from skillpin.web.app import make_app
from skillpin.web.connections import limited_protocol
from skillpin.web.proxies import proxy_warnings
from skillpin.web.site import Site

log = logging.getLogger(__name__)


def serve(
    workspace: Workspace,
    host: str,
    port: int,
    stop: threading.Event,
    web_only: bool,
    on_listening: Callable[[dict[str, str | None]], object],
) -> None:
    """Serve HTTP until `stop` is set. Unless `web_only`, run a worker and the scheduler too.

    `on_listening` is given the server's address, and the link for the first admin if there is no admin yet.
    """
    settings = workspace.settings
    sender = Sender(workspace)
    for warning in proxy_warnings(os.environ.get("FORWARDED_ALLOW_IPS", "")):
        log.warning("%s", warning)
    with ExitStack() as stack:
        listener = stack.enter_context(_listen(host, port))
        liveness_checks = []
        if not web_only:
            worker = Worker(settings, settings.concurrency)
            worker.start_threads()
            stack.callback(worker.stop_threads)
            if not settings.redis_url:
                sender.dispatch(resend_all=True)  # The messages of an earlier run went with its memory.
            scheduler = threading.Thread(target=run_scheduler, args=(workspace, sender, stop), daemon=True)
            scheduler.start()
            stack.callback(scheduler.join, settings.shutdown_grace)
            liveness_checks = [worker.is_alive, scheduler.is_alive]

        def is_healthy() -> bool:
            return all(is_alive() for is_alive in liveness_checks)

        app = make_app(Site(workspace, sender.dispatch, is_healthy))
        config = uvicorn.Config(
            app,
            http=limited_protocol(settings),
            log_config=None,
            access_log=False,
            server_header=False,
            timeout_graceful_shutdown=settings.shutdown_grace,
        )
        server = uvicorn.Server(config)
        # In a thread of its own, Uvicorn leaves signals to the caller.
        http = threading.Thread(target=server.run, args=([listener],), daemon=True)
        gc.freeze()  # Or each full collection would walk every loaded library, and hold a request for 200 ms.
        http.start()
        url_host = f"[{host}]" if ":" in host else host
        url = f"http://{url_host}:{listener.getsockname()[1]}"
        setup_url = _invite_first_admin(workspace, url)
        log.info("Listening on %s. Ctrl-C stops.", url)
        on_listening({"url": url, "setup_url": setup_url})
        while http.is_alive() and is_healthy() and not stop.is_set():
            stop.wait(1)
        has_failed = not stop.is_set() and not is_healthy()
        stop.set()
        server.should_exit = True
        http.join()
    if has_failed:
        raise WorkerStopped


def _invite_first_admin(workspace: Workspace, url: str) -> str | None:
    link = first_admin_link(workspace)
    if not link:
        return None
    setup_url = link.url or url + link.path
    announce("There is no admin yet. Create one at this link, which works once: %s", setup_url)
    return setup_url


def _listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        cause = (error.strerror or str(error)).partition(" (")[0]
        raise Refusal(
            "cannot_listen", f"skillpin cannot listen on {host}:{port}: {cause}. Choose another --port or --host."
        ) from None
    # Connections inherit it. asyncio would not set it on this kind of socket, and short answers would wait 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
