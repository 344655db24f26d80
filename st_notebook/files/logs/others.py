"""Our own sessions, and the logs of Trae Agent, of any chat's messages, and plain lists."""

import re
from typing import Any

from .. import session_json
from .collector import Collector, Stream
from .reader import Reader, dicts, is_the_tool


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
        for step in dicts(record.get("agent_steps")):
            results = dicts(step.get("tool_results"))
            replies = {str(item.get("call_id")): item.get("result") for item in results}
            failures = [item.get("call_id") for item in results if item.get("success") is False]
            for call in dicts(step.get("tool_calls")):
                if is_the_tool(call.get("name")):
                    id = call.get("call_id")
                    self.sink.call(
                        stream, call.get("arguments"), id, id in failures, replies.get(str(id))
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


class ChatMessages(_Grouped):
    """With OpenAI's `tool_calls`, or Anthropic's blocks. Roo Code's history is a list of those."""

    name = "chat messages, as OpenAI's or Roo Code's"
    _IN_XML = re.compile(
        r"<tool_name>([^<>]+)</tool_name>\s*<arguments>(.*?)(?:</arguments>|\Z)", re.S
    )
    _FAILURE = re.compile(r'\s*(?:(?:MCP )?error\b|\{\s*"error")', re.IGNORECASE)
    # Cline and Roo Code say in words that they would not make a call, and set no flag.
    _RESULT = re.compile(r"\[\w+(?: for .*)?\] Result:\s*")
    _REFUSAL = re.compile(
        r'The tool execution failed|The user denied this|Error:|\{\s*"status":\s*"(?:error|denied)"'
    )

    def __init__(self, sink: Collector) -> None:
        super().__init__(sink)
        self._unanswered: list[str] = []  # ids that we gave to calls in XML, which have none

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
        blocks = dicts(record.get("content")) or [{"text": record.get("content")}]
        if record.get("role") == "user":
            self._from_the_user(blocks)
        elif record.get("role") == "assistant":
            self._from_the_model(blocks)
        elif record.get("role") == "tool":
            content = record.get("content")
            reply = "".join(str(part.get("text")) for part in dicts(content)) or str(content)
            self.sink.result(record.get("tool_call_id"), bool(self._FAILURE.match(reply)), reply)
        for call in dicts(record.get("tool_calls")):
            match call:
                case {"function": {"name": name} as function} if is_the_tool(name):
                    self.sink.call(self.stream, function.get("arguments"), call.get("id"))

    def _from_the_user(self, blocks: list[dict[str, Any]]) -> None:
        """Tools' results come in the user's name too."""
        results = [block for block in blocks if block.get("type") == "tool_result"]
        for block in results:
            reply = block.get("content")
            failed = bool(block.get("is_error")) or self._is_refused(_text_in(reply))
            self.sink.result(block.get("tool_use_id"), failed, reply)
        text = _text_in(blocks)
        for at, id in enumerate(self._unanswered):
            self.sink.result(id, at == 0 and self._is_refused(text), text)
        self._unanswered.clear()
        if not (results or self._RESULT.match(text)):
            self.sink.spoke(self.stream)

    def _is_refused(self, reply: str) -> bool:
        heading = self._RESULT.match(reply)
        return bool(self._REFUSAL.match(reply, heading.end() if heading else 0))

    def _from_the_model(self, blocks: list[dict[str, Any]]) -> None:
        for block in blocks:
            match block:
                case {"name": "use_mcp_tool", "input": {"tool_name": name} as wrapped}:
                    if is_the_tool(name):
                        self.sink.call(self.stream, wrapped.get("arguments"), block.get("id"))
                case {"type": "tool_use", "name": name} if is_the_tool(name):
                    self.sink.call(self.stream, block.get("input"), block.get("id"))
                case {"text": str(text)}:
                    for name, arguments in self._IN_XML.findall(text):
                        if is_the_tool(name.strip()):
                            self._unanswered.append(id := f"{self.sink.path} {self.sink.calls}")
                            self.sink.call(self.stream, arguments, id)


def _text_in(content: object) -> str:
    texts = (block.get("text") for block in dicts(content) or [{"text": content}])
    return "\n".join(text for text in texts if isinstance(text, str))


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
