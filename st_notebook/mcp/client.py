"""Sends each new thought to another server too. The notebook's own session stays the record.

The connection lives in a thread with its own event loop, so it outlasts cells and interrupts, and
needs no patch to the kernel's loop.
"""

import logging
import re
import threading
from collections.abc import Sequence
from concurrent.futures import CancelledError, Future, wait
from contextlib import ExitStack
from dataclasses import dataclass, field
from queue import SimpleQueue
from tempfile import TemporaryFile
from typing import Any
from urllib.parse import urlsplit

import anyio
from anyio.from_thread import start_blocking_portal
from mcp import Client, MCPError, SessionNotFoundError, types

from ..engine import events as ev
from ..engine.errors import MAX_TEXT, ThinkError
from ..engine.text import checked, cut, summary
from ..engine.tool.arguments import snake_case
from ..files.calls import call_for
from ..files.keys import masked
from ..storage.session_log import SessionLog
from .transports import Transport, is_url, over_http, over_stdio, token_for

CONNECT_SECONDS = 60.0  # npx may have to download the server first
CALL_SECONDS = 10.0

logging.getLogger("mcp").addHandler(logging.NullHandler())  # we report each fault, in one line


@dataclass(slots=True)
class _Chain:
    """One of our sessions, as the other end knows it."""

    numbers: dict[int, int] = field(default_factory=dict)
    session_id: str | None = None


class Remote:
    def __init__(
        self, target: str, token_env: str | None = None, timeout: float | None = None
    ) -> None:
        self.name = "The server"
        self.alive = True
        self._target, self._timeout = target, timeout or CALL_SECONDS
        self._chains: dict[str, _Chain] = {}
        self._queue: SimpleQueue[tuple[SessionLog, int, Future[None]] | None] = SimpleQueue()
        self._last: Future[None] | None = None
        self._in_flight: Future[types.CallToolResult] | None = None
        self._problems: list[str] = []
        web = is_url(target)
        if token_env and not web:
            raise ThinkError("--token-env is for a URL. A command needs no token; leave it out.")
        self._token = token_for(target, token_env) if web else ""
        with ExitStack() as stack:
            self._errors = stack.enter_context(TemporaryFile("w+", errors="replace"))
            self._portal = stack.enter_context(start_blocking_portal())
            stack.callback(self._portal.call, self._portal.stop, True)  # cancels what it runs
            self._connect(timeout or CONNECT_SECONDS)
            self._stack = stack.pop_all()
        info = self._client.server_info
        self.name = summary(info.name, 60) if info and info.name.strip() else "The server"
        threading.Thread(target=self._send_all, daemon=True).start()

    def _connect(self, seconds: float) -> None:
        target, web = self._target, is_url(self._target)
        transport = over_http(target, self._token) if web else over_stdio(target, self._errors)
        ready: Future[tuple[Client, Sequence[types.Tool]]] = Future()
        self._holder = self._portal.start_task_soon(_hold, transport, ready)
        either: list[Future[Any]] = [ready, self._holder]
        wait(either, seconds, "FIRST_COMPLETED")
        if not ready.done():
            failure = self._holder.exception() if self._holder.done() else TimeoutError()
            where = urlsplit(target).netloc.rpartition("@")[2] if web else "the server"
            raise ThinkError(f"Can't connect to {where}: {self._why(failure)}.")
        self._client, tools = ready.result()
        self._tool = _thinking_tool(tools)

    def close(self) -> None:
        self.alive = False
        self._queue.put(None)
        self._stack.close()

    def forward(self, log: SessionLog, events: Sequence[ev.Event]) -> None:
        for event in events:
            if self.alive and isinstance(event, ev.Wrote):
                self._last = Future()
                self._queue.put((log, event.number, self._last))

    def settle(self) -> list[str]:
        """Waits for the replies still due, up to one time-out, and returns what went wrong."""
        try:
            wait([self._last] if self._last else [], self._timeout + 1)
        except KeyboardInterrupt:
            if self._in_flight:
                self._in_flight.cancel()
            raise
        problems, self._problems = self._problems, []
        return list(dict.fromkeys(problems))

    def _send_all(self) -> None:
        while item := self._queue.get():
            log, number, sent = item
            try:
                if self.alive:
                    self._send(log, number)
            except ThinkError:
                pass  # the thought was undone meanwhile
            finally:
                sent.set_result(None)

    def _send(self, log: SessionLog, number: int) -> None:
        chain = self._chains.setdefault(log.header.id, _Chain())
        with log.lock:
            thought = log.tree.thought(number)
            chain.numbers[number] = len(chain.numbers) + 1
            call = call_for(log.tree, thought, chain.numbers) | {"sessionId": chain.session_id}
        try:
            result = self._deliver(call)
        except CancelledError:
            text = "Interrupted before the reply came."
        except Exception as error:  # anything can come out of another program
            lost = not isinstance(_cause(error), TimeoutError | MCPError) or _closed(error)
            text = f"{self.name} failed: {self._why(error)}. The thought is kept"
            text += ", and the connection is closed." if lost else "."
            self._problems.append(text)
            if lost and self.alive:
                self.close()
        else:
            text = "\n".join(p.text for p in result.content if isinstance(p, types.TextContent))
            text = masked(text, self._token)
            if result.is_error:
                del chain.numbers[number]  # the other end has not counted it
                self._problems.append(
                    f"{self.name} refused it: {summary(text, 200)} It is kept here."
                )
            elif isinstance(reply := result.structured_content, dict):
                chain.session_id = reply.get("sessionId")
        echo = checked(cut(text, MAX_TEXT), "The reply")
        log.add(ev.Echoed(thought=number, text=echo, author=self.name, via="tool"))

    def _deliver(self, call: dict[str, Any]) -> types.CallToolResult:
        """A server that has ended our session has not taken the call, so it goes in a new one."""
        try:
            return self._result_of(call)
        except SessionNotFoundError:
            self._holder.cancel()
            self._connect(self._timeout)
            return self._result_of(call)

    def _result_of(self, call: dict[str, Any]) -> types.CallToolResult:
        self._in_flight = self._portal.start_task_soon(self._call, _in_its_terms(call, self._tool))
        return self._in_flight.result()

    async def _call(self, arguments: dict[str, Any]) -> types.CallToolResult:
        with anyio.fail_after(self._timeout):
            return await self._client.call_tool(self._tool.name, arguments)

    def _why(self, error: BaseException | None) -> str:
        cause = _cause(error)
        if isinstance(cause, TimeoutError):
            return "it did not answer in time"
        if _closed(cause) and not self._errors.closed:
            self._errors.seek(0)
            said = summary(self._errors.read().strip().rpartition("\n")[2], 160)
            return "it has stopped" + (
                f" (its last words: {said})" if re.search(r"\w", said) else ""
            )
        return summary(masked(str(cause), self._token) or type(cause).__name__, 200).rstrip(".")


