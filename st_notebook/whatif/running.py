"""The caller's hold on a supervisor."""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from ..engine.errors import ThinkError
from ..model.exchange import StoppedError
from . import processes
from .channel import Channel, Message
from .job import Job
from .wants import Want


class Supervised:
    """Close it, whatever happens. With no `environment`, the workers have this process's."""

    def __init__(self, job: Job, environment: Mapping[str, str] | None = None) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="st-whatif-")).resolve()
        command = [sys.executable, "-P", "-m", "st_notebook.whatif.supervisor", str(self.folder)]
        self._process = process = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env={**(environment or os.environ), processes.MARK: str(self.folder)},
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        self._channel = Channel(process.stdout, process.stdin)  # type: ignore[arg-type]
        self._channel.send(job=asdict(job))

    def run(
        self, wants: Sequence[Want], keep: bool = False, seconds: float | None = None
    ) -> Iterator[Message]:
        """With `keep`, later wants can start from these. The last message says which are left."""
        self._channel.send(wants=wants, keep=keep, seconds=seconds)
        for message in self._channel:
            if message["type"] == "error":
                raise ThinkError(message["message"], message["code"])
            yield message
            if message["type"] == "idle":
                return
        raise InterruptedError

    def ends(self, wants: Sequence[Want], is_stopped: Callable[[], bool]) -> list[Message]:
        """How each road ended, for a caller that shows no progress."""
        ends = []
        try:
            for message in self.run(wants):
                ends += [message] if message["type"] == "road" else []
                if is_stopped():
                    raise StoppedError("Stopped.")
        except InterruptedError:
            raise ThinkError("The process that ran it was killed.", "io") from None
        return ends

    def close(self) -> None:
        self._channel.close()
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(30)
        if self._process.returncode != 0:  # so it has not cleared up
            self._process.kill()
            processes.kill_marked(str(self.folder))
        shutil.rmtree(self.folder, ignore_errors=True)
