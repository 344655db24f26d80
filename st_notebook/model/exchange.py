"""One request and its reply: read while the words arrive, and kept for the inspector afterwards."""

import asyncio
import os
import threading
import time
from collections.abc import Awaitable, Callable
from concurrent.futures import CancelledError, Future
from contextvars import copy_context
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple, TypeVar

from ..engine.errors import ThinkError
from ..engine.text import estimate_tokens, mended

Messages = list[dict[str, str]]
Schema = dict[str, Any]
T = TypeVar("T")


class Wanted(NamedTuple):
    """What a function is given as `request`, so that it need not read the prompt's words."""

    kind: str = "ask"
    option: str = ""  # the text of the option that it is about, if it is about one


@dataclass(eq=False, slots=True)
class Exchange:
    """A backend fills in the reply as it comes. Other threads may read it at any time."""

    who: str
    messages: Messages
    schema: Schema  # for a function
    about: str = ""  # a few words that tell it from others in flight
    notes: tuple[str, ...] = ()  # parts of its last message that may be shortened, oldest first
    wanted: Wanted = Wanted()  # noqa: RUF009 - a tuple
    cap: int | None = None  # the most tokens to write
    text: str = ""
    reasoning: str = ""
    status: str = ""  # why it is taking so long
    problem: str = ""  # why it failed, or could not be used
    counted: tuple[int, int] | None = None  # tokens in and out, if the provider said
    cost: float | None = None  # in US dollars
    seconds: float = 0
    is_whole: bool = False
    secrets: tuple[str, ...] = ()  # to keep out of whatever shows it

    def __repr__(self) -> str:
        return f"<Exchange with {self.who}>"

    @property
    def tokens(self) -> tuple[int, int]:
        sent = "".join(message["content"] for message in self.messages)
        got = self.reasoning + self.text
        return self.counted or (estimate_tokens(mended(sent)), estimate_tokens(mended(got)))


class StoppedError(ThinkError):
    """Stop was pressed."""


class OutageError(ThinkError):
    """The provider was down, busy, silent or closed to us, whatever we might have asked."""


class CutOffError(ThinkError):
    """The reply reached a limit on its length, or was going round in circles."""


class Requests:
    """Requests that are metered together, and that one `stop` ends."""

    refusal = ""  # if this process may ask no model, why

    def __init__(self, meter: Callable[[Exchange], None], cap: int | None = None) -> None:
        self.is_stopped = False
        self.ended = threading.Event()  # by a stop, or by whoever knows that no more will follow
        self._meter, self._cap = meter, cap
        self._futures: set[Future[None]] = set()
        self._lock = threading.Lock()

    def send(self, exchange: Exchange, start: Callable[[Exchange], Awaitable[None] | None]) -> None:
        """Returns when the reply is whole. `start` gives it at once, or something to await."""
        exchange.cap, began = self._cap, time.monotonic()
        try:
            self._check()
            if (pending := start(exchange)) is not None:
                self._await(pending)
            exchange.is_whole = True
            self._check()
        except ThinkError as error:
            exchange.problem = str(error)
            raise
        finally:
            exchange.seconds = time.monotonic() - began
            if exchange.is_whole or exchange.text or exchange.reasoning or exchange.counted:
                self._meter(exchange)

    def _check(self) -> None:
        if self.is_stopped:
            raise StoppedError("Stopped.")
        if self.refusal:
            raise ThinkError(self.refusal)

    def _await(self, pending: Awaitable[None]) -> None:
        async def unless_stopped() -> None:
            if not self.is_stopped:
                await pending
            elif asyncio.iscoroutine(pending):
                pending.close()

        with self._lock:
            future = asyncio.run_coroutine_threadsafe(unless_stopped(), _loop())
            self._futures.add(future)
        try:
            future.result()
        except CancelledError:
            raise StoppedError("Stopped.") from None
        finally:
            future.cancel()  # after an interrupt, it is still going
            with self._lock:
                self._futures.discard(future)

    def stop(self) -> None:
        """Closes the connections, so a provider stops writing too."""
        with self._lock:
            self.is_stopped = True
            self.ended.set()
            for future in self._futures:
                future.cancel()


def in_background(job: Callable[[], T]) -> Future[T]:
    """A daemon thread, where a pool's would keep the kernel from exiting until a request ends."""
    future: Future[T] = Future()
    context = copy_context()

    def work() -> None:
        try:
            future.set_result(context.run(job))
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=work, daemon=True).start()
    return future


_starting: dict[int, threading.Lock] = {}  # by process, since a fork may inherit one that is held


def _loop() -> asyncio.AbstractEventLoop:
    with _starting.setdefault(os.getpid(), threading.Lock()):
        return _loop_of(os.getpid())


@cache
def _loop_of(process: int) -> asyncio.AbstractEventLoop:
    """One loop for good, since async clients hold on to theirs. The kernel's own is blocked."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, daemon=True).start()
    return loop
