"""The SDK's own client, for tests that are not asynchronous."""

from contextlib import asynccontextmanager, contextmanager
from functools import partial

import httpx2
from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client
from mcp.extensions.skills.client import SkillsClientExtension

from tests.support.app import COMMAND
from tests.support.waiting import PATIENCE


class Mcp:
    """`mcp.NAME(...)` calls that method of the client, or else of its skills extension."""

    def __init__(self, portal, client):
        self._portal, self.client = portal, client

    def __getattr__(self, name):
        method = getattr(self.client, name, None) or getattr(self.client.extension(SkillsClientExtension), name)
        return lambda *args, **options: self._portal.call(partial(method, *args, **options))

    def texts(self, tool, /, **arguments):
        result = self.call_tool(tool, arguments)
        assert not result.is_error, result.content
        return [block.text for block in result.content]

    def refused(self, tool, /, **arguments):
        result = self.call_tool(tool, arguments)
        assert result.is_error, result.content
        return result.content[0].text

    def found(self, query):
        return [hit["skill"] for hit in self.call_tool("skill_search", {"query": query}).structured_content["hits"]]

    def names(self):
        return [skill.name for skill in self.list_skills().skills]


@contextmanager
def _connected(transport, **options):
    client = Client(transport, extensions=[SkillsClientExtension()], read_timeout_seconds=PATIENCE, **options)
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(client):
        yield Mcp(portal, client)


@contextmanager
def over_stdio(app, *flags, **options):
    command = StdioServerParameters(command=COMMAND[0], args=[*COMMAND[1:], "mcp", *flags], env=app.environment)
    with (
        (app.home.parent / "mcp.log").open("a") as log,
        _connected(stdio_client(command, errlog=log), **options) as mcp,
    ):
        yield mcp


def over_http(url, token, asgi=None, **options):
    """With `asgi`, to that app in this process."""

    @asynccontextmanager
    async def transport():
        headers, inside = {"Authorization": f"Bearer {token}"}, asgi and httpx2.ASGITransport(asgi)
        async with (
            httpx2.AsyncClient(headers=headers, transport=inside, timeout=PATIENCE, trust_env=False) as http,
            streamable_http_client(url, http_client=http) as streams,
        ):
            yield streams

    return _connected(transport(), **options)
