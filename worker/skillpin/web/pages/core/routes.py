"""Finding the address of a page."""

import inspect
from collections.abc import Callable
from typing import Any
from urllib.parse import quote, urlencode

from fastapi import Request
from fastapi.routing import RouteContext, iter_route_contexts
from starlette.routing import compile_path


def address_of(request: Request, page: Callable[..., Any], arguments: tuple[Any, ...]) -> str:
    """Return the address that calls `page` with these arguments after the visit, and with the request's filters."""
    route = next(route for route in _pages(request) if route.endpoint is page)
    names = list(inspect.signature(page).parameters)[1:]
    given = {name: value for name, value in zip(names, arguments, strict=False) if value}
    in_path = {name: quote(str(given.pop(name)), errors="replace") for name in compile_path(route.path or "")[2]}
    path = (route.path_format or "").format_map(in_path)
    query = urlencode({**request.query_params, **given}, errors="replace")
    return f"{path}?{query}" if query else path


def nearest_page(request: Request) -> str:
    """Return the page at the request's path, or else the nearest one above it."""
    patterns = [compile_path(route.path or "")[0] for route in _pages(request)]
    path = request.url.path
    while path and not any(pattern.match(path) for pattern in patterns):
        path = path.rpartition("/")[0]
    return quote(path or "/", errors="replace")


def _pages(request: Request) -> list[RouteContext]:
    return [route for route in iter_route_contexts(request.app.routes) if "GET" in (route.methods or ())]
