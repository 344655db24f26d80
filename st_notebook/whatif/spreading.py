"""Spreads roads over an executor. A task is some subtrees of roads, with a supervisor of its own.

Nobody knows a subtree's size until it has run. So a task works for a while, and hands back what it
has not come to. That keeps all machines busy, and a worker that dies takes little with it.
"""

import os
import time
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Executor, Future, wait
from contextlib import closing
from dataclasses import replace

from . import processes
from .channel import Message
from .job import Job
from .running import Supervised
from .wants import Want, wants_in

_LEAST_SECONDS = 5
_SHARE = 8  # a task works for this many times as long as one road from the top


def run_task(
    job: Job, settings: Mapping[str, str], wants: Sequence[Want], seconds: float | None, _: bytes
) -> list[Message]:
    """The last argument is random, since Dask would take two equal calls for one."""
    with closing(Supervised(job, os.environ | settings)) as supervised:
        return [m for m in supervised.run(wants, seconds=seconds) if m["type"] != "beat"]


class Spread:
    """`settings` are the variables that the notebook's kernel adds to each machine's own."""

    def __init__(self, job: Job, executor: Executor, settings: Mapping[str, str]) -> None:
        self._job = replace(job, asked=replace(job.asked, workers=1))
        self._executor, self._settings = executor, settings
        client = getattr(executor, "_client", None)  # Dask's
        threads = sum(client.nthreads().values()) if client else 0
        own = getattr(executor, "_max_workers", None)
        self._width = job.asked.workers or threads or own or processes.cores()
        self._seconds: float | None = None
        self._tasks: dict[Future[list[Message]], Sequence[Want]] = {}

    def run(self, wants: Sequence[Want], keep: bool = False) -> Iterator[Message]:
        began, left = time.monotonic(), [*wants]
        while left or self._tasks:
            left.sort(key=lambda want: (len(want.picks), [*want.picks.values()]))
            free = min(self._width - len(self._tasks), len(left))
            for share in (left[at::free] for at in range(free)):
                given = (self._job, self._settings, share, self._seconds, os.urandom(8))
                self._tasks[self._executor.submit(run_task, *given)] = share
            left = [] if free else left
            for task in wait(self._tasks, return_when=FIRST_COMPLETED).done:
                for message in _messages(task, self._tasks.pop(task)):
                    left += wants_in(message.get("left", ()))
                    yield message
        self._seconds = self._seconds or max(_SHARE * (time.monotonic() - began), _LEAST_SECONDS)

    def close(self) -> None:
        for task in self._tasks:
            task.cancel()


def _messages(task: Future[list[Message]], wants: Sequence[Want]) -> list[Message]:
    """Dask has already tried a lost task again, on other workers."""
    try:
        return task.result()
    except ValueError:  # a refusal of ours
        raise
    except Exception as error:
        lost = {"type": "road", "claims": {}, "cell": 0, "lost": type(error).__name__}
        return [lost | {"picks": want.picks} for want in wants]
