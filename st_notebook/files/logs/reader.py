"""What every format's reader has in common."""

from abc import ABC, abstractmethod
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
