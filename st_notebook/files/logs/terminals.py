"""What Codex, Gemini CLI and OpenCode keep of a conversation, and what they print of one."""

from collections.abc import Hashable
from typing import Any

from .collector import Collector, Stream
from .reader import Reader, dicts, is_error, is_the_tool


class _Sessions(Reader):
    """A format in which a record names the conversation that those after it belong to."""

    def __init__(self, sink: Collector) -> None:
        super().__init__(sink)
        self.stream: Stream = (sink.path, None)

    def begin(self, session: Hashable) -> None:
        self.stream = (session, None)
        self.sink.conversation(session)


class Codex(_Sessions):
    name = "Codex rollouts and exec --json"

    @staticmethod
    def recognises(record: Any) -> bool:
        match record:
            case {"type": "session_meta" | "event_msg" | "response_item", "payload": dict()}:
                return True
            case {"type": "thread.started", "thread_id": str()}:
                return True
        return False

    def record(self, record: dict[str, Any]) -> None:
        match record.get("payload", record):
            case {"id": str(session)} if record.get("type") == "session_meta":
                self.begin(session)
            case {"type": "thread.started", "thread_id": str(session)}:
                self.begin(session)
            case {"type": "user_message"} | {"item": {"type": "UserMessage"}}:
                self.sink.spoke(self.stream)
            case {"type": "item_completed" | "item.completed", "item": {"tool": name} as item}:
                if is_the_tool(name):
                    result = item.get("result")
                    failed = item.get("status") == "failed" or is_error(result)
                    self.sink.call(
                        self.stream, item.get("arguments"), item.get("id"), failed, result
                    )
            case {"type": "mcp_tool_call_end", "invocation": {"tool": name} as call} as end:
                if is_the_tool(name):
                    result = (
                        end["result"].get("Ok") if isinstance(end.get("result"), dict) else None
                    )
                    failed = result is None or is_error(result)
                    self.sink.call(
                        self.stream, call.get("arguments"), end.get("call_id"), failed, result
                    )


class Gemini(_Sessions):
    """A session file writes a message again as its calls go on, so only their ends count."""

    name = "Gemini CLI sessions and stream-json"

    def __init__(self, sink: Collector) -> None:
        super().__init__(sink)
        self._said: set[str] = set()

    @staticmethod
    def recognises(record: Any) -> bool:
        match record:
            case {"sessionId": str(), "projectHash": _} | {"type": "init", "session_id": str()}:
                return True
        return False

    def record(self, record: dict[str, Any]) -> None:
        match record:
            case {"sessionId": str(session)} | {"type": "init", "session_id": str(session)}:
                self.begin(session)
                self.array(dicts(record.get("messages")))
            case {"$set": {"messages": list(messages)}}:
                self.array(messages)
            case {"type": "message", "role": "user"}:
                self.sink.spoke(self.stream)
            case {"type": "user", "id": str(id), "content": content} if id not in self._said:
                self._said.add(id)
                if not any("functionResponse" in part for part in dicts(content)):
                    self.sink.spoke(self.stream)
            case {"type": "tool_use", "tool_name": name} if is_the_tool(name):
                self.sink.call(self.stream, record.get("parameters"), record.get("tool_id"))
            case {"type": "tool_result", "tool_id": id}:
                self.sink.result(id, record.get("status") != "success", record.get("output"))
            case {"toolCalls": calls}:
                self._ended(dicts(calls))

    def _ended(self, calls: list[dict[str, Any]]) -> None:
        for call in calls:
            status = call.get("status")
            if is_the_tool(call.get("name")) and status in ("success", "error", "cancelled"):
                failed, reply = status != "success", call.get("result")
                self.sink.call(self.stream, call.get("args"), call.get("id"), failed, reply)


class OpenCode(_Sessions):
    name = "OpenCode exports and events"

    @staticmethod
    def recognises(record: Any) -> bool:
        match record:
            case {"sessionID": _, "part": _} | {"info": {"id": str()}, "messages": list()}:
                return True
        return False

    def record(self, record: dict[str, Any]) -> None:
        match record:
            case {"sessionID": str(session), "part": part}:
                self.begin(session)
                self._part(part)
            case {"info": {"id": str(session)}, "messages": messages}:
                self.begin(session)
                self.array(dicts(messages))
            case {"info": {"role": role}, "parts": parts}:
                if role == "user":
                    self.sink.spoke(self.stream)
                for part in dicts(parts):
                    self._part(part)

    def _part(self, part: Any) -> None:
        match part:
            case {"tool": name, "state": {"status": "completed" | "error" as status} as state}:
                if is_the_tool(name):
                    id, reply = part.get("callID"), state.get("output")
                    self.sink.call(self.stream, state.get("input"), id, status == "error", reply)
