"""The supervisor's hold on processes: starting, watching and ending them."""

import os
import signal
import socket
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import IO

import psutil

from .channel import Channel
from .job import Job
from .worker import HAS_SOCKETS

MARK = "ST_NOTEBOOK_WHATIF_FOLDER"  # in the environment of all that one what-if starts
_DEFAULTS = {
    "MPLBACKEND": "module://matplotlib_inline.backend_inline",  # as in a kernel
    "PYTHONHASHSEED": "0",  # so that a set has one order on all roads
    "OPENBLAS_THREAD_TIMEOUT": "4",  # with the next: idle threads leave the cores to other roads
    "OMP_WAIT_POLICY": "PASSIVE",
}
_LIMITS = (  # of a container's memory: its limit, its use, and the part that it can give back
    ("memory.max", "memory.current", "memory.stat", "inactive_file"),
    (
        *("memory/memory.limit_in_bytes", "memory/memory.usage_in_bytes", "memory/memory.stat"),
        "total_inactive_file",
    ),
)


def start_worker(
    job: Job, own_folder: Path, errors: IO[bytes]
) -> tuple["subprocess.Popen[bytes]", Channel]:
    program = "whatif.sealed" if job.is_a_test else "notebook.road"
    command = [*(job.python or [sys.executable]), "-P", "-m", f"st_notebook.{program}"]
    environment = _DEFAULTS | os.environ | {"ST_NOTEBOOK_STORE": ":memory:"}
    ours, theirs = socket.socketpair() if HAS_SOCKETS else (None, None)
    end = theirs.fileno() if theirs else subprocess.PIPE
    process = subprocess.Popen(
        command,
        stdin=end,
        stdout=end,
        stderr=errors,
        cwd=job.folder or own_folder,
        env=environment,
        start_new_session=True,
    )
    if ours and theirs:
        theirs.close()
        return process, Channel.over(ours)
    return process, Channel(process.stdout, process.stdin)  # type: ignore[arg-type]


def kill(process: int) -> None:
    """With what it has started. Its forks for other roads have groups of their own."""
    with suppress(OSError, psutil.Error):
        if HAS_SOCKETS:
            os.killpg(process, signal.SIGKILL)
        else:
            for each in (
                *psutil.Process(process).children(recursive=True),
                psutil.Process(process),
            ):
                each.kill()


def kill_all() -> None:
    """Linux makes us the parent of any orphan, so none can slip away."""
    while children := psutil.Process().children(recursive=True):
        for child in children:
            with suppress(psutil.Error):
                child.kill()
        if psutil.wait_procs(children, timeout=5)[1] == children:
            return


def kill_marked(folder: str) -> None:
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.environ().get(MARK) == folder:
                process.kill()


def reap() -> None:
    with suppress(ChildProcessError):
        while HAS_SOCKETS and os.waitpid(-1, os.WNOHANG)[0]:
            pass


def memory_of(process: int) -> int:
    with suppress(psutil.Error):
        return int(psutil.Process(process).memory_info().rss)
    return 0


def size_of(folder: Path) -> int:
    """What it takes on the disk, where even an empty file takes some room."""
    size = 0
    for parent, folders, files in os.walk(folder):
        for name in (*folders, *files):
            with suppress(OSError):
                size += os.lstat(os.path.join(parent, name)).st_size + 2**14
    return size


def free_memory() -> int:
    free = int(psutil.virtual_memory().available)
    for *files, spare in _LIMITS:
        with suppress(OSError, ValueError, KeyError):
            limit, used, parts = (Path("/sys/fs/cgroup", file).read_text() for file in files)
            cached = dict(line.split() for line in parts.splitlines())[spare]
            free = min(free, int(limit) - int(used) + int(cached))
    return free


def waiting_since(process: int) -> float | None:
    """If all its threads wait for locks, its processor time. So this stays put if it hangs."""
    with suppress(OSError, IndexError, psutil.Error):
        calls = (
            path.read_text().split()[0] for path in Path(f"/proc/{process}").glob("task/*/syscall")
        )
        if all(call in ("202", "98") for call in calls):  # futex
            return float(sum(psutil.Process(process).cpu_times()[:2]))
    return None


def cores() -> int:
    """In a container, as on Binder, its share of the machine's."""
    found = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    with suppress(OSError, ValueError):
        quota, period = map(int, Path("/sys/fs/cgroup/cpu.max").read_text().split())
        return min(found, -(-quota // period))
    return found
