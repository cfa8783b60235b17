"""The read-only tools over the Model Context Protocol, on standard input and output."""

import json
from importlib.metadata import version
from typing import Any

import anyio
from mcp import types
from mcp.server import Server
from mcp.server.stdio import stdio_server

from lineage_assets.analysis.questions import Graphs
from lineage_assets.analysis.tools import INSTRUCTIONS, TOOLS
from lineage_assets.model.errors import LineageError


def mcp_server(graphs: Graphs) -> Server[Any]:
    hints = types.ToolAnnotations(read_only_hint=True, open_world_hint=False)
    listed = [
        types.Tool(name=tool.name, description=tool.description, input_schema=tool.schema, annotations=hints)
        for tool in TOOLS.values()
    ]

    async def list_tools(context: object, params: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=listed)

    async def call_tool(context: object, params: types.CallToolRequestParams) -> types.CallToolResult:
        if params.name not in TOOLS:
            return _result(f"There is no such tool. Use one of: {', '.join(TOOLS)}.", is_error=True)
        try:
            answer = await anyio.to_thread.run_sync(TOOLS[params.name].call, graphs, params.arguments or {})
        except LineageError as error:
            return _result(str(error), is_error=True)
        return _result(json.dumps(answer, ensure_ascii=False, separators=(",", ":")))

    return Server(
        "lineage-assets",
        version=version("lineage-assets"),
        instructions=INSTRUCTIONS,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )


def serve_stdio(graphs: Graphs) -> None:
    """Until the client closes standard input."""
    server = mcp_server(graphs)

    async def run() -> None:
        async with stdio_server() as (reading, writing):
            await server.run(reading, writing, server.create_initialization_options())

    anyio.run(run)


def _result(text: str, is_error: bool = False) -> types.CallToolResult:
    content = types.TextContent(type="text", text=text.encode(errors="replace").decode())
    return types.CallToolResult(content=[content], is_error=is_error)