async def _hold(transport: Transport, ready: Future[tuple[Client, Sequence[types.Tool]]]) -> None:
    """One task enters and leaves the client, as its cancel scopes require."""
    async with Client(transport, validate_tool_results=False) as client:
        ready.set_result((client, await _all_tools(client)))
        await anyio.sleep_forever()


async def _all_tools(client: Client) -> list[types.Tool]:
    """Every page of the listing. The time-out for connecting ends one that never does."""
    page = await client.list_tools()
    tools = list(page.tools)
    while page.next_cursor:
        page = await client.list_tools(cursor=page.next_cursor)
        tools += page.tools
    return tools


def _cause(error: BaseException | None) -> BaseException | None:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return error


def _closed(error: BaseException | None) -> bool:
    cause = _cause(error)
    return isinstance(cause, MCPError) and cause.code == types.CONNECTION_CLOSED


def _thinking_tool(tools: Sequence[types.Tool]) -> types.Tool:
    for tool in tools:
        if "sequentialthinking" in re.sub("[-_]", "", tool.name.lower()):
            return tool
    names = summary(", ".join(tool.name for tool in tools), 120) or "none"
    raise ThinkError(f"That server has no sequentialthinking tool. Its tools: {names}.")


def _in_its_terms(call: dict[str, Any], tool: types.Tool) -> dict[str, Any]:
    listed = tool.input_schema.get("properties", {})
    spelt = {key if key in listed else snake_case(key): value for key, value in call.items()}
    return {key: value for key, value in spelt.items() if key in listed and value is not None}
