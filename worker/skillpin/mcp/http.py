"""The streamable HTTP transport."""

from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from skillpin.mcp.reader import Reader
from skillpin.mcp.server import make_server


class McpResponse(Response):
    """Answers one request with an MCP server of its own, so that no state passes from one caller to the next."""

    def __init__(self, reader: Reader) -> None:
        super().__init__()
        self._reader = reader

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        manager = StreamableHTTPSessionManager(
            make_server(self._reader),
            json_response=True,
            stateless=True,
            max_request_body_size=self._reader.workspace.settings.max_body_bytes,
        )
        async with manager.run():
            await manager.handle_request(scope, receive, send)
