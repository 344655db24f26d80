"""A worker's side of its talk with the supervisor. Whatever runs the cells calls this."""

import os
import signal
import socket
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import astuple
from pathlib import Path
from typing import Any, NoReturn

from ..engine.roads.result import Labels, Question
from .channel import Channel, Message
from .job import Job

CELL_BITS = 24  # a process's tag is its road's number, and then its cell's place
HAS_SOCKETS = os.name == "posix"

if sys.platform == "linux":
    import fcntl
    import resource

    from .confining import calls, linux
    from .forking import Checkpoint


class Worker:
    """`around_a_fork` is called before each, and gives what to call after it."""

    def __init__(self, around_a_fork: Callable[[], Callable[[], None]]) -> None:
        self._channel, self._around_a_fork = Channel.to_the_parent(HAS_SOCKETS), around_a_fork
        self._start = self._hear()[0]
        self.job = Job.of(self._start["job"])
        self.wants_details = True  # evidence, and what the page would show
        self._number, self._cell = self._start["road"], 0
        self._forks: list[int] = []
        self._is_forking, self._lock = False, threading.RLock()
        if HAS_SOCKETS:
            os.register_at_fork(after_in_child=self._leave_the_channel)

    def _leave_the_channel(self) -> None:
        """Or a process that the road has left behind would hide its end."""
        if not self._is_forking:
            self._channel.close()

    def _hear(self) -> tuple[Message, list[int]]:
        message, descriptors = self._channel.receive()
        if message is None:
            os._exit(0)
        return message, descriptors

    @contextmanager
    def _talking(self) -> Iterator[None]:
        """At other times, a stir on the channel is the supervisor's death, and Linux ends us."""
        with self._lock:
            self._set_the_trap(0)
            yield
            self._set_the_trap(getattr(os, "O_ASYNC", 0))

    def _set_the_trap(self, flags: int) -> None:
        if sys.platform == "linux" and (link := self._channel.link):
            fcntl.fcntl(link, fcntl.F_SETOWN, -os.getpgrp())
            fcntl.fcntl(link, fcntl.F_SETSIG, signal.SIGKILL)
            fcntl.fcntl(link, fcntl.F_SETFL, flags)

    def confine(self) -> None:
        """Call it just before the first of the user's code."""
        start, network = self._start, self.job.asked.network
        self._tag()
        if sys.platform == "linux":
            with suppress(OSError):  # so that a road which eats memory is the one to be killed
                Path("/proc/self/oom_score_adj").write_text("1000")
        if start["confinement"] == "system" and self._channel.link:
            import multiprocessing

            multiprocessing.current_process()._config["tempdir"] = start["sockets"]  # type: ignore[attr-defined]
            linux.confine(calls.rules_for(network), self._channel.link, [start["sockets"]])
        elif start["confinement"] == "python":
            from .confining import elsewhere

            if sys.platform == "linux":
                linux.forbid_writes([start["folder"], *filter(os.path.isdir, ["/dev/shm"])])
            code = "\n".join(cell.source for cell in self.job.cells)
            elsewhere.confine(Path(start["folder"]), code, network, self._refuse)
        with open(os.devnull, "wb") as nothing:
            os.dup2(nothing.fileno(), 2)

    @property
    def is_in_a_copy(self) -> bool:
        return bool(self._start["confinement"] == "python")

    def _refuse(self, message: str, is_network: bool) -> None:
        self.end(refusal=message, is_network=is_network)

    def _tag(self) -> None:
        if self._start["confinement"] == "system":
            resource.setrlimit(linux.TAG, (self._number << CELL_BITS | self._cell, -1))

    def begin_cell(self, at: int, claims: Message) -> None:
        """With the claims that have been reached since last time, which a crash then can't lose."""
        self._cell = at
        self._tag()
        with self._talking():
            self._channel.send(type="cell", at=at, claims=claims)

    def end(self, **message: Any) -> NoReturn:
        with self._talking():
            self._channel.send(type="end", **message)
            os._exit(0)

    def read(self, question: Question) -> Labels:
        """The pick on this road. It may return in several processes, with another in each."""
        with self._talking():
            self._channel.send(type="read", question=astuple(question))
            order = self._hear()[0]
            if order["type"] == "hold":
                order = self._hold()
            self._number, self.wants_details = order["road"], order["details"]
            self._tag()
            return tuple(order["pick"])

    def _hold(self) -> Message:
        """Forks for as long as it is told to. Gives the order that this process goes on with."""
        self._reap()
        ours = [self._channel.link.fileno()] if self._channel.link else []
        checkpoint = Checkpoint(ours, self._forks)
        self._channel.send(
            type="held", obstacle=checkpoint.obstacle, threads=checkpoint.has_threads
        )
        while True:
            order, descriptors = self._hear()
            if not descriptors:
                return order
            self._reap()
            own, self._number = self._number, order["road"]  # for the child, from its first call
            self._tag()
            afterwards, self._is_forking = self._around_a_fork(), True
            child, self._is_forking = checkpoint.fork(), False
            afterwards()
            if child:
                self._number = own
                self._tag()
                self._forks.append(child)
                os.close(descriptors[0])
                self._channel.send(type="forked")
                continue
            self._channel.close()
            os.set_inheritable(descriptors[0], False)
            self._channel, self._forks = Channel.over(socket.socket(fileno=descriptors[0])), []
            self._channel.send(type="began", process=os.getpid())
            return order

    def _reap(self) -> None:
        for child in [*self._forks]:
            with suppress(ChildProcessError):
                if not os.waitpid(child, os.WNOHANG)[0]:
                    continue
            self._forks.remove(child)
