"""Calls a person's function on many paths: together, if it waits for a model or has an executor."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from functools import partial
from typing import Any

from ..engine.errors import quoted
from ..model.exchange import in_background
from ..model.sampling import Meter
from .protocol import Path
from .workers import CrashError, Job, Workers

_AT_ONCE = 32


class Caller:
    """Any other function runs in the caller's thread, so it need not be safe in threads."""

    def __init__(self, function: Callable[[Path], Any], workers: Workers | None) -> None:
        self._function, self._workers = function, workers
        self._asks_a_model = False

    def on(self, paths: Sequence[Path], meter: Meter) -> Iterator[Any]:
        """The results in order."""
        if self._workers:
            yield from self._spread(paths, self._workers)
            return
        at = 0
        while at < len(paths) and not self._asks_a_model:
            before = meter.samples
            result = self._function(paths[at])
            self._asks_a_model, at = meter.samples > before, at + 1
            yield result
        for start in range(at, len(paths), _AT_ONCE):
            batch = paths[start : start + _AT_ONCE]
            futures = [in_background(partial(self._function, path)) for path in batch]
            yield from (future.result() for future in futures)

    def _spread(self, paths: Sequence[Path], workers: Workers) -> Iterator[Any]:
        ready: dict[int, Job] = {}
        with closing(workers.run([partial(self._function, path) for path in paths])) as finished:
            for at, path in enumerate(paths):
                while at not in ready:
                    ready.update([next(finished)])
                try:
                    yield ready.pop(at)()
                except CrashError as error:
                    raise CrashError(f"The state {quoted(path[-1])} crashed. {error}") from None
