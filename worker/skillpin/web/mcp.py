"""MCP over HTTP, for the API's tokens."""

from fastapi import APIRouter, Response

from skillpin.mcp.reader import Reader
from skillpin.web.api.routing import AgentCall

router = APIRouter()


@router.post("/mcp")
def mcp(call: AgentCall, agent: str | None = None, channel: str | None = None) -> Response:
    """Answer one MCP request as the holder of the token."""
    from skillpin.mcp.http import McpResponse  # The SDK takes a second to load, and many servers never need it.

    reader = Reader(call.workspace, call.actor, agent, channel)
    reader.require_access()  # A wrong agent is refused when the client connects, not at its first tool.
    return McpResponse(reader)
