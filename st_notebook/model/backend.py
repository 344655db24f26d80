"""Anything that answers messages, and the notebook function that can be one."""

import inspect
import json
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
from copy import deepcopy
from typing import Any

from ..engine.errors import ThinkError, quoted
from ..engine.text import summary
from ..files.keys import secrets_in_environment
from .exchange import Exchange


class Backend(ABC):
    name: str
    instructions: str
    temperature: float | None = None
    writes_prose: bool  # or else JSON, under the exchange's schema

    @property
    @abstractmethod
    def behaviour(self) -> tuple[object, ...]:
        """All that decides its answers."""

    @abstractmethod
    def answer(self, exchange: Exchange) -> Awaitable[None] | None:
        """Fills in the reply, now or when awaited. Any failure is a `ThinkError`."""


class Function(Backend):
    writes_prose = False

    def __init__(self, function: Callable[..., Any], name: str, instructions: str) -> None:
        if not callable(function):
            raise ThinkError(f"A model function must be callable; {quoted(function)} is not.")
        self._function, self.instructions = function, instructions
        self.name = name or getattr(function, "__name__", "function")
        self._takes_the_request = False
        with suppress(ValueError):  # a built-in may have no signature
            self._takes_the_request = "request" in inspect.signature(function).parameters

    def __str__(self) -> str:
        return f"{self.name} (a function)"

    @property
    def behaviour(self) -> tuple[object, ...]:
        return self._function, self.instructions

    def answer(self, exchange: Exchange) -> Awaitable[None] | None:
        exchange.secrets = secrets_in_environment()
        with self._blamed():
            more = {"request": exchange.wanted} if self._takes_the_request else {}
            result = self._function(deepcopy(exchange.messages), deepcopy(exchange.schema), **more)
            if inspect.isawaitable(result):
                return self._later(result, exchange)
            exchange.text = _as_text(result)
        return None

    async def _later(self, result: Awaitable[Any], exchange: Exchange) -> None:
        with self._blamed():
            exchange.text = _as_text(await result)

    @contextmanager
    def _blamed(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # the user's own code
            problem = summary(f"{type(error).__name__}: {error}", 200)
            raise ThinkError(f"{self.name} failed with {problem}") from error


def _as_text(result: object) -> str:
    return result if isinstance(result, str) else json.dumps(result, ensure_ascii=False)
