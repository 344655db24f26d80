"""What every format's reader has in common."""

import json
from abc import ABC, abstractmethod
from contextlib import suppress
from typing import Any, ClassVar

from .collector import Collector


class Reader(ABC):
    """Readers match the shapes that they know, and pass over all others."""

    name: ClassVar[str]

    def __init__(self, sink: Collector) -> None:
        self.sink = sink

    @staticmethod
    @abstractmethod
    def recognises(record: Any) -> bool: ...

    @abstractmethod
    def record(self, record: dict[str, Any]) -> None: ...

    def array(self, items: list[Any]) -> None:
        for item in items:
            if isinstance(item, dict):
                self.record(item)

    def text(self, line: str) -> None:
        """A line that is not JSON."""
        self.sink.damaged()


def is_the_tool(name: object) -> bool:
    """Clients put their own prefixes before the name, and some put a separator inside it."""
    if not isinstance(name, str):
        return False
    plain = name.lower().replace("_", "").replace("-", "")
    return plain.endswith(("sequentialthinking", "sequentialthinkingtools"))


def is_error(result: object) -> bool:
    return isinstance(result, dict) and bool(result.get("isError") or result.get("is_error"))


def dicts(items: object) -> list[dict[str, Any]]:
    return [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []


def holds_a_call(record: Any) -> bool:
    """Whether it names the tool, and somewhere has arguments that look like the tool's."""
    todo, is_named, has_thought = [record], False, False
    while todo and not (is_named and has_thought):
        value = todo.pop()
        if isinstance(value, dict):
            has_thought |= isinstance(value.get("thought"), str)
            todo += value.values()
        elif isinstance(value, list):
            todo += value
        elif isinstance(value, str) and value.startswith("{") and "thought" in value:
            with suppress(ValueError, RecursionError):
                todo.append(json.loads(value))
        elif isinstance(value, str) and len(value) < 200:
            is_named |= is_the_tool(value)
    return is_named and has_thought
