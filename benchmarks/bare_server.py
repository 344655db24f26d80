"""The least that a server on the Python SDK can do: return the reference's five fields."""

import asyncio
import json
from typing import Any

from mcp import types
from mcp.server import Server
from mcp.server.stdio import stdio_server


async def _call_tool(context: Any, call: types.CallToolRequestParams) -> types.CallToolResult:
    reply = {key: value for key, value in (call.arguments or {}).items() if key != "thought"}
    reply |= {"branches": [], "thoughtHistoryLength": 1}
    text = types.TextContent(text=json.dumps(reply))
    return types.CallToolResult(content=[text], structured_content=reply)


async def _serve() -> None:
    server: Server[Any] = Server("bare", on_call_tool=_call_tool)
    async with stdio_server() as (read, write):
        await server.run(read, write, server.create_initialization_options())


if __name__ == "__main__":
    asyncio.run(_serve())
