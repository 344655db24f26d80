"""The tools and prompts, wired to the official SDK."""

import json
from importlib.metadata import version
from typing import Any

from mcp import MCPError, types
from mcp.server import Server, ServerRequestContext
from mcp.server.stdio import stdio_server

from ..engine.errors import ThinkError, quoted
from ..engine.text import summary
from .agents import Agents
from .definition import AWAIT, THINK
from .guidance import INSTRUCTIONS, PROMPTS

Context = ServerRequestContext[Any]
_compact = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


def make_server(agents: Agents) -> Server[Any]:
    tools = {THINK["name"]: agents.think, AWAIT["name"]: agents.await_decision}

    async def call_tool(
        context: Context, call: types.CallToolRequestParams
    ) -> types.CallToolResult:
        client = context.session.client_params
        author = summary(client.client_info.name, 60) if client else ""
        try:
            if call.name not in tools:
                raise ThinkError(f"There is no tool {quoted(call.name)}. Use {' or '.join(tools)}.")
            reply = await tools[call.name](call.arguments or {}, author or "agent")
        except ThinkError as error:
            return types.CallToolResult(content=[types.TextContent(text=str(error))], is_error=True)
        text = types.TextContent(text=_compact(reply))
        return types.CallToolResult(content=[text], structured_content=reply)

    return Server(
        "st-notebook",
        version=version("st-notebook"),
        instructions=INSTRUCTIONS,
        on_list_tools=_list_tools,
        on_call_tool=call_tool,
        on_list_prompts=_list_prompts,
        on_get_prompt=_get_prompt,
    )


async def _list_tools(context: Context, params: object) -> types.ListToolsResult:
    return types.ListToolsResult(tools=[types.Tool.model_validate(tool) for tool in (THINK, AWAIT)])


async def _list_prompts(context: Context, params: object) -> types.ListPromptsResult:
    problem = types.PromptArgument(name="problem", description="What to work on", required=False)
    return types.ListPromptsResult(
        prompts=[
            types.Prompt(name=name, description=guide.description, arguments=[problem])
            for name, guide in PROMPTS.items()
        ]
    )


async def _get_prompt(context: Context, ask: types.GetPromptRequestParams) -> types.GetPromptResult:
    if ask.name not in PROMPTS:
        raise MCPError(types.INVALID_PARAMS, f"The prompts are {' and '.join(PROMPTS)}.")
    guide, problem = PROMPTS[ask.name], (ask.arguments or {}).get("problem")
    text = types.TextContent(text=guide.text + (f"\nThe problem: {problem}\n" if problem else ""))
    message = types.PromptMessage(role="user", content=text)
    return types.GetPromptResult(description=guide.description, messages=[message])


async def serve_stdio(server: Server[Any]) -> None:
    async with stdio_server() as (read, write):
        await server.run(read, write, server.create_initialization_options())
