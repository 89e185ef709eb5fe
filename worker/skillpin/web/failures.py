"""Turn errors into responses: JSON for programs, and a page for people."""

import logging
from collections.abc import Mapping

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import RedirectResponse
from fastapi.routing import iter_route_contexts
from starlette.exceptions import HTTPException
from starlette.routing import compile_path

from skillpin.domain.sync.report import Fault
from skillpin.errors import Refusal, UsageError
from skillpin.web.api.routing import json_response
from skillpin.web.pages.core.routes import nearest_page
from skillpin.web.pages.core.visit import Repeated, show_refusal

log = logging.getLogger(__name__)

_JSON_PATHS = ("/api/", "/webhooks/", "/feed/", "/mcp", "/healthz", "/readyz", "/metrics")
_CODES = {
    400: ("malformed_hook", "bad_request"),
    401: ("unauthenticated", "bad_signature"),
    403: ("forbidden", "wrong_password"),
    404: ("no_route",),
    405: ("method_not_allowed",),
    408: ("too_slow",),
    413: ("too_large",),
    422: ("usage", "invalid_address", "invalid_token", "invalid_skill", "invalid_password", "wrong_host"),
    429: ("throttled",),
    500: ("internal_error",),
    503: ("database_failed", "not_migrated", "newer_database", "wrong_key", "invalid_setting", "unhealthy", "busy"),
}
_STATUSES = {code: status for status, codes in _CODES.items() for code in codes}


def add_error_handlers(app: FastAPI) -> None:
    """Make every error in `app` answer through `error_response`."""

    @app.exception_handler(Refusal)
    def refused(request: Request, refusal: Refusal) -> Response:
        return error_response(request, refusal)

    @app.exception_handler(Repeated)
    def repeated(_request: Request, repeat: Repeated) -> Response:
        return repeat.response

    @app.exception_handler(RequestValidationError)
    def malformed(request: Request, error: RequestValidationError) -> Response:
        """Name each invalid field without repeating its value, which may be a token."""
        faults = [f"{'.'.join(map(str, fault['loc']))[:100]}: {fault['msg']}." for fault in error.errors()[:10]]
        return error_response(request, UsageError(" ".join(faults)))

    @app.exception_handler(HTTPException)
    def unrouted(request: Request, error: HTTPException) -> Response:
        if error.status_code == 404:
            return error_response(request, Refusal("no_route", "There is nothing at this address. Check it."))
        if error.status_code == 405 and request.method == "GET" and not request.url.path.startswith(_JSON_PATHS):
            return RedirectResponse(nearest_page(request), 303)  # Someone opened the address that a form posts to.
        if error.status_code == 405:
            allowed = _allowed_methods(app, request.url.path)
            return error_response(
                request, Refusal("method_not_allowed", f"This address takes {allowed}."), {"Allow": allowed}
            )
        return error_response(request, Refusal("bad_request", f"{error.detail}."))

    @app.exception_handler(Exception)
    def crashed(request: Request, _error: Exception) -> Response:
        """Answer an unexpected error. The server logs the traceback afterwards."""
        return error_response(request, Refusal("internal_error", "This is a fault in skillpin."))


def error_response(request: Request, refusal: Refusal, headers: Mapping[str, str] | None = None) -> Response:
    """Answer a refusal with the HTTP status of its code. The cause of a server error is only logged."""
    status = _STATUSES.get(refusal.code, 404 if refusal.code.endswith("_not_found") else 409)
    path = request.url.path
    if status >= 500 or path.startswith("/webhooks/"):
        log.warning("%s %s: %s", request.method, path[:200], refusal.message)
    if status >= 500 and refusal.code not in ("unhealthy", "busy"):  # The others name hosts and files.
        refusal = Refusal(refusal.code, "skillpin could not do that just now. Its log has the cause.")
    if path.startswith(_JSON_PATHS):
        response = json_response({"error": Fault.of(refusal)}, status)
    else:
        response = show_refusal(request, refusal, status)
    if headers:
        response.headers.update(headers)
    elif response.status_code == 401:
        response.headers["WWW-Authenticate"] = "Bearer"
    return response


def _allowed_methods(app: FastAPI, path: str) -> str:
    routes = [route for route in iter_route_contexts(app.routes) if compile_path(route.path or "")[0].match(path)]
    return ", ".join(sorted({method for route in routes for method in route.methods or ()})) or "GET"
