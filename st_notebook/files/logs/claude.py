"""Claude Code's transcripts and hook logs, and Claude Desktop's MCP logs."""

import json
import re
from collections import Counter, deque
from itertools import count
from typing import Any

from .collector import Collector, Stream
from .reader import Reader, is_error, is_the_tool

_NOT_SPEECH = ("<system-reminder>", "<local-command-", "<task-notification>")


class ClaudeCode(Reader):
    name = "Claude Code transcripts"

    def __init__(self, sink: Collector) -> None:
        super().__init__(sink)
        self._roots: dict[str, str] = {}  # each subagent record's first ancestor
        self._session: object = None

    @staticmethod
    def recognises(record: Any) -> bool:
        match record:
            case {"type": "user" | "assistant", "message": dict()} | {"leafUuid": _}:
                return True
            case {"type": "file-history-snapshot" | "queue-operation"} | {"parentUuid": _}:
                return True
        return False

    def record(self, record: dict[str, Any]) -> None:
        agent = self._subagent(record) if record.get("isSidechain") else None
        message = record.get("message")
        if not isinstance(message, dict):
            return
        session = record.get("sessionId") or record.get("session_id")
        stream = (session if isinstance(session, str) else self.sink.path, agent)
        if stream[0] != self._session:
            self._session = stream[0]
            self.sink.conversation(stream[0])
        content = message.get("content")
        if not isinstance(content, list):
            content = [{"type": "text", "text": content}]
        for block in content:
            kind = block.get("type") if isinstance(block, dict) else None
            if kind == "tool_result":
                failed = bool(block.get("is_error"))
                self.sink.result(block.get("tool_use_id"), failed, block.get("content"))
            elif kind == "tool_use" and is_the_tool(block.get("name")):
                self.sink.call(stream, block.get("input"), block.get("id"))
            elif kind == "text" and agent is None and _is_speech(record, block.get("text")):
                self.sink.spoke(stream)

    def _subagent(self, record: dict[str, Any]) -> str:
        uuid = str(record.get("uuid"))
        root = self._roots[uuid] = self._roots.get(str(record.get("parentUuid")), uuid)
        return str(record.get("agentId") or root)


def _is_speech(record: dict[str, Any], text: object) -> bool:
    """Claude Code also writes its own notices in the user's name."""
    return (
        record.get("type") == "user"
        and not (record.get("isMeta") or record.get("isCompactSummary"))
        and isinstance(text, str)
        and not text.lstrip().startswith(_NOT_SPEECH)
    )


class ClaudeHooks(Reader):
    name = "Claude Code hook logs"

    def __init__(self, sink: Collector) -> None:
        super().__init__(sink)
        self._announced: deque[tuple[Stream, object, str]] = deque(maxlen=64)
        self._counter = count()

    @staticmethod
    def recognises(record: Any) -> bool:
        return isinstance(record, dict) and "hook_event_name" in record

    def record(self, record: dict[str, Any]) -> None:
        event = record.get("hook_event_name")
        if event is None:
            return
        stream = (str(record.get("session_id", self.sink.path)), str(record.get("agent_id")))
        self.sink.conversation(stream[0])
        if event == "UserPromptSubmit":
            self.sink.spoke(stream)
        if not is_the_tool(record.get("tool_name")):
            return
        arguments, id = record.get("tool_input"), record.get("tool_use_id")
        if event == "PreToolUse":
            id = str(id or f"{self.sink.path}:{next(self._counter)}")
            self._announced.append((stream, arguments, id))
            self.sink.call(stream, arguments, id)
        elif event in ("PostToolUse", "PostToolUseFailure"):
            alike = (said for said in reversed(self._announced) if said[:2] == (stream, arguments))
            if before := next(alike, None):
                self._announced.remove(before)
                id = id or before[2]
            reply = record.get("tool_response")
            failed = event == "PostToolUseFailure" or is_error(reply)
            self.sink.result(id, failed, reply)
            self.sink.call(stream, arguments, id, failed, reply)


class ClaudeDesktop(Reader):
    name = "Claude Desktop MCP logs"
    _LINE = re.compile(r"(\d{4}-\d\d-\d\dT\S+) (\[[^]\n]*\]) (\[[^]\n]*\]) ")
    _MESSAGE = re.compile(r"Message from (client|server): ")
    _GARBLED = re.compile(r"Message\s+from\s+(client|server):")  # other lines are a server's own

    def __init__(self, sink: Collector) -> None:
        super().__init__(sink)
        self._starts: dict[str, str] = {}  # when each server was last initialized
        self._calls: dict[tuple[str, str], str] = {}
        self._second = ""
        self._in_second: Counter[str] = Counter()

    @staticmethod
    def recognises(record: Any) -> bool:
        match = ClaudeDesktop._LINE.match(record) if isinstance(record, str) else None
        rest = record[match.end() :] if match else ""
        return rest.startswith(("Message from ", "Initializing server"))

    def record(self, record: dict[str, Any]) -> None:
        """A server's own output, which happens to be JSON."""

    def text(self, line: str) -> None:
        head = self._LINE.match(line)
        if not (head and (found := self._MESSAGE.match(line, head.end()))):
            if self._GARBLED.search(line) and line.endswith("\n"):
                self.sink.damaged()
            return
        if not line.startswith("{", found.end()):  # as it has been written since mid-2026
            self.sink.hidden_calls += line.startswith('method="tools/call"', found.end())
            return
        try:
            message, _ = json.JSONDecoder().raw_decode(line, found.end())
        except (ValueError, RecursionError):
            if line.endswith("\n"):
                self.sink.damaged()
            return
        server = head[3] if head[2] == "[info]" else head[2]
        match found[1], message:
            case "client", {"method": "initialize"}:
                self._starts[server] = self._mark(head[1], server)
                self.sink.conversation(self._stream(server)[0])
            case "client", {"method": "tools/call", "params": {"name": name} as params}:
                if is_the_tool(name):
                    request = str(message.get("id"))
                    mark = self._calls[server, request] = self._mark(head[1], server + request)
                    self.sink.call(self._stream(server), params.get("arguments"), mark)
            case "server", {"id": id} if (server, str(id)) in self._calls:
                failed = "error" in message or is_error(message.get("result"))
                self.sink.result(self._calls.pop((server, str(id))), failed, message)

    def _mark(self, time: str, what: str) -> str:
        """The same for one message in mcp.log and in its server's log, a millisecond apart."""
        if (second := time[:19]) != self._second:
            self._second, self._in_second = second, Counter()
        self._in_second[what] += 1
        return f"{second} {what} {self._in_second[what]}"

    def _stream(self, server: str) -> Stream:
        return self._starts.get(server) or (self.sink.path, server), None
