"""The tools and prompts, wired to the official SDK."""

import json
from functools import partial
from importlib.metadata import version
from typing import Any, NoReturn

from mcp import MCPError, types
from mcp.server import Server, ServerRequestContext
from mcp.server.request_state import RequestStateBoundary, RequestStateSecurity
from mcp.server.stdio import stdio_server

from ..engine.errors import ThinkError, quoted
from ..engine.text import summary
from .agents import Agents, AnswerNeeded
from .callers import Caller, Form
from .definition import AWAIT, THINK
from .guidance import INSTRUCTIONS, PROMPTS

Context = ServerRequestContext[Any]
_FORM = "pick"
_FORMS_ARE_REPLIES = "2026-07-28"  # from this protocol on
_compact = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


def make_server(agents: Agents, may_ask: bool = True) -> Server[Any]:
    tools = {THINK["name"]: agents.think, AWAIT["name"]: agents.await_decision}

    async def call_tool(
        context: Context, call: types.CallToolRequestParams
    ) -> types.CallToolResult | types.InputRequiredResult:
        if call.name not in tools:
            message = f"There is no tool {quoted(call.name)}. Use {' or '.join(tools)}."
            raise MCPError(types.INVALID_PARAMS, message)
        caller = _caller_of(context, may_ask)
        try:
            if call.request_state:
                content = _accepted((call.input_responses or {}).get(_FORM))
                reply = await agents.answered(json.loads(call.request_state), content, caller)
            else:
                reply = await tools[call.name](call.arguments or {}, caller)
        except AnswerNeeded as needed:
            form = types.ElicitRequest(params=types.ElicitRequestFormParams(**needed.form))
            state = _compact(needed.reply)
            return types.InputRequiredResult(input_requests={_FORM: form}, request_state=state)
        except ThinkError as error:
            return types.CallToolResult(content=[types.TextContent(text=str(error))], is_error=True)
        text = types.TextContent(text=_compact(reply))
        return types.CallToolResult(content=[text], structured_content=reply)

    server: Server[Any] = Server(
        "st-notebook",
        version=version("st-notebook"),
        instructions=INSTRUCTIONS,
        on_list_tools=_list_tools,
        on_call_tool=call_tool,
        on_list_prompts=_list_prompts,
        on_get_prompt=_get_prompt,
    )
    sealing = RequestStateSecurity.ephemeral(ttl=24 * 3600)  # a form may stand open overnight
    server.middleware.append(RequestStateBoundary(sealing, default_audience="st-notebook"))
    return server


def _caller_of(context: Context, may_ask: bool) -> Caller:
    session, request = context.session, context.request
    client, offers = session.client_params, session.client_capabilities
    name = (summary(client.client_info.name, 60) if client else "") or "agent"
    meta: Any = context.meta or {}
    thread = str(meta.get("threadId", ""))  # Codex names its conversation
    caller = Caller(name, thread)
    if request is not None:
        id = request.headers.get("mcp-session-id", "")
        caller.key, caller.has_left = (id, name, thread), request.is_disconnected
        # One object for each connection, where an address would come round again.
        caller.connection = None if id or thread else request.scope["client"]
    forms = offers.elicitation if offers and may_ask else None
    if forms is not None and (forms.form is not None or forms.url is None):
        if context.protocol_version >= _FORMS_ARE_REPLIES:
            caller.ask = _reply_with
        elif session.can_send_request:
            # Over HTTP the form travels on its call's own stream, so that call must stay open.
            caller.form_outlives_the_call = request is None
            caller.ask = partial(_elicit, context, None if request is None else context.request_id)
    return caller


def _reply_with(form: Form) -> NoReturn:
    raise AnswerNeeded(form)


async def _elicit(context: Context, call: Any, form: Form) -> dict[str, Any] | None:
    try:
        return _accepted(await context.session.elicit_form(**form, related_request_id=call))
    except (MCPError, ValueError):  # a client that offers forms, and then can't show this one
        return None


def _accepted(result: object) -> dict[str, Any] | None:
    if isinstance(result, types.ElicitResult) and result.action == "accept":
        return result.content
    return None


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
