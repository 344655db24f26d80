"""A progress bar for notebooks and terminals, which appears only if the work turns out slow."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from multiprocessing import parent_process

_PATIENCE = 0.5


@contextmanager
def progress_bar(title: str) -> Iterator[Callable[[int, int], None]]:
    """Yields a function to call with the amount done and the total."""
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True)
    shows = (console.is_jupyter or sys.stderr.isatty()) and parent_process() is None
    bar = Progress(console=console, transient=True, redirect_stdout=False, disable=not shows)
    task = bar.add_task(title, total=None)
    timer = threading.Timer(_PATIENCE, bar.start)
    timer.start()
    try:
        yield lambda done, total: bar.update(task, completed=done, total=total)
    finally:
        timer.cancel()
        timer.join()
        if bar.live.is_started:
            bar.stop()
