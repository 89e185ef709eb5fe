"""The route on which forges announce a push. A signature takes the place of an account."""

import re

from fastapi import APIRouter, BackgroundTasks, Request, Response
from fastapi.concurrency import run_in_threadpool

from skillpin.domain.sources.webhooks import Hook
from skillpin.services.jobs import webhooks
from skillpin.web.api.routing import json_response
from skillpin.web.site import get_site

router = APIRouter()


@router.post("/webhooks/{source_id}")
async def webhook(source_id: str, request: Request, background_tasks: BackgroundTasks) -> Response:
    """Receive a webhook, and answer 202 if it queued a sync."""
    if not re.fullmatch(r"[0-9]{1,18}", source_id):
        raise webhooks.no_such_hook()
    site = get_site(request)
    hook = Hook(dict(request.headers), await request.body())
    receipt = await run_in_threadpool(webhooks.receive, site.workspace, int(source_id), hook)
    if receipt.job:
        site.wake_workers(background_tasks)
    return json_response(receipt, 202 if receipt.job else 200)
