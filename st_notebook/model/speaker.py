"""Anything that answers messages under a schema, and the notebook function that can be one."""

import asyncio
import inspect
import json
import threading
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable
from copy import deepcopy
from functools import cache
from typing import Any, NamedTuple

from ..engine.errors import ThinkError, quoted
from ..engine.text import summary

Messages = list[dict[str, str]]
Schema = dict[str, Any]


class Reply(NamedTuple):
    text: str
    cut_off: bool = False
    tokens: tuple[int, int] | None = None  # in and out, where the endpoint counts them


class Speaker(ABC):
    name: str

    @abstractmethod
    def answer(self, messages: Messages, schema: Schema, room: int) -> Reply:
        """`room` is the most tokens to write. Any failure is a `ThinkError`."""


class Function(Speaker):
    def __init__(self, function: Callable[..., Any], name: str) -> None:
        if not callable(function):
            raise ThinkError(f"A model function must be callable; {quoted(function)} is not.")
        self._function = function
        self.name = name or getattr(function, "__name__", "function")

    def __str__(self) -> str:
        return f"{self.name} (a function)"

    def answer(self, messages: Messages, schema: Schema, room: int) -> Reply:
        try:
            result = self._function(deepcopy(messages), deepcopy(schema))
            if inspect.isawaitable(result):
                result = asyncio.run_coroutine_threadsafe(_awaited(result), _loop()).result()
            return Reply(result if isinstance(result, str) else json.dumps(result))
        except Exception as error:  # the user's own code
            problem = summary(f"{type(error).__name__}: {error}", 200)
            raise ThinkError(f"{self.name} failed with {problem}") from error


async def _awaited(result: Awaitable[Any]) -> Any:
    return await result


@cache
def _loop() -> asyncio.AbstractEventLoop:
    """One loop for good, since async clients hold on to theirs. The kernel's own is blocked."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, daemon=True).start()
    return loop
