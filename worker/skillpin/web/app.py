"""Assemble the web application from its routers."""

from fastapi import FastAPI
from fastapi.staticfiles import StaticFiles

from skillpin.web import api, failures, feed, feed_git, mcp, monitoring, pages, webhooks
from skillpin.web.middleware import SecurityMiddleware
from skillpin.web.site import Site


def make_app(site: Site) -> FastAPI:
    """Build the application that serves the API, the pages, feeds, webhooks and MCP for `site`."""
    app = FastAPI(**api.ABOUT, openapi_url=f"{api.PREFIX}/openapi.json", docs_url=None, redoc_url=None)
    app.state.site = site
    app.add_middleware(SecurityMiddleware, settings=site.workspace.settings)
    failures.add_error_handlers(app)
    app.include_router(api.router)
    app.include_router(monitoring.router, include_in_schema=False)
    app.include_router(webhooks.router, include_in_schema=False)
    app.include_router(feed.router, include_in_schema=False)
    app.include_router(feed_git.router, include_in_schema=False)
    app.include_router(mcp.router, include_in_schema=False)
    app.include_router(pages.router, include_in_schema=False)
    app.mount("/static", StaticFiles(packages=[("skillpin.web", "static"), ("fastapi_swagger", "resources")]))
    return app
