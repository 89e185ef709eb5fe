"""Build the MCP server, and turn refusals into the protocol's errors."""

import logging
from collections.abc import Awaitable, Callable
from importlib.metadata import version
from typing import Any, TypeVar

import anyio
from mcp import MCPError, types
from mcp.extensions.skills.server import Skills
from mcp.server import Server, apply_extensions
from mcp.server.stdio import stdio_server
from pydantic import ValidationError

from skillpin.errors import Refusal
from skillpin.mcp import resources
from skillpin.mcp.note_tools import NOTE_TOOLS
from skillpin.mcp.reader import Reader
from skillpin.mcp.tools import TOOLS, Tool, text_result

log = logging.getLogger(__name__)

Params = TypeVar("Params")
Result = TypeVar("Result")

_INSTRUCTIONS = (
    "This is the team's library of reviewed skills. Before a task, look for a skill with skill_search, "
    "load it with skill, and follow it. skill_read reads the files that it points to."
)
_ON_NOTES = " note_read gives the unreviewed notes of your earlier work here."
# Their messages name hosts and files of the installation.
_OUTAGES = ("database_failed", "not_migrated", "newer_database")


def make_server(reader: Reader) -> Server[Any]:
    """Build a server whose tools and resources answer as `reader`."""
    server: Server[Any] = Server(
        "skillpin",
        version=version("skillpin"),
        instructions=_INSTRUCTIONS + _ON_NOTES if reader.actor.seat else _INSTRUCTIONS,
        get_tool_input_schema=lambda _name: None,  # No tool takes an argument from a header.
        on_list_tools=_handler(reader, _list_tools),
        on_call_tool=_handler(reader, _call_tool),
        on_list_resources=_handler(reader, resources.list_resources),
        on_list_resource_templates=_handler(reader, resources.list_templates),
        on_read_resource=_handler(reader, resources.read_resource),
    )
    list_skills = _handler(reader, resources.list_skills)
    get_skill = _handler(reader, resources.get_skill)
    apply_extensions(server, [Skills(list_skills=list_skills, get_skill=get_skill)])
    return server


def serve_stdio(reader: Reader) -> None:
    """Serve MCP over standard input and output until the input ends."""

    async def serve() -> None:
        server = make_server(reader)
        async with stdio_server() as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())

    anyio.run(serve)


def _handler(reader: Reader, work: Callable[[Reader, Params], Result]) -> Callable[[Any, Params], Awaitable[Result]]:
    """Wrap `work` as a request handler that runs it in a thread."""

    async def handle(_context: Any, params: Params) -> Result:
        try:
            return await anyio.to_thread.run_sync(work, reader, params)
        except Refusal as refusal:
            if refusal.code not in _OUTAGES:
                raise MCPError(types.INVALID_PARAMS, refusal.message) from None
            log.warning("MCP: %s", refusal.message)
            raise MCPError(types.INTERNAL_ERROR, "skillpin could not do that now. Its log has the cause.") from None

    return handle


def _tools_of(reader: Reader) -> list[type[Tool]]:
    return TOOLS + NOTE_TOOLS if reader.actor.seat else TOOLS


def _list_tools(reader: Reader, _params: types.PaginatedRequestParams | None) -> types.ListToolsResult:
    tools = [
        types.Tool(
            name=tool.tool_name,
            description=tool.describe(reader),
            input_schema={key: value for key, value in tool.model_json_schema().items() if key != "description"},
            _meta={"anthropic/alwaysLoad": True} if tool.always_loaded else None,
            annotations=types.ToolAnnotations(
                read_only_hint=not tool.writes, destructive_hint=False, open_world_hint=False
            ),
        )
        for tool in _tools_of(reader)
        if not (tool.writes and reader.actor.read_only)
    ]
    return types.ListToolsResult(tools=tools)


def _call_tool(reader: Reader, params: types.CallToolRequestParams) -> types.CallToolResult:
    """Run a tool. A mistake in the call comes back as a result, so that the agent can read and correct it."""
    tools = {tool.tool_name: tool for tool in _tools_of(reader)}
    if params.name not in tools:
        raise Refusal("tool_not_found", f"There is no tool {params.name[:100]!r}. Use {', '.join(tools)}.")
    # Models often give null for an argument that they mean to leave out.
    arguments = {name: value for name, value in (params.arguments or {}).items() if value is not None}
    try:
        call = tools[params.name].model_validate(arguments)
    except ValidationError as error:
        faults = (f"{'.'.join(map(str, fault['loc']))[:100]}: {fault['msg']}." for fault in error.errors()[:10])
        return text_result(" ".join(faults), is_error=True)
    try:
        return call.run(reader)
    except Refusal as refusal:
        if refusal.code in _OUTAGES:
            raise
        return text_result(refusal.message, is_error=True)
