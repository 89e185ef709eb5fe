"""Importing this prepares what `serve`, `worker` and `scheduler` need, for the processes that `forking` starts."""

import gc
import importlib
import pkgutil
from types import SimpleNamespace

from sqlalchemy.orm import configure_mappers

from skillpin.settings import load_settings
from skillpin.web import server
from skillpin.web.pages.core import rendering
from tests.support.shared_routes import make_app

_PACKAGES = ("cli", "domain", "services", "tasks", "upstream.forges", "upstream.git")
_LOADED_AT_FIRST_USE = (
    "anyio._backends._asyncio",
    "bs4",
    "celery.apps.worker",
    "celery.concurrency.prefork",
    "cffi.cparser",
    "git",
    "kombu.transport.redis",
    "psycopg",
    "uvicorn.protocols.http.auto",
)


def _load_modules():
    for name in _LOADED_AT_FIRST_USE:
        importlib.import_module(name)
    for name in _PACKAGES:
        package = importlib.import_module(f"skillpin.{name}")
        for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            importlib.import_module(module.name)


def _compile_templates():
    for name in rendering._environment.list_templates():
        rendering._environment.get_template(name)


def _prepare_routes():
    """FastAPI prepares a route when it first compares a request with it."""
    site = SimpleNamespace(workspace=SimpleNamespace(settings=load_settings({})))
    for route in make_app(site).routes:
        route.matches({"type": "http", "method": "GET", "path": "/no/such/page", "headers": []})
    server.make_app = make_app


gc.disable()
_load_modules()
_compile_templates()
_prepare_routes()
configure_mappers()
gc.freeze()
gc.enable()
