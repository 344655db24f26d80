"""The supervisor's program. It takes a job and then batches of wants, and reports each road's end.

It has a session of its own, so it outlives a caller that is killed. It then ends every process that
it has started, and deletes its folder.
"""

import os
import shutil
import signal
import sys
import threading
import time
from contextlib import suppress
from functools import partial
from pathlib import Path
from queue import Empty

from ..engine.errors import ThinkError
from . import processes
from .channel import Channel
from .job import Job
from .scheduler import Scheduler
from .wants import wants_in

_TICK = 0.04
_BEAT = 0.5
_ADOPT_ORPHANS = 36


def _confinement(job: Job) -> str:
    """ST_NOTEBOOK_WHATIF=portable does on Linux as on other systems, and "top" never forks."""
    if job.asked.unconfined:
        return "none"
    if sys.platform == "linux" and os.environ.get("ST_NOTEBOOK_WHATIF") != "portable":
        from .confining.linux import can_confine

        return "system" if can_confine() else "python"
    return "python"


def _serve(channel: Channel, folder: Path) -> None:
    messages = iter(channel)
    if (first := next(messages, None)) is None:
        return
    job = Job.of(first["job"])
    (folder / "s").mkdir()
    workers = job.asked.workers or (1 if job.asked.unconfined else processes.cores())
    scheduler = Scheduler(job, folder, _confinement(job), workers, channel.send)
    scheduler.may_fork &= not os.environ.get("ST_NOTEBOOK_WHATIF")

    def listen() -> None:
        for batch in messages:
            wants = wants_in(batch["wants"])
            scheduler.events.put(partial(scheduler.add, wants, batch["keep"], batch["seconds"]))
        scheduler.events.put(sys.exit)

    threading.Thread(target=listen, daemon=True).start()
    watched = beaten = 0.0
    while True:
        with suppress(Empty):
            scheduler.events.get(timeout=_TICK)()
        if time.monotonic() - watched > _TICK:
            scheduler.watch()
            watched = time.monotonic()
        if watched - beaten > _BEAT:  # so that progress is told, and a caller can be interrupted
            channel.send(type="beat")
            beaten = watched
        scheduler.start_what_can()


def main(folder: Path) -> None:
    channel = Channel.to_the_parent()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    if sys.platform == "linux":
        from .confining.linux import set_option

        with suppress(OSError):
            set_option(_ADOPT_ORPHANS, 1)
    try:
        _serve(channel, folder)
    except ThinkError as error:
        channel.send(type="error", message=str(error), code=error.code)
    except Exception as error:
        channel.send(type="error", message=f"The what-if broke down: {error!r}", code="io")
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        processes.kill_all()
        shutil.rmtree(folder, ignore_errors=True)
        os._exit(0)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
