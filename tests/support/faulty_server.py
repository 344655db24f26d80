"""A snake_case thinking server that fails as its thought tells it to. It echoes its arguments."""

import json
import os
import sys

import anyio
from mcp import types
from mcp.server import Server
from mcp.server.stdio import stdio_server

FIELDS = {"thought": {"type": "string"}, "thought_number": {"type": "integer"}}


async def list_tools(context, params):
    schema = {"type": "object", "properties": FIELDS}
    names = sys.argv[1:] or ["sequential_thinking"]  # one to a page
    at = int(params.cursor if params and params.cursor else 0)
    return types.ListToolsResult(
        tools=[types.Tool(name=names[at], input_schema=schema)],
        next_cursor=str(at + 1) if names[at + 1 :] else None,
    )


async def call_tool(context, call):
    thought = call.arguments["thought"]
    if thought == "hang":
        open("hanging", "w").close()
        await anyio.sleep_forever()
    if thought == "die":
        print("out of memory", file=sys.stderr, flush=True)
        os._exit(1)
    text = types.TextContent(text=json.dumps(call.arguments | {"pid": os.getpid()}))
    return types.CallToolResult(content=[text], is_error=thought == "refuse")


async def main():
    server = Server("faulty", on_list_tools=list_tools, on_call_tool=call_tool)
    async with stdio_server() as streams:
        await server.run(*streams, server.create_initialization_options())
    await anyio.sleep_forever()  # like servers that ignore the end of their input


if __name__ == "__main__":
    anyio.run(main)
