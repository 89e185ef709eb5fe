"""Routes for forges and monitors, which have no account."""

import re

from fastapi import APIRouter, BackgroundTasks, Request, Response
from fastapi.concurrency import run_in_threadpool

from skillpin.domain.sources.webhooks import Hook
from skillpin.errors import Refusal
from skillpin.services.admin.metrics import read_figures
from skillpin.services.core import schema
from skillpin.services.jobs import webhooks
from skillpin.web import prometheus
from skillpin.web.api.routing import json_response
from skillpin.web.site import get_site

router = APIRouter()


@router.get("/healthz")
async def healthz(request: Request) -> Response:
    if not get_site(request).is_alive():
        raise Refusal("unhealthy", "The embedded worker or scheduler has stopped. Restart skillpin.")
    return json_response({"status": "ok"})


@router.get("/readyz")
def readyz(request: Request) -> Response:
    """Redis has no part in it: without Redis, a webhook is still stored."""
    schema.require_current(get_site(request).workspace.db)
    return json_response({"status": "ok"})


@router.get("/metrics")
def metrics(request: Request) -> Response:
    return Response(prometheus.render(read_figures(get_site(request).workspace)), media_type=prometheus.CONTENT_TYPE)


@router.post("/webhooks/{source_id}")
async def webhook(source_id: str, request: Request, background_tasks: BackgroundTasks) -> Response:
    if not re.fullmatch(r"[0-9]{1,18}", source_id):
        raise webhooks.no_such_hook()
    site, hook = get_site(request), Hook(dict(request.headers), await request.body())
    receipt = await run_in_threadpool(webhooks.receive, site.workspace, int(source_id), hook)
    if receipt.job:
        site.wake_workers(background_tasks)
    return json_response(receipt, 202 if receipt.job else 200)
