"""Health checks and metrics. They need no account."""

from fastapi import APIRouter, Request, Response

from skillpin.errors import Refusal
from skillpin.services.admin.metrics import read_figures
from skillpin.services.core import schema
from skillpin.web import prometheus
from skillpin.web.api.routing import json_response
from skillpin.web.site import get_site

router = APIRouter()


@router.get("/healthz")
async def healthz(request: Request) -> Response:
    """Report whether the worker and scheduler of this process are alive."""
    if not get_site(request).is_alive():
        raise Refusal("unhealthy", "The embedded worker or scheduler has stopped. Restart skillpin.")
    return json_response({"status": "ok"})


@router.get("/readyz")
def readyz(request: Request) -> Response:
    """Report whether the database is reachable and migrated. Redis is not checked: a webhook is stored without it."""
    schema.require_current(get_site(request).workspace.db)
    return json_response({"status": "ok"})


@router.get("/metrics")
def metrics(request: Request) -> Response:
    """Report the installation's metrics in Prometheus's format."""
    figures = read_figures(get_site(request).workspace)
    return Response(prometheus.render(figures), media_type=prometheus.CONTENT_TYPE)
