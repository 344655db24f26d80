"""Our own sessions, and the logs of Trae Agent, OpenCode, OpenAI-style clients and plain lists."""

import re
from typing import Any

from .. import session_json
from .collector import Collector, Stream
from .reader import Reader, is_the_tool


class SessionJson(Reader):
    name = "session JSON"

    @staticmethod
    def recognises(record: Any) -> bool:
        return isinstance(record, dict) and record.get("format") == session_json.FORMAT

    def record(self, record: dict[str, Any]) -> None:
        self.sink.whole(session_json.from_data(record))


class Trae(Reader):
    """A trajectory repeats each call in several places; `agent_steps` has each once."""

    name = "Trae Agent trajectories"

    @staticmethod
    def recognises(record: Any) -> bool:
        return isinstance(record, dict) and isinstance(record.get("agent_steps"), list)

    def record(self, record: dict[str, Any]) -> None:
        stream = ((self.sink.path, self.sink.line), None)
        self.sink.conversation(stream[0])
        for step in _dicts(record.get("agent_steps")):
            results = _dicts(step.get("tool_results"))
            replies = {str(item.get("call_id")): item.get("result") for item in results}
            failures = [item.get("call_id") for item in results if item.get("success") is False]
            for call in _dicts(step.get("tool_calls")):
                if is_the_tool(call.get("name")):
                    id = call.get("call_id")
                    self.sink.call(
                        stream, call.get("arguments"), id, id in failures, replies.get(str(id))
                    )


class OpenCode(Reader):
    name = "OpenCode events"

    @staticmethod
    def recognises(record: Any) -> bool:
        return isinstance(record, dict) and "sessionID" in record and "part" in record

    def record(self, record: dict[str, Any]) -> None:
        match record:
            case {"sessionID": str(session), "part": part}:
                self.sink.conversation(session)
            case _:
                return
        match part:
            case {"tool": name, "state": {"status": "completed" | "error" as status} as state}:
                if is_the_tool(name):
                    id = part.get("callID")
                    self.sink.call(
                        (session, None),
                        state.get("input"),
                        id,
                        status == "error",
                        state.get("output"),
                    )


class _Grouped(Reader):
    """A format in which each array is a conversation of its own."""

    def __init__(self, sink: Collector) -> None:
        super().__init__(sink)
        self._group = 0

    @property
    def stream(self) -> Stream:
        return (self.sink.path, self._group), None

    def array(self, items: list[Any]) -> None:
        self._group += 1
        super().array(items)


class OpenAIMessages(_Grouped):
    name = "OpenAI-style tool_calls"
    _FAILURE = re.compile(r'\s*(?:(?:MCP )?error\b|\{\s*"error")', re.IGNORECASE)

    @staticmethod
    def recognises(record: Any) -> bool:
        match record:
            case {"messages": [{"role": str()}, *_]} | {"choices": [{"message": _}, *_]}:
                return True
            case {"role": str(), "content": _} | {"tool_calls": list()}:
                return True
        return False

    def record(self, record: dict[str, Any]) -> None:
        match record:
            case {"messages": list(messages)}:
                self.array(messages)
                return
            case {"choices": [{"message": dict(message)}, *_]}:
                record = message
        self.sink.conversation(self.stream[0])
        if record.get("role") == "user":
            self.sink.spoke(self.stream)
        elif record.get("role") == "tool":
            content = record.get("content")
            reply = "".join(str(part.get("text")) for part in _dicts(content)) or str(content)
            self.sink.result(record.get("tool_call_id"), bool(self._FAILURE.match(reply)), reply)
        for call in _dicts(record.get("tool_calls")):
            match call:
                case {"function": {"name": name} as function} if is_the_tool(name):
                    self.sink.call(self.stream, function.get("arguments"), call.get("id"))


class PlainCalls(_Grouped):
    name = "plain lists of calls"

    @staticmethod
    def recognises(record: Any) -> bool:
        return _arguments(record) is not None

    def record(self, record: dict[str, Any]) -> None:
        if (arguments := _arguments(record)) is not None:
            self.sink.call(self.stream, arguments)
        elif "thoughtNumber" in record and "thoughtHistoryLength" not in record:  # not a reply
            self.sink.call(self.stream, record)


def _arguments(record: Any) -> object:
    match record:
        case {"thought": _}:
            return record
        case {"tool": name, "arguments": arguments} | {"name": name, "arguments": arguments}:
            return arguments if is_the_tool(name) else None
    return None


def _dicts(items: object) -> list[dict[str, Any]]:
    return [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []
