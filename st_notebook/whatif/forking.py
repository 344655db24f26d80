"""Forks a worker at a read, where the child would go on just as the worker itself would.

A child shares its parent's open files and sockets, and has none of its threads. So we don't fork
with any of those, but for a file that is only being read, which each child opens anew. Threads that
a native library has left with no name are allowed, since most (BLAS, Arrow, DuckDB) start again
after a fork. The scheduler notices a child that hangs for want of them, and runs it from the top.
"""

import ctypes
import fcntl
import gc
import os
import random
import re
import signal
import stat
import sys
import threading
import warnings
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

_HARMLESS_THREADS = ("jemalloc_bg_thd", "polars-ooc-clea")  # which an import alone starts
_HARMLESS_DEVICES = ("/dev/null", "/dev/urandom", "/dev/random", "/dev/zero")
_OPEN_MP = re.compile(r"/lib[gi]?omp[^/]*\.so")


class Checkpoint:
    """This process, as it stands. `obstacle` says what makes a fork of it unsafe, if anything."""

    _safe_at: object = None

    def __init__(self, ours: Collection[int], forks: Collection[int]) -> None:
        self.has_threads = False
        self._files: dict[int, tuple[int, int]] = {}  # each one's flags and offset
        self._random = random.getstate()  # Python seeds it anew in a child
        self.obstacle = self._threads(forks) or self._descriptors(ours) or self._memory()

    def _threads(self, forks: Collection[int]) -> str:
        if any(signal.getitimer(signal.ITIMER_REAL)):
            return "an alarm is set"
        others = (t for t in threading.enumerate() if t is not threading.current_thread())
        if any(type(thread).__name__ != "TMonitor" for thread in others):  # tqdm's
            return "a thread is running"
        own = Path("/proc/self/comm").read_text().strip()
        for task in os.listdir("/proc/self/task"):
            with suppress(OSError):
                name = Path(f"/proc/self/task/{task}/comm").read_text().strip()
                if name != own and name not in _HARMLESS_THREADS:
                    return f"a library keeps threads ({name.rstrip('0123456789-_ ')})"
                self.has_threads |= name == own and int(task) != os.getpid()
                children = Path(f"/proc/self/task/{task}/children").read_text().split()
                if not {*map(int, children)} <= {*forks}:
                    return "another process is running"
        return ""

    def _descriptors(self, ours: Collection[int]) -> str:
        for descriptor in {*map(int, os.listdir("/proc/self/fd"))} - {0, 1, 2, *ours}:
            with suppress(FileNotFoundError):  # the listing's own
                if os.readlink(f"/proc/self/fd/{descriptor}") in _HARMLESS_DEVICES:
                    continue
                mode, flags = os.fstat(descriptor).st_mode, fcntl.fcntl(descriptor, fcntl.F_GETFL)
                if not (stat.S_ISREG(mode) or stat.S_ISDIR(mode)):
                    return "a socket, a pipe or an event loop is open"
                if flags & (os.O_ACCMODE | os.O_PATH):
                    return "a database or a file is open for writing"
                self._files[descriptor] = flags, os.lseek(descriptor, 0, os.SEEK_CUR)
        return ""

    def _memory(self) -> str:
        """Listing it takes as long as a fork, so it is not listed again until its size changes."""
        size = Path("/proc/self/statm").read_text().split()[0], len(os.listdir("/proc/self/task"))
        if size == Checkpoint._safe_at:
            return ""
        maps = Path("/proc/self/maps").read_text(errors="replace")
        locks = getattr(sys.modules.get("tqdm.std"), "TqdmDefaultWriteLock", None)
        if maps.count(" rw-s ") > bool(getattr(locks, "mp_lock", None)):  # which only orders output
            return "memory is shared"
        libraries = {line.rpartition(" ")[2] for line in maps.split("\n") if "omp" in line}
        for library in (open_mp := [*filter(_OPEN_MP.search, libraries)]):
            with suppress(OSError, AttributeError):  # its threads end, and start again when needed
                ctypes.CDLL(library).omp_pause_resource_all(1)
        Checkpoint._safe_at = None if open_mp else size
        return ""

    def fork(self) -> int:
        """If that fails, the process ends, and the scheduler does without forks."""
        gc.freeze()  # or a collection in the child would copy every page that has an object
        try:
            with warnings.catch_warnings(action="ignore"):  # about threads
                child = os.fork()
            with suppress(ProcessLookupError):  # in both, since either may go on first
                os.setpgid(child, 0)
            if not child:
                random.setstate(self._random)
                self._open_again()
        except OSError:
            os._exit(1)
        return child

    def _open_again(self) -> None:
        for descriptor, (flags, offset) in self._files.items():
            if os.path.exists(link := f"/proc/self/fd/{descriptor}"):  # matplotlib closes its own
                again = os.open(link, flags & ~os.O_NOFOLLOW)
                os.lseek(again, offset, os.SEEK_SET)
                os.dup2(again, descriptor, os.get_inheritable(descriptor))
                os.close(again)
