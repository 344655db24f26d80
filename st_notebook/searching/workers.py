"""Runs calls on an executor, so that a call that kills its process takes no other with it.

In a `ProcessPoolExecutor`, one dead worker fails every future for good, and nothing says whose call
it was. So the calls that were lost run again in pools with the same settings but one worker each,
and one call at a time. There a death has only one possible cause.
"""

import os
import pickle
from collections import deque
from collections.abc import Callable, Generator, Iterable, Sequence
from concurrent.futures import (
    BrokenExecutor,
    Future,
    ProcessPoolExecutor,
    ThreadPoolExecutor,
)
from contextlib import suppress
from contextvars import copy_context
from functools import partial
from multiprocessing.reduction import ForkingPickler
from queue import Empty, SimpleQueue
from typing import Any

from ..engine.errors import ThinkError
from ..model.sampling import credit, with_usage

Job = Callable[[], Any]
Finished = tuple[int, Job]  # a call's index, and a function that returns its result or raises
_TRIES = 2  # one death may come from outside, as when memory runs short


class CrashError(ThinkError):
    """The call had a process to itself, and that died."""


class Workers:
    """With `fresh`, a plain process pool gives only its settings, and none of its workers.

    Those may have started long ago, and would run each function as it was then.
    """

    def __init__(self, executor: Any, fresh: bool = False) -> None:
        if hasattr(executor, "get_executor"):  # Dask's client, whose futures are of another kind
            executor = executor.get_executor(pure=False)
        self._executor = executor
        self._uses_executor = not (fresh and type(executor) is ProcessPoolExecutor)
        self._idle: list[_Process] = []

    def run(self, calls: Sequence[Job]) -> Generator[Finished, None, None]:
        """Each call as it ends. Its tokens are counted here, wherever it ran."""
        left: Iterable[int] = range(len(calls))
        if self._uses_executor:
            left = yield from self._on_executor(calls)
        yield from self._in_own_processes(calls, left)

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()

    def _on_executor(self, calls: Sequence[Job]) -> Generator[Finished, None, list[int]]:
        """Returns the calls that a broken process pool lost."""
        in_threads = isinstance(self._executor, ThreadPoolExecutor)
        futures: dict[Future[Any], int] = {}
        ended: SimpleQueue[Future[Any]] = SimpleQueue()
        lost = []
        try:
            for at, call in enumerate(calls):
                # In a thread the caller's own meters count, so its stop reaches the requests.
                sent = partial(copy_context().run if in_threads else with_usage, call)
                futures[_submitted(self._executor.submit, sent)] = at
            for future in futures:
                future.add_done_callback(ended.put)
            while futures:
                at = futures.pop(future := _next_of(ended))
                if isinstance(self._executor, ProcessPoolExecutor) and _is_broken(future):
                    lost.append(at)
                else:
                    yield at, future.result if in_threads else partial(_credited, future.result)
        finally:
            for future in futures:
                future.cancel()
        return sorted(lost)

    def _in_own_processes(
        self, calls: Sequence[Job], indexes: Iterable[int]
    ) -> Generator[Finished, None, None]:
        todo = deque((at, 1) for at in indexes)
        busy: dict[Future[bytes], tuple[_Process, int, int]] = {}
        ended: SimpleQueue[Future[Any]] = SimpleQueue()
        try:
            while todo or busy:
                while todo and len(busy) < self._executor._max_workers:
                    at, tries = todo.popleft()
                    process = self._idle.pop() if self._idle else _Process(self._executor)
                    future = _submitted(process.submit, partial(with_usage, calls[at]))
                    busy[future] = process, at, tries
                    future.add_done_callback(ended.put)
                process, at, tries = busy.pop(future := _next_of(ended))
                if not _is_broken(future):
                    self._idle.append(process)
                    yield at, partial(_credited, partial(_unpickled, future))
                    continue
                process.close()
                if tries < _TRIES:
                    todo.appendleft((at, tries + 1))
                elif process.started.exception():
                    raise BrokenExecutor("The pool's processes die before they are given any work.")
                else:
                    yield at, _raise_crash
        finally:
            for process, _, _ in busy.values():
                process.kill()


class _Process:
    """We do the pickling, since a pool that fails to unpickle something looks as if it crashed.

    The standard library has no public way to read a pool's settings, or to kill its workers.
    """

    def __init__(self, like: Any) -> None:
        self._pool = ProcessPoolExecutor(
            1,
            like._mp_context,
            like._initializer,
            like._initargs,
            max_tasks_per_child=like._max_tasks_per_child,
        )
        self.started = self._pool.submit(os.getpid)

    def submit(self, call: Job) -> Future[bytes]:
        return self._pool.submit(_call_pickled, bytes(ForkingPickler.dumps(call)))

    def kill(self) -> None:
        for process in list(self._pool._processes.values()):
            process.kill()
        self.close()

    def close(self) -> None:
        self._pool.shutdown()


def _submitted(submit: Callable[[Job], Future[Any]], call: Job) -> Future[Any]:
    """An executor's refusal goes into the future, like any other failure of its own."""
    try:
        return submit(call)
    except Exception as error:
        failed: Future[Any] = Future()
        failed.set_exception(error)
        return failed


def _next_of(ended: SimpleQueue[Future[Any]]) -> Future[Any]:
    """Once polars is imported, no interrupt ends a wait that has no time limit."""
    while True:
        with suppress(Empty):
            return ended.get(timeout=0.2)


def _is_broken(future: Future[Any]) -> bool:
    return not future.cancelled() and isinstance(future.exception(), BrokenExecutor)


def _call_pickled(call: bytes) -> bytes:
    return bytes(ForkingPickler.dumps(pickle.loads(call)()))


def _unpickled(future: Future[bytes]) -> Any:
    return pickle.loads(future.result())


def _credited(result: Job) -> Any:
    value, usage = result()
    credit(usage)
    return value


def _raise_crash() -> None:
    raise CrashError("Its process died, on each of two tries.")
