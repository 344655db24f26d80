"""Calls a person's function on many paths: together, if it waits for a model or has an executor."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextvars import copy_context
from functools import partial
from typing import Any

from ..model.exchange import in_background
from ..model.sampling import Meter
from .protocol import Path

_AT_ONCE = 32


class Caller:
    """Any other function runs in the caller's thread, so it need not be safe in threads."""

    def __init__(self, function: Callable[[Path], Any], executor: Executor | None) -> None:
        self._function, self._executor = function, executor
        self._asks_a_model = False

    def on(self, paths: Sequence[Path], meter: Meter) -> Iterator[Any]:
        """The results in order."""
        at = 0
        while at < len(paths) and not (self._asks_a_model or self._executor):
            before = meter.samples
            result = self._function(paths[at])
            self._asks_a_model, at = meter.samples > before, at + 1
            yield result
        size = len(paths) + 1 if self._executor else _AT_ONCE
        for start in range(at, len(paths), size):
            futures = [self._start(path) for path in paths[start : start + size]]
            try:
                yield from (future.result() for future in futures)
            finally:
                for future in futures if self._executor else ():
                    future.cancel()

    def _start(self, path: Path) -> Future[Any]:
        call = partial(self._function, path)
        if isinstance(self._executor, ThreadPoolExecutor):  # where its tokens can still be counted
            call = partial(copy_context().run, call)
        return self._executor.submit(call) if self._executor else in_background(call)
