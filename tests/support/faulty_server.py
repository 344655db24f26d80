"""A snake_case thinking server that fails as its thought tells it to. It echoes its arguments.

With FAULTY_HTTP set it prints a URL, and serves there only the protocols that have sessions.
"""

import json
import os
import sys

import anyio
from mcp import types
from mcp.server import Server
from mcp.server.stdio import stdio_server
from starlette.responses import Response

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
    facts = {"pid": os.getpid()}
    if context.request is not None:
        facts["session"] = context.request.headers["mcp-session-id"]
    text = types.TextContent(text=json.dumps(call.arguments | facts))
    return types.CallToolResult(content=[text], is_error=thought == "refuse")


async def serve_with_sessions(server):
    from st_notebook.mcp.http import listen, run

    app, listener = server.streamable_http_app(), listen(0)

    async def before_2026(scope, receive, send):
        is_new = dict(scope.get("headers", ())).get(b"mcp-protocol-version", b"") >= b"2026"
        await (Response(status_code=400) if is_new else app)(scope, receive, send)

    print(f"http://127.0.0.1:{listener.getsockname()[1]}/mcp", flush=True)
    await run(before_2026, listener)


async def main():
    server = Server("faulty", on_list_tools=list_tools, on_call_tool=call_tool)
    if os.environ.get("FAULTY_HTTP"):
        await serve_with_sessions(server)
        return
    async with stdio_server() as streams:
        await server.run(*streams, server.create_initialization_options())
    await anyio.sleep_forever()  # like servers that ignore the end of their input


if __name__ == "__main__":
    anyio.run(main)
