"""The routes."""

import logging
import re
from collections.abc import Callable
from functools import partial

from fastapi import BackgroundTasks, FastAPI, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from skillpin.domain.hooks import Hook
from skillpin.domain.plain import plain
from skillpin.domain.units import format_size
from skillpin.errors import Refusal
from skillpin.services import schema, webhooks
from skillpin.services.metrics import read_figures
from skillpin.services.workspace import Workspace
from skillpin.tasks.scheduler import carry_out
from skillpin.web import prometheus

log = logging.getLogger(__name__)

_STATUSES = {"malformed_hook": 400, "bad_signature": 401, "hook_not_found": 404, "too_large": 413}


def make_app(workspace: Workspace, dispatch: Callable[[], None], is_alive: Callable[[], bool]) -> FastAPI:
    app = FastAPI(title="skillpin", openapi_url=None)

    @app.exception_handler(Refusal)
    def refused(request: Request, refusal: Refusal) -> Response:
        status = _STATUSES.get(refusal.code, 503)
        log.warning("%s %s: %s", request.method, request.url.path[:100], refusal.message)
        # Nobody is signed in here, and the other messages name hosts and files.
        return _error(status, refusal.code, refusal.message if status < 500 else "skillpin's log has the cause.")

    @app.exception_handler(HTTPException)
    def no_route(_request: Request, error: HTTPException) -> Response:
        return _error(error.status_code, error.detail.lower().replace(" ", "_"), f"{error.detail}.")

    @app.get("/healthz")
    async def healthz() -> Response:
        if is_alive():
            return JSONResponse({"status": "ok"})
        return _error(503, "unhealthy", "The embedded worker or scheduler has stopped. Restart skillpin.")

    @app.get("/readyz")
    def readyz() -> Response:
        """Redis has no part in it: without Redis, a webhook is still stored."""
        schema.require_current(workspace.db)
        return JSONResponse({"status": "ok"})

    @app.get("/metrics")
    def metrics() -> Response:
        return Response(prometheus.render(read_figures(workspace)), media_type=prometheus.CONTENT_TYPE)

    @app.post("/webhooks/{source_id}")
    async def webhook(source_id: str, request: Request, afterwards: BackgroundTasks) -> Response:
        if not re.fullmatch(r"[0-9]{1,18}", source_id):
            raise webhooks.no_such_hook()
        hook = Hook(dict(request.headers), await _read_body(request, workspace.settings.max_webhook_bytes))
        receipt = await run_in_threadpool(webhooks.receive, workspace, int(source_id), hook)
        if receipt.job:
            afterwards.add_task(partial(carry_out, dispatch))  # The forge does not wait for Redis.
        return JSONResponse(plain(receipt), 202 if receipt.job else 200)

    return app


def _error(status: int, code: str, message: str) -> Response:
    return JSONResponse({"error": {"code": code, "message": message}}, status)


async def _read_body(request: Request, limit: int) -> bytes:
    too_large = Refusal("too_large", f"The body is over {format_size(limit)}, which SKILLPIN_MAX_WEBHOOK_BYTES allows.")
    if int(request.headers.get("content-length", 0)) > limit:
        raise too_large
    body = bytearray()
    try:
        async for chunk in request.stream():
            body += chunk
            if len(body) > limit:
                raise too_large
    except ClientDisconnect:
        raise Refusal("malformed_hook", "The sender hung up before the body was whole.") from None
    return bytes(body)
